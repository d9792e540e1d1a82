#pragma once

#include <optional>
#include <string>
#include <vector>

#include "studies/common/command.hpp"
#include "studies/stored/run_results.hpp"

namespace tenantsim {

struct ZoomRequest {
  RunSource run;
  OutputOptions output;
  std::optional<std::string> at;      ///< A duration such as "12.5d", from the start of the run.
  std::optional<std::string> length;  ///< A duration.
  std::optional<std::string> phases;  ///< "real" or "sending".
  std::optional<std::string> fabric;
  std::vector<std::string> assignments;  ///< "KEY=VALUE", as --set takes them.
  ProgressCallback progress;
};

/// `tenantsim zoom`: simulates one moment of a stored run again, packet by packet. Throws InputError or RunError.
CommandResults zoom_command(const ZoomRequest& request);

}  // namespace tenantsim
