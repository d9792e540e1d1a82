#pragma once

#include <map>
#include <string>
#include <vector>

#include "studies/audit/audit.hpp"
#include "studies/common/command.hpp"
#include "studies/common/own_parts.hpp"

namespace tenantsim {

struct CompareRequest {
  ScenarioInput scenario;
  OutputOptions output;
  std::vector<std::string> vary;  ///< "KEY=A,B", as --vary takes them.
  int seeds = 5;
  int threads = 0;  ///< 0 is one for each core.
  bool sensitivity = false;
  OwnParts own_parts;
  std::map<std::string, OwnParts> own_parts_of_variant;  ///< By name, instead of `own_parts`.
  int audit = kAffordableMoments;                        ///< The moments to replay as packets.
  ProgressCallback progress;
};

/// `tenantsim compare`: simulates the same jobs on several designs. Throws InputError or RunError.
CommandResults compare_command(const CompareRequest& request);

}  // namespace tenantsim
