#pragma once

#include "engine/live_run.hpp"
#include "studies/forecast/starting_state.hpp"

namespace tenantsim {

/// No steps unless the queue is so large that a pass over it is slow. The longest is short beside the runtimes of the
/// waiting jobs, and beside the time in which they would use up what one backfill pass may start.
StepLengths step_lengths_for(const ForecastBasis& basis, const StartingState& state);

}  // namespace tenantsim
