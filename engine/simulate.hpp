#pragma once

#include <cstdint>
#include <functional>

#include "engine/initial_state.hpp"
#include "engine/inputs.hpp"
#include "engine/outcome.hpp"
#include "models/scheduler/parts.hpp"

namespace tenantsim {

using SchedulerEdit = std::function<void(SchedulerParts&)>;

using OutcomeHook = std::function<void(const Inputs&, const Outcome&)>;

struct RunHooks {
  /// Changes each job before the run, for a what-if.
  std::function<void(Job&)> edit_job;
  /// Replaces parts of the scenario's scheduler.
  SchedulerEdit edit_scheduler;
  /// Called from time to time with the fraction of the run that is done, from 0 to 1.
  std::function<void(double)> progress;
  /// Validates the inputs and returns before the first event. No plug-in is loaded.
  bool only_check = false;
  /// Shifts a trace's submit times slightly, as studies do for every seed after the first.
  bool jitters_arrivals = false;
  /// Sees the outcome of a run that has finished.
  OutcomeHook on_outcome;
};

/// Runs one simulation. It opens no file and changes no shared state, so many can run at once. Before the first event
/// it may throw InputError, or SettingError with the key at fault; it throws RunError if the run cannot finish.
Outcome simulate(const Inputs& inputs, std::uint64_t seed, const RunHooks& hooks = {},
                 const InitialState& initial = {});

}  // namespace tenantsim
