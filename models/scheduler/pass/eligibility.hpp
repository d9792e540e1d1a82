// Whether quotas and the admission rule let a job run: ever, and now. Where the answer depends on a job's time limit,
// it is given as the longest limit that is allowed, which a JobTree can search for.

#pragma once

#include <optional>
#include <string>

#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

struct AdmissionResult {
  PoolId home;                         ///< The job's own pool, or the first fallback that can run it.
  std::optional<std::string> refusal;  ///< Why the job can never run, if that is so.
};

/// Whether other accounts' lending limits leave the job enough of the GPUs that are not lost for good.
bool is_lent_enough(const SchedulerState& state, const JobQueue& queue, const JobEntry& entry, PoolId pool);

/// Why the job, waiting in this queue, could never run in `pool`, if that is so.
std::optional<std::string> refusal_in_pool(const SchedulerState& state, const JobQueue& queue, const JobEntry& entry,
                                           PoolId pool);
AdmissionResult check_admission(const SchedulerState& state, const JobEntry& entry);

struct AllowedLimit {
  Duration longest;
  WaitCause cause;  ///< Why a job with a longer limit has to wait.
};

/// What its quotas, or the start of its reservation, allow a job of this group that would start now in `pool`.
inline AllowedLimit limit_by_quota(const SchedulerState& state, const JobQueue& queue, const JobGroupKey& group,
                                   PoolId pool) {
  if (const Reservation* reservation = queue.reservation())
    return {state.now() >= reservation->opens() ? kNever : kBelowAnyLimit, WaitCause::kReservation};
  // An emergency job ignores lending limits.
  const std::span<const int> free = group.emergency ? std::span<const int>() : state.inventory.free_gpus();
  if (!state.accounts().allows(group.account, pool, group.gpus, free, group.part))
    return {kBelowAnyLimit, WaitCause::kCeiling};
  return {state.quotas.affordable_limit(group, pool), WaitCause::kBudget};
}

/// The longest limit with which the job may start now in `pool` before its tenant's jobs that wait ahead of it.
///
/// A job that its ceiling holds back blocks no other tenant. But if its own tenant's later jobs could take whatever
/// comes free under the ceiling, it would never start. So a ceiling is treated like a cluster of that size, under the
/// queue's backfill strategy.
Duration limit_by_tenant_order(const SchedulerState& state, const JobQueue& queue, const JobEntry& entry, PoolId pool);

/// The group's first job behind `after` whose limit is at most `longest` and which the admission rule does not hold.
inline const JobEntry* first_eligible(const SchedulerState& state, const JobGroup& group, const TreeJob& after,
                                      Duration longest) {
  for (const TreeJob* job = group.jobs.first(after, longest); job != nullptr; job = group.jobs.first(*job, longest)) {
    const JobEntry& entry = state.jobs[job->id];
    if (!state.admission.holds(entry)) return &entry;
  }
  return nullptr;
}

}  // namespace tenantsim
