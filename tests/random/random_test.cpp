// Simulates whole random scenarios, and checks the invariants of each run and the relations between runs.
// TENANTSIM_SCENARIOS=FIRST-LAST chooses the seeds.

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
  // Storage traffic on the compute fabric waits for its NIC.
  if (has(error, "is stalled by the fault")) return has(yaml, "nic: 9, at") && has(yaml, "on: compute");
  // The nodes that are left may hold a job only with the GPUs that a tenant does not lend.
  if (has(error, "waits for nodes that are out of service"))
    return has(error, "never repaired") && has(yaml, "lending_limit: 8");
  // A job that waits for storage can last ten times its MTBF, and so needs about e^10 attempts.
  return has(error, "1,000 times in a row") && (has(yaml, "data: {") || has(yaml, "checkpoint: {"));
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
  EXPECT_LT(50 * (seeds.size() - simulated), seeds.size()) << "2% or more of the scenarios were refused";
}

}  // namespace
}  // namespace tenantsim::testing
