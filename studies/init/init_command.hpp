#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenantsim {

struct InitRequest {
  std::optional<std::string> path;  ///< Where to write the scenario. Without it, nothing is written.
  std::optional<std::string> profile;
  std::optional<std::string> example;  ///< By default the starter scenario.
};

std::vector<std::string> profile_names();
std::vector<std::string> example_names();

/// `tenantsim init`: returns one of the scenarios that are built into the program. It never replaces a file. Throws
/// InputError or RunError.
std::string_view init_command(const InitRequest& request);

}  // namespace tenantsim
