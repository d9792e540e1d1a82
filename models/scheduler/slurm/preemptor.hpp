#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "models/scheduler/slurm/node_chooser.hpp"

namespace tenantsim {

/// Preemption by QOS or by partition. A job's *class* is its QOS or its partition, whichever decides.
class SlurmPreemptor {
 public:
  SlurmPreemptor(const SchedulerState& state, const SlurmSite& site, NodeChooser& chooser);

  bool is_on() const { return !classes_.empty(); }
  /// -1 if the job can preempt none of the running jobs.
  int preempting_class(const PendingJob& pending) const;
  /// The running jobs of the pool that jobs of this class may preempt now, in the order in which Slurm tries them. Only
  /// with a `priority` are there any of the class itself.
  std::vector<const RunningJob*> candidates(int of_class, PoolId pool, std::optional<double> priority = {});
  /// GPUs that running jobs of the classes below this one hold.
  int preemptible_gpus(int of_class) const;
  /// Victims and nodes for a job that does not fit now, if preemption would make it fit.
  std::optional<PreemptionClaim> propose(const NodeRequest& request, const NodePlan& plan);
  /// The earliest time since the last call at which a job that was too young to preempt stops being so, or kNever.
  Time take_next_exemption_end() { return std::exchange(next_exemption_end_, kNever); }

  void add_running(const RunningJob& running, int partition, double priority);
  void remove_running(JobId job);

 private:
  struct Victim {
    const RunningJob* running = nullptr;
    double priority = 0;
  };
  struct Class {
    std::vector<int> victims;
    bool preempts_within = false;
    double standing = 0;  ///< The lowest is preempted first.
    std::string mode;
    Duration grace;
    Duration min_run;
    std::map<JobId, Victim> running;
    int gpus = 0;
  };

  int class_of(const Job& job, int partition) const;
  /// Releases the candidates in turn until the job fits, and returns how many it released, with its nodes then.
  std::optional<std::pair<std::size_t, std::vector<NodeShare>>> release_until_fit(
      const NodeRequest& request, const NodePlan& plan, const std::vector<const RunningJob*>& candidates);

  const SchedulerState& state_;
  const SlurmConfig& config_;
  NodeChooser& chooser_;
  bool by_qos_;
  std::vector<Class> classes_;
  std::unordered_map<int, int> class_of_running_;  ///< By job.
  Time next_exemption_end_ = kNever;
};

}  // namespace tenantsim
