#include "models/scheduler/kueue/flavor_assigner.hpp"

#include <algorithm>
#include <utility>

#include "models/scheduler/kueue/victim_search.hpp"

namespace tenantsim {
namespace {

int borrowing_height(const QuotaTree& tree, QuotaNodeId queue, const QuotaDemand& demand) {
  int height = 0;
  for (const ColumnAmount more : demand) height = std::max(height, tree[tree.lowest_with_quota(queue, more)].height);
  return height;
}

/// Whether a queue that lacks this much may look for victims at all.
bool may_preempt_for(const KueueCache& cache, QuotaNodeId queue, ColumnAmount more) {
  const QuotaTree& tree = cache.tree();
  const ClusterQueuePolicy& policy = cache.policy(queue);
  return more.amount <= tree[queue].quotas[more.column].nominal || policy.preempts_to_borrow ||
         (cache.fair_sharing() && policy.within_cohort != VictimPolicy::kNone) ||
         tree[tree.lowest_with_quota(queue, more)].parent.valid();
}

FlavorAssignment try_flavor(KueueCache& cache, AdmissionRoom& nodes, const KueueWorkload& workload, PoolId pool,
                            Time admitted_by) {
  const QuotaTree& tree = cache.tree();
  PreemptionRequest request{workload, pool, cache.demand(workload, pool), {}, admitted_by};
  for (const ColumnAmount more : request.demand) {
    if (more.amount <= tree.available(workload.queue, more.column)) continue;
    if (more.amount > tree.potential(workload.queue, more.column) || !may_preempt_for(cache, workload.queue, more))
      return {};
    request.lacking.push_back(more);
  }
  FlavorAssignment found{FlavorFit::kNoCandidates, borrowing_height(tree, workload.queue, request.demand), pool};
  if (request.lacking.empty()) {
    if (nodes.has_room(workload.id, pool)) return {FlavorFit::kFit, found.borrowing, pool};
    if (nodes.any_job_leaving() && nodes.has_room_without(workload.id, pool, {}))
      return {FlavorFit::kReclaim, found.borrowing, pool};
    request.lacking = request.demand;  // Any victim may be the one that is in its way.
  }

  VictimSearch search(cache, nodes, request);
  const std::optional<FairSharingRules>& rules = cache.fair_sharing();
  const WorkloadList victims = rules ? fair_sharing_victims(search, *rules) : classical_victims(search);
  if (victims.empty()) return found;
  found.borrowing = borrowing_height(tree, workload.queue, request.demand);
  const bool takes_own = std::ranges::count(victims, workload.queue, &AdmittedWorkload::queue) > 0;
  found.fit = takes_own ? FlavorFit::kPreempt : FlavorFit::kReclaim;
  found.victims.reserve(victims.size());
  for (const AdmittedWorkload* victim : victims) found.victims.push_back(victim->id);
  return found;
}

bool is_better_flavor(const FlavorAssignment& a, const FlavorAssignment& b, const ClusterQueuePolicy& policy) {
  const bool both_have_room = std::min(a.fit, b.fit) > FlavorFit::kNoCandidates;
  if (a.fit != b.fit && (!both_have_room || policy.prefers_borrowing)) return a.fit > b.fit;
  return a.borrowing != b.borrowing ? a.borrowing < b.borrowing : a.fit > b.fit;
}

bool ends_flavor_search(const FlavorAssignment& found, const ClusterQueuePolicy& policy) {
  return found.fit > FlavorFit::kNoCandidates && (found.fit == FlavorFit::kFit || policy.stops_at_preemption) &&
         (found.borrowing == 0 || policy.stops_at_borrowing);
}

}  // namespace

FlavorAssignment assign_flavor(KueueCache& cache, AdmissionRoom& nodes, const KueueWorkload& workload,
                               std::span<const PoolId> flavors, Time admitted_by) {
  const ClusterQueuePolicy& policy = cache.policy(workload.queue);
  FlavorAssignment best;
  for (const PoolId pool : flavors) {
    FlavorAssignment found = try_flavor(cache, nodes, workload, pool, admitted_by);
    if (ends_flavor_search(found, policy)) return found;
    if (is_better_flavor(found, best, policy)) best = std::move(found);
  }
  return best;
}

}  // namespace tenantsim
