#pragma once

#include <optional>
#include <vector>

#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

/// The earliest time at which a blocked job fits if running jobs end at their time limits and repairs end as expected,
/// with a snapshot of the pool at that time. It works with nodes, not only with a count of GPUs.
class BackfillReservation {
 public:
  BackfillReservation(const SchedulerState& state, const JobQueue& queue, const JobEntry& blocked);

  Time start() const { return start_; }
  /// For a job that fits now and would still run at start(): GPUs that leave the blocked job enough, if there are any.
  /// They are taken in the snapshot, so the job must then be started on them.
  std::optional<Allocation> place_beside(const JobEntry& entry);
  /// For a job that fits now: true only if it would leave the blocked job too little, whichever whole nodes it took and
  /// whichever node for the rest of its GPUs. That then stays so while other jobs start.
  bool is_always_in_the_way(const Job& job) const;

 private:
  bool blocked_job_fits() const { return state_.selector.fits(queue_.scope, blocked_, snapshot_.at(start_)); }
  /// Where it would run at start(). Empty if it never fits.
  std::vector<NodeShare> nodes_for_blocked_job() const;
  bool take_unless_in_the_way(const Allocation& allocation);

  const SchedulerState& state_;
  const JobQueue& queue_;
  const JobEntry& blocked_;
  Time start_;
  ClusterSnapshot snapshot_;
};

}  // namespace tenantsim
