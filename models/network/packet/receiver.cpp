// A connection's receiving end: what it accepts, and its acknowledgements, congestion notices and credits.

#include <algorithm>

#include "models/network/packet/nics.hpp"

namespace tenantsim::packets {
namespace {

/// The packets that one credit from a receiver allows. A choice: fewer interleave senders more finely, and cost more
/// control packets. It equals the packets for each acknowledgement.
constexpr std::uint32_t kPacketsPerPull = 4;

}  // namespace

void Nics::on_data(Index port, const Packet& packet) {
  const Index id = packet.connection;
  Connection& connection = connections_[id];
  Tally& stats = tallies_[connection.tally];
  const Picos now = wheel_.now();
  stats.latency_ns.add(stamp_of(now) - packet.stamp);
  const std::uint64_t place = std::uint64_t{packet.serial} << 32U | packet.sequence;
  if (place < connection.newest) ++ports_.counts(port).reordered;
  connection.newest = std::max(connection.newest, place);

  const std::uint32_t before = connection.expected;
  if (connection.selective ? accept_any(connection, packet) : accept_in_order(connection, packet)) {
    const int payload = connection.payload(packet.sequence);
    connection.delivered += payload;
    stats.delivered_bytes += payload;
  }
  if (packet.marked && !connection.echoes_marks && now >= connection.next_notice) {
    if (const auto* dcqcn = std::get_if<Dcqcn>(&connection.control)) connection.next_notice = now + dcqcn->cut_gap();
    answer(packet, Packet::Kind::kNotice, 0, 0);
  }
  if (++connection.unacknowledged >= connection.ack_every || packet.wants_ack ||
      (packet.marked && connection.echoes_marks) || connection.expected == connection.released) {
    connection.unacknowledged = 0;
    answer(packet, Packet::Kind::kAck, connection.pulled ? connection.granted : connection.expected,
           connection.arrivals);
  }
  if (connection.pulled) request_pulls(id);
  if (before < connection.notify_at && connection.expected >= connection.notify_at) hooks_.on_progress(id);
}

/// Go-back-N. A gap is reported once in each of the sender's rounds.
bool Nics::accept_in_order(Connection& connection, const Packet& packet) {
  if (packet.sequence == connection.expected) {
    ++connection.expected;
    connection.refused_in = UINT32_MAX;
    return true;
  }
  if (packet.sequence > connection.expected && std::exchange(connection.refused_in, packet.serial) != packet.serial) {
    answer(packet, Packet::Kind::kNack, connection.expected, 0);
  }
  return false;
}

/// Selective retransmission. The receiver writes to the sender's record, in place of the bitmap that real
/// acknowledgements carry. The sender reads that only to decide what is lost, and counts a packet as acknowledged when
/// the acknowledgement arrives.
bool Nics::accept_any(Connection& connection, const Packet& packet) {
  if (connection.sent.contains(packet.serial) && !std::exchange(connection.sent[packet.serial].settled, true)) {
    ++connection.arrivals;
  }
  RingBuffer<std::uint8_t>& ahead = connection.ahead;
  if (packet.sequence < connection.expected) return false;
  if (ahead.empty()) {
    if (packet.sequence == connection.expected) {
      ++connection.expected;
      return true;
    }
    ahead.restart(connection.expected);
  }
  while (!ahead.contains(packet.sequence)) ahead.push(0);
  if (std::exchange(ahead[packet.sequence], 1) == 1) return false;
  for (; !ahead.empty() && ahead.front() == 1; ahead.pop()) ++connection.expected;
  return true;
}

void Nics::answer(const Packet& packet, Packet::Kind kind, std::uint32_t sequence, std::uint32_t serial) {
  Connection& connection = connections_[packet.connection];
  const Framing& framing = config_.lanes[connection.lane].framing;
  ++connection.in_network;
  Packet& reply = ports_.pool().acquire() = Packet{.route = connection.sprays ? packet.route : connection.route,
                                                   .connection = packet.connection,
                                                   .to = connection.source,
                                                   .sequence = sequence,
                                                   .serial = serial,
                                                   .stamp = packet.stamp,
                                                   .bytes = static_cast<std::uint16_t>(framing.wire(framing.ack_extra)),
                                                   .lane = config_.control_lane(),
                                                   .kind = kind,
                                                   .marked = packet.marked};
  ports_.send(config_.uplink(connection.destination), QueuedPacket(reply));
}

void Nics::request_pulls(Index id) {
  Connection& connection = connections_[id];
  if (connection.in_pull_queue || connection.granted >= connection.released + connection.wasted) return;
  connection.in_pull_queue = true;
  ++connection.references;
  PullPacer& pacer = pull_pacers_[connection.destination];
  pull_queue(connection.destination, connection.lane).connections.push(id);
  pacer.requesting_lanes |= 1U << connection.lane;
  if (!std::exchange(pacer.event_pending, true)) {
    wheel_.add(std::max(pacer.next, wheel_.now()), Event::Kind::kPullDue, connection.destination);
  }
}

/// A receiver grants credits at the rate of its link, by class weight and then round-robin over its senders.
void Nics::on_pull_due(Index nic) {
  PullPacer& pacer = pull_pacers_[nic];
  const std::uint8_t lane =
      next_lane(pacer.requesting_lanes, [&](std::uint8_t each) { return pull_queue(nic, each).tag; });
  PullQueue& turn = pull_queue(nic, lane);
  const Index id = turn.connections.pop();
  if (turn.connections.empty()) pacer.requesting_lanes &= ~(1U << lane);
  Connection& connection = connections_[id];
  connection.in_pull_queue = false;
  const std::uint32_t owed = connection.released + connection.wasted;
  if (!connection.closed && connection.granted < owed) {
    const std::uint32_t packets = std::min(kPacketsPerPull, owed - connection.granted);
    connection.granted += packets;
    pacer.virtual_time = std::max(pacer.virtual_time, turn.tag);
    turn.tag = pacer.virtual_time + packets / config_.lanes[lane].weight;
    const Rate rate = config_.wires[config_.downlink(nic)].rate;
    pacer.next = wheel_.now() + time_for(packets * config_.lanes[connection.lane].largest, picos_per_byte(rate));
    answer(Packet{.route = connection.route + connection.granted, .connection = id}, Packet::Kind::kPull, 0,
           connection.granted);
    request_pulls(id);
  }
  drop_reference(id);
  pacer.event_pending = pacer.requesting_lanes != 0;
  if (pacer.event_pending) wheel_.add(std::max(pacer.next, wheel_.now()), Event::Kind::kPullDue, nic);
}

}  // namespace tenantsim::packets
