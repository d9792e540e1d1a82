#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "studies/common/command.hpp"

namespace tenantsim {

struct CalibrateRequest {
  ScenarioInput scenario;
  std::vector<std::string> logs;    ///< Paths of nccl-tests logs and the probe's profiles, or of one job log.
  std::optional<std::string> path;  ///< Of the calibration file to write.
  std::optional<std::string> pool;  ///< By default the first.
  int most_nodes = std::numeric_limits<int>::max();  ///< Logs on more nodes only test the fit.
  std::optional<std::string> op;                     ///< For logs that do not name their collective.
  int nodes = 0;                                     ///< For logs that do not list their nodes.
  bool shows_residuals = false;
  ProgressCallback progress;
};

/// `tenantsim calibrate`: fits the constants of a pool's GPU to measured times. With a job log, or with no log and a
/// scenario that has a trace, it fits the queue's settings to the recorded waits. Throws InputError and RunError.
CommandOutput calibrate_command(const CalibrateRequest& request);

}  // namespace tenantsim
