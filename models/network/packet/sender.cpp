// A connection's sending end: what goes next, and what is sent again.
//
// Go-back-N returns to the place that the receiver names. Selective retransmission resends what was trimmed, and what
// has not arrived when something sent well after it has. When all falls silent, either sends one packet as a probe,
// whose answer sets that going; so a deep queue that looks like a loss costs a packet, and not a window.
//
// A real NIC on a lossless fabric waits far longer than any queue lasts (4.3 s under NCCL's default), so it never takes
// a late packet for a lost one. Here the waits are short, to keep runs with faults short, and so they begin to count
// only once the connection has lost a packet. A `recovery.timeout` that the scenario states always counts.

#include <algorithm>

#include <fmt/core.h>

#include "models/network/packet/nics.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim::packets {
namespace {

// The turns that a path sits out.
constexpr int kMarkPenalty = 1;
constexpr int kTrimPenalty = 4;
constexpr int kLossPenalty = 255;

/// The packets that a paced sender may catch up by, after waiting for its link.
constexpr int kCatchUp = 4;
constexpr int kDoublings = 3;  ///< Of the timeout.

}  // namespace

Packet Nics::emit(Index id) {
  Connection& connection = connections_[id];
  const Picos now = wheel_.now();
  if (++sent_ > blueprint_.config.limit) {
    throw RunError(fmt::format("the run has sent {} packets, which is fabric.packets.limit. Raise that, or shorten it.",
                               with_commas(blueprint_.config.limit)));
  }
  if (connection.in_flight() == 0 && !connection.probing) {
    if (connection.vain_rounds == 0) connection.advanced_at = now;
    connection.deadline = now + blueprint_.timeout;
  }
  if (connection.probing) {  // It brings its own credit.
    ++connection.allowed;
    ++connection.granted;
    ++connection.wasted;
  }
  const std::uint32_t sequence = pick_sequence(connection);
  const bool again = sequence < connection.furthest;
  connection.furthest = std::max(connection.furthest, sequence + 1);
  const Framing& framing = blueprint_.lanes[connection.lane].framing;
  Packet packet{.route = connection.route,
                .connection = id,
                .to = connection.destination,
                .sequence = sequence,
                .serial = connection.selective ? connection.sent.end() : connection.lost,
                .stamp = stamp_of(now),
                .bytes = static_cast<std::uint16_t>(framing.wire(connection.payload(sequence))),
                .lane = connection.lane};
  const std::uint8_t path = connection.sprays ? pick_path(connection) : 0;
  packet.route += path;
  if (connection.selective) connection.sent.push({now, sequence, path});

  const bool fills_window = blueprint_.parts.window && connection.in_flight() >= connection.pace.window;
  packet.wants_ack = std::exchange(connection.probing, false) || fills_window || !connection.has_data() ||
                     !connection.has_credit() || connection.pace.window < 2 * connection.ack_every ||
                     now - connection.asked_at > blueprint_.timeout / 4;
  if (packet.wants_ack) connection.asked_at = now;

  if (connection.pace.picos_a_byte > 0) {
    std::visit([&](auto& control) { control.on_send(connection.pace, now, packet.bytes); }, connection.control);
    const double line = picos_per_byte(blueprint_.wires[blueprint_.uplink(connection.source)].rate);
    connection.next_send = std::max(connection.next_send, now - time_for(kCatchUp * packet.bytes, line)) +
                           time_for(packet.bytes, connection.pace.picos_a_byte);
  }
  connection.has_slot = false;
  ++connection.travelling;
  TenantPackets& tally = tallies_[connection.tenant].packets;
  ++tally.sent;
  tally.resent += again ? 1 : 0;
  if (!connection.timer_set) set_timer(id);
  return packet;
}

std::uint32_t Nics::pick_sequence(Connection& connection) {
  if (!connection.to_resend.empty()) return connection.to_resend.pop();
  return connection.next < connection.released ? connection.next++ : connection.next - 1;
}

std::uint8_t Nics::pick_path(Connection& connection) const {
  if (connection.probing && connection.timeouts % 2 == 1) return connection.good_path;
  const int paths = blueprint_.parts.spray->paths;
  for (int tried = 0; tried < paths; ++tried) {
    connection.path = static_cast<std::uint8_t>(connection.path + 1 == paths ? 0 : connection.path + 1);
    if (connection.penalties.empty() || connection.penalties[connection.path] == 0) break;
    --connection.penalties[connection.path];
  }
  return connection.path;
}

void Nics::penalise(Connection& connection, std::uint8_t path, int turns) const {
  if (!connection.sprays) return;
  connection.penalties.resize(static_cast<std::size_t>(blueprint_.parts.spray->paths));
  connection.penalties[path] = static_cast<std::uint8_t>(std::min(connection.penalties[path] + turns, UINT8_MAX));
}

void Nics::set_timer(Index id) {
  Connection& connection = connections_[id];
  connection.timer_set = true;
  ++connection.holds;
  wheel_.add(std::max(connection.deadline, wheel_.now()), Event::Kind::kTimeout, id);
}

void Nics::on_timeout(Index id) {
  Connection& connection = connections_[id];
  const Picos now = wheel_.now();
  connection.timer_set = false;
  const bool starved = connection.has_data() && !connection.has_credit();  // The credit may have been lost.
  if (connection.closed || connection.abandoned || (connection.in_flight() == 0 && !starved)) {
    let_go(id);
    return;
  }
  const bool only_late = !connection.may_have_lost && connection.travelling > 0;
  if (only_late && !blueprint_.parts.recovery.timeout && now >= connection.deadline) {
    connection.deadline = now + std::max(blueprint_.timeout, (now - connection.advanced_at) / 8);
  }
  if (now >= connection.deadline) {
    const Picos silence = now - connection.advanced_at;
    const bool all_lost = connection.travelling == 0 && !connection.probing;
    if (all_lost && hooks_.is_hopeless(silence) && ++connection.lost_probes > blueprint_.parts.recovery.retries) {
      abandon(connection, silence);
    }
    ++timeouts_;
    connection.probing = true;
    connection.lost += connection.selective ? 0 : 1;  // A new round, in which the receiver may ask again.
    // The waits double a few times, and then grow with the silence. They are uneven so as not to beat with a flap.
    const Picos wait = std::max(blueprint_.timeout << std::min(++connection.timeouts, kDoublings), silence / 8);
    const auto uneven = static_cast<Picos>(pick(mix(connection.route, static_cast<std::uint64_t>(now)), 256));
    connection.deadline = now + wait - wait / 1024 * uneven;
    wake(id);
  }
  set_timer(id);
  --connection.holds;
}

void Nics::abandon(Connection& connection, Picos silence) const {
  if (std::exchange(connection.abandoned, true)) return;
  hooks_.on_give_up(
      fmt::format("NIC {} has got nothing through to NIC {} for {}, and gave up after {}.", connection.source,
                  connection.destination, readable_seconds(static_cast<double>(silence) * 1e-12),
                  counted(std::max(connection.lost_probes, connection.vain_rounds) - 1, "retry", "retries")));
}

void Nics::hear(Connection& connection, bool progress) const {
  connection.deadline = wheel_.now() + blueprint_.timeout;
  connection.timeouts = connection.lost_probes = 0;
  if (!progress) return;
  connection.advanced_at = wheel_.now();
  connection.vain_rounds = 0;
}

void Nics::on_ack(Index id, const Packet& ack) {
  Connection& connection = connections_[id];
  const Picos now = wheel_.now();
  const std::uint32_t count = connection.selective ? ack.serial : ack.sequence;
  const std::uint32_t fresh = count - std::min(count, connection.answered);
  connection.answered += fresh;
  hear(connection, fresh > 0);
  if (connection.selective) {
    if (connection.pulled) connection.allowed = std::max(connection.allowed, ack.sequence);
    connection.good_path = static_cast<std::uint8_t>(ack.route - connection.route);
    if (ack.marked) penalise(connection, connection.good_path, kMarkPenalty);
    const Picos round_trip = (stamp_of(now) - ack.stamp) * kPicosPerNs;
    const Feedback feedback{now, static_cast<double>(fresh), static_cast<double>(connection.in_flight()),
                            std::max<Picos>(0, round_trip - connection.round_trip), ack.marked};
    std::visit([&](auto& control) { control.on_ack(connection.pace, feedback); }, connection.control);
    find_losses(id, now - round_trip);
  } else {
    connection.next = std::max(connection.next, connection.answered);
  }
  wake(id);
}

void Nics::on_nack(Index id, const Packet& nack) {
  Connection& connection = connections_[id];
  hear(connection, connection.selective || nack.sequence > connection.answered);
  if (connection.selective) {
    if (connection.sent.holds(nack.serial) && !connection.sent[nack.serial].settled) {
      give_up(connection, connection.sent[nack.serial], kTrimPenalty);
    }
  } else if (nack.sequence >= connection.answered) {
    connection.next = connection.answered = nack.sequence;
    ++connection.lost;
    // Going back in vain is common under congestion, so it must also last as long as lost probes would.
    const int retries = blueprint_.parts.recovery.retries;
    const Picos stuck = wheel_.now() - connection.advanced_at;
    if (++connection.vain_rounds > retries && stuck > retries * (blueprint_.timeout << kDoublings) &&
        hooks_.is_hopeless(stuck)) {
      abandon(connection, stuck);
    }
  }
  wake(id);
}

/// On one path, a packet is lost once a later one has arrived. On many, it gets half a timeout's grace.
void Nics::find_losses(Index id, Picos latest_arrived) {
  Connection& connection = connections_[id];
  const Mechanisms& parts = blueprint_.parts;
  const bool one_path =
      blueprint_.lanes[connection.lane].tcp || (parts.balancing == Balancing::kByHash && !parts.spray);
  const Picos grace = one_path ? kPicosPerNs : blueprint_.timeout / 2;
  for (; !connection.sent.empty(); connection.sent.pop()) {
    Sent& oldest = connection.sent.front();
    if (oldest.settled) continue;
    if (!connection.may_have_lost || latest_arrived - oldest.time <= grace) break;
    give_up(connection, oldest, kLossPenalty);
    ++connection.wasted;
    if (connection.pulled) want_pulls(id);  // Stands for a request to send.
  }
}

void Nics::give_up(Connection& connection, Sent& sent, int penalty) {
  sent.settled = true;
  ++connection.lost;
  connection.to_resend.push(sent.sequence);
  penalise(connection, sent.path, penalty);
  const Feedback loss{
      .now = wheel_.now(), .packets = 1, .in_flight = static_cast<double>(connection.in_flight()), .marked = true};
  std::visit([&](auto& control) { control.on_loss(connection.pace, loss); }, connection.control);
}

}  // namespace tenantsim::packets
