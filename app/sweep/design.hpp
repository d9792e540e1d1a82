// The points of a sweep.

#pragma once

#include <string>
#include <vector>

#include "app/scenario/load.hpp"

namespace tenantsim {

/// All that tells one sweep from another, and what is asked of it.
struct SweepDesign {
  std::vector<std::string> keys;
  std::vector<std::vector<std::string>> points;  ///< Each has a value for each key.
  std::string scenario;                          ///< Resolved YAML, with the study in it.
  std::string fingerprint;                       ///< Of the scenario, its files and the points.
  std::uint64_t first_seed = 0;
  StudyConfig study;  ///< With its metrics filled in.

  Overrides settings_of(std::size_t point) const;
  int most_seeds() const { return study.precision ? std::max(study.seeds, study.max_seeds) : study.seeds; }
  /// Whether a point whose first metric has these values, one for each seed so far, is to get another.
  bool wants_more(std::span<const double> values) const;
  bool is_precise(std::span<const double> values) const;
};

/// From the scenario's `study`. `salt` stands for what else decides the results. Throws InputError.
SweepDesign design_of(const LoadedScenario& base, std::string_view salt);

}  // namespace tenantsim
