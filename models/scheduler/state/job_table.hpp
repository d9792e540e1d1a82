#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "models/scheduler/parts.hpp"
#include "models/scheduler/state/by_live_job.hpp"
#include "models/workload/job_route.hpp"

namespace tenantsim {

/// A submitted job. An attempt is one stay on a set of GPUs; a job has several if it is evicted or a fault stops it.
struct JobEntry : JobStatus {
  PoolId home;                           ///< The pool it waits for: its own, or the first fallback that can run it.
  PoolId pool;                           ///< Of its current or last attempt. Invalid before its first.
  Time start;                            ///< Of its current or last attempt.
  bool admitted = false;                 ///< It has passed the checks on arrival. A job that ran at time 0 skips them.
  bool in_reservation = false;           ///< It runs in its reservation, and so does not count against its quota.
  bool marked_for_eviction = false;      ///< It is running out its grace time.
  std::optional<Duration> reclaimed_in;  ///< How long it waited until GPUs were reclaimed for it, if any were.
  Duration resume_delay;                 ///< The part of `limit` that passes before the attempt does any work.
  const NodeBits* kept_to = nullptr;  ///< The nodes of the one partition that it is being tried in, if it has several.

  Time limit_end() const { return start + limit; }
  /// How long a plan keeps GPUs for it. A job with a limit of zero still needs them for an instant.
  Duration planned_length() const { return std::max(limit, Duration{1}); }
  bool is_emergency() const { return job->job_class == JobClass::kEmergency; }
};

/// The submitted jobs that have not been forgotten, and the allocations of those that are running.
class JobTable {
 public:
  /// In the order in which their time limits end.
  using RunningJobs = std::map<std::pair<Time, JobId>, RunningJob>;

  explicit JobTable(std::size_t pools) : running_(pools) {}

  const JobEntry& operator[](JobId id) const { return entries_[id]; }
  bool contains(JobId id) const { return entries_.contains(id); }
  /// All the jobs that have been submitted.
  std::size_t size() const { return entries_.size(); }
  const RunningJobs& running(PoolId pool) const { return running_[pool.index()]; }
  /// The running jobs that use any of `units`, which are sorted by node. With no units, all running jobs.
  std::vector<JobId> running_on(std::span<const Unit> units) const;
  /// Whether any job other than a service's replica is running.
  bool any_job_running() const;
  /// For each of the cluster's `nodes`, when the last time limit of this pool's jobs on it ends.
  std::vector<Time> busy_until(PoolId pool, int nodes) const;
  /// Of all the jobs submitted so far.
  int lowest_priority() const { return lowest_priority_; }
  /// Whether any job so far has asked for a part of a GPU.
  bool any_shares_gpus() const { return any_shares_gpus_; }
  /// Whether any job so far has stated its CPUs or memory, or wants its nodes for itself. Until one does, every job
  /// that has its GPUs has those too.
  bool any_states_hosts() const { return any_states_hosts_; }

  /// Jobs must be added in the order of their ids. An entry's address never changes.
  const JobEntry& add(const Job& job, AccountId account);
  void forget(JobId id) { entries_.erase(id); }
  void admit(JobId id, PoolId home);
  void set_queued_at(JobId id, Time time) { entries_[id].queued_at = time; }
  const RunningJob& start(JobId id, Time time, PoolId pool, bool in_reservation, Allocation allocation);
  RunningJob stop(JobId id, Time now);
  /// The job's next attempt waits for `delay`, and then continues with `done` of its work behind it.
  void resume_from(JobId id, Duration done, Duration delay);
  void leave_reservation(JobId id) { entries_[id].in_reservation = false; }
  void keep_to(JobId id, const NodeBits& nodes) { entries_[id].kept_to = &nodes; }
  void mark_for_eviction(JobId id) { entries_[id].marked_for_eviction = true; }
  void set_reclaimed_in(JobId id, Duration wait) { entries_[id].reclaimed_in = wait; }

 private:
  ByLiveJob<JobEntry> entries_;
  std::vector<RunningJobs> running_;  ///< By pool.
  int lowest_priority_ = std::numeric_limits<int>::max();
  bool any_shares_gpus_ = false;
  bool any_states_hosts_ = false;
};

}  // namespace tenantsim
