#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "models/scheduler/slurm/preemptor.hpp"

namespace tenantsim {

/// What is free on the nodes of one pool, now and then after each running job has reached its time limit. The later
/// part is worked out only as far as it is read.
class ReleaseTimeline {
 public:
  struct Step {
    NodeRoom room;
    Time time;
    bool ends_job = false;  ///< It is the last of the job's nodes.
  };

  /// The `gone` jobs count as ended already. Nodes without free GPUs are listed for now only if `lists_full_nodes`.
  ReleaseTimeline(const SchedulerState& state, PoolId pool, const std::vector<const RunningJob*>& gone,
                  bool lists_full_nodes);

  const std::vector<NodeRoom>& present() const { return present_; }
  /// Null past the last step. Valid until the next call.
  const Step* step(std::size_t index) { return index < steps_.size() || extend() ? &steps_[index] : nullptr; }

 private:
  bool extend();

  const SchedulerState& state_;
  PoolId pool_;
  std::optional<Cluster> cluster_;  ///< After the last step.
  std::vector<JobId> gone_;         ///< Sorted.
  JobTable::RunningJobs::const_iterator next_;
  std::vector<NodeRoom> present_;
  std::vector<Step> steps_;
};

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
  /// A time before which the job cannot start.
  Time lower_bound(const NodeRequest& request, ReleaseTimeline& timeline, Time earliest, Time latest);
  /// When running jobs will have made room on the nodes that are open from `from`. Leaves those nodes in `offers_`.
  std::optional<Time> will_run(const NodeRequest& request, ReleaseTimeline& timeline, Time from, Time latest);
  void offer_present(const NodeRequest& request, const ReleaseTimeline& timeline, Time from);
  void offer(const NodeRequest& request, const NodeRoom& room);
  void clear_offers();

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
