#include "models/scheduler/pass/wait_cause.hpp"

#include "models/scheduler/pass/eligibility.hpp"

namespace tenantsim {

WaitCause diagnose_wait(const SchedulerState& state, const JobQueue& queue, const JobGroups::value_type& of) {
  const JobGroupKey& key = of.first;
  const JobTree& jobs = of.second.jobs;
  const PoolId pool = queue.pool();
  if (queue.reservation() != nullptr || key.account.valid() || state.accounts().has_floors()) {
    const auto [longest, cause] = limit_by_quota(state, queue, key, pool);
    // Even if the budget allows the group's first job, it may hold back a later one.
    if (state.quotas.has_budgets()) state.timer.wake_at(state.quotas.next_renewal(key.account));
    if (jobs.first(TreeJob::before_all(), longest) == nullptr) return cause;
  }
  const auto first = [&]() -> const JobEntry& { return state.jobs[jobs.front()->id]; };
  if (key.part && state.selector.room_on_shared_gpu(queue.scope, first(), state.present(pool)))
    return WaitCause::kQueueOrder;

  const FreeNodes& free = state.inventory.free_nodes(pool);
  if (const int lacking = key.gpus - free.total(); lacking > 0) {
    const Pool& in = state.setup.layout[pool];
    const int down = state.inventory.cluster().closed_idle(pool) - in.spares * in.node.gpus;
    return lacking <= down ? WaitCause::kOutage : WaitCause::kCapacity;
  }
  if (!key.fits(free)) return WaitCause::kFragmentation;
  const auto fits_racks = [&](const FreeNodes& nodes) {
    return state.selector.fits_nodes(queue.scope, *first().job, pool, nodes);
  };
  if (free.has_racks() && !fits_racks(free)) {
    const bool any_down = !state.inventory.closures().empty();
    return any_down && fits_racks(state.inventory.free_once_repaired(pool)) ? WaitCause::kOutage
                                                                            : WaitCause::kRackFragmentation;
  }

  const bool nothing_barred = state.calendar.reservations().empty() && !state.calendar.has_maintenance() &&
                              !key.tenant.valid() && state.setup.sites == 1 && !state.jobs.any_states_hosts();
  if (nothing_barred || state.selector.fits_nodes(queue.scope, *first().job, pool,
                                                  state.selector.usable(queue.scope, first(), state.present(pool))))
    return WaitCause::kQueueOrder;
  if (queue.reservation() != nullptr) return WaitCause::kCapacity;
  return state.calendar.cause_of_window(pool, state.now(), state.now() + first().planned_length())
      .value_or(WaitCause::kFragmentation);
}

}  // namespace tenantsim
