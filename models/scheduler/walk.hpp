#pragma once

#include <vector>

#include "models/scheduler/scheduler.hpp"

namespace tenantsim {

/// Goes through a queue in order, past the jobs that their quotas, their tenant's earlier jobs or the admission rule
/// hold back.
class Scheduler::Walk {
 public:
  /// `pool` is where the jobs would run.
  Walk(Scheduler& scheduler, Queue& queue, PoolId pool);

  /// Null at the end. Jobs may be started in between.
  Ticket* next();
  /// Whether to also return jobs that are at their ceilings, but might get under them by evicting others.
  void include_preemptors(bool include) { preemptors_ = include; }
  /// Whether the job last returned is one of those.
  bool at_ceiling() const { return cursors_[last_].at_ceiling; }
  /// Of the lane of the job last returned, leaves only jobs with at most this limit.
  void shorten(Duration longest) { cursors_[last_].longest = longest; }
  /// Leaves out the lanes whose jobs need whole GPUs and do not fit.
  void drop_unless_fitting(const FreeNodes& nodes);

 private:
  struct Cursor {
    Lanes::value_type* lane;
    Waiting after = Waiting::before_all();
    Duration longest = kNever;
    Ticket* ticket = nullptr;
    bool at_ceiling = false;
  };

  Ticket* find(Cursor& cursor);
  std::size_t best();

  Scheduler& scheduler_;
  Queue& queue_;
  PoolId pool_;
  std::vector<Cursor> cursors_;
  std::size_t last_ = 0;
  bool preemptors_ = false;
};

}  // namespace tenantsim
