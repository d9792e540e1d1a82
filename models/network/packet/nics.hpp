// Both ends of all connections. nics.cpp opens connections and shares each NIC among them. sender.cpp and receiver.cpp
// implement the transport, and message.cpp moves a connection through its message.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "models/network/packet/connection.hpp"
#include "models/network/packet/network_config.hpp"
#include "models/network/packet/ports.hpp"
#include "models/network/packet/tallies.hpp"

namespace tenantsim::packets {

class Nics {
 public:
  struct Hooks {
    std::function<void(Index connection)> on_progress;
    /// A connection has made no progress for this long. Returns whether that should use up one of its retries.
    std::function<bool(Picos stalled_for)> counts_as_retry;
    /// A sender has run out of retries, and sends no more.
    std::function<void(const std::string& message)> on_give_up;
  };
  struct Request {
    Index source = 0;
    Index destination = 0;
    std::int64_t bytes = 0;
    std::uint64_t route = 0;
    std::size_t tenant = 0;
    Index owner = 0;
    PacketNetworkConfig::Path path;
  };

  Nics(const PacketNetworkConfig& config, TimingWheel& wheel, Ports& ports, Hooks hooks);

  /// The data packets that have been sent one by one, which fabric.packets.limit bounds.
  std::int64_t played() const { return sent_; }

  Index open(const Request& request);
  /// Begins the next message. None of its packets may be sent until release().
  void begin(Index id);
  /// Allows the first `packets` of the message to be sent.
  void release(Index id, std::int64_t packets);
  /// Asks for on_progress once the first `packets` of the message have arrived.
  void watch(Index id, std::int64_t packets);
  /// Stops the sender, so that its packets leave the network. release() has no effect until resume().
  void hold(Index id);
  /// Ends a hold, with the congestion control going on from `pace` as if that had been taken at the time `at`.
  void resume(Index id, const Pace& pace, Picos at);
  /// Counts packets as sent and delivered without playing them, or takes them back, until `position` have arrived. It
  /// skips only unsent packets, and does nothing once the last has been sent. Call release() and watch() afterwards.
  void skip_to(Index id, std::int64_t position);
  void count_in(Index id, Index tally) { connections_[id].tally = tally; }
  double skipped_bytes() const { return skipped_bytes_; }
  Tallies& tallies() { return tallies_; }
  void close(Index id);
  const Connection& operator[](Index id) const { return connections_[id]; }
  std::size_t open_connections() const { return connections_.size() - free_.size(); }

  /// The next packet of a NIC's lane, if one of its connections may send now.
  Packet* take(Index nic, std::uint8_t lane);
  void receive(Index port, const Packet& packet);
  /// Records that a packet has been dropped.
  void on_dropped(const Packet& packet);
  void on_wake(Index id);
  void on_timeout(Index id);
  void on_pull_due(Index nic);

  /// These prefetch what take() and receive() will read, kDepth pointers deep, from 0 to 2.
  template <int kDepth>
  [[gnu::always_inline]] void prefetch_turn(Index nic) const {
    const RingBuffer<Index>& waiting = turns_[nic * config_.lanes.size()];
    if (kDepth == 1) waiting.prefetch(waiting.first());
    if (kDepth < 2 || waiting.empty()) return;
    const Connection& connection = connections_[waiting[waiting.first()]];
    prefetch_all<SharedState>(connection);
    prefetch_all<SendingEnd>(connection);
  }
  template <int kDepth>
  [[gnu::always_inline]] void prefetch_arrival(const Packet& packet) const {
    const Connection& connection = connections_[packet.connection];
    if (packet.kind != Packet::Kind::kData) {
      if (kDepth == 0) prefetch_all(connection);
      if (kDepth == 2) connection.sent.prefetch(connection.sent.first());
    } else if (kDepth == 0) {
      prefetch_all<SharedState>(connection);
      prefetch_all<ReceivingEnd>(connection);
    } else if (kDepth == 2) {
      connection.sent.prefetch(packet.serial);
      connection.ahead.prefetch(packet.sequence);
    }
  }

  void report(NetworkReport& report) const;

 private:
  struct Shaper {
    Picos next = 0;
    double byte_time = 0;
  };
  struct PullPacer {
    Picos next = 0;
    double virtual_time = 0;
    unsigned requesting_lanes = 0;  ///< A bit for each lane.
    bool event_pending = false;
  };
  struct PullQueue {
    RingBuffer<Index> connections;
    double tag = 0;
  };

  double default_window(const Connection& connection) const;
  Index shaper_for(const Request& request);
  void choose_control(Connection& connection);
  RingBuffer<Index>& turns(Index nic, std::uint8_t lane) { return turns_[nic * config_.lanes.size() + lane]; }
  PullQueue& pull_queue(Index nic, std::uint8_t lane) { return pull_queues_[nic * config_.lanes.size() + lane]; }
  void wake(Index id);
  void join_round_robin(Index id);
  Picos earliest_send(Connection& connection);
  void drop_reference(Index id);
  void recycle(Index id);

  // message.cpp
  std::uint32_t sequence_at(const Connection& connection, std::int64_t position) const;

  // sender.cpp
  Packet& emit(Index id);
  static std::uint32_t pick_sequence(Connection& connection);
  std::uint8_t pick_path(Connection& connection) const;
  void penalise(Connection& connection, std::uint8_t path, int turns) const;
  void set_timer(Index id);
  void abandon(Connection& connection, Picos stalled_for) const;
  void reset_timeout(Connection& connection, bool progress) const;
  void on_ack(Index id, const Packet& ack);
  void on_nack(Index id, const Packet& nack);
  void find_losses(Index id, Picos latest_arrived);
  void declare_lost(Connection& connection, Sent& sent, int penalty);

  // receiver.cpp
  void on_data(Index port, const Packet& packet);
  bool accept_in_order(Connection& connection, const Packet& packet);
  static bool accept_any(Connection& connection, const Packet& packet);
  void answer(const Packet& packet, Packet::Kind kind, std::uint32_t sequence, std::uint32_t serial);
  void request_pulls(Index id);

  const PacketNetworkConfig& config_;
  TimingWheel& wheel_;
  Ports& ports_;
  Hooks hooks_;
  std::vector<Connection> connections_;
  std::vector<Index> free_;
  std::vector<RingBuffer<Index>> turns_;  ///< By NIC and lane.
  std::vector<PullPacer> pull_pacers_;    ///< By NIC.
  std::vector<PullQueue> pull_queues_;    ///< By NIC and lane.
  std::vector<Shaper> shapers_;
  std::map<std::pair<Index, std::size_t>, Index> shaper_of_;
  std::map<double, DcqcnTuning> dcqcn_;  ///< By the rate of a NIC.
  Tallies tallies_;
  std::int64_t sent_ = 0;
  std::int64_t skipped_ = 0;
  double skipped_bytes_ = 0;
};

}  // namespace tenantsim::packets
