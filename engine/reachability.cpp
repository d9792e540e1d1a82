#include "engine/reachability.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"
#include "topologies/blocks.hpp"

namespace tenantsim {
namespace {

/// The first of `nodes` that some GPU of the first node cannot reach. A ring on whole nodes stays on its rails.
std::optional<NodeId> first_unreachable(std::span<const NodeId> nodes, bool on_rails, const Pool& pool,
                                        const Topology& topology, const Blocks& blocks) {
  for (const NodeId node : nodes.subspan(1)) {
    for (int gpu = 0; gpu < pool.node.gpus; ++gpu) {
      const auto [from, to] = topology.ends_of(pool.nic_of(nodes.front(), on_rails ? gpu : 0), pool.nic_of(node, gpu));
      if (!blocks.connected(topology[from].leaf, topology[to].leaf)) return node;
    }
  }
  return std::nullopt;
}

}  // namespace

void check_flows(const FlowList& list, const Topology& topology) {
  const Blocks blocks(topology);
  const std::size_t nics = topology.nics();
  for (const ListedFlow& flow : list.flows) {
    if (const EndpointId last = std::max(flow.source, flow.destination); last.index() >= nics) {
      throw InputError(fmt::format("{}:{}: {}: there is no NIC {}. Write 0 to {}.", list.name, flow.line,
                                   last == flow.source ? "src" : "dst", last.value(), nics - 1));
    }
    if (!blocks.connected(topology[flow.source].leaf, topology[flow.destination].leaf)) {
      throw InputError(
          fmt::format("{}:{}: no path leads from NIC {} to NIC {}. {}", list.name, flow.line, flow.source.value(),
                      flow.destination.value(),
                      topology.relays() ? "Keep a flow on one rail or plane." : "Add a spine to the topology."));
    }
  }
}

void check_jobs(const JobList& jobs, const Layout& layout, const Topology& topology, bool is_from_file) {
  const Blocks blocks(topology);
  if (blocks.join_all_nodes(topology)) return;
  for (const Job& job : jobs) {
    const Pool& pool = layout[job.pool];
    if (!job.spans_nodes(pool) || !job.communicates() || job.gpus > pool.gpus()) continue;
    std::vector<NodeId> nodes;
    nodes.reserve(job.pins.size());
    for (const NodeShare& pin : job.pins) nodes.push_back(pin.node);
    for (int n = 0; job.pins.empty() && n < pool.nodes; ++n) nodes.emplace_back(pool.first_node + n);
    const bool whole_nodes =
        job.pins.empty() ? job.gpus % pool.node.gpus == 0 && job.shape.empty() : job.pins.back().gpus == pool.node.gpus;
    if (const auto far = first_unreachable(nodes, whole_nodes && job.comm.pattern == "ring", pool, topology, blocks)) {
      throw SettingError(is_from_file ? "topology.file" : "topology.spines",
                         fmt::format("the job {} could need a path from node {} to node {}, and there is none. {}",
                                     quote(job.name), nodes.front().value(), far->value(),
                                     is_from_file ? "Cable the two together, or give each island a pool of its own."
                                                  : "Add a spine, or pin the job to one leaf."));
    }
  }
}

}  // namespace tenantsim
