// The scheduled part of a cell fabric. A packet waits at its first leaf, in a virtual output queue for its egress port
// and its tenant, and requests credit from that port. The port grants credits a little faster than it can send, by
// class weight and then round-robin. A credit's packets are packed into cells, sprayed, and reordered at the last leaf.
// A link between switches is paused while its far end buffers more than a round trip's worth of its cells. Requests and
// grants have the links' latency, and use no bandwidth.

#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "models/network/packet/buffers.hpp"
#include "models/network/packet/forwarding.hpp"
#include "models/network/packet/network_config.hpp"
#include "models/network/packet/ports.hpp"
#include "models/network/packet/ring_buffer.hpp"

namespace tenantsim::packets {

class CellFabric {
 public:
  CellFabric(const PacketNetworkConfig& config, TimingWheel& wheel, Buffers& buffers, Ports& ports,
             Forwarding& forwarding);

  /// The virtual output queue of a connection. Its packets carry this number as their `route`.
  Index queue_for(Index from_nic, Index to_nic, std::size_t tenant, const PacketNetworkConfig::Path& path);

  /// A data packet has reached its first leaf.
  void enter(Index from, Packet& packet);
  void on_request(Index queue);
  void on_grant_due(Index nic);
  void on_grant(Index queue);
  /// A train of cells has reached its last leaf, or the wait for it has timed out.
  void reassemble(Packet& train);
  void lose(Packet& train, Index port);
  /// The egress port to this NIC has buffer space again.
  void resume(Index nic) {
    if (egresses_[nic].full) grant(nic);
  }

 private:
  /// The packets of one credit.
  struct Burst {
    std::uint32_t end = 0;
    std::uint32_t trains_missing = 0;
    Index lost_at = kNoIndex;
  };
  /// A virtual output queue. A packet stays here until it is reassembled, and the cells carry no data of their own.
  struct Queue {
    RingBuffer<QueuedPacket> packets;
    RingBuffer<Burst> bursts;
    std::uint32_t requested = 0;  ///< The first packet whose request has not reached the egress port.
    std::uint32_t granted = 0;
    std::uint32_t sent = 0;
    std::uint32_t bursts_sent = 0;
    std::int64_t bytes = 0;  ///< Not yet sent.
    Picos delay = 0;
    Index leaf = 0;
    Index nic = 0;
    int links = 0;
    std::uint8_t lane = 0;
  };
  struct RoundRobin {
    RingBuffer<Index> queues;
    double tag = 0;
  };
  struct Egress {
    Picos next_grant = 0;
    double byte_time = 0;
    double virtual_time = 0;
    std::int64_t granted_bytes = 0;  ///< Granted, and not yet in the port's queue.
    std::int64_t waiting = 0;        ///< In its virtual output queues.
    std::int64_t room = 0;
    Index port = 0;
    unsigned requesting_lanes = 0;  ///< A bit for each lane.
    bool event_pending = false;
    bool full = false;
  };

  RoundRobin& turns(Index nic, std::uint8_t lane) { return turns_[nic * config_.lanes.size() + lane]; }
  void grant(Index nic);
  void grant_one(Index nic);
  void spray(Index queue, std::int64_t frame_bytes);
  void deliver(Queue& queue);

  const PacketNetworkConfig& config_;
  TimingWheel& wheel_;
  Buffers& buffers_;
  Ports& ports_;
  Forwarding& forwarding_;
  CellConfig cell_config_;
  std::vector<Queue> queues_;
  std::map<std::tuple<Index, Index, std::size_t>, Index> known_;
  std::vector<Egress> egresses_;  ///< By NIC.
  std::vector<RoundRobin> turns_;
};

}  // namespace tenantsim::packets
