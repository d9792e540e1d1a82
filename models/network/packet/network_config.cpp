#include "models/network/packet/network_config.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "models/network/packet/control/dcqcn.hpp"
#include "sim/error.hpp"
#include "topologies/blocks.hpp"
#include "topologies/mesh_routes.hpp"

namespace tenantsim::packets {
namespace {

/// Queues and thresholds are sized in bandwidth-delay products, which on short or slow links would be under a packet.
/// This floor equals the smallest default window, so that such a queue holds one.
constexpr double kMinBdpPackets = 16;
/// The default retransmission timeout must outlast ordinary queueing, and otherwise be short, so that runs with faults
/// are. The floor for short, trimming queues is htsim's. The other two values are choices.
constexpr int kTimeoutRoundTrips = 10;
constexpr Duration kMinTimeoutWithShortQueues = kMicrosecond * 100;
constexpr Duration kMinTimeoutWithDeepQueues = kMillisecond;
/// Under packet spraying, marking rises from none to all between these fractions of a queue's limit. A choice, which
/// marks every packet before the queue begins to trim.
constexpr double kSprayMarkFrom = 0.2;
constexpr double kSprayMarkAll = 0.8;
/// InfiniBand's most data lanes. With the control lane they fill a port's 16 bits.
constexpr int kMaxDataLanes = 15;
/// Besides a round trip, credits must cover the packet that is being sent, one that is being forwarded, and the one
/// that waits to be sent next.
constexpr int kSparePackets = 3;

}  // namespace

PacketNetworkConfig::PacketNetworkConfig(const Topology& network, const FabricConfig& fabric, TrafficPlan plan,
                                         std::uint64_t run_seed)
    : topology(network),
      mechanisms(fabric.model().mechanisms.value()),
      tcp(fabric.tcp),
      settings(fabric.packets),
      traffic(std::move(plan)),
      seed(run_seed),
      routes_(network) {
  if (const DcqcnConfig& dcqcn = mechanisms.dcqcn; dcqcn.kmin && dcqcn.kmax && *dcqcn.kmin > *dcqcn.kmax) {
    throw SettingError(fmt::format("fabric.{}.dcqcn.kmax", fabric.kind),
                       "kmax is below kmin. Raise kmax, or leave it out.");
  }
  for (const TrafficLane& lane : traffic.lanes) {
    const Framing framing = lane.tcp ? tcp.framing() : mechanisms.framing;
    lanes.push_back({framing, lane.weight, lane.tcp, !lane.tcp && mechanisms.backpressure != Backpressure::kNone,
                     static_cast<int>(framing.wire(framing.mtu.value()))});
  }
  if (topology.is_mesh()) add_mesh_lanes();
  for (const Link& link : topology.links()) {
    const double speedup = mechanisms.cells && topology.between_switches(link) ? mechanisms.cells->speedup : 1;
    const Rate rate{link.rate.bytes_per_s * speedup};
    wires.push_back({rate, picos(link.latency), link.lower, link.upper});
    wires.push_back({rate, picos(link.latency), link.upper, link.lower});
  }

  // In a Clos network the longest path from the first leaf is as long as that from any other.
  const Blocks blocks(topology);
  std::vector<bool> seen(topology.switches());
  for (Index nic = 0; nic < topology.endpoints().size(); ++nic) {
    const VertexId leaf = topology[EndpointId(nic)].leaf;
    if (seen[leaf.index()] || !blocks.connected(topology[EndpointId(0)].leaf, leaf)) continue;
    seen[leaf.index()] = true;
    longest_round_trip = std::max(longest_round_trip, path(0, nic).round_trip);
  }
  const Picos least = picos(mechanisms.spray ? kMinTimeoutWithShortQueues : kMinTimeoutWithDeepQueues);
  timeout = mechanisms.recovery.timeout ? picos(*mechanisms.recovery.timeout)
                                        : std::max(least, kTimeoutRoundTrips * longest_round_trip);
}

/// If the lanes do not suffice for detours, there are none. If they do not for shortest paths, those can deadlock.
void PacketNetworkConfig::add_mesh_lanes() {
  detours = mechanisms.detours && mechanisms.balancing == Balancing::kByLoad;
  if (mechanisms.backpressure == Backpressure::kNone && !mechanisms.cells) return;
  const std::size_t classes = lanes.size();
  const int most = kMaxDataLanes / static_cast<int>(classes);
  const LanesNeeded needed = lanes_needed(topology, routes_);
  lacks_lanes = needed.shortest > most;
  detours = detours && needed.with_detour <= most;
  lanes.resize(classes * to_index(detours ? needed.with_detour : std::min(most, needed.shortest)));
  for (std::size_t lane = classes; lane < lanes.size(); ++lane) {
    lanes[lane] = lanes[lane - classes];
    ++lanes[lane].level;
  }
}

PacketNetworkConfig::Path PacketNetworkConfig::path(Index from, Index to) {
  const double bytes =
      mechanisms.framing.wire(mechanisms.framing.mtu.value()) + mechanisms.framing.wire(mechanisms.framing.ack_extra);
  Path path;
  const auto cross = [&](Index port) {
    path.round_trip += 2 * wires[port].latency + time_for(bytes, picos_per_byte(wires[port].rate));
  };
  cross(uplink(from));
  cross(downlink(to));
  routes_.walk_hashed(topology[EndpointId(from)].leaf, topology[EndpointId(to)].leaf, 0, [&](ChannelId channel) {
    cross(static_cast<Index>(channel.value()));
    path.between_leaves += wires[channel.index()].latency;
    ++path.fabric_links;
  });
  if (mechanisms.cells) path.round_trip += 2 * path.between_leaves;  // A request and its grant.
  return path;
}

double PacketNetworkConfig::bdp(Rate rate) const {
  const int largest = std::ranges::max(lanes, {}, &LaneRules::largest).largest;
  return std::max(static_cast<double>(longest_round_trip) / picos_per_byte(rate), kMinBdpPackets * largest);
}

/// Between the switches of a mesh, the virtual lanes divide the default buffer, as far as each can keep its link busy.
Bytes PacketNetworkConfig::lane_buffer(const Wire& wire) const {
  const Bytes whole = mechanisms.lane_buffer_at(wire.rate, {wire.latency / kPicosPerNs});
  const bool of_nic = topology[wire.near].tier == kEndpointTier || topology[wire.far].tier == kEndpointTier;
  if (mechanisms.lane_buffer || of_nic) return whole;
  const double in_flight =
      static_cast<double>(2 * wire.latency) / picos_per_byte(wire.rate) + kSparePackets * lanes.front().largest;
  const double part = whole.value() / (lanes.back().level + 1);
  return std::min(whole, Bytes{std::llround(std::max(part, in_flight))});
}

Marking PacketNetworkConfig::marking(const Wire& wire, const LaneRules& lane) const {
  const Rate rate = wire.rate;
  const auto ramp = [](double low, double high, double most) {
    return Marking{static_cast<float>(low), static_cast<float>(high), static_cast<float>(most)};
  };
  const auto step = [&](double at) { return ramp(at, at, 1); };
  if (lane.tcp) return step(tcp.mark_above ? tcp.mark_above->value() : bdp(rate) / 2);
  if (mechanisms.spray) {
    const double queue = mechanisms.spray->queue ? mechanisms.spray->queue->value() : bdp(rate);
    return ramp(kSprayMarkFrom * queue, kSprayMarkAll * queue, 1);
  }
  if (mechanisms.control == Control::kBecn) return step(mechanisms.becn.threshold * lane_buffer(wire).value());
  if (mechanisms.control != Control::kDcqcn) return {};
  const DcqcnTuning dcqcn(mechanisms.dcqcn, rate);
  return ramp(dcqcn.kmin, dcqcn.kmax, mechanisms.dcqcn.pmax);
}

}  // namespace tenantsim::packets
