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
  void clear_offers();
  /// Adds the node to `offers_`, or updates it there. Returns whether it has room for the job.
  bool offer(const NodeRequest& request, const FreeRoom& room);
  /// Offers the nodes that have room now and are open from `from`.
  void offer_present(const NodeRequest& request, const ReleaseTimeline& timeline, Time from);
  /// No start is earlier, since too few nodes are both free and open before it.
  Time lower_bound(const NodeRequest& request, ReleaseTimeline& timeline, Time earliest, Time latest);
  /// When running jobs make room on the nodes that are open from `from`, which it leaves in `offers_`.
  std::optional<Time> will_run(const NodeRequest& request, ReleaseTimeline& timeline, Time from, Time latest);

  const SchedulerState& state_;
  const NodePlan& plan_;
  NodeChooser& chooser_;
  SlurmPreemptor& preemptor_;
  std::map<std::tuple<PoolId, int, bool>, ReleaseTimeline> timelines_;
  std::vector<OfferedNode> offers_;
  std::vector<int> place_in_offers_;  ///< By node, or -1.
  std::vector<Time> soonest_;
};

}  // namespace tenantsim
