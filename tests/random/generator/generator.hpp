#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tenantsim::testing {

struct DrawnScenario {
  std::string yaml;
  std::map<std::string, std::string> files;  ///< The text of each file that it names.
};

/// A random scenario that mixes every feature, with settings that fit together. Most simulate hours at flow fidelity,
/// and some a millisecond at packet fidelity. The tenants are called Ann, Bob and Cat, and those words appear nowhere
/// else in the text.
DrawnScenario draw_scenario(std::uint64_t seed);

}  // namespace tenantsim::testing
