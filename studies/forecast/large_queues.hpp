// Two shortcuts for a queue that is so large that each pass over it is slow.

#pragma once

#include "engine/live_run.hpp"
#include "studies/forecast/starting_state.hpp"

namespace tenantsim {

inline constexpr int kReservationsInLargeQueue = 40;

bool is_large_queue(const QueueSnapshot& queue, const Scenario& scenario);

/// Lets backfill keep nodes for only the first jobs of each partition. It still tests as many.
void limit_backfill_reservations(StartingState& state);

/// The longest step is short beside the runtimes of the waiting jobs, and beside the time in which they would use up
/// what one backfill pass may start. There are no steps if it would be no longer than the time between such passes.
StepLengths step_lengths_for(const ForecastBasis& basis, const StartingState& state);

}  // namespace tenantsim
