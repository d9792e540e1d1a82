// Vendors often quote one sum for a whole fabric or cluster. In costs.items, such a sum has the name of a category of
// the bill, or `equipment` for all of them. `extras` is added to everything else.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/scenario/unused.hpp"
#include "models/cost/bill.hpp"

namespace tenantsim {

std::vector<std::string> sum_names();
/// Sentences that say what those are for.
std::string advice_on_sums();

/// The dotted keys of the scenario's sums that hold only for the equipment that they were stated for.
std::vector<std::string> sums_of_one_design(const Scenario& scenario);

/// Throws SettingError if overrides have changed what a sum covers since it was stated. `bill` is the scenario's, and
/// `bill_of` gives that of another. Neither has its sums yet.
void refuse_outdated_sums(const ScenarioSource& source, const Scenario& scenario, const Bill& bill,
                          const std::function<Bill(const Scenario&)>& bill_of);

/// Adds a line for each sum, and takes the price off the lines that it covers. Notes the quotes that it overrules.
/// Throws SettingError.
void add_sums(Bill& bill, const CostsConfig& config, const UnusedNotes& unused);

}  // namespace tenantsim
