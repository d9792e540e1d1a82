// The flags that several commands have.

#pragma once

#include <string>

#include "app/command.hpp"
#include "studies/audit/audit.hpp"
#include "studies/common/command.hpp"

namespace tenantsim {

/// The scenario's path, and --set.
inline void declare_scenario(Options& options, ScenarioInput& scenario, const std::string& help = "the scenario file") {
  options.argument("scenario", scenario.path, help);
  options.repeated("--set", "KEY=VALUE", scenario.assignments,
                   "changes one setting of the scenario, such as fabric.kind=cell; may be repeated");
}

inline void declare_variant(Options& options, ScenarioInput& scenario) {
  options.option("--variant", "NAME", scenario.variant, "takes this one of the scenario's variants; --set changes it");
}

inline void declare_seed(Options& options, ScenarioInput& scenario) {
  options.option("--seed", "N", scenario.seed, "the random seed, instead of the scenario's");
}

inline void declare_first_seed(Options& options, ScenarioInput& scenario) {
  options.option("--seed", "N", scenario.seed, "the first random seed, instead of the scenario's");
}

inline void declare_threads(Options& options, int& threads) {
  options.number("--jobs", threads, 1, 1024, "threads to use (default: one per core); the results do not depend on it");
}

inline void declare_audit(Options& options, int& moments) {
  options.number("--audit", moments, 0, kMaxAuditMoments,
                 "moments of the leading designs to check against packets; 0 for none (default: up to 6, in at most "
                 "half the time of the runs)");
}

inline void declare_replace(Options& options, bool& replace) {
  options.flag("--replace", replace, "deletes earlier output in the folder, instead of moving it to DIR/earlier-N");
}

/// --out, --replace and --json.
inline void declare_results(Options& options, OutputOptions& output) {
  options.option("--out", "DIR", output.folder, "writes results.h5, summary.json and report.html to this folder");
  declare_replace(options, output.replace);
  options.flag("--json", output.as_json, "prints the summary as JSON");
}

}  // namespace tenantsim
