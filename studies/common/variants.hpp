#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/scenario/prepared_scenario.hpp"

namespace tenantsim {

struct Variant {
  std::string name;
  Overrides set;
  std::string label;  ///< Its name in a sentence: "RoCE with oversubscription 2" for "roce/oversubscription=2".
  std::shared_ptr<const PreparedScenario> setup;
};

struct Variants {
  std::string base_scenario;      ///< Resolved YAML.
  std::vector<std::string> keys;  ///< What is varied, unless the variants are the scenario's.
  std::vector<Variant> all;
  bool replaces_own = false;      ///< The scenario has variants, and --vary replaces them.
  std::vector<std::string> vary;  ///< As it was given.
  InputCache cache;
};

/// Splits at the commas outside brackets and quotes.
std::vector<std::string> split_values(std::string_view list);

/// Settings that fix what the base scenario's arrivals derive from its cluster, so that another cluster gets the same
/// jobs.
Overrides pin_arrivals(const LoadedScenario& base);

/// What makes the scenario into one of its variants, with the jobs that a comparison gives it. Throws InputError.
Overrides overrides_of_variant(const LoadedScenario& base, const std::string& name);

/// The settings that a variant gives itself, and that have no effect in it.
std::vector<UnusedSetting> own_unused_settings(const Variant& variant);

/// The kinds that are compared when the user names none, in the order of their columns.
std::vector<std::string> default_fabrics();

/// One variant for each combination of `vary` ("KEY=A,B"); without any, the scenario's own variants; and without those,
/// one for each real fabric. Loads are resolved once, on the base scenario, so that a variant with another cluster
/// still gets the same jobs. Throws InputError.
Variants prepare_variants(const LoadedScenario& base, const std::vector<std::string>& vary);

}  // namespace tenantsim
