// A connection's way through its current message: how much may be sent, and what is skipped.

#include <algorithm>

#include "models/network/packet/nics.hpp"

namespace tenantsim::packets {

/// Numbers beyond the run's limit of packets are never reached, so they are all the same.
std::uint32_t Nics::sequence_at(const Connection& connection, std::int64_t position) const {
  return static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(connection.origin + position, 0, config_.settings.limit + 1));
}

void Nics::begin(Index id) {
  Connection& connection = connections_[id];
  connection.origin += connection.packets;
  connection.last = sequence_at(connection, connection.packets - 1);
  if (!connection.pulled) return;
  // The first round trip's worth of packets needs no credits. Those for packets that were then skipped have lapsed.
  const auto unsolicited = static_cast<std::int64_t>(default_window(connection) / kWindowInBdps) + 1;
  connection.granted = std::min(connection.granted, connection.released + connection.wasted) +
                       static_cast<std::uint32_t>(std::min(unsolicited, connection.packets));
  connection.allowed = connection.granted;
}

void Nics::release(Index id, std::int64_t packets) {
  Connection& connection = connections_[id];
  if (connection.held) return;
  connection.released = std::max(connection.released, sequence_at(connection, packets));
  wake(id);
  if (connection.pulled && connection.position() > 0) request_pulls(id);
}

void Nics::watch(Index id, std::int64_t packets) {
  connections_[id].notify_at = sequence_at(connections_[id], packets);
}

/// One more packet is sent, because the last that a sender has asks for an acknowledgement of all.
void Nics::hold(Index id) {
  Connection& connection = connections_[id];
  connection.held = true;
  connection.released = std::min(connection.released, connection.furthest + (connection.in_flight() > 0 ? 1 : 0));
}

void Nics::resume(Index id, const Pace& pace, Picos at) {
  Connection& connection = connections_[id];
  connection.held = false;
  connection.limits = pace.limits;
  connection.control = pace.control;
  if (connection.pulled) {
    connection.granted +=
        static_cast<std::uint32_t>(std::max<std::int64_t>(0, pace.credits - connection.credits_in_use()));
    connection.allowed = std::max(connection.allowed, connection.granted);
  }
  std::visit([&](auto& control) { control.postpone(std::max<Picos>(0, at - pace.at), pace.steady_since); },
             connection.control);
}

void Nics::skip_to(Index id, std::int64_t position) {
  Connection& connection = connections_[id];
  const std::int64_t unsent = connection.origin + connection.packets - connection.furthest;
  if (unsent <= 0) return;
  const std::int64_t packets = std::min(position - connection.position(), unsent);
  connection.origin -= packets;
  connection.released = std::min(connection.released, sequence_at(connection, connection.packets));
  const bool skips_last = packets == unsent;
  connection.last = skips_last ? UINT32_MAX : sequence_at(connection, connection.packets - 1);

  const std::int64_t bytes = packets * connection.mtu - (skips_last ? connection.mtu - connection.last_payload : 0);
  connection.delivered += bytes;
  Tally& tally = tallies_[connection.tally];
  tally.sent += packets;
  tally.arrived += packets;
  tally.delivered_bytes += bytes;
  ports_.count_hops(packets * connection.links);
  skipped_ += packets;
  skipped_bytes_ += static_cast<double>(bytes);
}

}  // namespace tenantsim::packets
