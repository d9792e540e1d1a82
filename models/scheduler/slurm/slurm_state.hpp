#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "models/scheduler/controller.hpp"
#include "models/scheduler/slurm/heterogeneous_jobs.hpp"
#include "models/scheduler/slurm/priority.hpp"
#include "models/scheduler/slurm/start_planner.hpp"

namespace tenantsim {

/// What the main pass and backfill share: Slurm's view of the waiting jobs, and the ways to start one.
class SlurmState {
 public:
  /// What is counted for a job from its start, or from its claim on its victims' nodes.
  struct Charge {
    int partition = 0;
    double priority = 0;
    const JobLimits* limits = nullptr;  ///< Set while it is counted.
    std::vector<NodeShare> shares;
    Time limit_end;
  };

  SlurmState(const SchedulerState& scheduler_state, PassActions& pass_actions);

  Time now() const { return state.now(); }
  const SlurmConfig& config() const { return site.config(); }
  const SlurmQos* qos_of(const Job& job) const {
    return job.route && job.route->qos >= 0 ? &site.qos()[to_index(job.route->qos)] : nullptr;
  }

  /// Whether limits, quotas and the admission rule let the job start in any of its pools. Records why, if they do not.
  bool passes_limits(PendingJob& job);
  bool passes_limits_in(const PendingJob& job, PoolId pool, WaitCause* cause = nullptr);
  /// Whether the job has waited long enough, and has a high enough priority, for others to be kept off its nodes.
  bool may_hold_nodes(const PendingJob& job);
  /// Starts the job, or preempts others for it, on nodes that the plan leaves open for `length`. `open` may narrow
  /// them.
  bool try_start(const PendingJob& job, Duration length, const NodeBits* open = nullptr);
  /// The nodes that the job would get now in this state of the cluster, without preemption.
  std::optional<Allocation> room_in(const Cluster& cluster, const PendingJob& job, Duration length,
                                    const NodeBits* open);
  void start(const PendingJob& job, Allocation allocation) {
    choose_partition(job);
    actions.start_waiting(*job.entry, std::move(allocation));
  }
  /// Floors, emergency jobs and claims then take no nodes of the job's other partitions, which may be closed to it.
  void keep_to_partition(const PendingJob& job) {
    if (job.job().route && job.job().route->partitions.size() > 1) actions.keep_to(job.job().id, job.where->nodes);
  }
  void set_cause(PendingJob& job, WaitCause cause) {
    if (std::exchange(job.cause, cause) != cause) actions.set_wait_cause(job.job().id, cause);
  }
  /// Passes are due again at this time, even if nothing happens until then.
  void recheck_at(Time time) { recheck = std::min(recheck, time); }

  /// Counts the job against its limits, in the partition that it was started in or else in `partition`.
  Charge& charge(const JobEntry& entry, int partition, std::vector<NodeShare> shares, Time start);
  void uncharge(const JobEntry& entry);

  const SchedulerState& state;
  PassActions& actions;
  SlurmSite site;
  SlurmLimitTracker limits;
  SlurmPriority priority;
  PendingJobs pending;
  NodePlan plan;
  NodeChooser chooser;
  SlurmPreemptor preemptor;
  StartPlanner planner;
  std::unordered_map<int, Charge> charges;                           ///< By job.
  std::unordered_map<int, std::vector<std::string>> limits_reached;  ///< By job: their names.
  HeterogeneousJobs heterogeneous{*this};
  Time recheck = kNever;

 private:
  void note_limits_reached(const PendingJob& job);
  std::optional<Allocation> room_in_pool(const Cluster& cluster, const PendingJob& job, PoolId pool, Duration length,
                                         const NodeBits* open);
  void choose_partition(const PendingJob& job) {
    keep_to_partition(job);
    charges[job.job().id.value()] = {job.partition, -job.order.rank};
  }
};

}  // namespace tenantsim
