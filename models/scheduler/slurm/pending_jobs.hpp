#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "models/scheduler/slurm/limits.hpp"
#include "models/scheduler/state/queues.hpp"

namespace tenantsim {

/// The nodes that the jobs of one route may use in one partition.
struct RouteNodes {
  NodeBits nodes;
  std::vector<PoolId> pools;  ///< Those that have any of them.
};

/// A job's place in Slurm's order, least first.
struct PendingOrder {
  bool is_ordinary = true;  ///< Not an emergency job.
  int preempt_level = 0;    ///< Negated, like the next ones.
  bool lacks_reservation = true;
  int tier = 0;
  int class_priority = 0;  ///< The job's `priority`, unless the policy weighs that.
  double rank = 0;
  Time submit;
  JobId id;
  int partition = 0;

  auto operator<=>(const PendingOrder&) const = default;
};

/// A waiting job in one of its partitions.
struct PendingJob {
  const JobEntry* entry = nullptr;
  bool is_gone = false;            ///< It has left the queue.
  bool at_limit = false;           ///< When a pass last asked.
  std::optional<WaitCause> cause;  ///< As last recorded, if that is known.
  bool has_quota = false;          ///< A ceiling, floor, budget or reservation may hold it back.
  int gpus = 0;
  int partition = 0;
  const JobQueue* queue = nullptr;
  const RouteNodes* where = nullptr;
  const JobLimits* limits = nullptr;
  std::vector<PoolId> refused_in;  ///< Those of `where` in which it could never run.
  double fixed_terms = 0;          ///< Of its multifactor priority.
  PendingOrder order;
  PendingJob* in_other_partition = nullptr;

  const Job& job() const { return *entry->job; }
};

/// The waiting jobs of all partitions, in one order. Jobs that join or leave take effect in settle(), so a pass can go
/// through in_order() while it starts and evicts jobs.
class PendingJobs {
 public:
  /// Includes jobs that are gone.
  std::span<const std::unique_ptr<PendingJob>> in_order() const { return ordered_; }
  bool empty() const { return ordered_.size() + arrivals_.size() == gone_; }
  /// One of the job's entries, from which `in_other_partition` leads to the others. Null if it is not waiting.
  PendingJob* find(JobId job) const { return job.index() < of_jobs_.size() ? of_jobs_[job.index()] : nullptr; }

  void add(const PendingJob& job);
  void remove(JobId job);
  /// Calls `rank` to set the order of the jobs that have joined, or of `all`, and sorts them in.
  template <class Rank>
  void settle(bool all, Rank rank) {
    // Jobs that are gone are removed once passing over them would cost more than that does.
    if (all || gone_ * gone_ > ordered_.size()) remove_gone();
    for (const std::unique_ptr<PendingJob>& job : arrivals_) {
      if (!job->is_gone) rank(*job);
    }
    if (all) {
      for (const std::unique_ptr<PendingJob>& job : ordered_) rank(*job);
    }
    sort_in(all);
  }

 private:
  void remove_gone();
  void sort_in(bool all);

  std::vector<std::unique_ptr<PendingJob>> ordered_;
  std::vector<std::unique_ptr<PendingJob>> arrivals_;
  std::size_t gone_ = 0;
  std::vector<PendingJob*> of_jobs_;  ///< By JobId.
};

}  // namespace tenantsim
