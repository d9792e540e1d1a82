#pragma once

#include <span>

#include "engine/inputs.hpp"

namespace tenantsim {

/// Throws SettingError for a run that would simulate so many jobs, steps or checkpoints that it could not finish in a
/// useful time. The estimates count a backlog's repetitions, and err on the low side.
void check_work_limits(const Inputs& inputs, const JobList& jobs, bool has_storage);

}  // namespace tenantsim
