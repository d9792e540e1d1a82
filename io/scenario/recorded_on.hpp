#pragma once

#include <memory>
#include <string>

#include "io/scenario/prepared_scenario.hpp"

namespace tenantsim {

/// Simulates the scenario's trace on the cluster that `workload.trace.recorded_on` describes, and divides each job's
/// runtime by the slowdown that it had there. Throws InputError.
std::shared_ptr<const Trace> remove_recorded_slowdown(const Trace& trace, const PreparedScenario& setup,
                                                      InputCache& cache);

/// All that the result of remove_recorded_slowdown() depends on, apart from how the trace is read.
std::string settings_of_recording(Scenario& scenario);

/// For a command that plays no trace: it need not wait for the simulation that a site's trace gets by default.
LoadedScenario without_default_recording(LoadedScenario loaded);

}  // namespace tenantsim
