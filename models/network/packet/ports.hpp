// The sending side of every link, at NICs and switches alike: a queue for each lane, weighted arbitration among the
// lanes that are not stopped, ECN marking, and transmission. A packet that finds its port idle costs one event.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "models/network/packet/buffers.hpp"
#include "models/network/packet/network_config.hpp"
#include "models/network/packet/report.hpp"
#include "models/network/packet/ring_buffer.hpp"
#include "models/network/packet/timing_wheel.hpp"
#include "sim/random.hpp"

namespace tenantsim::packets {

class CellFabric;
class Nics;

/// The state that faults have put a link in.
struct PortHealth {
  bool down = false;
  bool storm = false;
  double speed = 1;
  double loss = 0;

  bool operator==(const PortHealth&) const = default;
};

/// Start-time fair queueing: returns the lane in `eligible` with the lowest virtual time, which `tag` gives.
template <class Tag>
std::uint8_t next_lane(unsigned eligible, Tag tag) {
  auto due = static_cast<std::uint8_t>(std::countr_zero(eligible));
  for (unsigned others = eligible & (eligible - 1); others != 0; others &= others - 1) {
    const auto lane = static_cast<std::uint8_t>(std::countr_zero(others));
    if (tag(lane) < tag(due)) due = lane;
  }
  return due;
}

class Ports {
 public:
  Ports(const PacketNetworkConfig& config, TimingWheel& wheel, Buffers& buffers, Nics& nics, CellFabric& cells);

  /// The switch or the NIC that a port's link leads to.
  Index far_end(Index port) const { return far_ends_[port]; }

  /// Sends or queues a packet. `from` is the port that brought it in `from_lane`, if it is data that needs room in a
  /// buffer.
  void send(Index port, const Packet& packet, Index from = kNoIndex, std::uint8_t from_lane = 0) {
    const Port& out = ports_[port];
    if (out.free_at > wheel_.now() || out.waiting != 0 || (out.stopped >> packet.lane & 1U) != 0) {
      enqueue(port, packet, from, from_lane);
      return;
    }
    if (from != kNoIndex) buffers_.pass(from, from_lane, packet);
    transmit(port, packet);
  }
  /// Tells a NIC's port that this lane has data. The port takes a packet when it is free.
  void offer(Index port, std::uint8_t lane);
  /// Counts a packet as lost at this port.
  void drop(Index port, const Packet& packet);
  /// Decides whether to mark a data packet that leaves `queue` bytes behind it in a queue for this port.
  void mark(Index port, Packet& packet, std::int64_t queue);

  void on_free(Index port);
  void on_credit(Index port, std::uint8_t lane, int bytes);
  void on_pause(Index port, std::uint8_t lane, bool paused);
  void set_health(Index port, const PortHealth& health);

  /// How long a packet that arrived now would wait, if no lane is stopped.
  Picos backlog(Index port) const {
    const Port& out = ports_[port];
    return std::max<Picos>(0, out.free_at - wheel_.now()) + time_for(static_cast<double>(out.queued), out.byte_time);
  }
  std::int64_t queued(Index port) const { return ports_[port].queued; }
  const RingBuffer<QueuedPacket>& queue(Index port, std::uint8_t lane) const {
    return lanes_[port * stride_ + lane].queue;
  }
  /// The lanes that have been stopped since before `time`, a bit for each.
  unsigned stopped_since(Index port, Picos time) const;

  [[gnu::always_inline]] void prefetch_entry(Index port, std::uint8_t lane) const {
    prefetch_all(ports_[port]);
    prefetch_all(lanes_[port * stride_ + lane]);
  }
  /// Prefetches what on_free() will read, kDepth pointers deep, from 0 to 2. Returns the NIC that the port will take a
  /// packet from, once that is known.
  template <int kDepth>
  [[gnu::always_inline]] Index prefetch_service(Index port) const {
    if (kDepth == 0) {
      prefetch_entry(port, 0);
      return kNoIndex;
    }
    const RingBuffer<QueuedPacket>& first = queue(port, 0);
    if (first.empty()) return ports_[port].nic;
    if (kDepth == 1) first.prefetch(first.first());
    if (kDepth == 2 && first[first.first()].from != kNoIndex) buffers_.prefetch(first[first.first()].from, 0);
    return kNoIndex;
  }

  std::int64_t packet_hops() const { return packet_hops_; }
  void count_hops(std::int64_t hops) { packet_hops_ += hops; }
  LinkCounts& counts(Index port) { return details_[port].counts; }
  /// Returns the counts from the last call up to `time`, and resets them.
  LinkCounts take_counts(Index port, Picos time);
  /// The counts of played packets since the caller last cleared them. take_counts() does not reset them.
  LinkCounts& recent_counts(Index port);
  /// Adds the counts of skipped packets to what take_counts() returns next.
  void add_counts(Index port, const LinkCounts& counts) { details_[port].uncollected.add(counts); }
  /// Forgets what has been counted since the last take_counts() or recent_counts().
  void discard_counts(Index port) { read_counters(port, wheel_.now()); }
  /// Since when it has had nothing to send, if it has nothing now.
  std::optional<Picos> idle_since(Index port) const;
  bool loses(Index port) const { return ports_[port].loses; }

 private:
  /// The fields that every packet touches, in one cache line. Sets of lanes have a bit for each lane.
  struct alignas(64) Port {
    Picos free_at = 0;
    Picos latency = 0;
    double byte_time = 0;
    std::int64_t sent = 0;
    std::int64_t queued = 0;
    std::int64_t peak = 0;
    Index nic = kNoIndex;  ///< The NIC that sends on it, if any.
    std::uint16_t waiting = 0;
    std::uint16_t stopped = 0;
    Event::Kind arrival = Event::Kind::kAtSwitch;
    std::uint8_t control_run = 0;  ///< Control packets in a row that went ahead of waiting data.
    bool event_pending = false;    ///< A kPortFree event is scheduled.
    bool loses = false;
    bool spends_credits = false;
  };
  struct alignas(64) PortLane {
    RingBuffer<QueuedPacket> queue;
    std::int64_t bytes = 0;
    std::int64_t limit = INT64_MAX;
    std::int64_t credits = 0;
    Marking marking;
  };
  struct LaneDetails {
    double tag = 0;
    Picos changed_at = INT64_MIN / 2;  ///< When it last stopped or started.
  };
  struct Details {
    LinkCounts counts;
    PortHealth health;
    Picos stopped_at = 0;
    Picos stopped_for = 0;
    double virtual_time = 0;
    unsigned refused = 0;  ///< The lanes that are paused or out of credits.
    LinkCounts uncollected;
    LinkCounts recent;
  };

  PortLane& lane_of(Index port, std::uint8_t lane) { return lanes_[port * stride_ + lane]; }
  LaneDetails& details_of(Index port, std::uint8_t lane) { return lane_details_[port * stride_ + lane]; }
  void enqueue(Index port, const Packet& packet, Index from, std::uint8_t from_lane);
  void overflow(Index port, Packet packet);
  void schedule_service(Index port);
  void serve(Index port);
  bool serve_lane(Index port, std::uint8_t lane);
  void charge(Index port, const Packet& packet);
  bool lose(Index port, const Packet& packet);
  void spend_credits(Index port, const Packet& packet);
  void update_stopped_lanes(Index port);
  LinkCounts read_counters(Index port, Picos time);

  void transmit(Index port, const Packet& packet) {
    Port& out = ports_[port];
    out.free_at = std::max(out.free_at, wheel_.now()) + time_for(packet.bytes, out.byte_time);
    if (out.loses && lose(port, packet)) return;
    if (out.spends_credits && packet.kind == Packet::Kind::kData) spend_credits(port, packet);
    out.sent += packet.bytes;
    packet_hops_ += packet.kind == Packet::Kind::kData ? 1 : 0;
    wheel_.add(out.free_at + out.latency, out.arrival, port).packet = packet;
  }

  const PacketNetworkConfig& config_;
  TimingWheel& wheel_;
  Buffers& buffers_;
  Nics& nics_;
  CellFabric& cells_;
  std::uint8_t control_;
  std::size_t stride_;
  std::int64_t packet_hops_ = 0;
  std::vector<Port> ports_;
  std::vector<PortLane> lanes_;
  std::vector<Details> details_;
  std::vector<LaneDetails> lane_details_;
  std::vector<Index> far_ends_;  ///< By port. Kept outside Port, because the receiving side reads nothing else of it.
  Random marks_;
  Random losses_;
};

}  // namespace tenantsim::packets
