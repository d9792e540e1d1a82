#include "models/scheduler/state/restored_allocation.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {

Allocation restored_allocation(const SchedulerState& state, const JobQueue& queue, const Job& job,
                               std::vector<NodeShare> shares) {
  const Layout& layout = state.setup.layout;
  const Cluster& cluster = state.inventory.cluster();
  if (shares.empty()) throw ValueError("no GPUs");
  if (const Reservation* reservation = queue.reservation(); reservation != nullptr && reservation->start > state.now())
    throw ValueError(fmt::format("GPUs of the reservation {}, which has not begun", quote(reservation->name)));
  std::ranges::sort(shares);

  // Like a job that the scheduler starts, it may run in a fallback of its pool.
  PoolId pool = job.pool;
  for (const PoolId fallback : state.queues.fallbacks(job.pool)) {
    if (queue.scope.nodes == nullptr && layout[fallback].contains(shares.front().node)) pool = fallback;
  }
  const bool may_move = state.config().slurm || state.config().kueue;
  if (const NodeId first = shares.front().node; may_move && first.valid() && first.value() < layout.nodes())
    pool = layout.pool_of(first);
  for (const NodeShare& share : shares) {
    const int node = share.node.value();
    if (!layout[pool].contains(share.node)) throw ValueError(fmt::format("node {}, which is not in its pool", node));
    if (!queue.scope.contains(share.node))
      throw ValueError(fmt::format("node {}, which is not among the nodes of {}", node, quote(queue.name)));
    if (state.inventory.is_spare(share.node)) throw ValueError(fmt::format("node {}, which is a hot spare", node));
    if (cluster.isolation_rules().bars(job.tenant, share.node))
      throw ValueError(fmt::format("node {}, which isolation forbids it to share with another tenant", node));
  }
  std::vector<NodeShare> pins = job.pins;
  std::ranges::sort(pins);
  if (!pins.empty() && pins != shares) throw ValueError("other GPUs than those that its `nodes` ask for");

  if (job.part && shares.size() == 1 && shares.front().gpus == 1) {
    const auto is_its_node = [&](NodeId node) { return node == shares.front().node; };
    if (std::optional<Allocation> shared = cluster.choose_shared(pool, job.tenant, job.part, is_its_node, job.host))
      return std::move(*shared);
  }
  if (const std::optional<std::string> problem =
          problem_with_shares(shares, job, layout[pool], cluster.free_nodes(pool)))
    throw ValueError(*problem);
  return cluster.choose(shares, job.tenant, job.part, job.host);
}

}  // namespace tenantsim
