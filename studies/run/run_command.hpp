#pragma once

#include "studies/common/command.hpp"
#include "studies/common/own_parts.hpp"

namespace tenantsim {

struct RunRequest {
  ScenarioInput scenario;
  OutputOptions output;
  OwnParts own_parts;
  ProgressCallback progress;
};

/// `tenantsim run`: simulates a scenario once. Throws InputError or RunError.
CommandResults run_command(const RunRequest& request);

}  // namespace tenantsim
