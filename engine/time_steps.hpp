// Makes the far future of a long queue cheap to simulate. The scheduler runs only at steps, which grow with the time
// simulated and are at most an eighth of it.
//
// A job that ends between two steps leaves its GPUs idle until the next. To make up for that, the jobs that are about
// to end are ended at the step instead, the soonest first, until they have given back as much GPU time. So the cluster
// gets through as much work as without steps, and starts are not late on average.

#pragma once

#include <vector>

#include "engine/job_lifecycle.hpp"

namespace tenantsim {

class TimeSteps {
 public:
  /// Steps are `shortest` times a power of two, and at most `longest`.
  TimeSteps(JobLifecycle& jobs, const Outcome& outcome, Duration shortest, Duration longest);

 private:
  struct ComingEnd {
    Time end;
    JobId job;
    Time start;

    auto operator<=>(const ComingEnd&) const = default;
  };

  void end_jobs_early();
  void plan_next_step();

  JobLifecycle& jobs_;
  const Outcome& outcome_;
  Duration step_;
  Duration longest_;
  std::vector<double> idle_gpu_seconds_;  ///< By pool: what has not been made up for.
  std::vector<ComingEnd> coming_ends_;    ///< In the step after the next pass, in order.
  Timer before_pass_;
  Timer after_pass_;
};

}  // namespace tenantsim
