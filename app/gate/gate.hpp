#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/gate/baseline.hpp"
#include "app/gate/rules.hpp"
#include "app/run/simulate.hpp"

namespace tenantsim {

struct GateOptions {
  std::optional<std::filesystem::path> baseline;
  bool update = false;
  int seeds = 0;  ///< By default the baseline's, or the scenario's.
  int threads = 0;
  RunHooks hooks;  ///< Its `progress` is told of all the scenarios together.
};

struct GateEnd {
  std::vector<Finding> findings;
  std::optional<Baseline> renewed;  ///< With `update`, for the caller to write.
};

/// A file, or the YAML files of a folder in the order of their names. Throws InputError.
std::vector<TextFile> scenarios_at(const std::filesystem::path& path);

/// Judges each scenario's checks, and compares it with the baseline or renews that. Throws InputError or RunError.
GateEnd run_gate(const std::vector<TextFile>& scenarios, const Overrides& set, const GateOptions& options);

/// The worst.
Finding::Status status_of(const std::vector<Finding>& findings);

}  // namespace tenantsim
