#include <algorithm>

#include "io/scenario/unused/rules.hpp"

namespace tenantsim {
namespace {

/// The fitted constants and the collective buffer act at flow fidelity through the fabric's own mechanisms.
void note_unused_flow_fit(const UnusedRules& rules, const std::optional<Mechanisms>& parts) {
  const bool has_queues = parts && parts->has_queues() && rules.scenario.fabric.head_of_line_blocking;
  rules.unused_unless(has_queues, "flow fidelity works out no queues on this fabric", "fabric",
                      {"flow_fit.lead", "packets.collective_buffer"});
  rules.unused_unless(
      rules.demands.any([](const SampleJob& one) { return one.crosses_nodes; }) || rules.scenario.converges(),
      kNoJobCommunicates, "fabric", {"flow_fit", "packets.collective_buffer"});
  constexpr std::string_view kOtherControl = "that congestion control does not share this fabric's links";
  const Control control = parts && !parts->cells ? parts->control : Control::kNone;
  rules.unused_unless(control == Control::kDcqcn, kOtherControl, "fabric", {"flow_fit.dcqcn"});
  rules.unused_unless(control == Control::kBecn, kOtherControl, "fabric", {"flow_fit.becn"});
  rules.unused_unless(parts && parts->spray, kOtherControl, "fabric", {"flow_fit.nscc"});
}

}  // namespace

void note_unused_network(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  const FabricConfig& fabric = scenario.fabric;
  const TopologyConfig& topology = scenario.topology;
  rules.unused_unless(topology.grow_to > rules.inputs.layout.nodes() && !topology.spines,
                      "the cluster is that large already, or topology.spines is given", "topology", {"grow_to"});
  if (!fabric.has_network()) return;
  constexpr std::string_view kNoTraffic = "nothing crosses the fabric";
  const bool traffic = rules.demands.has_traffic;
  rules.unused_unless(traffic, kNoTraffic, "fabric",
                      {"fidelity", "head_of_line_blocking", "classes", "tcp", "packets", "flow_fit", "ideal"});
  rules.unused_unless(traffic || fabric.kind == "cell", kNoTraffic, "fabric", {fabric.kind});
  rules.unused_unless(traffic, kNoTraffic, "fabric.cell", {"cell_size", "cell_header", "overlay", "mtu"});
  rules.unused_unless(traffic, kNoTraffic, "topology", {"link_latency", "site_latency"});
  const auto by_tcp = [](const Named<TenantConfig>& entry) { return entry.value.network.transport == "tcp"; };
  rules.unused_unless(std::ranges::any_of(scenario.tenants, by_tcp), "no tenant's transport is tcp", "fabric", {"tcp"});
  for (const auto& [name, traffic_class] : fabric.classes) {
    const auto refers_to_it = [&, &own = name](const auto& entry) { return entry.value.network.traffic_class == own; };
    rules.unused_unless(name == "default" || scenario.planes.traffic_class == name ||
                            std::ranges::any_of(scenario.tenants, refers_to_it),
                        "no tenant names that class", "fabric.classes", {name});
  }
  const bool has_uplinks =
      rules.inputs.topology->count(kLeafTier) < static_cast<int>(rules.inputs.topology->switches()) ||
      topology.kind == "file";
  rules.unused_unless(has_uplinks, "no traffic leaves its leaf", "fabric." + fabric.kind, {"routing", "flowlet_gap"});
  rules.unused_unless(rules.inputs.topology->is_mesh(), "the topology is not a mesh", "fabric." + fabric.kind,
                      {"detours"});
  rules.unused_unless(has_uplinks, "all the nodes are on one switch, so it affects only the price", "topology",
                      {"oversubscription", "link_rate"});
  if (const std::optional<Mechanisms> parts = fabric.model().mechanisms; !fabric.simulates_packets()) {
    const bool pauses = parts && parts->backpressure != Backpressure::kNone;
    const bool slows_senders = parts && parts->control != Control::kNone;
    rules.unused_unless(parts && parts->has_queues(), "flow fidelity works out no queues on this fabric", "fabric",
                        {"head_of_line_blocking"});
    note_unused_flow_fit(rules, parts);
    rules.unused_unless(!slows_senders, "with ecn on, only packet fidelity and `zoom` use it", "fabric.roce", {"pfc"});
    rules.unused_unless(pauses, "with pfc off, only packet fidelity and `zoom` use it", "fabric.roce", {"ecn"});
  }
  rules.unused_unless(
      !fabric.simulates_packets() || rules.demands.any([](const SampleJob& one) { return one.crosses_nodes; }),
      kNoJobCommunicates, "fabric", {"packets.collective_buffer"});
  rules.unused_unless(!fabric.simulates_packets() || scenario.faults.scripts_link_faults(), "no link fails",
                      "fabric." + fabric.kind, {"recovery.detection", "recovery.convergence"});
}

void note_unused_nodes(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  const WorkloadDemands& demands = rules.demands;
  const bool has_rails = scenario.topology.kind != "leaf-spine" && scenario.topology.kind != "fat-tree" &&
                         scenario.topology.kind != "dragonfly+";
  const bool has_other_traffic = scenario.workload.has_flows() || !scenario.services.empty() || scenario.converges();
  for (const Pool& pool : rules.inputs.layout.pools()) {
    const NodeConfig& node = pool.node;
    const std::string key = "pools." + pool.name + ".node";
    const auto is_here = [&](const SampleJob& one) {
      return rules.inputs.layout[one.job.pool].name == pool.name || jobs_change_pools(scenario);
    };
    const bool plans =
        demands.any([&](const SampleJob& one) { return is_here(one) && one.job.plan; }) || rules.serves_model_in(pool);
    const bool crosses_nodes = demands.any([&](const SampleJob& one) { return is_here(one) && one.crosses_nodes; });
    const bool relays = has_other_traffic && has_rails;
    const bool is_exposed = scenario.exposure || scenario.isolates();
    const bool moves_caches = demands.has_traffic && !scenario.services.empty();
    constexpr std::string_view kNoPoolTraffic = "no job of the pool has a model or spans nodes";
    rules.unused_unless(plans || crosses_nodes || relays || moves_caches, kNoPoolTraffic, key,
                        {"gpu_link_rate", "pcie_rate"});
    rules.unused_unless(plans || crosses_nodes || relays || moves_caches || is_exposed || node.has_racks(),
                        kNoPoolTraffic, key, {"nvlink_gpus"});
    rules.unused_unless(plans || crosses_nodes || is_exposed || !scenario.services.empty() || scenario.converges(),
                        kNoPoolTraffic, key, {"gpu_nics"});
    const bool exceeds_reference_rate = node.port_rate().bytes_per_s * node.nics_per_gpu() >
                                        pool.reference_rate(scenario.workload.reference_rate).bytes_per_s;
    rules.unused_unless(
        plans || has_rails || moves_caches || exceeds_reference_rate || node.nvlink_count() > node.gpus,
        "a stated runtime includes the traffic inside nodes, and no NIC is faster than workload.reference_rate", key,
        {"gpu_link_rate", "pcie_rate"});
    rules.unused_unless(rules.allocates_gpus(), "nothing uses GPUs", key, {"cpus", "memory"});
    const std::string reference = "pools." + pool.name + ".reference_node";
    rules.unused_unless(false, "runtimes do not depend on it", reference, {"cpus", "memory", "gpu_nics"});
    rules.unused_unless(plans, "no job of the pool has a model", reference,
                        {"gpu_link_rate", "nvlink_gpus", "pcie_rate"});
    rules.unused_unless(plans || crosses_nodes, kNoPoolTraffic, reference, {"gpus", "nics", "nic_rate"});
    rules.unused_unless(!scenario.workload.reference_rate, "workload.reference_rate is given", reference,
                        {"nics", "nic_rate"});
  }
}

}  // namespace tenantsim
