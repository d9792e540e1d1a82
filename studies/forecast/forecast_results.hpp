#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "metrics/results.hpp"
#include "studies/forecast/forecast_runs.hpp"

namespace tenantsim {

/// A forecast whose simulations are done.
struct Forecast {
  const ForecastBasis& basis;
  std::span<const std::size_t> asked;
  const ForecastRuns& runs;
  const ForecastRuns* unchanged = nullptr;  ///< For a what-if: the same seeds without its changes.
  int seeds = 0;
  std::vector<std::string> changes;  ///< KEY=VALUE.
  std::vector<std::string> options;  ///< What follows the scenario in a command that gives the same results.
};

/// The summary, and the table `starts`.
Results forecast_results(const Forecast& forecast);

}  // namespace tenantsim
