// The order of a queue, and what it means within a tenant.
//
// A job at its ceiling blocks no other tenant. But if its own tenant's later jobs could take whatever comes free under
// the ceiling, it would never start. So the ceiling is treated like a cluster of that size, with the queue's backfill.

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "models/scheduler/scheduler.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr Duration kNone{-1};  // Shorter than any limit.

}  // namespace

void Scheduler::refuse_rank(const Job& job, std::string_view part) const {
  throw RunError(fmt::format("the {} of {} gave the job {} a rank that is not a number.", part, quote(parts_.name),
                             quote(job.name)));
}

std::optional<double> Scheduler::running_rank(const Queue& queue, const RunningJob& job) const {
  const std::optional<double> rank = queue.order->running_rank(job);
  if (rank) checked(*rank, *job.job, "queue order");
  return rank;
}

Scheduler::QueuePlace Scheduler::place_in(const Queue& queue, const Ticket& ticket) {
  QueueOrder& order = *queue.order;
  const Job& job = *ticket.job;
  return {job.job_class != JobClass::kEmergency, order.weighs_priority() ? 0 : -job.priority,
          order.changes() ? checked(order.current_rank(ticket, ticket.rank), job, "queue order") : ticket.rank, job.id};
}

void Scheduler::sort_lanes(Queue& queue) {
  if (!queue.order->changes() || queue.order->keeps_order_within_account()) return;
  std::vector<Waiting> current;
  for (auto& entry : queue.lanes) {
    JobTree& jobs = entry.second.jobs;
    current.clear();
    for (const Waiting* job = jobs.first(Waiting::before_all(), kNever); job != nullptr;
         job = jobs.first(*job, kNever)) {
      const Ticket& ticket = tickets_[job->id.index()];
      current.push_back(
          {checked(queue.order->current_rank(ticket, ticket.rank), *ticket.job, "queue order"), job->id, job->limit});
    }
    if (std::ranges::is_sorted(current, std::less<>())) continue;
    jobs = JobTree();
    for (const Waiting& job : current) {
      tickets_[job.id.index()].lane_rank = job.rank;
      jobs.insert(job);
    }
  }
}

/// As in EASY backfill, the job has to end before there is room for the first, or leave it enough.
Duration Scheduler::cap_allowance(AccountId id, const Cap& cap, const Job& first, Time start, const Job& job) const {
  constexpr double kRoundingError = 1e-6;
  double room = cap.most() - cap.used - cap.promised - first.held_gpus() + kRoundingError;
  if (const auto running = under_ceiling_.find(id); running != under_ceiling_.end()) {
    for (const auto& [end, number] : running->second) {
      if (room >= job.held_gpus() || (room >= 0 && end > start)) break;
      const Ticket& ticket = tickets_[number.index()];
      if (!cap.covers(ticket.pool)) continue;
      room += ticket.job->held_gpus();
      start = std::max(start, end);
    }
  }
  return room >= job.held_gpus() ? kNever : start - now();
}

Duration Scheduler::ceiling_allowance(const Ticket& first, Time start, const Ticket& ticket, PoolId pool) const {
  Duration longest = kNever;
  if (!accounts_.any_keeps_order() || config_.overtake_at_ceiling || first.job->tenant != ticket.job->tenant ||
      first.queue->booking != nullptr) {
    return longest;
  }
  for (AccountId id = ticket.account; id.valid(); id = accounts_[id].parent) {
    for (const Cap& cap : accounts_[id].caps) {
      if (cap.most() < kMaxDevices && cap.covers(pool) && accounts_.is_under(first.account, accounts_[id])) {
        longest = std::min(longest, cap_allowance(id, cap, *first.job, start, *ticket.job));
      }
    }
  }
  return longest;
}

Duration Scheduler::turn_allowance(const Queue& queue, const Ticket& ticket, PoolId pool) {
  if (!accounts_.any_keeps_order()) return kNever;
  std::optional<QueuePlace> own;
  // The tenant's first job under an account, if that is ahead of this one. With `room`, only those count that are
  // within their budgets and need more whole GPUs than that.
  const auto ahead_under = [&](const Account& account, std::optional<int> room) {
    const Ticket* first = nullptr;
    std::optional<QueuePlace> best;
    for (const auto& [key, lane] : queue.lanes) {
      if ((room && (key.gpus <= *room || key.part)) || !accounts_.is_under(key.account, account)) continue;
      const Ticket* other = first_of(lane, Waiting::before_all(), room ? affordable(key, queue.pool) : kNever);
      if (other == nullptr || other == &ticket || other->job->tenant != ticket.job->tenant) continue;
      if (!own) own = place_in(queue, ticket);
      if (const QueuePlace place = place_in(queue, *other); place < best.value_or(*own)) {
        first = other;
        best = place;
      }
    }
    return first;
  };

  if (AccountId top = ticket.account; accounts_[top].is_strict()) {
    while (!accounts_[top].is_tenant && accounts_[accounts_[top].parent].is_strict()) top = accounts_[top].parent;
    if (ahead_under(accounts_[top], std::nullopt) != nullptr) return kNone;
  }
  Duration longest = kNever;
  if (config_.overtake_at_ceiling || queue.backfill == Backfill::kAny || queue.booking != nullptr) return longest;
  for (AccountId id = ticket.account; id.valid(); id = accounts_[id].parent) {
    for (const Cap& cap : accounts_[id].caps) {
      if (cap.most() >= kMaxDevices || !cap.covers(pool) || !cap.covers(queue.pool)) continue;
      const Ticket* first = ahead_under(accounts_[id], cap.most() - cap.used - cap.promised);
      if (first == nullptr) continue;
      if (queue.backfill == Backfill::kNone) return kNone;
      longest = std::min(longest, cap_allowance(id, cap, *first->job, now(), *ticket.job));
    }
  }
  return longest;
}

}  // namespace tenantsim
