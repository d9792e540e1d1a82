#include "models/workload/steps/share_program.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "models/collectives/pattern.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

/// Nodes that share NVLink count as one.
RankGroup ranks_of(const Pool& pool, const Allocation& allocation) {
  RankGroup group{.nics_per_gpu = pool.node.nics_per_gpu(), .gpu_link_rate = pool.node.slowest_link()};
  group.nodes.reserve(allocation.holdings.size());
  const bool joined = pool.node.nvlink_count() > pool.node.gpus;
  std::map<int, std::size_t> positions;
  allocation.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
    const std::size_t next = group.nodes.size();
    const std::size_t position =
        joined ? positions.try_emplace(pool.domain_of(holding.node), next).first->second : next;
    if (position == next) group.nodes.emplace_back().reserve(devices.size());
    for (const Device& device : devices) group.nodes[position].push_back(pool.nic_of(holding.node, device.gpu));
  });
  return group;
}

}  // namespace

Program share_program(const Job& job, Duration work, const Pool& pool, const Allocation& allocation,
                      Rate reference_rate, std::uint64_t key) {
  Program program{.steps = std::max<std::int64_t>(1, std::llround(work.seconds() / job.comm.step.seconds())),
                  .key = key};
  const double step_s = work.seconds() / static_cast<double>(program.steps);
  const double compute_s = (1 - job.comm.share) * step_s;
  const double hidden_s = job.comm.overlap * compute_s;
  const double bytes = (job.comm.share * step_s + hidden_s) * reference_rate.bytes_per_s;

  const RankGroup group = ranks_of(pool, allocation);
  if (group.nodes.size() == 1) {
    program.phases.push_back({.compute_s = compute_s + std::max(0.0, group.inside_s(bytes) - hidden_s)});
    return program;
  }
  Transfer transfer = Registry<Pattern>::get(job.comm.pattern).plan(group, bytes);
  transfer.key = key;
  transfer.tenant = job.tenant.index();
  // The stated runtime already holds the traffic inside nodes, which so only limits what faster NICs can gain.
  transfer.least_s = std::min(transfer.least_s, bytes / reference_rate.bytes_per_s);
  program.phases.push_back({.compute_s = compute_s - hidden_s});
  program.phases.push_back({.transfer = std::move(transfer), .after = 1});
  if (hidden_s > 0) program.phases.push_back({.compute_s = hidden_s, .after = 1});
  return program;
}

}  // namespace tenantsim
