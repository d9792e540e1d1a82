#include "studies/validate/validate_command.hpp"

#include <fmt/core.h>

#include "io/scenario/prepared_scenario.hpp"
#include "io/scenario/recorded_on.hpp"
#include "sim/text.hpp"
#include "studies/common/check.hpp"
#include "studies/common/variants.hpp"
#include "studies/sweep/design.hpp"

namespace tenantsim {
namespace {

Outcome dry_run(const PreparedScenario& setup) {
  return simulate(setup, setup.scenario.seed_at(), {.only_check = true});
}

}  // namespace

Validation validate_command(const ScenarioInput& input) {
  InputCache cache;
  const PreparedScenario setup(without_default_recording(input.load()), cache);
  const Scenario& scenario = setup.scenario;
  std::vector<std::string> contents{counted(setup.layout.nodes(), "node"), counted(setup.layout.gpus(), "GPU")};
  std::vector<std::string> notes = setup.input_notes();
  if (scenario.has_jobs() || scenario.workload.has_flows() || !scenario.services.empty()) {
    const Outcome workload = dry_run(setup);
    contents.push_back(counted(std::ssize(workload.job_source->all()), "job"));
    // On a converged fabric, storage traffic counts as one more tenant.
    contents.push_back(counted(std::ssize(workload.traffic.tenants) - (scenario.converges() ? 1 : 0), "tenant"));
    if (workload.flows) contents.push_back(counted(std::ssize(workload.flows->flows), "flow"));
  } else {
    notes.emplace_back(
        "there is no workload, so only `topo`, `collective`, `calibrate` and `scorecard` can use this scenario.");
  }
  if (!scenario.variants.empty()) {
    const Variants variants = prepare_variants(setup.with({}), {});
    for (const Variant& variant : variants.all) {
      if (variant.setup->scenario.has_jobs()) dry_run(*variant.setup);
      for (const UnusedSetting& unused : own_unused_settings(variant))
        notes.push_back(fmt::format("in {}: {}", printable(variant.name), unused.message));
    }
    contents.push_back(counted(std::ssize(variants.all), "variant"));
  }
  if (scenario.scheduler.plugin) {
    notes.emplace_back(
        "the plug-in was not loaded, so neither it nor its parameters were checked. Commands that simulate jobs load "
        "it and run its code.");
  }
  validate_checks(scenario, setup.origins);
  if (scenario.study && !scenario.study->vary.empty()) {
    const SweepDesign design = with_key_locations(setup.origins, [&] { return sweep_design_of(setup.with({})); });
    contents.push_back(counted(std::ssize(design.points), "point"));
  }
  for (const UnusedSetting& unused : setup.unused()) notes.push_back(unused.message);
  return {fmt::format("{} is valid: {}.", setup.source.name, join(contents, ", ")), {.notes = std::move(notes)}};
}

}  // namespace tenantsim
