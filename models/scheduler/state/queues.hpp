#pragma once

#include <cmath>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "models/scheduler/scheduler_setup.hpp"
#include "models/scheduler/state/job_table.hpp"
#include "models/scheduler/state/job_tree.hpp"
#include "models/scheduler/state/node_scope.hpp"
#include "models/scheduler/state/wait_recorder.hpp"

namespace tenantsim {

/// What the jobs of a JobGroup have in common: everything that decides whether quotas and free nodes let a job start,
/// except its time limit.
struct JobGroupKey {
  bool emergency = false;
  int priority = 0;
  AccountId account;  ///< Invalid where neither quotas nor the queue order depend on the account.
  int gpus = 0;
  std::vector<NodeShare> pins;
  std::vector<int> shape;
  GpuPart part;
  TenantId tenant;    ///< Invalid unless some tenant demands isolation.
  Segments segments;  ///< The default unless some pool has NVLink racks.
  HostRequest host;
  int route = -1;  ///< JobRoute::number.

  auto operator<=>(const JobGroupKey&) const = default;
  bool fits(const FreeNodes& nodes) const { return nodes.fits(gpus, pins, shape); }
};

/// The waiting jobs of one queue that have the same JobGroupKey. A pass looks only at the first job of a group, and
/// waits are timed by group, so the cost of a pass does not grow with the number of jobs.
struct JobGroup {
  JobTree jobs;
  std::set<std::pair<Time, JobId>> by_age;  ///< Filled only if some account has a floor.
  WaitClock clock;

  // For the GroupIndex.
  /// Valid if its key has a tenant that demands no isolation. To the nodes all such tenants are alike, so the group
  /// shares a class with theirs, in which it has this account.
  AccountId stands_for_tenant;
  Duration shortest_limit = kNever;  ///< Of all the jobs that have been in it.
  Duration longest_limit;
  Id<struct AccountBranch> branch;  ///< Invalid until the index has been refreshed.
  bool changed = false;             ///< Jobs have joined or left since the last refresh.
  bool needs_diagnosis = false;     ///< The cause of its wait may no longer be the one on its clock.
};

using JobGroups = std::map<JobGroupKey, JobGroup>;
using QueueId = Id<struct JobQueue>;
struct BackfillKind;
class GroupIndex;
class Quotas;

/// Jobs that wait for one set of nodes, under one queue order and one backfill strategy.
struct JobQueue {
  QueueId id;
  std::string name;
  NodeScope scope;
  QueueOrder* order = nullptr;
  const BackfillKind* backfill = nullptr;
  bool order_preempts = false;
  // The order's answers to changes(), keeps_order_within_account() and weighs_priority().
  bool ranks_change = false;
  bool groups_stay_sorted = true;
  bool rank_includes_priority = false;

  JobGroups groups;
  /// It only remembers what could be worked out from the groups and the quotas, so whoever reads it may refresh it.
  GroupIndex* index = nullptr;
  std::size_t size = 0;
  JobQueue* next_in_use = nullptr;  ///< See Queues::in_use().
  bool is_in_use = false;
  bool closed = false;  ///< Its reservation has ended or was refused.

  PoolId pool() const { return scope.pool; }
  const Reservation* reservation() const { return scope.reservation; }
};

/// A job's place in the order of its queue, least first: emergencies, then priority, then rank, then submit order.
using QueuePosition = std::tuple<bool, int, double, JobId>;

[[noreturn]] void throw_rank_is_nan(const Job& job, std::string_view part, const std::string& parts_name);

/// Returns `rank`, which the named part gave the job. Throws RunError if it is NaN.
inline double checked_rank(double rank, const Job& job, std::string_view part, const std::string& parts_name) {
  if (std::isnan(rank)) throw_rank_is_nan(job, part, parts_name);
  return rank;
}

/// The tenant that the account is, or whose project or user it is.
inline AccountId tenant_of(const Accounts& accounts, AccountId id) {
  while (!accounts[id].is_tenant) id = accounts[id].parent;
  return id;
}

/// For each pool: its fallback, that pool's fallback, and so on, until a pool would come a second time. Throws
/// SettingError.
std::vector<std::vector<PoolId>> fallback_chains(const SchedulerConfig& config, const Layout& layout);

/// A list of queues, linked by JobQueue::next_in_use.
class QueuesInUse {
 public:
  explicit QueuesInUse(const JobQueue* first) : at_(first) {}

  QueuesInUse begin() const { return *this; }
  static QueuesInUse end() { return QueuesInUse(nullptr); }
  const JobQueue& operator*() const { return *at_; }
  void operator++() { at_ = at_->next_in_use; }
  bool operator==(const QueuesInUse&) const = default;

 private:
  const JobQueue* at_;
};

/// All the queues, and the order of the jobs that wait in them.
class Queues {
 public:
  /// Makes a queue for each pool and for each reservation. Throws SettingError for an unknown pool.
  Queues(const SchedulerSetup& setup, const SchedulerParts& parts, const std::vector<Reservation>& reservations,
         Quotas& quotas, SchedulerView& view);
  Queues(const Queues&) = delete;
  Queues& operator=(const Queues&) = delete;
  ~Queues();

  /// In the order in which a pass serves them.
  const std::deque<JobQueue>& all() const { return queues_; }
  /// In the same order, without most of the queues that have no groups. A loop also visits a later queue that a job
  /// joins meanwhile.
  QueuesInUse in_use() const { return QueuesInUse(first_in_use_); }
  const JobQueue& operator[](QueueId id) const { return queues_[id.index()]; }
  /// Where a job waits: in its reservation until that ends, and else in the queue of `home`.
  const JobQueue& queue_for(const Job& job, PoolId home) const;
  /// The queue that the job is in. Null if it is in none.
  const JobQueue* holding(JobId job) const { return slots_[job].queue; }
  /// Jobs in all of the pool's queues but those of its reservations.
  std::size_t waiting(PoolId pool) const { return waiting_[pool.index()]; }
  /// The pool's fallback, that pool's fallback, and so on.
  const std::vector<PoolId>& fallbacks(PoolId pool) const { return fallbacks_[pool.index()]; }
  /// The queue orders of the reservations that have a policy of their own.
  const std::vector<std::unique_ptr<QueueOrder>>& reservation_orders() const { return reservation_orders_; }

  // Of a job that is in a queue.
  const JobGroups::value_type& group_of(JobId job) const { return *slots_[job].group; }
  /// The rank that it was given when it joined.
  double rank(JobId job) const { return slots_[job].rank; }
  TreeJob tree_job(const JobEntry& entry) const {
    return {slots_[entry.job->id].tree_rank, entry.job->id, entry.limit};
  }
  QueuePosition position(const JobQueue& queue, const JobEntry& entry) const {
    const Job& job = *entry.job;
    return {!entry.is_emergency(), queue.rank_includes_priority ? 0 : -job.priority,
            queue.ranks_change ? current_rank(queue, entry) : rank(job.id), job.id};
  }

  /// Jobs must be added in the order of their ids.
  void add_job(const Job& job);
  void forget(JobId job) { slots_.erase(job); }
  /// Returns the clock that times the job's wait.
  const WaitClock& push(QueueId id, const JobEntry& entry, const Accounts& accounts);
  void remove(const JobEntry& entry);
  /// Sorts each group by its jobs' current ranks, where the queue order may have changed their order.
  void sort_groups(QueueId id, const JobTable& jobs);
  void close(QueueId id) { queues_[id.index()].closed = true; }
  /// For a pass that does not call update_wait_causes(). It may leave some.
  void drop_empty_groups();
  /// Takes the queues that have no groups out of in_use().
  void drop_unused_queues();

 private:
  /// Where a job is waiting.
  struct Slot {
    JobQueue* queue = nullptr;
    JobGroups::value_type* group = nullptr;
    double rank = 0;
    double tree_rank = 0;    ///< What orders its group: `rank`, or its current rank when the group was last sorted.
    bool backdated = false;  ///< It was submitted before a job with a lower id.
  };

  void add_queue(std::string name, NodeScope scope, QueueOrder& order, Backfill backfill, bool order_preempts);
  void put_in_use(JobQueue& queue);
  /// Whether the job may outrank an earlier job of its account and size under an AccountOrder.
  bool is_out_of_line(const JobQueue& queue, const Job& job) const {
    return slots_[job.id].backdated || job.pool != queue.pool();
  }
  double current_rank(const JobQueue& queue, const JobEntry& entry) const {
    return checked_rank(queue.order->current_rank(entry, rank(entry.job->id)), *entry.job, "queue order", parts_name_);
  }

  const SchedulerSetup& setup_;
  const std::string& parts_name_;
  bool groups_by_tenant_;
  bool groups_by_segments_;
  std::vector<std::vector<PoolId>> fallbacks_;  ///< By pool.
  std::vector<std::unique_ptr<QueueOrder>> reservation_orders_;
  std::deque<JobQueue> queues_;
  std::vector<std::unique_ptr<GroupIndex>> indexes_;  ///< By queue.
  JobQueue* first_in_use_ = nullptr;
  std::optional<Time> latest_submit_;
  std::vector<std::size_t> waiting_;  ///< By pool.
  ByLiveJob<Slot> slots_;
};

}  // namespace tenantsim
