// The usage with which fair share begins.

#pragma once

#include <span>
#include <vector>

#include "engine/initial_state.hpp"
#include "engine/inputs.hpp"
#include "io/snapshot/snapshot.hpp"
#include "studies/forecast/observed_jobs.hpp"

namespace tenantsim {

/// Each user's, and what an account of users has beyond theirs, since sshare may hide users or they may have left.
std::vector<InitialState::Usage> usage_in_sshare(std::span<const ShareUsage> rows, const Scenario& scenario);

/// A job that ran before the snapshot, as the scheduler bills it and as it was observed.
struct BilledRun {
  const Job* job = nullptr;
  const ObservedJob* observed = nullptr;
};

/// What the jobs were billed, decayed to the snapshot. The scenario must have `scheduler.slurm`.
std::vector<InitialState::Usage> usage_of_runs(std::span<const BilledRun> runs, std::span<const std::string> tenants,
                                               const Inputs& inputs);

}  // namespace tenantsim
