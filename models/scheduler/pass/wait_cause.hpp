#pragma once

#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

/// At the end of a pass: drops the queue's empty groups, and sets the clock of every other to why its jobs still wait.
/// If a budget can hold them back, this also asks for a pass at the start of the budget's next period.
///
/// The groups of a class follow one clock, unless their quotas or their time limits give them causes of their own.
void update_wait_causes(const SchedulerState& state, const JobQueue& queue, bool control_is_down);

}  // namespace tenantsim
