#include "models/scheduler/pass/eligibility.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "models/scheduler/backfill/backfill_kind.hpp"
#include "models/scheduler/state/group_index.hpp"

namespace tenantsim {
namespace {

std::string lack_of_segments(const SchedulerState& state, const JobQueue& queue, const Job& job, PoolId pool) {
  const Pool& in = state.setup.layout[pool];
  const std::string_view place = queue.reservation() != nullptr ? "reservation" : "pool";
  return fmt::format(
      "needs {} GPUs in segments of {}, each within one NVLink rack, and the racks of the {} {} never have room for "
      "that. Lower its segment_gpus",
      job.gpus, std::min(job.gpus, state.selector.segment(queue.scope, job, pool) * in.node.gpus), place,
      queue.scope.nodes != nullptr ? queue.name : in.name);
}

}  // namespace

bool is_lent_enough(const SchedulerState& state, const JobQueue& queue, const JobEntry& entry, PoolId pool) {
  return queue.reservation() != nullptr || entry.is_emergency() || state.config().kueue ||
         state.accounts().allows_alone(entry.account, pool, entry.job->gpus, state.inventory.capacity());
}

std::optional<std::string> refusal_in_pool(const SchedulerState& state, const JobQueue& queue, const JobEntry& entry,
                                           PoolId pool) {
  const Job& job = *entry.job;
  if (std::optional<std::string> reason = state.inventory.refusal(job, pool)) return reason;
  if (const Reservation* reservation = queue.reservation()) {
    const Pool& in = state.setup.layout[pool];
    if (job.gpus > reservation->node_count(in) * in.node.gpus) {
      return fmt::format("needs {} GPUs, and the reservation {} has {}", job.gpus, reservation->name,
                         reservation->config.gpus);
    }
  }
  if (!state.selector.can_get_segments(queue.scope, job, pool)) return lack_of_segments(state, queue, job, pool);
  if (queue.reservation() != nullptr) return std::nullopt;
  std::optional<std::string> reason = state.quotas.refusal(entry, pool);
  if (!reason && !is_lent_enough(state, queue, entry, pool)) return "needs GPUs that other tenants do not lend";
  return reason;
}

AdmissionResult check_admission(const SchedulerState& state, const JobEntry& entry) {
  const Job& job = *entry.job;
  if (job.refusal) return {job.pool, *job.refusal};
  const JobQueue& queue = state.queues.queue_for(job, job.pool);
  PoolId home = job.pool;
  if (std::optional<std::string> reason = refusal_in_pool(state, queue, entry, home)) {
    const std::vector<PoolId>& fallbacks = state.queues.fallbacks(job.pool);
    const auto other =
        std::ranges::find_if(fallbacks, [&](PoolId pool) { return !refusal_in_pool(state, queue, entry, pool); });
    if (other == fallbacks.end() || !job.pins.empty() || queue.scope.nodes != nullptr) return {home, std::move(reason)};
    home = *other;
  }
  return {home, state.parts.admission ? state.parts.admission->refusal(job) : std::nullopt};
}

Duration limit_by_tenant_order(const SchedulerState& state, const JobQueue& queue, const JobEntry& entry, PoolId pool) {
  const Accounts& accounts = state.accounts();
  if (!accounts.any_keeps_order()) return kNever;
  std::optional<QueuePosition> own;
  const AccountId tenant = tenant_of(accounts, entry.account);
  // The tenant's first job under an account, if it is ahead of `entry`. If `room` is given, a job counts only if its
  // budgets allow it and it needs more whole GPUs than that.
  const auto job_ahead_under = [&](AccountId account, std::optional<int> room) {
    const JobEntry* first = nullptr;
    std::optional<QueuePosition> best;
    const AccountId lower = accounts.is_under(tenant, accounts[account]) ? tenant : account;
    queue.index->each_group_under(lower, room ? *room + 1 : 0, [&](const KeyedGroup& of) {
      const auto& [key, group] = of;
      if (room && key.part) return;
      const Duration affordable = room ? state.quotas.affordable_limit(key, queue.pool()) : kNever;
      const JobEntry* other = first_eligible(state, group, TreeJob::before_all(), affordable);
      if (other == nullptr || other == &entry || other->job->tenant != entry.job->tenant) return;
      if (!own) own = state.queues.position(queue, entry);
      if (const QueuePosition position = state.queues.position(queue, *other); position < best.value_or(*own)) {
        first = other;
        best = position;
      }
    });
    return first;
  };

  if (AccountId top = entry.account; accounts[top].is_strict()) {
    while (!accounts[top].is_tenant && accounts[accounts[top].parent].is_strict()) top = accounts[top].parent;
    if (job_ahead_under(top, std::nullopt) != nullptr) return kBelowAnyLimit;
  }
  Duration longest = kNever;
  const Overtaking overtaking = queue.backfill->at_ceiling;
  if (state.config().overtake_at_ceiling || overtaking == Overtaking::kAlways || queue.reservation() != nullptr)
    return longest;
  for (AccountId id = entry.account; id.valid(); id = accounts[id].parent) {
    for (const Cap& cap : accounts[id].caps) {
      if (cap.most() >= kMaxDevices || !cap.covers(pool) || !cap.covers(queue.pool())) continue;
      const JobEntry* first = job_ahead_under(id, cap.most() - cap.used - cap.promised);
      if (first == nullptr) continue;
      if (overtaking == Overtaking::kForbidden) return kBelowAnyLimit;
      longest = std::min(longest, state.quotas.limit_under_ceiling(id, cap, *first->job, state.now(), *entry.job));
    }
  }
  return longest;
}

}  // namespace tenantsim
