#pragma once

#include <functional>
#include <vector>

#include "engine/outcome.hpp"
#include "engine/scenario.hpp"
#include "models/scheduler/scheduler.hpp"

namespace tenantsim {

/// Submits each pool's jobs over and over, so that its queue stays full.
///
/// A pool whose jobs are all rejected pauses until something may have made room under a limit: the end of a job, or a
/// budget's new period.
class Backlog {
 public:
  Backlog(EventQueue& events, const Scenario& scenario, const Scheduler& scheduler, JobSource& source,
          const Outcome& outcome, std::size_t pools, std::function<void(const PackedJob&)> submit);

  /// Returns whether it submitted any job.
  bool refill();
  /// A job that had run has ended. It `was_last` if no other runs or waits.
  void note_end(bool was_last);

 private:
  struct PoolFeed {
    /// It pauses after this many more rejections in a row.
    std::size_t tries = 0;
    bool has_queued = false;
    bool has_paused = false;  ///< In this period of the budgets.
    /// Its jobs that wait in a fallback pool, because their own cannot run them.
    std::vector<JobId> elsewhere;
  };

  void refill(PoolId pool, PoolFeed& feed);
  void resume_all();
  std::size_t tries_for(PoolId pool, const PoolFeed& feed);
  std::size_t waiting_in_all() const;
  Time next_budget_period() const;

  const EventQueue& events_;
  const Scheduler& scheduler_;
  JobSource& source_;
  const Outcome& outcome_;
  std::function<void(const PackedJob&)> submit_;
  std::size_t depth_;
  Time cutoff_;
  std::vector<PoolFeed> feeds_;
  Timer new_period_;
};

}  // namespace tenantsim
