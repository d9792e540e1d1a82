#include "models/scheduler/pass/wait_cause.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "models/scheduler/pass/eligibility.hpp"
#include "models/scheduler/state/group_index.hpp"

namespace tenantsim {
namespace {

/// Why a job waits that its quotas would let start. It depends only on the job's class and its time limit. As the limit
/// grows, the job only meets more of the calendar, so the limits that have one cause form a range.
WaitCause cause_apart_from_quotas(const SchedulerState& state, const JobQueue& queue, const JobGroupKey& key,
                                  const JobEntry& entry) {
  const PoolId pool = queue.pool();
  if (queue.reservation() != nullptr && state.now() < queue.reservation()->opens()) return WaitCause::kReservation;
  if (key.part && state.selector.room_on_shared_gpu(queue.scope, entry, state.present(pool)))
    return WaitCause::kQueueOrder;

  const FreeNodes& free = state.inventory.free_nodes(pool);
  if (const int lacking = key.gpus - free.total(); lacking > 0) {
    const Pool& in = state.setup.layout[pool];
    const int down = state.inventory.cluster().closed_idle(pool) - in.spares * in.node.gpus;
    return lacking <= down ? WaitCause::kOutage : WaitCause::kCapacity;
  }
  if (!key.fits(free)) return WaitCause::kFragmentation;
  const auto fits_racks = [&](const FreeNodes& nodes) {
    return state.selector.fits_nodes(queue.scope, *entry.job, pool, nodes);
  };
  if (free.has_racks() && !fits_racks(free)) {
    const bool any_down = !state.inventory.closures().empty();
    return any_down && fits_racks(state.inventory.free_once_repaired(pool)) ? WaitCause::kOutage
                                                                            : WaitCause::kRackFragmentation;
  }

  const bool nothing_barred = state.calendar.reservations().empty() && !state.calendar.has_maintenance() &&
                              !state.inventory.cluster().isolation_rules().any() && state.setup.sites == 1 &&
                              !state.jobs.any_states_hosts();
  if (nothing_barred || state.selector.fits_nodes(queue.scope, *entry.job, pool,
                                                  state.selector.usable(queue.scope, entry, state.present(pool))))
    return WaitCause::kQueueOrder;
  if (queue.reservation() != nullptr) return WaitCause::kCapacity;
  return state.calendar.cause_of_window(pool, state.now(), state.now() + entry.planned_length())
      .value_or(WaitCause::kFragmentation);
}

/// Sets the clock of the class if all its jobs have one cause apart from quotas, and returns whether they do.
bool diagnose_class(const SchedulerState& state, const JobQueue& queue, RequestClass& request) {
  JobEntry sample = state.jobs[(*queue.index)[request.root].below.first.id];
  sample.limit = request.shortest_limit;
  const WaitCause cause = cause_apart_from_quotas(state, queue, *request.key, sample);
  if (request.longest_limit != sample.limit &&
      (!state.calendar.reservations().empty() || state.calendar.has_maintenance())) {
    sample.limit = request.longest_limit;
    if (cause_apart_from_quotas(state, queue, *request.key, sample) != cause) return false;
  }
  request.clock.set_cause(cause, state.now());
  return true;
}

/// If its quotas hold the whole group back, sets its clock and returns true.
bool diagnose_quotas(const SchedulerState& state, const JobQueue& queue, KeyedGroup& of) {
  auto& [key, group] = of;
  // Even if the budget allows the group's first job, it may hold back a later one.
  if (state.quotas.has_budgets()) {
    const Time renewal = state.quotas.next_renewal(key.account);
    state.timer.wake_at(renewal);
    queue.index->diagnose_all_at(renewal);
  }
  if (queue.reservation() != nullptr) return false;
  const auto [longest, cause] = limit_by_quota(state, queue, key, queue.pool());
  if (group.jobs.shortest_limit() <= longest) return false;
  group.clock.set_cause(cause, state.now());
  return true;
}

/// For a class whose cause depends on the time limit: each group gets the cause of its first job.
void diagnose_by_limit(const SchedulerState& state, const JobQueue& queue, const RequestClass& request) {
  // By cause: the shortest and the longest limit that were found to have it.
  std::array<std::pair<Duration, Duration>, kWaitCauses.size()> known;
  known.fill({kNever, kBelowAnyLimit});
  queue.index->each_group_below(request.root, [&](KeyedGroup& of) {
    if (diagnose_quotas(state, queue, of)) return;
    const JobEntry& first = state.jobs[of.second.jobs.front()->id];
    const auto covers = [&](const auto& range) { return range.first <= first.limit && first.limit <= range.second; };
    const auto found = to_index(std::ranges::find_if(known, covers) - known.begin());
    const WaitCause cause =
        found < known.size() ? static_cast<WaitCause>(found) : cause_apart_from_quotas(state, queue, of.first, first);
    auto& [shortest, longest] = known[to_index(cause)];
    shortest = std::min(shortest, first.limit);
    longest = std::max(longest, first.limit);
    of.second.clock.set_cause(cause, state.now());
  });
}

}  // namespace

void update_wait_causes(const SchedulerState& state, const JobQueue& queue, bool control_is_down) {
  if (queue.groups.empty()) return;
  GroupIndex& index = *queue.index;
  const Time now = state.now();
  if (queue.size > 0) index.refresh();
  index.drop_empty_groups();
  if (control_is_down) {
    index.each_group([&](KeyedGroup& group) { group.second.clock.set_cause(WaitCause::kOutage, now); });
    return index.diagnose_all_at(now);
  }
  const auto diagnose = [&](KeyedGroup& group) {
    const RequestClass& request = index.class_of(group);
    if (request.has_one_cause && !diagnose_quotas(state, queue, group)) group.second.clock.follow(request.clock, now);
  };
  const std::vector<KeyedGroup*>& undiagnosed = index.take_undiagnosed(now);
  for (auto& [key, request] : index.classes()) {
    const bool had_one_cause = std::exchange(request.has_one_cause, diagnose_class(state, queue, request));
    if (!request.has_one_cause) {
      diagnose_by_limit(state, queue, request);
    } else if (!had_one_cause) {
      index.each_group_below(request.root, diagnose);
    }
  }
  for (KeyedGroup* group : undiagnosed) diagnose(*group);
}

}  // namespace tenantsim
