// Decides whether a metric passes a bound, or a comparison with a baseline. docs/guides/checks.md has the reasons.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/scenario/prepared_scenario.hpp"
#include "studies/compare/comparison.hpp"

namespace tenantsim {

/// The outcome of one check, with its figures as they are shown.
struct Finding {
  /// From best to worst.
  enum class Status : std::uint8_t { kPassed, kInconclusive, kFailed };

  std::string scenario;
  std::string what;
  Status status = Status::kPassed;
  std::string value;
  std::string baseline;
  std::string change;
  std::string why;  ///< Empty if it passed.
  // The numbers behind `value` and `baseline`, in the metric's own unit.
  std::optional<double> mean;
  std::optional<double> baseline_mean;
};

std::string_view name_of(Finding::Status status);

/// The worst status among the findings.
Finding::Status status_of(const std::vector<Finding>& findings);

/// The runs of one scenario, one for each seed.
struct CheckedRuns {
  std::string name;
  const PreparedScenario& setup;
  Runs runs;
  bool is_random = true;  ///< If not, every seed gives the same result, and one run is exact.
};

/// One finding for each of the scenario's `checks`.
/// Throws InputError for a metric that the runs lack, or a bound in the wrong unit.
std::vector<Finding> evaluate_bounds(const CheckedRuns& measured);

/// Each metric's value for each seed.
using Samples = std::map<std::string, std::vector<double>>;

/// The samples that a baseline stores: those of each metric that has a tolerance. Throws InputError.
Samples baseline_samples(const CheckedRuns& measured);
/// Throws InputError if the baseline lacks a metric, unless `allows_missing_metrics`.
std::vector<Finding> compare_with_baseline(const CheckedRuns& measured, const Samples& baseline,
                                           bool allows_missing_metrics);

}  // namespace tenantsim
