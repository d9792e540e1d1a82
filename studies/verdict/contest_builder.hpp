#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/scenario/prepared_scenario.hpp"
#include "metrics/cost.hpp"
#include "studies/verdict/contest.hpp"

namespace tenantsim {

/// Adds a simulated design with its prices and its exposure to the model's errors, and returns it so that the caller
/// can give it its score. `set` is what makes it differ from the others, and `runs` are the runs that it is judged on.
Contender& add_contender(Contest& contest, const std::string& name, const std::string& label, const Overrides& set,
                         const PreparedScenario& setup, std::span<const UnitCost> runs);

/// Lets an error move the logarithm of the design's score by this standard deviation.
void expose(Contest& contest, Contender& design, ContestError error, double deviation);

/// Sets the score to the mean of these, and the noise to their spread. If another design has more seeds, the noise is
/// padded to `most_seeds`, and scaled so that it keeps its standard error.
void set_scores(Contender& contender, std::span<const double> by_seed, std::size_t most_seeds);

/// Multiplies each score by its design's correction, and says so in the definition. Call it last.
void apply_corrections(Contest& contest);

/// As in "equipment, building, energy and support".
std::string what_cost_covers(const Scenario& scenario);

/// With a space before it. Empty if there is no limit.
std::string power_limit_sentence(const Scenario& scenario);

/// What a useful GPU-hour means in this scenario.
std::string useful_gpu_hour_definition(const Layout& layout);

}  // namespace tenantsim
