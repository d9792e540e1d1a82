#include "studies/scorecard/fabric_testbed.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "engine/flow_injector.hpp"
#include "io/scenario/yaml_reader.hpp"
#include "sim/text.hpp"
#include "topologies/blocks.hpp"

namespace tenantsim {
namespace {

/// Of a leaf, so that a huge one does not make the experiments slow.
constexpr std::size_t kMaxNics = 128;
/// Times are stated for round trips up to this one.
constexpr Duration kShortRoundTrip = kMicrosecond * 50;

Sides sides_of(const Layout& layout, const Topology& topology) {
  const VertexId near = topology.endpoints().front().leaf;
  const auto next = std::ranges::find(topology.nodes(), 1, &Locality::group);
  const NodeId node(next - topology.nodes().begin());
  const VertexId far = next != topology.nodes().end() ? topology[layout[layout.pool_of(node)].first_nic_of(node)].leaf
                                                      : VertexId(std::min(1, topology.count(kLeafTier) - 1));
  if (far != near && Blocks(topology).connected(near, far)) return sides_on(topology, near, far);
  std::vector<EndpointId> nics = sides_on(topology, near, near).near;
  const auto middle = nics.begin() + std::ssize(nics) / 2;
  return {{nics.begin(), middle}, {middle, nics.end()}};
}

}  // namespace

Sides sides_on(const Topology& topology, VertexId near, VertexId far) {
  Sides sides{.on_two_leaves = true};
  for (std::size_t nic = 0; nic < topology.endpoints().size(); ++nic) {
    const VertexId leaf = topology.endpoints()[nic].leaf;
    if (leaf == near && sides.near.size() < kMaxNics) sides.near.emplace_back(nic);
    if (leaf == far && sides.far.size() < kMaxNics) sides.far.emplace_back(nic);
  }
  return sides;
}

Trial& Trial::send(EndpointId source, EndpointId destination, double bytes, Time start, std::size_t tenant) {
  transfers.push_back({single_flow({source, destination, bytes}, flow_key(transfers.size()), tenant), start});
  return *this;
}

FabricTestbed::FabricTestbed(const Scenario& scenario, const Layout& layout, const Topology& topology,
                             std::string fabric, std::string kind)
    : scenario_(&scenario),
      layout_(&layout),
      topology_(&topology),
      fabric_(std::move(fabric)),
      kind_(std::move(kind)),
      model_(fabric_with({}).model()),
      sides_(sides_of(layout, topology)) {}

FabricTestbed FabricTestbed::on(const Topology& other, Sides sides) const {
  FabricTestbed testbed = *this;
  testbed.topology_ = &other;
  testbed.sides_ = std::move(sides);
  return testbed;
}

const Sides& FabricTestbed::two_leaves(std::size_t nics) const {
  if (!sides_.on_two_leaves) throw NoFigure("It needs two leaves with a path between them.");
  return with_nics(nics);
}

const Sides& FabricTestbed::with_nics(std::size_t nics) const {
  if (std::min(sides_.near.size(), sides_.far.size()) >= nics) return sides_;
  throw NoFigure(fmt::format("It needs {} on each of two leaves, or {} on the only one.",
                             counted(static_cast<std::int64_t>(nics), "NIC"), 2 * nics));
}

double FabricTestbed::bytes_in(Duration time) const {
  return std::ceil(topology()[topology().endpoints().front().link].rate.bytes_per_s * time.seconds());
}

Duration FabricTestbed::at_least(Duration usual) const {
  const EndpointId from = with_nics(1).near.front();
  const Duration one_way = LinkMap(topology(), {}, 0).latency(single_flow({from, sides_.far.front()}, 0, 0));
  return from_seconds(usual.seconds() * std::max(1.0, 2 * one_way.seconds() / kShortRoundTrip.seconds()));
}

FabricConfig FabricTestbed::fabric_with(const Overrides& settings) const {
  FabricConfig fabric;
  KeyLocations origins;
  const Field::Pointer root = field_of(fabric);
  read_yaml(fabric_, "fabric", *root, origins);
  for (const Override& setting : settings) apply_override({dotted(kind_, setting.key), setting.value}, *root, origins);
  fabric.kind = kind_;
  fabric.fidelity = "packet";
  fabric.fast_forward = false;  // The trials are short, and some figures are small differences between two.
  return fabric;
}

PacketWindow FabricTestbed::simulate_for(const Trial& trial, Duration length) const {
  const FabricConfig fabric = fabric_with(trial.settings);
  std::vector<Named<TenantNetwork>> tenants{{"rdma", {}}};
  if (std::ranges::any_of(trial.transfers, [](const auto& timed) { return timed.transfer.tenant == kTcpTenant; })) {
    tenants.push_back({"tcp", {.transport = "tcp"}});
  }
  const std::uint64_t seed = trial.repeat == 0 ? scenario().seed_at() : mix(scenario().seed_at(), trial.repeat);
  const Testbed network{topology(), fabric, plan_traffic(fabric.classes, tenants), trial.faults, seed};
  const Window window{{}, {length.ns / 2}, length};
  if (packets_in(network, trial.transfers, window) > static_cast<double>(fabric.packets.limit)) {
    throw NoFigure("It would send more packets than fabric.packets.limit allows.");
  }
  return simulate_packets(network, {trial.transfers}, window);
}

PacketWindow FabricTestbed::simulate_to_end(const Trial& trial) const {
  PacketWindow simulated = simulate_for(trial, kHour);
  if (std::ranges::all_of(simulated.transfer_results,
                          [](const TransferResult& transfer) { return transfer.end.has_value(); }))
    return simulated;
  throw NoFigure("Some flows had not ended after an hour.");
}

Duration FabricTestbed::message_time() const {
  const Sides& sides = with_nics(1);
  return *simulate_to_end(Trial().send(sides.near.front(), sides.far.front(), kMessageBytes))
              .transfer_results.front()
              .end;
}

}  // namespace tenantsim
