// A connection's sending end: which packet goes next, and which are retransmitted.
//
// Go-back-N returns to the position that the receiver names. Selective retransmission resends what was trimmed, and
// what has not arrived although something sent well after it has. After a timeout, both send one packet as a probe, and
// its answer starts the recovery. So a deep queue that looks like a loss costs one packet, and not a window.
//
// A real NIC on a lossless fabric waits far longer than any queue lasts (4.3 s under NCCL's default), so it never
// mistakes a late packet for a lost one. Here the timeouts are short, to keep runs with faults short, so they apply
// only once the connection has lost a packet. A `recovery.timeout` that the scenario sets always applies.

#include <algorithm>

#include <fmt/core.h>

#include "models/network/packet/nics.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim::packets {
namespace {

// How many times a path is skipped after an ECN mark, a trimmed packet and a loss. Choices, in order of severity. A
// loss may mean that the path is dead, so it gets the most that the counter holds.
constexpr int kMarkPenalty = 1;
constexpr int kTrimPenalty = 4;
constexpr int kLossPenalty = 255;

/// A paced sender that had to wait for its link may catch up by this many packet times. A choice: with none,
/// connections that share a NIC would fall below their rates, and with many they would send bursts.
constexpr int kCatchUpPackets = 4;
/// Consecutive timeouts double this many times. After that a wait is the time without progress ÷ kStallDivisor, so a
/// long outage costs few probes, and recovery comes at most an eighth of it late. Both are choices.
constexpr int kTimeoutDoublings = 3;
constexpr int kStallDivisor = 8;
/// A wait is shortened by a pseudo-random number of 1,024ths below 256, so by up to a quarter. Otherwise probes could
/// keep meeting the same phase of a flapping link.
constexpr int kJitterUnits = 1024;
constexpr std::size_t kMaxJitterUnits = 256;
/// A slow sender requests this many acknowledgements in each timeout, so that the timer does not expire between two. A
/// choice, which leaves three quarters of the timeout for the answer.
constexpr int kAckRequestsPerTimeout = 4;

}  // namespace

Packet& Nics::emit(Index id) {
  Connection& connection = connections_[id];
  const Picos now = wheel_.now();
  if (++sent_ > config_.settings.limit) {
    throw RunError(fmt::format(
        "the run has played {} packets, which is fabric.packets.limit. Raise that limit, or shorten the run.",
        with_commas(config_.settings.limit)));
  }
  if (connection.in_flight() == 0 && !connection.probing) {
    if (connection.rounds_without_progress == 0) connection.progressed_at = now;
    connection.deadline = now + config_.timeout;
  }
  if (connection.probing) {  // A probe needs no credit from the receiver.
    ++connection.allowed;
    ++connection.granted;
    ++connection.wasted;
  }
  const std::uint32_t sequence = pick_sequence(connection);
  const bool again = sequence < connection.furthest;
  connection.furthest = std::max(connection.furthest, sequence + 1);
  const Framing& framing = config_.lanes[connection.lane].framing;
  Packet& packet = ports_.pool().acquire() =
      Packet{.route = connection.route,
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

  const bool fills_window = config_.mechanisms.window && connection.in_flight() >= connection.limits.window;
  packet.wants_ack = std::exchange(connection.probing, false) || fills_window || !connection.has_data() ||
                     !connection.has_credit() || connection.limits.window < 2 * connection.ack_every ||
                     now - connection.ack_requested_at > config_.timeout / kAckRequestsPerTimeout;
  if (packet.wants_ack) connection.ack_requested_at = now;

  if (connection.limits.byte_time > 0) {
    std::visit([&](auto& control) { control.on_send(connection.limits, now, packet.bytes); }, connection.control);
    const double line = picos_per_byte(config_.wires[config_.uplink(connection.source)].rate);
    connection.next_send = std::max(connection.next_send, now - time_for(kCatchUpPackets * packet.bytes, line)) +
                           time_for(packet.bytes, connection.limits.byte_time);
  }
  connection.has_slot = false;
  ++connection.in_network;
  Tally& stats = tallies_[connection.tally];
  ++stats.sent;
  stats.resent += again ? 1 : 0;
  if (!connection.timer_set) set_timer(id);
  return packet;
}

std::uint32_t Nics::pick_sequence(Connection& connection) {
  if (!connection.to_resend.empty()) return connection.to_resend.pop();
  return connection.next < connection.released ? connection.next++ : connection.next - 1;
}

std::uint8_t Nics::pick_path(Connection& connection) const {
  if (connection.probing && connection.timeouts % 2 == 1) return connection.good_path;
  const int paths = config_.mechanisms.spray->paths;
  for (int tried = 0; tried < paths; ++tried) {
    connection.path = static_cast<std::uint8_t>(connection.path + 1 == paths ? 0 : connection.path + 1);
    if (connection.penalties.empty() || connection.penalties[connection.path] == 0) break;
    --connection.penalties[connection.path];
  }
  return connection.path;
}

void Nics::penalise(Connection& connection, std::uint8_t path, int turns) const {
  if (!connection.sprays) return;
  connection.penalties.resize(static_cast<std::size_t>(config_.mechanisms.spray->paths));
  connection.penalties[path] = static_cast<std::uint8_t>(std::min(connection.penalties[path] + turns, UINT8_MAX));
}

void Nics::set_timer(Index id) {
  Connection& connection = connections_[id];
  connection.timer_set = true;
  ++connection.references;
  wheel_.add(std::max(connection.deadline, wheel_.now()), Event::Kind::kTimeout, id);
}

void Nics::on_timeout(Index id) {
  Connection& connection = connections_[id];
  const Picos now = wheel_.now();
  connection.timer_set = false;
  const bool starved = connection.has_data() && !connection.has_credit();  // The credit may have been lost.
  if (connection.closed || connection.abandoned || (connection.in_flight() == 0 && !starved)) {
    drop_reference(id);
    return;
  }
  const bool only_late = !connection.may_have_lost && connection.in_network > 0;
  if (only_late && !config_.mechanisms.recovery.timeout && now >= connection.deadline) {
    connection.deadline = now + std::max(config_.timeout, (now - connection.progressed_at) / kStallDivisor);
  }
  if (now >= connection.deadline) {
    const Picos stalled_for = now - connection.progressed_at;
    const bool all_lost = connection.in_network == 0 && !connection.probing;
    if (all_lost && hooks_.counts_as_retry(stalled_for) &&
        ++connection.lost_probes > config_.mechanisms.recovery.retries) {
      abandon(connection, stalled_for);
    }
    ++tallies_[connection.tally].timeouts;
    connection.probing = true;
    connection.lost += connection.selective ? 0 : 1;  // A new round, in which the receiver may ask again.
    const Picos wait =
        std::max(config_.timeout << std::min(++connection.timeouts, kTimeoutDoublings), stalled_for / kStallDivisor);
    const auto jitter =
        static_cast<Picos>(pick(mix(connection.route, static_cast<std::uint64_t>(now)), kMaxJitterUnits));
    connection.deadline = now + wait - wait / kJitterUnits * jitter;
    wake(id);
  }
  set_timer(id);
  --connection.references;
}

void Nics::abandon(Connection& connection, Picos stalled_for) const {
  if (std::exchange(connection.abandoned, true)) return;
  hooks_.on_give_up(fmt::format(
      "NIC {} could not deliver any data to NIC {} for {}, and gave up after {}.", connection.source,
      connection.destination, readable_seconds(static_cast<double>(stalled_for) * 1e-12),
      counted(std::max(connection.lost_probes, connection.rounds_without_progress) - 1, "retry", "retries")));
}

void Nics::reset_timeout(Connection& connection, bool progress) const {
  connection.deadline = wheel_.now() + config_.timeout;
  connection.timeouts = connection.lost_probes = 0;
  if (!progress) return;
  connection.progressed_at = wheel_.now();
  connection.rounds_without_progress = 0;
}

void Nics::on_ack(Index id, const Packet& ack) {
  Connection& connection = connections_[id];
  const Picos now = wheel_.now();
  const std::uint32_t count = connection.selective ? ack.serial : ack.sequence;
  const std::uint32_t fresh = count - std::min(count, connection.acknowledged);
  connection.acknowledged += fresh;
  reset_timeout(connection, fresh > 0);
  if (connection.selective) {
    if (connection.pulled) connection.allowed = std::max(connection.allowed, ack.sequence);
    connection.good_path = static_cast<std::uint8_t>(ack.route - connection.route);
    if (ack.marked) penalise(connection, connection.good_path, kMarkPenalty);
    const Picos round_trip = (stamp_of(now) - ack.stamp) * kPicosPerNs;
    const Feedback feedback{now, static_cast<double>(fresh), static_cast<double>(connection.in_flight()),
                            std::max<Picos>(0, round_trip - connection.round_trip), ack.marked};
    std::visit([&](auto& control) { control.on_ack(connection.limits, feedback); }, connection.control);
    find_losses(id, now - round_trip);
  } else {
    connection.next = std::max(connection.next, connection.acknowledged);
  }
  wake(id);
}

void Nics::on_nack(Index id, const Packet& nack) {
  Connection& connection = connections_[id];
  reset_timeout(connection, connection.selective || nack.sequence > connection.acknowledged);
  if (connection.selective) {
    if (connection.sent.contains(nack.serial) && !connection.sent[nack.serial].settled) {
      declare_lost(connection, connection.sent[nack.serial], kTrimPenalty);
    }
  } else if (nack.sequence >= connection.acknowledged) {
    connection.next = connection.acknowledged = nack.sequence;
    ++connection.lost;
    // Going back without progress is common under congestion, so a sender gives up only once that has also lasted as
    // long as its probes would.
    const int retries = config_.mechanisms.recovery.retries;
    const Picos stuck = wheel_.now() - connection.progressed_at;
    if (++connection.rounds_without_progress > retries && stuck > retries * (config_.timeout << kTimeoutDoublings) &&
        hooks_.counts_as_retry(stuck)) {
      abandon(connection, stuck);
    }
  }
  wake(id);
}

/// On one path, a packet is lost once a later one has arrived. On many paths, the later one must have been sent over
/// half a timeout after it.
void Nics::find_losses(Index id, Picos latest_arrived) {
  Connection& connection = connections_[id];
  const Mechanisms& mechanisms = config_.mechanisms;
  const bool one_path =
      config_.lanes[connection.lane].tcp || (mechanisms.balancing == Balancing::kByHash && !mechanisms.spray);
  const Picos grace = one_path ? kPicosPerNs : config_.timeout / 2;
  for (; !connection.sent.empty(); connection.sent.pop()) {
    Sent& oldest = connection.sent.front();
    if (oldest.settled) continue;
    if (!connection.may_have_lost || latest_arrived - oldest.time <= grace) break;
    declare_lost(connection, oldest, kLossPenalty);
    ++connection.wasted;
    if (connection.pulled) request_pulls(id);  // In place of a request to send.
  }
}

void Nics::declare_lost(Connection& connection, Sent& sent, int penalty) {
  sent.settled = true;
  ++connection.lost;
  connection.to_resend.push(sent.sequence);
  penalise(connection, sent.path, penalty);
  const Feedback loss{
      .now = wheel_.now(), .packets = 1, .in_flight = static_cast<double>(connection.in_flight()), .marked = true};
  std::visit([&](auto& control) { control.on_loss(connection.limits, loss); }, connection.control);
}

}  // namespace tenantsim::packets
