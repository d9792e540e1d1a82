#pragma once

#include "studies/audit/audit.hpp"
#include "studies/common/command.hpp"

namespace tenantsim {

struct PlanRequest {
  ScenarioInput scenario;
  OutputOptions output;
  int seeds = 5;
  int threads = 0;                 ///< 0 is one for each core.
  int audit = kAffordableMoments;  ///< The moments to replay as packets.
  ProgressCallback progress;
};

struct PlanOutput {
  CommandResults results;
  bool has_design = false;  ///< Whether some design meets the objectives.
};

/// `tenantsim plan`: searches for the cheapest design that meets a scenario's objectives. Throws InputError or
/// RunError.
PlanOutput plan_command(const PlanRequest& request);

}  // namespace tenantsim
