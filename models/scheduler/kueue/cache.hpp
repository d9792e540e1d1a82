#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "models/scheduler/kueue/quota_tree.hpp"
#include "models/workload/job.hpp"

namespace tenantsim {

enum class VictimPolicy : std::uint8_t { kNone, kLowerPriority, kLowerOrNewer, kAny };

/// How a ClusterQueue orders its jobs, chooses flavors and preempts.
struct ClusterQueuePolicy {
  bool is_strict = false;
  bool is_stopped = false;
  VictimPolicy within_queue = VictimPolicy::kNone;
  VictimPolicy within_cohort = VictimPolicy::kNone;
  bool preempts_to_borrow = false;
  std::optional<int> max_priority_threshold;
  bool stops_at_borrowing = true;
  bool stops_at_preemption = false;
  bool prefers_borrowing = true;
  std::vector<PoolId> flavors;  ///< Empty for the default ones.
};

struct FairSharingRules {
  bool by_final_share = true;
  bool by_initial_share = true;
};

/// What Kueue knows of a job.
struct KueueWorkload {
  JobId id;
  QuotaNodeId queue;
  int priority = 0;
  Time created;
  std::array<std::int64_t, kQuotaResources> request{};
};

struct AdmittedWorkload : KueueWorkload {
  PoolId pool;
  QuotaDemand demand;
  Time admitted;
  bool is_preemptible = true;

  /// Within one queue, the order in which workloads are preempted: the lowest priority, and then the last admitted.
  bool goes_before(const AdmittedWorkload& other) const;
};

using WorkloadList = std::vector<const AdmittedWorkload*>;

/// The ClusterQueues and cohorts, and the workloads that hold their quota.
class KueueCache {
 public:
  /// By resource.
  using Columns = std::array<std::size_t, kQuotaResources>;

  /// `policies` is by node, and `columns` by pool.
  KueueCache(QuotaTree tree, std::vector<ClusterQueuePolicy> policies, std::vector<Columns> columns,
             std::optional<FairSharingRules> fair_sharing);

  /// A search may change the usage to try an idea out, and must then change it back.
  QuotaTree& tree() { return tree_; }
  const QuotaTree& tree() const { return tree_; }
  const ClusterQueuePolicy& policy(QuotaNodeId queue) const { return policies_[queue.index()]; }
  const std::optional<FairSharingRules>& fair_sharing() const { return fair_sharing_; }
  QuotaDemand demand(const KueueWorkload& workload, PoolId pool) const;

  void add(const KueueWorkload& workload, PoolId pool, Time admitted, bool is_preemptible);
  /// Does nothing if the job holds no quota.
  void remove(JobId job);
  /// Null if the job holds no quota.
  const AdmittedWorkload* find(JobId job) const;
  /// In the order of AdmittedWorkload::goes_before().
  const WorkloadList& preemptible(QuotaNodeId queue) const { return preemptible_[queue.index()]; }
  /// The highest share of any child of the cohort. It may not be asked while a search has changed the usage.
  double highest_share_in(QuotaNodeId cohort) const;

 private:
  void count(const AdmittedWorkload& workload, int sign);

  QuotaTree tree_;
  std::vector<ClusterQueuePolicy> policies_;
  std::vector<Columns> columns_;
  std::optional<FairSharingRules> fair_sharing_;
  std::unordered_map<int, AdmittedWorkload> admitted_;  ///< By job.
  std::vector<WorkloadList> preemptible_;               ///< By node.
  mutable std::vector<double> highest_shares_;          ///< By node. Negative if it has to be computed anew.
};

/// What admission needs apart from quota.
class AdmissionRoom {
 public:
  virtual bool has_room(JobId job, PoolId pool) = 0;
  /// The same once these jobs have stopped, and those that are already being evicted.
  virtual bool has_room_without(JobId job, PoolId pool, std::span<const AdmittedWorkload* const> victims) = 0;
  virtual bool any_job_leaving() const = 0;

 protected:
  ~AdmissionRoom() = default;
};

}  // namespace tenantsim
