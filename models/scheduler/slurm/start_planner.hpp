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
  /// A step of the timeline after which its node has room for the job that is being planned.
  struct UsefulStep {
    std::size_t index = 0;
    Time time;
    OfferedNode offer;
    Time closed_until;  ///< The job cannot start on the node before this.
  };

  ReleaseTimeline& timeline_for(const NodeRequest& request);
  void clear_offers();
  /// Adds the node to `offers_`, or updates it there. Returns whether it has room for the job.
  bool offer(const NodeRequest& request, const FreeRoom& room);
  void put_offer(const OfferedNode& offered);
  /// Offers the nodes that have room now and are open from `from`.
  void offer_present(const NodeRequest& request, const ReleaseTimeline& timeline, Time from);
  /// No start is earlier, since too few nodes are both free and open before it.
  Time lower_bound(const NodeRequest& request, ReleaseTimeline& timeline, Time earliest, Time latest);
  /// Adds the next one to `useful_steps_`. Returns whether there is one until `latest`.
  bool find_useful_step(const NodeRequest& request, ReleaseTimeline& timeline, Time latest);
  /// Offers the nodes that are open from `from` as they get room. Returns the step after which there are enough.
  std::optional<std::size_t> offer_until_enough(const NodeRequest& request, ReleaseTimeline& timeline, Time from,
                                                Time latest);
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
  // One plan() tries many start times, each later than the last, and these serve them all.
  std::vector<UsefulStep> useful_steps_;
  std::size_t steps_searched_ = 0;
};

}  // namespace tenantsim
