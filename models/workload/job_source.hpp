#pragma once

#include <deque>
#include <vector>

#include "models/workload/job_list.hpp"

namespace tenantsim {

/// Supplies a workload's jobs and gives them their ids: at their submit times, or on demand under a backlog. A job's
/// address is stable once it has been returned.
class JobSource {
 public:
  explicit JobSource(JobList jobs) : jobs_(std::move(jobs)) {}

  /// kNever after the last job.
  Time next_submit() const { return next_ < jobs_.size() ? jobs_.packed()[next_].submit : kNever; }
  const PackedJob& submit_next();

  /// Submits the pool's next job at `now`, cycling through its jobs. Returns null if the pool has none.
  const PackedJob* submit_to(PoolId pool, Time now);
  std::size_t jobs_of(PoolId pool);

  /// Gives an id to a job that is not part of the workload, such as a service's replica.
  const PackedJob& submit_other(Job job);

  /// Replaces the submitted job that has this job's id.
  void update(const Job& job);
  const JobList& all() const { return jobs_; }

 private:
  struct Cycle {
    std::vector<std::size_t> jobs;
    std::size_t taken = 0;
  };
  Cycle& cycle_of(PoolId pool);
  const PackedJob& add_other(PackedJob job);

  JobList jobs_;
  std::size_t next_ = 0;
  int handed_out_ = 0;
  std::vector<Cycle> cycles_;  ///< By pool.
  std::deque<PackedJob> others_;
};

}  // namespace tenantsim
