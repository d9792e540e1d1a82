#include "io/scenario/switch_names.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/scheduler/slurm/config.hpp"
#include "sim/hostlist.hpp"
#include "topologies/graph.hpp"

namespace tenantsim {
namespace {

/// The nodes that are the fewest hops from the switch: a leaf's own, or those of a spine's leaves.
std::vector<std::string> hosts_below_switch(const Graph& graph, int top) {
  std::set<int> reached{top};
  for (std::size_t before = 0; before < reached.size();) {
    std::vector<std::string> hosts;
    const auto is_reached = [&](const Graph::Cable& nic) { return reached.contains(nic.to); };
    for (const Graph::Node& node : graph.nodes()) {
      if (std::ranges::any_of(node.nics, is_reached)) hosts.push_back(node.name);
    }
    if (!hosts.empty()) return hosts;
    const std::set<int> nearer = reached;
    before = nearer.size();
    for (const Graph::Cable& cable : graph.cables()) {
      if (nearer.contains(cable.from) || nearer.contains(cable.to)) reached.insert({cable.from, cable.to});
    }
  }
  return {};
}

}  // namespace

void expand_switch_names(Scenario& scenario) {
  if (!scenario.topology.graph) return;
  const Graph& graph = *scenario.topology.graph;
  const auto expand = [&](std::vector<std::string>& items) {
    for (std::string& item : items) {
      const std::optional<int> top = graph.find_switch(item);
      const bool is_number = item.find_first_not_of("0123456789- ") == std::string::npos;
      if (!top || is_number || std::ranges::count(scenario.pools, item, &Named<PoolConfig>::name) > 0) continue;
      if (const std::vector<std::string> hosts = hosts_below_switch(graph, *top); !hosts.empty())
        item = hostlist_of(hosts);
    }
  };
  for (FaultEvent& event : scenario.faults.events) expand(event.nodes);
  for (auto& [name, reservation] : scenario.reservations) expand(reservation.nodes);
  if (scenario.scheduler.slurm) expand(scenario.scheduler.slurm->drain);
}

}  // namespace tenantsim
