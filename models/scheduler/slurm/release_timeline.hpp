#pragma once

#include <map>
#include <vector>

#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

/// What is free on a node, now or at some later time.
struct FreeRoom {
  NodeId node;
  int free_gpus = 0;
  HostUse host;
};

/// What is free on the nodes of one pool now, and as running jobs reach their time limits. Nodes that are out of
/// service are not expected back.
class ReleaseTimeline {
 public:
  /// A job leaves one of its nodes.
  struct Step {
    FreeRoom room;
    Time time;
    bool ends_job = false;
  };

  /// The `gone` jobs count as ended already. Nodes without free GPUs are listed only if `lists_full_nodes`.
  ReleaseTimeline(const SchedulerState& state, PoolId pool, const std::vector<const RunningJob*>& gone,
                  bool lists_full_nodes);

  /// The nodes with room, the most free GPUs first.
  const std::vector<FreeRoom>& present() const { return present_; }
  /// Null after the last. A call may invalidate earlier results.
  const Step* step(std::size_t index) {
    while (index >= steps_.size()) {
      if (!end_next_job()) return nullptr;
    }
    return &steps_[index];
  }

 private:
  bool end_next_job();
  FreeRoom& room_of(NodeId node);
  /// Null for a node that is out of service.
  const FreeRoom* release(const Allocation& allocation, const Holding& holding);

  const SchedulerState& state_;
  const Cluster& cluster_;
  PoolId pool_;
  std::vector<JobId> gone_;  ///< Sorted.
  JobTable::RunningJobs::const_iterator next_;
  std::vector<FreeRoom> present_;
  std::vector<Step> steps_;
  // The state after the last step.
  std::vector<FreeRoom> rooms_;
  std::vector<int> room_of_node_;      ///< A position in `rooms_` or -1, for each node of the pool.
  std::map<int, int> released_parts_;  ///< By shared GPU.
};

}  // namespace tenantsim
