#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "engine/inputs.hpp"
#include "models/scheduler/scheduler_setup.hpp"

namespace tenantsim {

/// The part of the inputs that the scheduler needs. It refers to `inputs` and `tenant_names`.
SchedulerSetup scheduler_setup(const Inputs& inputs, std::span<const std::string> tenant_names, const JobList& jobs,
                               std::uint64_t seed);

}  // namespace tenantsim
