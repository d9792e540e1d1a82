#include "models/workload/steps/share_program.hpp"

#include <algorithm>
#include <cmath>

#include "models/collectives/pattern.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

RankGroup ranks_of(const Pool& pool, const Allocation& allocation) {
  RankGroup group{.nics_per_gpu = std::max(1, pool.node.nic_count() / pool.node.gpus),
                  .gpu_link_rate = pool.node.gpu_link_rate};
  group.nodes.reserve(allocation.holdings.size());
  allocation.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
    std::vector<EndpointId>& nics = group.nodes.emplace_back();
    nics.reserve(devices.size());
    for (const Device& device : devices) nics.push_back(pool.nic_of(holding.node, device.gpu));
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

  Transfer transfer = Registry<Pattern>::get(job.comm.pattern).plan(ranks_of(pool, allocation), bytes);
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
