#pragma once

#include <functional>

#include "engine/simulate.hpp"

namespace tenantsim {

/// Parts of the scheduler that the calling program supplies, as Python does. It is asked for each scenario that a
/// command simulates, from any thread, so that the parts can take that scenario's `scheduler.plugin.parameters`.
using OwnParts = std::function<SchedulerEdit(const Scenario&)>;

inline SchedulerEdit scheduler_edit(const OwnParts& parts, const Scenario& scenario) {
  return parts ? parts(scenario) : nullptr;
}

}  // namespace tenantsim
