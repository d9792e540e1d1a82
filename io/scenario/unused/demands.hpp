#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/inputs.hpp"
#include "models/storage/io_plan.hpp"

namespace tenantsim {

/// A listed job, or one that stands for all of its kind, with its defaults filled in.
struct SampleJob {
  Job job;
  std::optional<std::size_t> listed;  ///< Its position in workload.jobs.
  std::vector<std::size_t> entries;   ///< The entries of `tenants` that apply to it, the nearest first.
  bool crosses_nodes = false;         ///< It may have traffic between nodes.
  bool has_checkpoint_size = false;

  bool takes_checkpoints() const { return job.io && job.io->checkpoints(); }
  bool reads_data() const { return job.io && job.io->data_rate; }
  bool goes_idle() const { return job.job_class == JobClass::kInteractive && job.idle_after; }
};

/// What a scenario's workload may need from the cluster, for any seed. Where that is uncertain, a flag is true.
struct WorkloadDemands {
  std::vector<SampleJob> jobs;
  bool priorities_differ = false;
  bool has_several_accounts = false;  ///< That want GPUs.
  bool has_floors = false;            ///< Of an account that has jobs or adds replicas.
  bool adds_replicas = false;         ///< A service may add replicas.
  bool preempts_with_notice = false;  ///< By a floor, a policy or a priority, with notice.
  bool preempts = false;              ///< With notice, or at once.
  bool breaks_nodes = false;          ///< Some fault may send a node to repair.
  bool has_slowdowns = false;         ///< Some fault may slow a node or link silently.
  bool has_traffic = false;           ///< On the compute fabric.

  bool any(auto matches) const { return std::ranges::any_of(jobs, matches); }
  bool uses(Tier tier) const;
  bool writes(Tier tier) const;
  /// Whether a job may have to resume from a checkpoint.
  bool stops_jobs(const Scenario& scenario) const { return preempts || scenario.faults.any(); }
};

/// Nothing if a job is invalid; workload_of() reports that error.
std::optional<WorkloadDemands> demands_of(const Inputs& inputs, std::span<const JobRequest> kinds);

/// Whether the scheduler or any reservation uses this policy.
bool has_policy(const Scenario& scenario, std::string_view policy);
/// Whether a job may run in another pool than its own.
bool jobs_change_pools(const Scenario& scenario);

}  // namespace tenantsim
