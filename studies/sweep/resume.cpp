#include "studies/sweep/resume.hpp"

#include <fmt/core.h>

#include "io/results/journal.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "studies/sweep/stopping_rule.hpp"

namespace tenantsim {
namespace {

/// Whether the design would stop adding seeds to some point before it reaches a run that is already stored.
bool leaves_out_runs(const SweepDesign& design, const std::map<RunKey, RunRecord>& runs) {
  const StoppingRule rule(design);
  for (std::size_t point = 0; point < design.points.size(); ++point) {
    std::vector<StoppingRule::Observation> observed;
    for (int seed = 0; runs.contains({point, seed}) && runs.at({point, seed}).error.empty(); ++seed) {
      if (!rule.needs_more_seeds(observed)) return true;
      observed.push_back(rule.observe(runs.at({point, seed})));
    }
  }
  return false;
}

}  // namespace

void require_resumable(const std::filesystem::path& folder, const SweepDesign& design) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("--out {}: {}", printable(folder.string()), cause));
  };
  const SweepDesign stored = read_design(folder);
  const StudyConfig& before = stored.study;
  const StudyConfig& now = design.study;
  if (stored.model_revision != kModelRevision) {
    refuse(
        fmt::format("its runs were made with revision {} of the model, and this tenantsim has revision {}, which gives "
                    "different results for the same seed. Name a new folder to simulate them all again; `report` and "
                    "`export` can still read this one.",
                    stored.model_revision, kModelRevision));
  }
  if (stored.fingerprint != design.fingerprint) {
    refuse(
        "it holds a sweep with a different scenario, input files, scheduling rule or points, or one made by another "
        "version of tenantsim. Name a new folder.");
  }
  if (now.seeds < before.seeds) {
    refuse(fmt::format(
        "it holds a sweep of {0} seeds, and {1} would leave runs out. Give --seeds {0}, or name a new folder.",
        before.seeds, now.seeds));
  }
  const bool stops_alike = now.precision == before.precision && now.max_seeds == before.max_seeds &&
                           now.metrics.front() == before.metrics.front();
  if (before.precision && !stops_alike && leaves_out_runs(design, read_runs(folder, [](RunKey) { return true; }))) {
    refuse(fmt::format(
        "it holds runs that this sweep would leave out. Give --precision {} --max-seeds {} with the first metric {}, "
        "or name a new folder.",
        *before.precision, before.max_seeds, printable(before.metrics.front())));
  }
}

}  // namespace tenantsim
