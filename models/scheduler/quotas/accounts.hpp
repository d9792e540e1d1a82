#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/scheduler/quotas/budget.hpp"
#include "models/scheduler/quotas/quota.hpp"
#include "models/workload/job.hpp"

namespace tenantsim {

using AccountId = Id<struct Account>;

/// Caps for the whole cluster or one pool, and what counts against them.
struct Cap : Caps {
  PoolId pool;  ///< Invalid for the whole cluster.
  int used = 0;
  int promised = 0;  ///< To jobs whose victims are still in their grace time.
  int leaving = 0;   ///< Held by such victims.

  bool covers(PoolId in) const { return !pool.valid() || pool == in; }
  int settled() const { return used + promised - leaving; }
};

/// A node of the tree of departments, tenants, projects and users. Its counts include everything below it.
struct Account {
  std::string name;  ///< A project or a user is tenant/project/user, without the parts that a job lacks.
  AccountId parent;
  std::vector<AccountId> children;
  bool is_tenant = false;
  double share = 1;
  std::vector<Cap> caps;
  std::optional<Budget> budget;
  std::optional<Duration> max_reservation;
  QueueRules rules;  ///< Its own, and otherwise its parent's.
  bool states_rules = false;

  std::vector<int> used;            ///< GPUs by pool. Parts of GPUs are added up, and then rounded up.
  std::vector<std::int64_t> parts;  ///< Their sizes, by pool.
  int own_used = 0;                 ///< Whole GPUs, by jobs of this very account.
  std::int64_t own_parts = 0;
  int waiting = 0;  ///< Jobs.

  // Brought up to date by Accounts::settle().
  Time settled;
  double usage = 0;  ///< GPU-seconds, decayed.
  double borrowed_gpu_s = 0;
  double below_floor_s = 0;
  double own_on_demand_gpu_s = 0;
  double seconds_over = 0;  ///< Its on-demand budget's, when last settled.

  bool has_limits() const { return !caps.empty() || budget; }
  bool has_ceiling() const;
  bool is_strict() const { return rules.strict_order.value_or(false); }
};

/// The tree of accounts, and who holds what.
class Accounts {
 public:
  /// Throws SettingError for a tree or quotas that cannot hold. `capacity` is each pool's GPUs, less its services.
  Accounts(std::span<const Named<AccountConfig>> configs, const Layout& layout, std::span<const int> capacity,
           const Prices& prices, Duration half_life);

  /// Adds the account if it is new.
  AccountId named(const std::string& tenant, const std::string& project = {}, const std::string& user = {});
  const Account& operator[](AccountId id) const { return accounts_[id.index()]; }
  std::size_t size() const { return accounts_.size(); }
  const std::vector<AccountId>& roots() const { return roots_; }
  int capacity(PoolId pool) const { return capacity_[pool.index()]; }
  bool has_floors() const { return has_floors_; }
  /// Whether some account has a ceiling or keeps a strict order.
  bool any_keeps_order() const { return any_keeps_order_; }

  /// Visits the account and those above it.
  template <class Visit>
  void climb(AccountId id, Visit visit) {
    for (; id.valid(); id = accounts_[id.index()].parent) visit(accounts_[id.index()]);
  }
  bool is_under(AccountId id, const Account& above) const;
  /// The lowest account at or above this one that sets its jobs apart in a queue: it has a limit or rules, or is a
  /// tenant under them. Invalid if there is none.
  AccountId limited_by(AccountId id) const;

  /// Adds GPUs to what an account holds, or takes them away. With a `part`, it is that much of each.
  void hold(AccountId id, PoolId pool, int gpus, Time now, GpuPart part = {});
  /// The same for a what-if, which is undone before any time passes.
  void shift(AccountId id, PoolId pool, int gpus, GpuPart part);
  void wait(AccountId id, int jobs, Time now);
  void settle(Account& account, Time now);
  void settle_all(Time now);

  /// Whether the job stays within each ceiling, and leaves what others do not lend of the `free` GPUs by pool, if those
  /// are given.
  bool allows(AccountId id, PoolId pool, int gpus, std::span<const int> free, GpuPart part = {}) const;
  /// The same on an empty cluster, for the lending limits.
  bool allows_alone(AccountId id, PoolId pool, int gpus) const;
  /// Whether losing this many GPUs would take the holder below a floor that the rival does not share.
  bool shields(AccountId holder, PoolId pool, int gpus, AccountId rival) const;
  /// Whether it fits inside some floor.
  bool within_floor(AccountId id, PoolId pool, int gpus) const;
  /// Whether such a job may take GPUs from `holder`: below where their branches part, it fits inside a floor, and the
  /// holder is above all of its own.
  bool may_reclaim(AccountId id, PoolId pool, int gpus, AccountId holder) const;

 private:
  AccountId add(const std::string& name, AccountId parent);
  AccountId child(AccountId parent, const std::string& name);
  void configure(Account& account, const AccountConfig& config, const Prices& prices);
  void pass_rules_down(const std::vector<AccountId>& siblings, const QueueRules& above);
  bool leaves_unlent(AccountId id, PoolId pool, int gpus, std::span<const int> free, bool as_if_empty) const;
  bool any_floor(AccountId from, AccountId other, PoolId pool, int more) const;
  int floors_below(const std::vector<AccountId>& siblings, PoolId pool) const;

  const Layout& layout_;
  std::vector<int> capacity_;
  Duration half_life_;
  std::deque<Account> accounts_;
  std::vector<AccountId> roots_;
  std::vector<AccountId> hoarders_;  ///< Those with a lending limit.
  std::unordered_map<std::string, AccountId> by_name_;
  bool has_floors_ = false;
  bool any_keeps_order_ = false;
};

}  // namespace tenantsim
