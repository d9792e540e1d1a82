#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/scheduler/kueue/cache.hpp"
#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

/// Finds room for waiting jobs under the ceilings that Kueue's quotas do not express, such as a user's, and under
/// `topology_aware` on the nodes too.
class NodeTrial final : public AdmissionRoom {
 public:
  explicit NodeTrial(const SchedulerState& state) : state_(state), pools_(state.setup.layout.pools().size()) {}

  bool has_room(JobId job, PoolId pool) override;
  bool has_room_without(JobId job, PoolId pool, std::span<const AdmittedWorkload* const> victims) override;
  bool any_job_leaving() const override { return !state_.calendar.claims().empty(); }

  /// The running jobs that must stop before this one starts, and the GPUs that it will then get. It has no shares if
  /// the nodes will not hold it.
  PreemptionClaim claim(const JobEntry& entry, PoolId pool, std::span<const AdmittedWorkload* const> victims);
  /// Why a waiting job does not start in the pool, apart from Kueue's quotas.
  WaitCause diagnose(const JobEntry& entry, PoolId pool) const;
  /// Must be called whenever jobs or nodes have changed.
  void forget();
  /// How often it has found no room so far.
  std::uint64_t refusals() const { return refusals_; }

 private:
  /// A pool without the jobs that are being evicted, and without the victims that were last asked about.
  struct Trial {
    UsageChange usage;                        ///< For ceilings of the whole cluster.
    UsageChange usage_here;                   ///< Without the jobs that run in other pools, for ceilings of this pool.
    std::optional<ClusterSnapshot> snapshot;  ///< Only under `topology_aware`.
    std::vector<JobId> leaving;
    std::vector<JobId> victims;
  };

  Trial without_leaving(PoolId pool) const;
  Trial& without(PoolId pool, std::span<const AdmittedWorkload* const> victims);
  /// Null for a job that is admitted and still waits for nodes, or that runs in another pool.
  const Allocation* allocation_in(PoolId pool, JobId job) const;
  void count(Trial& trial, PoolId pool, JobId job, int sign) const;
  bool fits(JobId job, const PoolState& pool, const Trial* trial);
  bool fits_ceilings_of_pool(const JobEntry& entry, PoolId pool, const Trial& trial) const;

  const SchedulerState& state_;
  std::vector<std::optional<Trial>> pools_;
  std::uint64_t refusals_ = 0;
};

}  // namespace tenantsim
