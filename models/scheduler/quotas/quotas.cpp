#include "models/scheduler/quotas/quotas.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tenantsim {

Quotas::Quotas(const SchedulerSetup& setup, std::span<const int> capacity, const EventQueue& events)
    : config_(setup.config),
      layout_(setup.layout),
      events_(events),
      has_budgets_(std::ranges::any_of(setup.accounts,
                                       [](const auto& account) { return account.value.quota.budget.has_value(); })),
      accounts_(setup.accounts, setup.layout, capacity, setup.prices, setup.config.half_life) {}

std::optional<std::string> Quotas::refusal(const JobEntry& entry, PoolId pool) const {
  const Job& job = *entry.job;
  std::optional<std::string> reason;
  accounts_.each_up_from(entry.account, [&](Account& account) {
    for (const Cap& cap : account.caps) {
      if (!cap.covers(pool) || job.gpus <= cap.most()) continue;
      reason = fmt::format("needs {} GPUs, and the ceiling of {} is {}", job.gpus, account.name, cap.most());
    }
    if (!account.budget || account.budget->bursts()) return;
    Budget& budget = *account.budget;
    const double cost = budget.rate(job.held_gpus(), layout_[pool]) * job.limit.seconds() / kHour.seconds();
    if (cost > budget.amount()) {
      reason = fmt::format("costs more than the whole budget of {}", account.name);
    } else if (budget.rejects() && cost > budget.left(events_.now()) - budget.waiting) {
      reason = fmt::format("costs more than is left of the budget of {}", account.name);
    }
  });
  return reason;
}

Duration Quotas::limit_by_budgets(const JobGroupKey& group, PoolId pool) const {
  Duration longest = kNever;
  accounts_.each_up_from(group.account, [&](Account& account) {
    if (!account.budget || !account.budget->queues()) return;
    const double left = account.budget->left(events_.now());
    // An untouched budget lets any admitted job start, even if the cost of resuming has made its limit longer.
    if (left >= account.budget->amount()) return;
    const double hours = left / account.budget->rate(group.part ? group.part.fraction() : group.gpus, layout_[pool]);
    longest = std::min(longest, hours < 0 ? kBelowAnyLimit : from_seconds(hours * kHour.seconds()));
  });
  return longest;
}

Time Quotas::next_renewal(AccountId id) const {
  Time next = kNever;
  accounts_.each_up_from(id, [&](const Account& account) {
    if (account.budget && account.budget->queues()) next = std::min(next, account.budget->next_period(events_.now()));
  });
  return next;
}

Duration Quotas::limit_under_ceiling(AccountId id, const Cap& cap, const Job& first, Time start, const Job& job) const {
  // Parts of GPUs are added as doubles, and parts that fill a ceiling exactly must fit. A millionth of a GPU is far
  // above the rounding error, and far below any part that a job asks for.
  constexpr double kRoundingGpus = 1e-6;
  double room = cap.most() - cap.used - cap.promised - first.held_gpus() + kRoundingGpus;
  if (const auto running = under_ceiling_.find(id); running != under_ceiling_.end()) {
    for (const auto& [key, other] : running->second) {
      const Time end = key.first;
      if (room >= job.held_gpus() || (room >= 0 && end > start)) break;
      if (!cap.covers(other->pool)) continue;
      room += other->job->held_gpus();
      start = std::max(start, end);
    }
  }
  return room >= job.held_gpus() ? kNever : start - events_.now();
}

Duration Quotas::limit_under_shared_ceilings(const JobEntry& first, Time start, const JobEntry& entry,
                                             PoolId pool) const {
  Duration longest = kNever;
  if (!accounts_.any_keeps_order() || config_.overtake_at_ceiling || first.job->tenant != entry.job->tenant)
    return longest;
  for (AccountId id = entry.account; id.valid(); id = accounts_[id].parent) {
    for (const Cap& cap : accounts_[id].caps) {
      if (cap.most() < kMaxDevices && cap.covers(pool) && accounts_.is_under(first.account, accounts_[id])) {
        longest = std::min(longest, limit_under_ceiling(id, cap, *first.job, start, *entry.job));
      }
    }
  }
  return longest;
}

bool Quotas::can_preempt_to_fit_ceilings(const JobGroupKey& group, PoolId pool) const {
  if (group.emergency || !group.account.valid()) return false;
  if (!config_.preemption.by_priority && !accounts_[group.account].rules.preempt_own.value_or(false)) return false;
  for (AccountId id = group.account; id.valid(); id = accounts_[id].parent) {
    const auto running = under_ceiling_.find(id);
    if (running == under_ceiling_.end()) continue;
    int preemptible = 0;
    for (const auto& [key, other] : running->second) {
      preemptible += other->pool == pool && other->job->priority < group.priority ? other->job->gpus : 0;
    }
    const auto stays_full = [&](const Cap& cap) {
      return cap.covers(pool) && cap.used + cap.promised - preemptible + group.gpus > cap.most();
    };
    if (std::ranges::any_of(accounts_[id].caps, stays_full)) return false;
  }
  return true;
}

void Quotas::add_past_usage(AccountId id, double gpu_seconds) {
  accounts_.each_up_from(id, [&](Account& account) { account.usage += gpu_seconds; });
  tell_watchers(id);
}

void Quotas::count_waiting(const JobEntry& entry, const JobQueue& queue, int sign) {
  const Job& job = *entry.job;
  accounts_.wait(entry.account, sign, events_.now());
  if (queue.reservation() != nullptr) return;
  accounts_.each_up_from(entry.account, [&](Account& account) {
    if (!account.budget) return;
    account.budget->waiting += sign * (account.budget->rate(job.held_gpus(), layout_[job.pool]) * hours(entry.limit));
  });
}

void Quotas::charge(const JobEntry& entry) {
  const Job& job = *entry.job;
  const Time now = events_.now();
  accounts_.hold(entry.account, entry.pool, job.gpus, now, job.part);
  accounts_.each_up_from(entry.account, [&](Account& account) {
    if (!account.budget) return;
    account.budget->start(job.id, account.budget->rate(job.held_gpus(), layout_[entry.pool]), now, entry.limit_end());
  });
  for (AccountId id = entry.account; accounts_.any_keeps_order() && id.valid(); id = accounts_[id].parent) {
    if (accounts_[id].has_ceiling()) under_ceiling_[id].emplace(std::pair(entry.limit_end(), job.id), &entry);
  }
  tell_watchers(entry.account);
}

void Quotas::release(const JobEntry& entry) {
  const Job& job = *entry.job;
  const Time now = events_.now();
  accounts_.hold(entry.account, entry.pool, -job.gpus, now, job.part);
  accounts_.each_up_from(entry.account, [&](Account& account) {
    if (account.budget) account.budget->stop(job.id, now);
  });
  for (AccountId id = entry.account; accounts_.any_keeps_order() && id.valid(); id = accounts_[id].parent) {
    if (accounts_[id].has_ceiling()) under_ceiling_[id].erase({entry.limit_end(), job.id});
  }
  tell_watchers(entry.account);
}

void Quotas::count_leaving(const JobEntry& victim, int sign) {
  if (!victim.in_reservation && !victim.job->part) add_to_caps(victim, victim.pool, &Cap::leaving, sign);
}

void Quotas::add_to_caps(const JobEntry& entry, PoolId pool, int Cap::* count, int sign) {
  accounts_.each_up_from(entry.account, [&](Account& account) {
    for (Cap& cap : account.caps) cap.*count += cap.covers(pool) ? sign * entry.job->gpus : 0;
  });
  tell_watchers(entry.account);
}

void Quotas::tell_watchers(AccountId id) const {
  for (const auto& watcher : watchers_) watcher(id);
}

}  // namespace tenantsim
