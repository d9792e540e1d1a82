#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/initial_state.hpp"
#include "engine/inputs.hpp"
#include "io/scenario/load.hpp"
#include "studies/common/diagnostics.hpp"
#include "studies/forecast/forecast_basis.hpp"

namespace tenantsim {

/// A scenario's cluster with a snapshot's jobs on it: all that the simulations of one forecast share. The scenario's
/// own workload, services and network are left out, since the snapshot shows what really runs.
struct StartingState {
  struct QueuedJob {
    Job job;
    std::size_t position = 0;             ///< In the snapshot's queue.
    std::vector<std::size_t> after_ends;  ///< As in QueueRequest.
  };

  /// Throws InputError.
  StartingState(const ForecastBasis& basis, LoadedScenario loaded, Duration horizon);

  /// The queue's jobs, in the order of `jobs`, with the runtimes of this seed.
  Workload draw_workload(const ForecastBasis& basis, std::uint64_t seed) const;

  KeyLocations origins;
  Inputs inputs;
  std::vector<std::string> tenants;
  std::vector<QueuedJob> jobs;  ///< In order of submit time.
  InitialState initial;
  std::unordered_map<std::size_t, Job> repeatable;  ///< By the position of an observed job: a new job like it.
  std::vector<std::string> obstacles;               ///< As in QueueRequests.
  std::map<std::size_t, std::vector<std::size_t>> resumes_after;  ///< Likewise.
  std::size_t closed_nodes = 0;  ///< Those of the site that the snapshot has down or drained.
  Diagnostics diagnostics;
};

}  // namespace tenantsim
