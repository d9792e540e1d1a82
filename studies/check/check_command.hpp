#pragma once

#include <optional>
#include <string>
#include <vector>

#include "studies/check/rules.hpp"
#include "studies/common/command.hpp"
#include "studies/common/own_parts.hpp"

namespace tenantsim {

struct CheckRequest {
  ScenarioInput scenario;  ///< Its path may be a folder of scenarios.
  std::optional<std::string> baseline;
  bool update = false;  ///< Write the baseline, instead of comparing with it.
  int seeds = 0;        ///< 0 takes gate.seeds, or as many as the baseline has.
  int threads = 0;      ///< 0 is one for each core.
  std::optional<std::string> junit;
  std::optional<std::string> markdown;
  OwnParts own_parts;
  ProgressCallback progress;
};

struct CheckOutput : CommandOutput {
  std::vector<Finding> findings;
  bool writes_baseline = false;  ///< Only with `update`, and only if no check failed.
};

/// `tenantsim check`: evaluates the `checks` of one or more scenarios, and compares them with a baseline. Throws
/// InputError or RunError, and then leaves reports that say why.
CheckOutput check_command(const CheckRequest& request);

}  // namespace tenantsim
