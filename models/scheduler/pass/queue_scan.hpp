#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "models/scheduler/state/group_index.hpp"
#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

/// Goes through a queue in order. It skips the jobs that may not start now because of their quotas, their tenant's
/// earlier jobs or the admission rule. A group that its quota rules out when the scan begins stays out.
///
/// It is a best-first search of the queue's GroupIndex, and looks at a group only once the group may hold the next job.
/// A scan must not be used after another of the same queue has been made.
class QueueScan {
 public:
  /// `pool` is where the jobs would run.
  QueueScan(const SchedulerState& state, const JobQueue& queue, PoolId pool);

  /// Before the first next(): leaves out the jobs up to and including this position, if every scan of the queue would
  /// return them all in the same order. That is so if ranks are fixed and nothing can hold a job back.
  bool try_to_start_behind(const QueuePosition& position);
  /// Null at the end. The scheduler may start jobs between calls, and evict jobs after prepare_for_eviction().
  const JobEntry* next();
  void prepare_for_eviction(const PreemptionClaim& claim);
  /// False only if no job of the queue can preempt another in its turn.
  bool may_preempt() const { return may_preempt_; }
  /// Whether next() also returns jobs that are at their ceilings, but might get under them by preempting others. Jobs
  /// may be evicted only while it does.
  void include_jobs_at_ceiling(bool include) { includes_jobs_at_ceiling_ = include; }
  /// Whether the job last returned is one of those.
  bool at_ceiling() const { return cursors_[last_].at_ceiling; }
  /// In the group of the job last returned, skips the jobs whose time limits are above `longest`.
  void skip_longer_than(Duration longest) { cursors_[last_].longest = longest; }
  /// Skips the rest of the group of the job last returned.
  void skip_group() { skip_longer_than(kBelowAnyLimit); }
  /// Skips the groups whose jobs need whole GPUs and do not fit these nodes.
  void skip_groups_that_do_not_fit(const FreeNodes& nodes);
  /// Promises that for the rest of the scan, no job with a limit above `longest` can start in the class of the job last
  /// returned, whatever its account. The scan may then leave such jobs out.
  void rule_out_in_class(Duration longest);
  /// Whether that could save anything.
  bool class_has_several_accounts() const { return cursors_[last_].request->branches.size() > 2; }

 private:
  /// How far the scan has come in one group.
  struct Cursor {
    const KeyedGroup* group;
    RequestClass* request;
    TreeJob after = TreeJob::before_all();
    Duration longest = kNever;
    const JobEntry* candidate = nullptr;
    bool at_ceiling = false;
  };

  enum class LeadKind : std::uint8_t {
    kCursor,
    kBranch,
    kRekeyedBranch,  ///< Its position follows from its account's current key, and not from the one in the index.
    kSiblings,       ///< The branches in a subtree of a search tree.
  };

  /// Somewhere that the next job may be. No job there comes before `position`.
  struct Lead {
    QueuePosition position;
    LeadKind kind;
    std::size_t cursor = 0;
    BranchId branch;
    double standing = AccountOrder::kUnknown;  ///< A bound for all the accounts there.
  };

  void begin();
  void push(const Lead& lead);
  Lead pop();
  void push_branch(LeadKind kind, BranchId id, double standing);
  double standing_of(const AccountBranch& branch, double key, double standing) const;
  void follow(const Lead& lead);
  void open(const KeyedGroup& group);
  /// Opens the groups under the highest account above the job that has a ceiling or a budget, or is `least`.
  void open_related_groups(const JobEntry& entry, AccountId least);
  /// Finds the cursor's candidate, and makes a lead of it if there is one.
  void advance(std::size_t cursor);
  const JobEntry* find_candidate(Cursor& cursor) const;
  void rank_again();

  const SchedulerState& state_;
  const JobQueue& queue_;
  GroupIndex& index_;
  PoolId pool_;
  std::uint64_t number_;
  bool may_preempt_ = false;
  bool ranks_are_arbitrary_;  ///< The order is a plug-in's, whose ranks may change with any start.
  bool includes_jobs_at_ceiling_ = false;
  std::optional<QueuePosition> starts_behind_;
  bool has_begun_ = false;
  bool all_open_ = false;
  bool ranks_have_fallen_ = false;
  std::vector<Cursor> cursors_;
  std::vector<Lead> leads_;  ///< A heap.
  std::size_t last_ = 0;     ///< The cursor of the job last returned.
  bool last_is_pending_ = false;
  std::set<AccountId> opened_accounts_;
};

}  // namespace tenantsim
