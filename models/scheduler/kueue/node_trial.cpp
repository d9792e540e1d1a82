#include "models/scheduler/kueue/node_trial.hpp"

#include <algorithm>

#include "models/scheduler/kueue/config.hpp"

namespace tenantsim {

void NodeTrial::forget() {
  for (std::optional<Trial>& trial : pools_) trial.reset();
}

bool NodeTrial::fits_ceilings_of_pool(const JobEntry& entry, PoolId pool, const Trial& trial) const {
  const Accounts& accounts = state_.accounts();
  for (AccountId id = entry.account; id.valid(); id = accounts[id].parent) {
    for (const Cap& cap : accounts[id].caps) {
      const int change = trial.usage_here.gpus(id, cap);
      if (cap.pool == pool && change != trial.usage.gpus(id, cap) &&
          cap.used + change + cap.promised + entry.job->gpus > cap.most())
        return false;
    }
  }
  return true;
}

bool NodeTrial::fits(JobId job, const PoolState& pool, const Trial* trial) {
  const UsageChange* change = trial == nullptr ? nullptr : &trial->usage;
  const JobEntry& entry = state_.jobs[job];
  const bool has_room =
      (!state_.config().kueue->topology_aware || state_.selector.fits({pool.pool}, entry, pool)) &&
      state_.accounts().allows(entry.account, pool.pool, entry.job->gpus, {}, entry.job->part, change) &&
      (trial == nullptr || fits_ceilings_of_pool(entry, pool.pool, *trial));
  refusals_ += has_room ? 0 : 1;
  return has_room;
}

bool NodeTrial::has_room(JobId job, PoolId pool) { return fits(job, state_.present(pool), nullptr); }

bool NodeTrial::has_room_without(JobId job, PoolId pool, std::span<const AdmittedWorkload* const> victims) {
  const Trial& trial = without(pool, victims);
  return fits(job, trial.snapshot ? trial.snapshot->at(state_.now()) : state_.present(pool), &trial);
}

const Allocation* NodeTrial::allocation_in(PoolId pool, JobId job) const {
  const auto running = state_.jobs.running(pool).find({state_.jobs[job].limit_end(), job});
  return running == state_.jobs.running(pool).end() ? nullptr : &running->second.allocation;
}

void NodeTrial::count(Trial& trial, PoolId pool, JobId job, int sign) const {
  const JobEntry& entry = state_.jobs[job];
  if (state_.queues.holding(job) != nullptr) return;
  const auto add_to = [&](UsageChange& usage) {
    if (!entry.in_reservation) usage.add(state_.accounts(), entry.account, sign * entry.job->gpus, entry.job->part);
  };
  if (entry.pool == pool || !entry.job->part) add_to(trial.usage);  // Parts of GPUs are added up pool by pool.
  if (entry.pool != pool) return;
  add_to(trial.usage_here);
  if (!trial.snapshot) return;
  if (sign > 0) {
    trial.snapshot->hold(*allocation_in(pool, job));
  } else {
    trial.snapshot->release(*allocation_in(pool, job));
  }
}

NodeTrial::Trial NodeTrial::without_leaving(PoolId pool) const {
  Trial trial{UsageChange(pool), UsageChange(pool)};
  if (state_.config().kueue->topology_aware) trial.snapshot.emplace(state_.snapshot(pool));
  for (const PreemptionClaim& claim : state_.calendar.claims()) {
    for (const JobId job : claim.victims) {
      if (state_.jobs[job].marked_for_eviction && std::ranges::count(trial.leaving, job) == 0)
        count(trial, pool, trial.leaving.emplace_back(job), -1);
    }
  }
  return trial;
}

NodeTrial::Trial& NodeTrial::without(PoolId pool, std::span<const AdmittedWorkload* const> victims) {
  std::optional<Trial>& known = pools_[pool.index()];
  Trial& trial = known ? *known : known.emplace(without_leaving(pool));
  // A search mostly adds one victim to those that it last asked about.
  const auto [kept, added] = std::ranges::mismatch(trial.victims, victims, {}, {}, &AdmittedWorkload::id);
  for (const JobId job : std::span(kept, trial.victims.end())) count(trial, pool, job, 1);
  trial.victims.erase(kept, trial.victims.end());
  for (const AdmittedWorkload* victim : std::span(added, victims.end()))
    count(trial, pool, trial.victims.emplace_back(victim->id), -1);
  return trial;
}

WaitCause NodeTrial::diagnose(const JobEntry& entry, PoolId pool) const {
  const Job& job = *entry.job;
  const JobQueue& queue = *state_.queues.holding(job.id);
  if (const Reservation* reservation = queue.reservation()) {
    if (state_.now() < reservation->opens()) return WaitCause::kReservation;
    return state_.selector.fits(queue.scope, entry, state_.present(pool)) ? WaitCause::kQueueOrder
                                                                          : WaitCause::kCapacity;
  }
  if (!entry.is_emergency() && !state_.accounts().allows(entry.account, pool, job.gpus, {}, job.part))
    return WaitCause::kCeiling;
  if (entry.limit > state_.quotas.affordable_limit(state_.queues.group_of(job.id).first, pool))
    return WaitCause::kBudget;
  if (state_.selector.fits({pool}, entry, state_.present(pool))) return WaitCause::kQueueOrder;

  const FreeNodes& free = state_.inventory.free_nodes(pool);
  if (state_.selector.fits_nodes({pool}, job, pool, free)) {
    return state_.calendar.cause_of_window(pool, state_.now(), state_.now() + entry.planned_length())
        .value_or(any_job_leaving() ? WaitCause::kCapacity : WaitCause::kFragmentation);
  }
  if (!state_.inventory.closures().empty() &&
      state_.selector.fits_nodes({pool}, job, pool, state_.inventory.free_once_repaired(pool)))
    return WaitCause::kOutage;
  if (job.gpus > free.total()) return WaitCause::kCapacity;
  return job.fits(free) ? WaitCause::kRackFragmentation : WaitCause::kFragmentation;
}

PreemptionClaim NodeTrial::claim(const JobEntry& entry, PoolId pool, std::span<const AdmittedWorkload* const> victims) {
  const Trial& trial = without(pool, victims);

  PreemptionClaim claim{.claimant = &entry,
                        .queue = state_.queues.holding(entry.job->id)->id,
                        .pool = pool,
                        .victims = trial.victims,
                        .due = state_.now() + state_.config().preemption.grace};
  claim.victims.insert(claim.victims.end(), trial.leaving.begin(), trial.leaving.end());
  ClusterSnapshot snapshot = state_.snapshot(pool);
  for (const JobId job : claim.victims) {
    if (const Allocation* allocation = allocation_in(pool, job)) snapshot.release(*allocation);
  }
  const PoolState after = snapshot.at(state_.now());
  if (const std::optional<Allocation> room = state_.selector.room_on_shared_gpu({pool}, entry, after)) {
    claim.shares = {{room->holdings.front().node, 0}};
  } else if (state_.selector.fits({pool}, entry, after)) {
    claim.shares = state_.selector.place({pool}, *entry.job, pool, state_.selector.usable({pool}, entry, after));
  }
  return claim;
}

}  // namespace tenantsim
