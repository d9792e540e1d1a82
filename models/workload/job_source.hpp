#pragma once

#include <deque>
#include <vector>

#include "models/workload/job.hpp"

namespace tenantsim {

/// Supplies a workload's jobs and gives them their ids: at their submit times, or on demand under a backlog. A job's
/// address is stable once it has been returned.
class JobSource {
 public:
  explicit JobSource(std::vector<Job> jobs) : jobs_(std::move(jobs)) {}

  /// kNever after the last job.
  Time next_submit() const { return next_ < jobs_.size() ? jobs_[next_].submit : kNever; }
  const Job& submit_next();

  /// Submits the pool's next job at `now`, cycling through its jobs. Returns null if the pool has none.
  const Job* submit_to(PoolId pool, Time now);
  std::size_t jobs_of(PoolId pool);

  /// Gives an id to a job that is not part of the workload, such as a service's replica.
  const Job& submit_other(Job job);

  /// A job that has been submitted.
  Job& submitted(JobId id);
  const std::vector<Job>& all() const { return jobs_; }

 private:
  struct Cycle {
    std::vector<std::size_t> jobs;
    std::size_t taken = 0;
  };
  Cycle& cycle_of(PoolId pool);

  std::vector<Job> jobs_;
  std::size_t next_ = 0;
  int handed_out_ = 0;
  std::vector<Cycle> cycles_;  ///< By pool.
  std::deque<Job> others_;
};

}  // namespace tenantsim
