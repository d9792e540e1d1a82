// With thousands of accounts, a queue has thousands of groups, and few of them change from one pass to the next. This
// index lets a pass leave the others alone.
//
// Groups that differ only in their accounts form a class. Whether free nodes let a job start is the same for a whole
// class. Each class arranges its groups as the tree of accounts does, with the children of each account in a search
// tree that knows the first job and the shortest time limit of every subtree.

#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <vector>

#include "models/scheduler/policies/account_order.hpp"
#include "models/scheduler/quotas/quotas.hpp"
#include "models/scheduler/state/queues.hpp"
#include "models/scheduler/state/treap.hpp"

namespace tenantsim {

using KeyedGroup = JobGroups::value_type;
using BranchId = Id<AccountBranch>;

/// Of the waiting jobs in some groups: the first in the order of their JobTrees, and the shortest time limit.
struct BranchJobs {
  TreeJob first{std::numeric_limits<double>::infinity(), JobId(std::numeric_limits<int>::max())};
  Duration shortest = kNever + Duration{1};

  bool has_job_within(Duration longest) const { return shortest <= longest; }
  void add(const BranchJobs& other) {
    first = std::min(first, other.first);
    shortest = std::min(shortest, other.shortest);
  }
};

/// The groups of a queue whose keys differ only in the account.
struct RequestClass {
  const JobGroupKey* key = nullptr;        ///< Its account is invalid.
  BranchId root;                           ///< The branch of the invalid account, which is above all others.
  std::map<AccountId, BranchId> branches;  ///< The root too.
  // No job that has waited in the class has had a limit outside these.
  Duration shortest_limit = kNever;
  Duration longest_limit;

  WaitClock clock;            ///< Why its jobs wait, apart from their quotas, if it has one cause.
  bool has_one_cause = true;  ///< Whether that is the same for all their time limits.

  // For the latest QueueScan.
  Duration longest_to_start = kNever;  ///< No job with a longer limit can start.
  bool skipped = false;
};

/// The groups of one class that are at or below one account.
struct AccountBranch {
  AccountId account;
  RequestClass* request = nullptr;
  BranchId parent;
  BranchId children;            ///< The root of their search tree.
  KeyedGroup* group = nullptr;  ///< The account's own.
  BranchJobs below;             ///< Of that group and the children.
  // What the caps of the account and of those above it say to a job of the class.
  bool under_ceilings = true;
  bool in_floor = false;
  std::uint64_t scanned_in = 0;  ///< The last scan that has looked at its group.

  // As a node of the search tree of its siblings.
  double key = 0;  ///< AccountOrder::key(), or an earlier and lower one.
  BranchId left;
  BranchId right;
  BranchJobs subtree;
  double least_key = 0;

  bool operator<(const AccountBranch& other) const {
    return key != other.key ? key < other.key : account < other.account;
  }
  void summarise(const AccountBranch* before, const AccountBranch* after);
};

/// The classes of one queue. Changes take effect in refresh(), so jobs may start while a scan walks the branches.
class GroupIndex {
 public:
  GroupIndex(JobQueue& queue, const Quotas& quotas);

  /// A job joins or leaves the group.
  void note_change(KeyedGroup& group);
  /// See Quotas::watch().
  void note_change(AccountId id);
  /// The key of the branch's account has risen.
  void note_stale_key(BranchId id) { stale_keys_.push_back(id); }
  /// Counts the waiting jobs that AccountOrder::best_rank() does not cover.
  void count_out_of_line(int more) { out_of_line_ += more; }
  void refresh();
  /// Removes them from the queue too.
  void drop_empty_groups();

  /// Null unless the queue's order is one.
  AccountOrder* account_order() const { return account_order_; }
  /// Whether the summary of a branch bounds the positions of its jobs.
  bool bounds_positions() const { return account_order_ != nullptr ? out_of_line_ == 0 : !queue_.ranks_change; }
  /// Whether some account has a lending limit. Any start may then change what any other account's quota allows.
  bool has_limited_lenders() const { return has_limited_lenders_; }
  bool any_preempts_own() const { return any_preempts_own_; }
  std::map<JobGroupKey, RequestClass>& classes() { return classes_; }
  const std::map<JobGroupKey, RequestClass>& classes() const { return classes_; }
  AccountBranch& operator[](BranchId id) { return branches_[id]; }
  const AccountBranch& operator[](BranchId id) const { return branches_[id]; }
  RequestClass& class_of(const KeyedGroup& group) { return *branches_[group.second.branch].request; }
  /// A number that no earlier scan has had.
  std::uint64_t begin_scan() { return ++scans_; }

  // These may visit empty groups too.
  template <class Visit>
  void each_group(const Visit& visit) {
    for (KeyedGroup& group : queue_.groups) visit(group);
  }
  template <class Visit>
  void each_group_below(BranchId id, const Visit& visit) const {
    if (branches_[id].group != nullptr) visit(*branches_[id].group);
    each_sibling(branches_[id].children, [&](BranchId child) { each_group_below(child, visit); });
  }
  /// Those at or below an account whose jobs need at least `gpus`. This needs no refresh.
  template <class Visit>
  void each_group_under(AccountId id, int gpus, const Visit& visit) const {
    for (std::size_t i = 0; id.index() < by_account_.size() && i < by_account_[id.index()].branches.size(); ++i) {
      const BranchId branch = by_account_[id.index()].branches[i];
      if (branches_[branch].request->key->gpus >= gpus) each_group_below(branch, visit);
    }
    for (KeyedGroup* group : changed_groups_) {  // NOLINT(misc-const-correctness): some visitors change it.
      if (!group->second.branch.valid() && group->first.gpus >= gpus &&
          accounts().is_under(group->first.account, accounts()[id])) {
        visit(*group);
      }
    }
  }
  /// Those whose jobs fit inside a floor.
  template <class Visit>
  void each_group_in_floor(const Visit& visit) const {
    for (const BranchId id : in_floor_) visit(*branches_[id].group);
  }

  /// The groups that have changed since the last call, or to which their quotas may now say something else. Valid until
  /// the next call.
  const std::vector<KeyedGroup*>& take_undiagnosed(Time now);
  /// The first take_undiagnosed() from `time` on returns every group.
  void diagnose_all_at(Time time) { diagnose_all_at_ = std::min(diagnose_all_at_, time); }

 private:
  struct OfAccount {
    std::vector<BranchId> branches;  ///< One for each class that has groups at or below it.
    bool changed = false;
  };

  const Accounts& accounts() const { return quotas_.accounts(); }
  template <class Visit>
  void each_sibling(BranchId at, const Visit& visit) const {
    for (; at.valid(); at = branches_[at].right) {
      each_sibling(branches_[at].left, visit);
      visit(at);
    }
  }
  void add_group(KeyedGroup& group);
  BranchId branch_for(RequestClass& request, AccountId id);
  void remove_group(const KeyedGroup& group);
  void summarise_upwards(BranchId id);
  void update_key(BranchId id);
  bool read_caps(AccountBranch& branch) const;
  void review_caps(BranchId id);
  void note_spending(AccountId id);
  void mark_undiagnosed(KeyedGroup& group);

  JobQueue& queue_;
  const Quotas& quotas_;
  AccountOrder* account_order_;
  bool has_limited_lenders_ = false;
  bool any_preempts_own_ = false;
  int out_of_line_ = 0;
  std::uint64_t scans_ = 0;

  std::map<JobGroupKey, RequestClass> classes_;
  Treaps<AccountBranch> branches_;
  std::vector<OfAccount> by_account_;
  std::set<BranchId> in_floor_;  ///< Those of the branches in a floor that have groups of their own.

  std::vector<KeyedGroup*> changed_groups_;
  std::vector<AccountId> changed_accounts_;
  std::vector<BranchId> stale_keys_;
  std::set<AccountId> spending_;  ///< Accounts whose budgets can hold jobs back, and may have changed.
  std::vector<KeyedGroup*> undiagnosed_;
  std::vector<KeyedGroup*> taken_;
  std::vector<const KeyedGroup*> to_drop_;  ///< Scratch space.
  Time diagnose_all_at_ = kNever;
};

}  // namespace tenantsim
