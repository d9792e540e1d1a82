// A connection's receiving end: what it accepts, and its acknowledgements, congestion notices and credits.

#include <algorithm>

#include "models/network/packet/nics.hpp"

namespace tenantsim::packets {
namespace {

constexpr std::uint32_t kPacketsAPull = 4;

}  // namespace

void Nics::on_data(Index port, const Packet& packet) {
  const Index id = packet.connection;
  Connection& connection = connections_[id];
  Tally& tally = tallies_[connection.tenant];
  const Picos now = wheel_.now();
  tally.latency_ns.add(stamp_of(now) - packet.stamp);
  const std::uint64_t place = std::uint64_t{packet.serial} << 32U | packet.sequence;
  if (place < connection.newest) ++ports_.counts(port).reordered;
  connection.newest = std::max(connection.newest, place);

  const std::uint32_t before = connection.expected;
  if (connection.selective ? accept_any(connection, packet) : accept_in_order(connection, packet)) {
    const int payload = connection.payload(packet.sequence);
    connection.delivered += payload;
    tally.packets.delivered_bytes += payload;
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
  if (connection.pulled) want_pulls(id);
  if (before < connection.milestone && connection.expected >= connection.milestone) hooks_.on_milestone(id);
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

/// Writing to the sender's record stands for the bitmap that acknowledgements carry. The sender reads it only to
/// decide what is lost, and counts a packet as answered when an acknowledgement says so.
bool Nics::accept_any(Connection& connection, const Packet& packet) {
  if (connection.sent.holds(packet.serial) && !std::exchange(connection.sent[packet.serial].settled, true)) {
    ++connection.arrivals;
  }
  Ring<std::uint8_t>& ahead = connection.ahead;
  if (packet.sequence < connection.expected) return false;
  if (ahead.empty()) {
    if (packet.sequence == connection.expected) {
      ++connection.expected;
      return true;
    }
    ahead.restart(connection.expected);
  }
  while (!ahead.holds(packet.sequence)) ahead.push(0);
  if (std::exchange(ahead[packet.sequence], 1) == 1) return false;
  for (; !ahead.empty() && ahead.front() == 1; ahead.pop()) ++connection.expected;
  return true;
}

void Nics::answer(const Packet& packet, Packet::Kind kind, std::uint32_t sequence, std::uint32_t serial) {
  Connection& connection = connections_[packet.connection];
  const Framing& framing = blueprint_.lanes[connection.lane].framing;
  ++connection.travelling;
  ports_.send(blueprint_.uplink(connection.destination),
              Packet{.route = connection.sprays ? packet.route : connection.route,
                     .connection = packet.connection,
                     .to = connection.source,
                     .sequence = sequence,
                     .serial = serial,
                     .stamp = packet.stamp,
                     .bytes = static_cast<std::uint16_t>(framing.wire(framing.ack_extra)),
                     .lane = blueprint_.control_lane(),
                     .kind = kind,
                     .marked = packet.marked});
}

void Nics::want_pulls(Index id) {
  Connection& connection = connections_[id];
  if (connection.in_pull_turns || connection.granted >= connection.released + connection.wasted) return;
  connection.in_pull_turns = true;
  ++connection.holds;
  Puller& puller = pullers_[connection.destination];
  pull_turns(connection.destination, connection.lane).connections.push(id);
  puller.asking |= 1U << connection.lane;
  if (!std::exchange(puller.will_look, true)) {
    wheel_.add(std::max(puller.next, wheel_.now()), Event::Kind::kPullDue, connection.destination);
  }
}

/// A receiver hands out credits at the rate of its link, by class weight and then to its senders in turn.
void Nics::on_pull_due(Index nic) {
  Puller& puller = pullers_[nic];
  const std::uint8_t lane = lane_due(puller.asking, [&](std::uint8_t each) { return pull_turns(nic, each).tag; });
  PullTurns& turn = pull_turns(nic, lane);
  const Index id = turn.connections.pop();
  if (turn.connections.empty()) puller.asking &= ~(1U << lane);
  Connection& connection = connections_[id];
  connection.in_pull_turns = false;
  const std::uint32_t owed = connection.released + connection.wasted;
  if (!connection.closed && connection.granted < owed) {
    const std::uint32_t packets = std::min(kPacketsAPull, owed - connection.granted);
    connection.granted += packets;
    puller.virtual_time = std::max(puller.virtual_time, turn.tag);
    turn.tag = puller.virtual_time + packets / blueprint_.lanes[lane].weight;
    const Rate rate = blueprint_.wires[blueprint_.downlink(nic)].rate;
    puller.next = wheel_.now() + time_for(packets * blueprint_.lanes[connection.lane].largest, picos_per_byte(rate));
    answer(Packet{.route = connection.route + connection.granted, .connection = id}, Packet::Kind::kPull, 0,
           connection.granted);
    want_pulls(id);
  }
  let_go(id);
  puller.will_look = puller.asking != 0;
  if (puller.will_look) wheel_.add(std::max(puller.next, wheel_.now()), Event::Kind::kPullDue, nic);
}

}  // namespace tenantsim::packets
