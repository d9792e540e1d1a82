#pragma once

#include <cstddef>

#include "models/scheduler/kueue/cache.hpp"

namespace tenantsim {

/// A workload that has no room in a flavor.
struct PreemptionRequest {
  const KueueWorkload& workload;
  PoolId pool;
  QuotaDemand demand;
  QuotaDemand lacking;  ///< The columns in which it has no room. Only workloads that use one of them are candidates.
  Time admitted_by;     ///< Workloads that were admitted later are safe.
};

/// What Kueue's two ways to preempt have in common. It takes victims out of the tree's usage, and puts them back when
/// it is destroyed.
class VictimSearch {
 public:
  VictimSearch(KueueCache& of, AdmissionRoom& nodes, const PreemptionRequest& preemption);
  VictimSearch(const VictimSearch&) = delete;
  VictimSearch& operator=(const VictimSearch&) = delete;
  ~VictimSearch() { put_all_back(); }

  /// The first workload of the queue, at or behind `position` in KueueCache::preemptible(), that the policies let the
  /// preemptor evict. Moves `position` to it. Null if there is none.
  const AdmittedWorkload* candidate(QuotaNodeId queue, std::size_t& position) const;
  /// Returns `ask()`, which sees the tree without any of the candidates of the preemptor's own queue.
  bool without_own_candidates(auto ask) {
    take_own_candidates();
    const bool answer = ask();
    put_all_back();
    return answer;
  }

  void take(const AdmittedWorkload& victim);
  bool has_taken(const AdmittedWorkload& victim) const;
  bool has_taken_from(QuotaNodeId queue) const;
  void put_all_back();
  bool fits(bool may_borrow);
  /// Once the workload fits: puts back the victims that it fits without, the last taken first, and returns the rest.
  WorkloadList fewest_victims(bool may_borrow);

  KueueCache& cache;
  QuotaTree& tree;
  const PreemptionRequest& request;
  const QuotaNodeId own;  ///< The preemptor's queue.
  const ClusterQueuePolicy& policy;

 private:
  void take_own_candidates();

  AdmissionRoom& nodes_;
  WorkloadList victims_;
};

/// These return the workloads to preempt, or none if no choice that the policies allow would make room.
WorkloadList classical_victims(VictimSearch& search);
WorkloadList fair_sharing_victims(VictimSearch& search, FairSharingRules rules);

}  // namespace tenantsim
