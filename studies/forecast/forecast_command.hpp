#pragma once

#include <optional>
#include <string>
#include <vector>

#include "studies/common/command.hpp"

namespace tenantsim {

struct ForecastRequest {
  std::vector<std::string> files;
  OutputOptions output;
  std::optional<std::string> at;
  std::optional<std::string> horizon;    ///< A duration.
  std::vector<std::string> users;        ///< Only their jobs are forecast, ...
  std::vector<std::string> jobs;         ///< ... and these jobs or arrays, ...
  std::vector<std::string> submissions;  ///< ... and jobs with these options of sbatch. With none, all that wait.
  std::vector<std::string> assignments;  ///< "KEY=VALUE", as --set takes them.
  std::optional<std::string> seed;
  int seeds = 0;       ///< 0 chooses a number that suits the size of the simulations.
  bool exact = false;  ///< Simulates every pass of the scheduler, however large the queue.
  int threads = 0;
  ProgressCallback progress;
};

/// `tenantsim forecast`: tells when the waiting jobs of a snapshot will start. Throws InputError or RunError.
CommandResults forecast_command(const ForecastRequest& request);

}  // namespace tenantsim
