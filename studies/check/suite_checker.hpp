#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/results/baseline.hpp"
#include "io/scenario/prepared_scenario.hpp"
#include "studies/check/rules.hpp"
#include "studies/check/suite.hpp"
#include "studies/common/command.hpp"
#include "studies/common/diagnostics.hpp"
#include "studies/common/own_parts.hpp"

namespace tenantsim {

struct CheckOptions {
  std::optional<std::filesystem::path> baseline;
  bool update = false;  ///< Prepare a new baseline, instead of comparing with it.
  int seeds = 0;        ///< 0 takes gate.seeds, or as many as the baseline has.
  int threads = 0;
  OwnParts own_parts;
  ProgressCallback progress;  ///< For all the scenarios together.
};

struct SuiteFindings {
  std::vector<Finding> findings;
  std::optional<BaselineChanges> baseline_changes;  ///< With `update`, for the caller to write. None if a check failed.
  Diagnostics diagnostics;
};

/// Simulates each scenario, evaluates its `checks`, and compares it with the baseline. It writes nothing.
/// Throws InputError or RunError.
SuiteFindings check_suite(const Suite& suite, const Overrides& set, const CheckOptions& options);

}  // namespace tenantsim
