#include "models/network/packet/nics.hpp"

#include <algorithm>
#include <cmath>

namespace tenantsim::packets {
namespace {

/// Packets for each acknowledgement. A sender with a window needs them often: four packets of 4 KiB are the 16 KiB at
/// which htsim acknowledges. Without a window they only serve retransmission, and fewer save events, which is a choice.
constexpr std::uint8_t kAckEveryWithWindow = 4;
constexpr std::uint8_t kAckEvery = 16;
/// In packets. With four acknowledgements in each window, waiting for one holds back at most a quarter of it.
constexpr double kMinDefaultWindow = 4 * kAckEveryWithWindow;

}  // namespace

Nics::Nics(const PacketNetworkConfig& config, TimingWheel& wheel, Ports& ports, Hooks hooks)
    : config_(config),
      wheel_(wheel),
      ports_(ports),
      hooks_(std::move(hooks)),
      turns_(config.topology.endpoints().size() * config.lanes.size()),
      pull_pacers_(config.topology.endpoints().size()),
      pull_queues_(turns_.size()),
      tallies_(config.traffic.tenants.size()) {}

Index Nics::open(const Request& request) {
  if (free_.empty()) {
    free_.push_back(static_cast<Index>(connections_.size()));
    connections_.emplace_back();
  }
  const Index id = free_.back();
  free_.pop_back();
  const std::size_t lane = config_.traffic.tenants[request.tenant].lane;
  const PacketNetworkConfig::LaneRules& rules = config_.lanes[lane];
  const Mechanisms& mechanisms = config_.mechanisms;
  const std::int64_t mtu = rules.framing.mtu.count;
  const std::int64_t packets = std::max<std::int64_t>(1, (request.bytes + mtu - 1) / mtu);
  const bool sprays = mechanisms.spray && !rules.tcp;
  SharedState ends{.source = request.source,
                   .destination = request.destination,
                   .tally = static_cast<Index>(request.tenant),
                   .mtu = static_cast<std::uint16_t>(mtu),
                   .last_payload = static_cast<std::uint16_t>(request.bytes - (packets - 1) * mtu),
                   .lane = static_cast<std::uint8_t>(lane),
                   .selective = mechanisms.selective || rules.tcp,
                   .sprays = sprays,
                   .pulled = sprays && mechanisms.spray->control != "window",
                   .echoes_marks = sprays || rules.tcp,
                   .may_have_lost = !rules.lossless};
  Connection& connection = connections_[id] = {std::move(ends)};
  connection.route = request.route;
  connection.shaper = shaper_for(request);
  connection.owner = request.owner;
  connection.tenant = connection.tally;
  connection.packets = packets;
  connection.origin = -packets;
  connection.links = request.path.fabric_links + 2;
  connection.round_trip = request.path.round_trip;
  choose_control(connection);
  connection.ack_every = std::isinf(connection.limits.window) ? kAckEvery : kAckEveryWithWindow;
  return id;
}

/// The default window of a connection, in packets.
double Nics::default_window(const Connection& connection) const {
  const Rate rate = std::min(config_.wires[config_.uplink(connection.source)].rate,
                             config_.wires[config_.downlink(connection.destination)].rate);
  const double bytes = static_cast<double>(connection.round_trip) / picos_per_byte(rate);
  return std::max(kMinDefaultWindow, kWindowInBdps * bytes / config_.lanes[connection.lane].largest);
}

Index Nics::shaper_for(const Request& request) {
  const std::optional<Rate>& limit = config_.traffic.tenants[request.tenant].rate_limit;
  if (!limit) return kNoIndex;
  const auto [known, is_new] =
      shaper_of_.try_emplace({request.source, request.tenant}, static_cast<Index>(shapers_.size()));
  if (is_new) shapers_.push_back({.byte_time = picos_per_byte(*limit)});
  return known->second;
}

void Nics::choose_control(Connection& connection) {
  const Mechanisms& mechanisms = config_.mechanisms;
  const Rate line = config_.wires[config_.uplink(connection.source)].rate;
  if (config_.lanes[connection.lane].tcp) {
    connection.control = Dctcp();
    connection.limits.window = Dctcp::kFirstWindow;
    return;
  }
  if (mechanisms.spray) connection.limits.window = default_window(connection);
  if (mechanisms.window) connection.limits.window = std::floor(mechanisms.window->value() / connection.mtu);
  if (mechanisms.control == Control::kBecn) connection.control = Becn(mechanisms.becn, line);
  if (mechanisms.control == Control::kDcqcn)
    connection.control = Dcqcn(dcqcn_.try_emplace(line.bytes_per_s, mechanisms.dcqcn, line).first->second);
  if (mechanisms.control == Control::kNscc) {
    const std::optional<Duration>& target = mechanisms.spray->target_delay;
    const double bdp = config_.bdp(line);
    connection.control =
        Nscc({.round_trip = connection.round_trip,
              .target = target ? picos(*target) : time_for(Nscc::kTargetInRoundTrips * bdp, picos_per_byte(line)),
              .max_window = connection.limits.window,
              .scale = bdp / Nscc::kReferenceBdp});
  }
}

void Nics::close(Index id) {
  connections_[id].closed = true;
  recycle(id);
}

void Nics::drop_reference(Index id) {
  --connections_[id].references;
  recycle(id);
}

void Nics::recycle(Index id) {
  const Connection& connection = connections_[id];
  if (connection.closed && connection.references == 0 && connection.in_network == 0) free_.push_back(id);
}

void Nics::on_dropped(const Packet& packet) {
  Connection& connection = connections_[packet.connection];
  --connection.in_network;
  connection.may_have_lost = true;
  recycle(packet.connection);
}

void Nics::wake(Index id) {
  Connection& connection = connections_[id];
  if (connection.scheduled || !connection.can_send()) return;
  connection.scheduled = true;
  ++connection.references;
  join_round_robin(id);
}

void Nics::on_wake(Index id) { join_round_robin(id); }

void Nics::join_round_robin(Index id) {
  const Connection& connection = connections_[id];
  turns(connection.source, connection.lane).push(id);
  ports_.offer(config_.uplink(connection.source), connection.lane);
}

Packet* Nics::take(Index nic, std::uint8_t lane) {
  RingBuffer<Index>& waiting = turns(nic, lane);
  while (!waiting.empty()) {
    const Index id = waiting.pop();
    Connection& connection = connections_[id];
    if (!connection.can_send()) {
      connection.scheduled = false;
      drop_reference(id);
    } else if (const Picos earliest = earliest_send(connection); earliest > wheel_.now()) {
      wheel_.add(earliest, Event::Kind::kWake, id);
    } else {
      Packet& packet = emit(id);
      waiting.push(id);
      return &packet;
    }
  }
  return nullptr;
}

/// Under a tenant's rate limit, its connections on a NIC reserve send times one after another.
Picos Nics::earliest_send(Connection& connection) {
  if (connection.shaper == kNoIndex || connection.has_slot || connection.next_send > wheel_.now()) {
    return connection.next_send;
  }
  Shaper& shaper = shapers_[connection.shaper];
  const double bytes = config_.lanes[connection.lane].framing.wire(connection.payload(connection.next));
  const Picos slot = time_for(bytes, shaper.byte_time);
  const Picos start = std::max(shaper.next, wheel_.now() - slot);  // A sender may catch up by one packet.
  shaper.next = start + slot;
  connection.has_slot = true;
  return connection.next_send = std::max(connection.next_send, start);
}

void Nics::receive(Index port, const Packet& packet) {
  const Index id = packet.connection;
  Connection& connection = connections_[id];
  if (packet.kind == Packet::Kind::kData) ++tallies_[connection.tally].arrived;
  --connection.in_network;
  if (connection.closed) {
    recycle(id);
    return;
  }
  switch (packet.kind) {
    case Packet::Kind::kData:
      on_data(port, packet);
      break;
    case Packet::Kind::kTrimmed:
      answer(packet, Packet::Kind::kNack, packet.sequence, packet.serial);
      ++connection.wasted;
      if (connection.pulled) request_pulls(id);
      break;
    case Packet::Kind::kAck:
      on_ack(id, packet);
      break;
    case Packet::Kind::kNack:
      on_nack(id, packet);
      break;
    case Packet::Kind::kNotice:
      std::visit([&](auto& control) { control.on_notice(connection.limits, wheel_.now()); }, connection.control);
      break;
    case Packet::Kind::kPull:
      connection.allowed = std::max(connection.allowed, packet.serial);
      wake(id);
      break;
    case Packet::Kind::kCells:
      break;
  }
}

void Nics::report(NetworkReport& report) const {
  tallies_.report(config_.traffic, report);
  report.skipped = std::max<std::int64_t>(0, skipped_);  // A warm-up may play more than a short rest skipped.
}

}  // namespace tenantsim::packets
