#include "models/scheduler/kueue/cache.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tenantsim {

bool AdmittedWorkload::goes_before(const AdmittedWorkload& other) const {
  return std::tie(priority, other.admitted, other.id) < std::tie(other.priority, admitted, id);
}

KueueCache::KueueCache(QuotaTree tree, std::vector<ClusterQueuePolicy> policies, std::vector<Columns> columns,
                       std::optional<FairSharingRules> fair_sharing)
    : tree_(std::move(tree)),
      policies_(std::move(policies)),
      columns_(std::move(columns)),
      fair_sharing_(fair_sharing),
      preemptible_(tree_.size()),
      highest_shares_(tree_.size()) {}

QuotaDemand KueueCache::demand(const KueueWorkload& workload, PoolId pool) const {
  QuotaDemand all;
  for (std::size_t resource = 0; resource < kQuotaResources; ++resource) {
    if (workload.request[resource] > 0) all.push_back({columns_[pool.index()][resource], workload.request[resource]});
  }
  return all;
}

void KueueCache::add(const KueueWorkload& workload, PoolId pool, Time admitted, bool is_preemptible) {
  remove(workload.id);
  count(admitted_[workload.id.value()] = {workload, pool, demand(workload, pool), admitted, is_preemptible}, 1);
}

void KueueCache::remove(JobId job) {
  const auto found = admitted_.find(job.value());
  if (found == admitted_.end()) return;
  count(found->second, -1);
  admitted_.erase(found);
}

void KueueCache::count(const AdmittedWorkload& workload, int sign) {
  tree_.add_usage(workload.queue, workload.demand, sign);
  for (const QuotaNodeId id : tree_[workload.queue].path) highest_shares_[id.index()] = -1;
  if (!workload.is_preemptible) return;
  WorkloadList& list = preemptible_[workload.queue.index()];
  const auto place =
      std::ranges::partition_point(list, [&](const AdmittedWorkload* other) { return other->goes_before(workload); });
  if (sign > 0) {
    list.insert(place, &workload);
  } else {
    list.erase(place);
  }
}

const AdmittedWorkload* KueueCache::find(JobId job) const {
  const auto found = admitted_.find(job.value());
  return found == admitted_.end() ? nullptr : &found->second;
}

double KueueCache::highest_share_in(QuotaNodeId cohort) const {
  double& highest = highest_shares_[cohort.index()];
  if (highest >= 0) return highest;
  for (const QuotaNodeId child : tree_[cohort].children) highest = std::max(highest, tree_.share(child));
  return highest;
}

}  // namespace tenantsim
