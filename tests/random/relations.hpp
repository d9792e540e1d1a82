#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {

/// A drawn scenario, in a folder with its files.
struct PlacedScenario {
  std::string path;  ///< The scenario itself need not have been written there.
  std::string yaml;

  /// With overrides given as KEY=VALUE.
  SimulatedRun play(const std::vector<std::string>& set = {}, const RunHooks& hooks = {},
                    const InitialState& initial = {}) const;
};

/// Fails the test if `played` breaks a relation with another run. A second run doubles the cost, so `turn` picks at
/// most one relation, and mostly none.
void check_a_relation(std::size_t turn, const PlacedScenario& scenario, const SimulatedRun& played);

}  // namespace tenantsim::testing
