#include "models/scheduler/pass/floor_scan.hpp"

#include "models/scheduler/pass/eligibility.hpp"
#include "models/scheduler/state/group_index.hpp"

namespace tenantsim {

FloorScan::FloorScan(const SchedulerState& state, const JobQueue& queue) : state_(state), queue_(queue) {
  queue.index->refresh();
  queue.index->each_group_in_floor([&](const KeyedGroup& group) { add_oldest(group); });
}

void FloorScan::add_oldest(const JobGroups::value_type& of) {
  const auto& [key, group] = of;
  if (group.by_age.empty() || key.emergency || key.gpus == 0 ||
      !state_.accounts().within_floor(key.account, queue_.pool(), key.gpus))
    return;
  const Duration longest = state_.quotas.affordable_limit(key, queue_.pool());
  if (state_.jobs[group.by_age.begin()->second].limit <= longest) {
    candidates_.insert(*group.by_age.begin());
  } else if (const TreeJob* first = group.jobs.first(TreeJob::before_all(), longest)) {
    candidates_.emplace(state_.jobs[first->id].queued_at, first->id);
  }
}

const JobEntry* FloorScan::next() {
  const PoolId pool = queue_.pool();
  while (!candidates_.empty()) {
    const JobEntry& entry = state_.jobs[candidates_.extract(candidates_.begin()).value().second];
    if (const Time due = entry.queued_at + state_.config().reclaim_after; state_.now() < due) {
      state_.timer.wake_at(due);
      return nullptr;
    }
    last_group_ = &state_.queues.group_of(entry.job->id);
    // A job that has started since this one became a candidate may have used up the floor or the budget.
    if (state_.accounts().within_floor(entry.account, pool, entry.job->gpus) &&
        entry.limit <= state_.quotas.affordable_limit(last_group_->first, pool) && !state_.admission.holds(entry) &&
        entry.limit <= limit_by_tenant_order(state_, queue_, entry, pool)) {
      return &entry;
    }
  }
  return nullptr;
}

}  // namespace tenantsim
