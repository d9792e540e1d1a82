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
#include "models/network/packet/packet_pool.hpp"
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

  PacketPool& pool() { return pool_; }
  /// The switch or the NIC that a port's link leads to.
  Index far_end(Index port) const { return far_ends_[port]; }

  /// Sends or queues a packet of the pool.
  [[gnu::always_inline]] void send(Index port, QueuedPacket held) {
    const Port& out = ports_[port];
    const std::uint8_t lane = held.packet->lane;
    if (out.free_at > wheel_.now() || out.waiting != 0 || (out.stopped >> lane & 1U) != 0) {
      enqueue(port, lane, held);
      return;
    }
    if (held.from != kNoIndex) buffers_.pass(held);
    transmit(port, lane, held);
  }
  /// Tells a NIC's port that this lane has data. The port takes a packet when it is free.
  void offer(Index port, std::uint8_t lane);
  /// Counts a packet as lost at this port, and returns it to the pool.
  void drop(Index port, Packet& packet);
  /// Decides whether to mark a data packet that leaves `queue` bytes behind it in a queue for this port.
  void mark(Index port, Packet& packet, std::int64_t queue);

  void on_free(Index port);
  /// A lane that was out of credits has enough again.
  void on_credits(Index port, std::uint8_t lane);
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
    if (spends_credits_) buffers_.prefetch(port, lane);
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
  };
  struct alignas(64) PortLane {
    RingBuffer<QueuedPacket> queue;
    std::int64_t bytes = 0;
    std::int64_t limit = INT64_MAX;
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
  void enqueue(Index port, std::uint8_t lane, QueuedPacket held);
  void overflow(Index port, Packet& packet);
  void schedule_service(Index port);
  void serve(Index port);
  bool serve_lane(Index port, std::uint8_t lane);
  void charge(Index port, std::uint8_t lane, int bytes);
  bool lose(Index port, Packet& packet);
  void refuse(Index port, std::uint8_t lane);
  void update_stopped_lanes(Index port);
  LinkCounts read_counters(Index port, Picos time);

  [[gnu::always_inline]] void transmit(Index port, std::uint8_t lane, QueuedPacket held) {
    Port& out = ports_[port];
    out.free_at = std::max(out.free_at, wheel_.now()) + time_for(held.bytes, out.byte_time);
    if (out.loses && lose(port, *held.packet)) return;
    if (spends_credits_ && held.is_data) {
      const bool has_more = buffers_.spend_credits(port, lane, held.bytes);
      // A NIC frees its buffer at once.
      if (out.arrival == Event::Kind::kAtNic)
        buffers_.return_credits(port, lane, held.bytes, out.free_at + out.latency);
      if (!has_more) refuse(port, lane);
    }
    out.sent += held.bytes;
    packet_hops_ += held.is_data ? 1 : 0;
    wheel_.add(out.free_at + out.latency, out.arrival, port).packet = held.packet;
  }

  const PacketNetworkConfig& config_;
  TimingWheel& wheel_;
  Buffers& buffers_;
  Nics& nics_;
  CellFabric& cells_;
  std::uint8_t control_;
  bool spends_credits_;
  std::size_t stride_;
  std::int64_t packet_hops_ = 0;
  PacketPool pool_;
  std::vector<Port> ports_;
  std::vector<PortLane> lanes_;
  std::vector<Details> details_;
  std::vector<LaneDetails> lane_details_;
  std::vector<Index> far_ends_;  ///< By port. Kept outside Port, because the receiving side reads nothing else of it.
  Random marks_;
  Random losses_;
};

}  // namespace tenantsim::packets
