#pragma once

#include <deque>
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

/// What is free on the nodes of one pool now, and as running jobs reach their time limits. Like Slurm, it ends those
/// jobs in batches, each of which reaches twice as far beyond the first end as the one before. Nodes that are out of
/// service are not expected back.
class ReleaseTimeline {
 public:
  struct Batch {
    Time time;                    ///< When the last of its jobs ends.
    std::vector<FreeRoom> rooms;  ///< The nodes that they were on, the most free GPUs first.
  };

  /// The `gone` jobs count as ended already. Nodes without free GPUs are listed only if `lists_full_nodes`.
  ReleaseTimeline(const SchedulerState& state, PoolId pool, const std::vector<const RunningJob*>& gone,
                  bool lists_full_nodes);

  /// The first batch, which has all nodes with room.
  const Batch& present() const { return batches_.front(); }
  /// Null if there is no such batch by `latest`. Batches must be asked for in order.
  const Batch* batch(std::size_t index, Time latest);

 private:
  void release(const RunningJob& running);
  FreeRoom& touch(NodeId node);
  void close_batch(Time time);
  /// Of the next job to end, or kNever.
  Time next_end();

  const SchedulerState& state_;
  const Cluster& cluster_;
  PoolId pool_;
  int least_listed_;
  std::vector<JobId> gone_;  ///< Sorted.
  JobTable::RunningJobs::const_iterator next_;
  Time first_end_;
  Duration reach_ = kSecond * 30;
  std::deque<Batch> batches_;
  // The state after the last batch.
  std::vector<FreeRoom> rooms_;
  std::vector<std::size_t> batch_of_room_;  ///< The last that changed it.
  std::vector<int> room_of_node_;           ///< A position in `rooms_` or -1, for each node of the pool.
  std::vector<int> changed_;                ///< The rooms of the batch in progress.
  std::map<int, int> released_parts_;       ///< By shared GPU.
};

}  // namespace tenantsim
