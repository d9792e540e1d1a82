#pragma once

#include <vector>

#include "models/scheduler/slurm/fair_share.hpp"
#include "models/scheduler/slurm/site.hpp"
#include "models/scheduler/slurm/tres.hpp"
#include "models/scheduler/state/job_table.hpp"

namespace tenantsim {

/// Slurm's multifactor priority: a weighted sum of factors from 0 to 1, cut to a whole number.
class SlurmPriority {
 public:
  SlurmPriority(const SchedulerSetup& setup, const Accounts& accounts, const SlurmSite& site);

  SlurmFairShare& fair_share() { return fair_share_; }
  /// The terms that stay the same while the job waits in this partition.
  double fixed_terms(const JobEntry& entry, int partition) const;
  /// With the job's age at the last update.
  double priority(const JobEntry& entry, double fixed_terms);
  /// What the job adds to usage in each second that it runs.
  double billing(const Job& job, int partition, PoolId pool) const;

 private:
  double size_factor(const JobEntry& entry, const Tres& asked) const;

  const Layout& layout_;
  const SlurmSite& site_;
  const MultifactorConfig& weights_;
  const SlurmPriorityConfig& config_;
  SlurmFairShare fair_share_;
  Tres cluster_;
  std::vector<Tres> partitions_;
};

}  // namespace tenantsim
