// Simulates whole random scenarios, and checks the invariants of each run and the relations between runs.
// TENANTSIM_SCENARIOS=FIRST-LAST chooses the seeds.

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "sim/ranges.hpp"
#include "tests/random/generator/generator.hpp"
#include "tests/random/invariants/invariants.hpp"
#include "tests/random/relations.hpp"

namespace tenantsim::testing {
namespace {

/// The expected ways to stop early.
bool may_never_end(const std::string& yaml, const std::string& error) {
  const auto has = [](const std::string& text, const char* part) { return text.find(part) != std::string::npos; };
  // The only job of a pool that a mix has drawn may take a few milliseconds.
  if (has(error, "the backlog used up the limit")) return has(yaml, "mix: ");
  // A job that waits for storage can last ten times its MTBF, and so needs about e^10 attempts. And a fault trace
  // repeats every four hours, so it may stop every attempt of a job that takes longer.
  return has(error, "1,000 times in a row") &&
         (has(yaml, "data: {") || has(yaml, "checkpoint: {") || has(yaml, "file: faults.csv"));
}

/// Returns whether the scenario was simulated to its end. The generator draws only settings that fit together, so a
/// scenario that is refused as bad input fails the test.
bool try_scenario(int seed, const Scratch& folder) {
  const DrawnScenario drawn = draw_scenario(to_index(seed));
  std::string shown = fmt::format("scenario {}:\n{}", seed, drawn.yaml);
  for (const auto& [name, text] : drawn.files) {
    folder.write(name, text);
    shown += fmt::format("{}:\n{}", name, text);
  }
  SCOPED_TRACE(shown);
  const PlacedScenario scenario{folder.path("s.yaml"), drawn.yaml};
  try {
    const SimulatedRun played = scenario.play();
    check_invariants(played);
    check_a_relation(to_index(seed), scenario, played);
    return true;
  } catch (const InputError& error) {
    ADD_FAILURE() << "the scenario was refused: " << error.what();
  } catch (const RunError& error) {
    EXPECT_TRUE(may_never_end(drawn.yaml, error.what())) << error.what();
  } catch (const std::exception& error) {
    ADD_FAILURE() << "it threw: " << error.what();
  }
  return false;
}

TEST(RandomScenarios, KeepTheirInvariantsAndRelations) {
  const char* wanted = std::getenv("TENANTSIM_SCENARIOS");  // NOLINT(concurrency-mt-unsafe): no thread sets it.
  const std::vector<std::string> range{wanted == nullptr ? "0-999" : wanted};
  const std::vector<int> seeds = numbers_in(range, 10'000'000, "seed", "TENANTSIM_SCENARIOS");
  const Scratch folder;
  std::size_t simulated = 0;
  for (const int seed : seeds) simulated += try_scenario(seed, folder) ? 1 : 0;
  fmt::print("{} of {} scenarios were simulated\n", simulated, seeds.size());
  // One seed that is run alone may be among those that stop as expected.
  EXPECT_LE(seeds.size() - simulated, std::max<std::size_t>(1, (seeds.size() - 1) / 50))
      << "2% or more of the scenarios were refused";
}

}  // namespace
}  // namespace tenantsim::testing
