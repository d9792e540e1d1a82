#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "models/scheduler/slurm/preemptor.hpp"
#include "models/scheduler/slurm/release_timeline.hpp"

namespace tenantsim {

struct PlannedStart {
  Time time;
  std::vector<NodeShare> shares;
};

/// Finds when and where a waiting job would start, as Slurm's backfill does.
class StartPlanner {
 public:
  StartPlanner(const SchedulerState& state, const NodePlan& plan, NodeChooser& chooser, SlurmPreemptor& preemptor);

  /// Call this after jobs have started or stopped, or time has passed.
  void forget_timelines() { timelines_.clear(); }
  /// Whether the job fits now, once the jobs that it may preempt are gone.
  bool fits_now(const NodeRequest& request);
  /// Nothing if it cannot start from `earliest` until `latest`.
  std::optional<PlannedStart> plan(const NodeRequest& request, Time earliest, Time latest);

 private:
  ReleaseTimeline& timeline_for(const NodeRequest& request);
  /// Adds the nodes of the batch that have room to `ready_`, or updates them there.
  void add_ready(const NodeRequest& request, const ReleaseTimeline::Batch& batch, Time time);
  /// Puts the ready nodes that are open from `time` into `offers_`. Returns the next time at which enough may be.
  Time offer_open_nodes(const NodeRequest& request, Time time);

  const SchedulerState& state_;
  const NodePlan& plan_;
  NodeChooser& chooser_;
  SlurmPreemptor& preemptor_;
  std::map<std::tuple<PoolId, int, bool>, ReleaseTimeline> timelines_;
  std::vector<OfferedNode> offers_;
  // Of the job that is being planned.
  std::vector<OfferedNode> ready_;
  std::vector<Time> opens_;          ///< For each of `ready_`.
  std::vector<int> place_in_ready_;  ///< By node, or -1.
  std::vector<Time> later_;
  Time deadline_;  ///< A node that opens later is of no use.
};

}  // namespace tenantsim
