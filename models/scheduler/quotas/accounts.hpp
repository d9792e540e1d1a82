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

/// An account's floor and ceiling for the whole cluster or for one pool, and the GPUs that count against them.
struct Cap : Caps {
  PoolId pool;  ///< Invalid for the whole cluster.
  int used = 0;
  int promised = 0;  ///< Kept for jobs whose victims are still in their grace time.
  int leaving = 0;   ///< The part of `used` that such victims hold.

  bool covers(PoolId in) const { return !pool.valid() || pool == in; }
  /// What will be used once the preemptions in progress are complete.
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
  QueueRules rules;           ///< Its own, and otherwise its parent's.
  bool states_rules = false;  ///< Whether any of the rules are its own.

  std::vector<int> used;            ///< GPUs by pool. Parts of GPUs are added up, and then rounded up.
  std::vector<std::int64_t> parts;  ///< The sum of the sizes of those parts, by pool.
  int own_used = 0;                 ///< Whole GPUs of the jobs of this account itself, not of those below it.
  std::int64_t own_parts = 0;
  int waiting = 0;  ///< Jobs.

  // Brought up to date by Accounts::settle().
  Time settled;
  double usage = 0;  ///< GPU-seconds, decayed.
  double borrowed_gpu_s = 0;
  double below_floor_s = 0;
  double own_on_demand_gpu_s = 0;
  double seconds_over = 0;  ///< Budget::seconds_over() of its on-demand budget, at `settled`.

  bool has_limits() const { return !caps.empty() || budget; }
  bool has_ceiling() const;
  bool is_strict() const { return rules.strict_order.value_or(false); }
};

/// Such as: quota.ceiling of vision (32).
std::string name_of_ceiling(const Account& account, const Cap& cap);

class Accounts;

/// A hypothetical change to the GPUs that accounts use in one pool. Preemption reads quotas through it, to see what
/// they would allow without some jobs while the real counts stay as they are.
class UsageChange {
 public:
  explicit UsageChange(PoolId pool) : pool_(pool) {}

  /// Like Accounts::hold().
  void add(const Accounts& accounts, AccountId id, int gpus, GpuPart part);
  /// The change to Cap::used, for a cap of the account.
  int gpus(AccountId id, const Cap& cap) const;
  /// The change to Account::parts.
  std::int64_t parts(AccountId id, PoolId pool) const;

 private:
  struct OfAccount {
    AccountId id;
    int gpus = 0;
    std::int64_t parts = 0;
  };

  PoolId pool_;
  std::vector<OfAccount> changes_;  ///< Only for accounts with caps. Few have victims, so a linear search is fastest.
};

/// The tree of accounts, and the GPUs that each uses.
class Accounts {
 public:
  /// Throws SettingError for an impossible tree or quota. `capacity` is each pool's GPUs, without services and spares.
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
  void each_up_from(AccountId id, Visit visit) {
    for (; id.valid(); id = accounts_[id.index()].parent) visit(accounts_[id.index()]);
  }
  bool is_under(AccountId id, const Account& above) const;
  /// The account by which a queue groups this account's jobs: the lowest at or above it that has limits or rules of its
  /// own. If that is above the tenant, the tenant. Invalid if no such account exists.
  AccountId limited_by(AccountId id) const;

  /// Adds GPUs to what an account holds, or takes them away. With a `part`, it is that much of each.
  void hold(AccountId id, PoolId pool, int gpus, Time now, GpuPart part = {});
  /// Adds to the account's count of waiting jobs.
  void wait(AccountId id, int jobs, Time now);
  /// Brings decayed usage and the other sums over time up to `now`.
  void settle_all(Time now);

  // Where these take a `change`, they answer as if it had been made.
  /// Whether a job of this size stays within every ceiling. Unless `free` (GPUs by pool) is empty, the job must also
  /// leave the GPUs that other accounts do not lend.
  bool allows(AccountId id, PoolId pool, int gpus, std::span<const int> free, GpuPart part = {},
              const UsageChange* change = nullptr) const;
  /// Whether the lending limits would allow the job on an empty cluster, whose pools have this `capacity`.
  bool allows_alone(AccountId id, PoolId pool, int gpus, std::span<const FreeNodes> capacity) const;
  /// Whether losing this many GPUs would take the holder below a floor that the rival does not share.
  bool shields(AccountId holder, PoolId pool, int gpus, AccountId rival, const UsageChange* change = nullptr) const;
  /// Whether this many more GPUs fit inside the floor of the account or of one above it.
  bool within_floor(AccountId id, PoolId pool, int gpus, const UsageChange* change = nullptr) const;
  /// Whether a job of this size may take GPUs from `holder`. Only floors that the two do not share count: the job must
  /// fit inside one of its own, and the holder must be above all of its own.
  bool may_reclaim(AccountId id, PoolId pool, int gpus, AccountId holder, const UsageChange* change = nullptr) const;

 private:
  AccountId add(const std::string& name, AccountId parent);
  AccountId child(AccountId parent, const std::string& name);
  void configure(Account& account, const AccountConfig& config, const Prices& prices);
  void settle(Account& account, Time now);
  void inherit_rules(const std::vector<AccountId>& siblings, const QueueRules& above);
  bool leaves_unlent(AccountId id, PoolId pool, int gpus, std::span<const int> free, bool as_if_empty,
                     const UsageChange* change) const;
  bool fits_unshared_floor(AccountId from, AccountId other, PoolId pool, int more, const UsageChange* change) const;
  int floors_below(const std::vector<AccountId>& siblings, PoolId pool) const;

  const Layout& layout_;
  std::vector<int> capacity_;
  Duration half_life_;
  std::deque<Account> accounts_;
  std::vector<AccountId> roots_;
  std::vector<AccountId> limited_lenders_;  ///< The accounts that lend less than their whole floor.
  std::unordered_map<std::string, AccountId> by_name_;
  bool has_floors_ = false;
  bool any_keeps_order_ = false;
};

}  // namespace tenantsim
