#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/scheduler/scheduler_setup.hpp"
#include "models/scheduler/state/queues.hpp"
#include "sim/event_queue.hpp"

namespace tenantsim {

/// Counts jobs against their accounts, and says what the accounts' ceilings and budgets still allow.
class Quotas {
 public:
  /// `capacity` is each pool's GPUs for jobs. Throws SettingError for quotas that contradict each other.
  Quotas(const SchedulerSetup& setup, std::span<const int> capacity, const EventQueue& events);

  /// Decayed usage in these is as old as each account's last change.
  const Accounts& accounts() const { return accounts_; }

  /// Why the job's quotas can never let it run in this pool, if that is so.
  std::optional<std::string> refusal(const JobEntry& entry, PoolId pool) const;
  /// The longest time limit that the budgets can still pay for, for a job of this group.
  Duration affordable_limit(const JobGroupKey& group, PoolId pool) const {
    return has_budgets_ ? limit_by_budgets(group, pool) : kNever;
  }
  /// When the next period begins of a budget that can hold the account's jobs back. kNever if there is no such budget.
  Time next_renewal(AccountId id) const;
  bool has_budgets() const { return has_budgets_; }
  /// The longest time limit with which `job` may start now, and still leave room under one ceiling for `first`, which
  /// could otherwise start at `start`. This is EASY backfill's rule, with the ceiling in the place of the cluster.
  Duration limit_under_ceiling(AccountId id, const Cap& cap, const Job& first, Time start, const Job& job) const;
  /// The same for all the ceilings that the two jobs share. Jobs of different tenants do not limit each other.
  Duration limit_under_shared_ceilings(const JobEntry& first, Time start, const JobEntry& entry, PoolId pool) const;
  /// Whether a job of this group may preempt by priority, and would get under its ceilings if it preempted all the jobs
  /// of a lower priority that count against them.
  bool can_preempt_to_fit_ceilings(const JobGroupKey& group, PoolId pool) const;

  /// `watcher` is called with an account after each change to its GPUs, its caps, its budget or its past usage. Those
  /// of the accounts above it have then changed too.
  void watch(std::function<void(AccountId)> watcher) { watchers_.push_back(std::move(watcher)); }
  /// Adds the account if it is new.
  AccountId account_named(const std::string& tenant, const std::string& project = {}, const std::string& user = {}) {
    return accounts_.named(tenant, project, user);
  }
  /// Brings every account's decayed usage up to now.
  void settle() { accounts_.settle_all(events_.now()); }
  /// Adds decayed usage from before the simulation, to the account and those above it.
  void add_past_usage(AccountId id, double gpu_seconds);
  /// A job joins a queue (`sign` is 1) or leaves it (-1).
  void count_waiting(const JobEntry& entry, const JobQueue& queue, int sign);
  /// Counts a running job against its ceilings and budgets, until release().
  void charge(const JobEntry& entry);
  void release(const JobEntry& entry);
  /// Keeps room under the ceilings for a job that waits for its victims (`sign` is 1), or gives that room up (-1).
  void reserve_quota(const JobEntry& entry, PoolId pool, int sign) { add_to_caps(entry, pool, &Cap::promised, sign); }
  /// A running job is marked for eviction (`sign` is 1), or such a job has stopped (-1).
  void count_leaving(const JobEntry& victim, int sign);

 private:
  Duration limit_by_budgets(const JobGroupKey& group, PoolId pool) const;
  void add_to_caps(const JobEntry& entry, PoolId pool, int Cap::* count, int sign);
  void tell_watchers(AccountId id) const;

  const SchedulerConfig& config_;
  const Layout& layout_;
  const EventQueue& events_;
  bool has_budgets_;
  mutable Accounts accounts_;  ///< Mutable because reading a budget first adds what was spent since it was last read.
  /// For each account with a ceiling: the running jobs that count against it, by the end of their time limits.
  std::map<AccountId, std::map<std::pair<Time, JobId>, const JobEntry*>> under_ceiling_;
  std::vector<std::function<void(AccountId)>> watchers_;
};

}  // namespace tenantsim
