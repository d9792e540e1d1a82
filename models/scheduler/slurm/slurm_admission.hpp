#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "models/scheduler/slurm/slurm_state.hpp"

namespace tenantsim {

/// Whether a job can ever run in a partition, and on which nodes.
class SlurmAdmission {
 public:
  explicit SlurmAdmission(SlurmState& slurm) : slurm_(slurm) {}

  /// Those that the job names. For a replica, the first that has nodes of its pool.
  std::vector<int> partitions_of(const Job& job) const;
  const RouteNodes& nodes_of(const Job& job, int partition) { return cached_nodes(job, partition); }
  AdmissionResult check(const JobEntry& entry, int partition);
  /// Where some pools of the partition can run the job: the others.
  std::vector<PoolId> pools_that_refuse(const JobEntry& entry, int partition);
  /// Call this when nodes have been lost or replaced.
  void note_nodes_changed() { ++generation_; }

 private:
  struct CachedNodes : RouteNodes {
    std::vector<FreeNodes> capacity;  ///< For each of the pools: what would be free on these nodes if no job ran.
    int generation = -1;
  };

  const CachedNodes& cached_nodes(const Job& job, int partition);
  bool was_accepted_in(const Job& job, const SlurmPartition& partition) const;
  std::optional<std::string> access_refusal(const JobEntry& entry, const SlurmPartition& partition) const;
  std::optional<std::string> pool_refusal(const JobEntry& entry, int partition, PoolId pool, const FreeNodes& capacity);

  SlurmState& slurm_;
  std::map<std::pair<int, int>, CachedNodes> nodes_;  ///< By route and partition.
  int generation_ = 0;
};

}  // namespace tenantsim
