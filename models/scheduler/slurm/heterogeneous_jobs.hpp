#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/scheduler/slurm/pending_jobs.hpp"
#include "models/workload/job_holds.hpp"

namespace tenantsim {

class SlurmState;

inline bool is_component(const Job& job) { return job.holds && job.holds->components > 1; }

/// Jobs whose components start together or not at all.
class HeterogeneousJobs {
 public:
  explicit HeterogeneousJobs(SlurmState& slurm) : slurm_(slurm) {}

  void add(const Job& component);
  void remove(const JobEntry& component);

  /// Why this component can never start, if that is so.
  std::optional<std::string> refusal(const PendingJob& component);
  /// One entry for each component that is not running, if all of those are waiting and pass their own limits.
  std::vector<PendingJob*> ready_components(const PendingJob& component);
  /// Starts all or none. With `only_test`, none.
  bool try_start(const std::vector<PendingJob*>& components, bool only_test);

 private:
  struct Whole {
    std::vector<JobId> components;  ///< Those that have been admitted and have not ended.
    int admitted = 0;
    bool is_checked = false;
    std::optional<std::string> refusal;
  };

  /// Whether the limits and ceilings allow them all in these pools, beside the running jobs or `alone`.
  bool limits_allow(const std::vector<SlurmLimitTracker::Component>& components, bool alone) const;
  bool fit_empty_cluster(const std::vector<PendingJob*>& components) const;
  std::vector<PendingJob*> waiting_components(const PendingJob& component);

  SlurmState& slurm_;
  std::map<std::uint64_t, Whole> wholes_;  ///< By JobHolds::together.
};

}  // namespace tenantsim
