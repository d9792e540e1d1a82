// What can mislead in a comparison, beyond what can in each of its runs.

#include <algorithm>

#include <fmt/core.h>

#include "engine/arrival_jitter.hpp"
#include "sim/text.hpp"
#include "studies/audit/audit_output.hpp"
#include "studies/common/cost_text.hpp"
#include "studies/common/run_warnings.hpp"
#include "studies/common/study_diagnostics.hpp"
#include "studies/compare/comparison.hpp"

namespace tenantsim {
namespace {

// Each decides only whether a message is printed.
constexpr double kLightLoad = 0.5;    // Below this offered load, jobs seldom queue.
constexpr double kMuchUndone = 0.25;  // Of the GPU-hours that the jobs asked for.
constexpr double kSlightDifference =
    0.002;  // In completed jobs: a few at the end of a run, which are worth only a note.

class ComparisonChecker {
 public:
  explicit ComparisonChecker(const Comparison& comparison)
      : comparison_(comparison), variants_(comparison.variants.all), baseline_(comparison.runs.front()) {}

  Diagnostics check_all() {
    StudyDiagnostics of_runs;
    for (std::size_t v = 0; v < variants_.size(); ++v) {
      for (const Summary& run : comparison_.runs[v].summaries)
        of_runs.add(variants_[v].name, diagnostics_of_figures(*variants_[v].setup, run));
    }
    found_ = of_runs.merged();
    for (std::string& warning : audit_warnings(comparison_.audit)) found_.warnings.push_back(std::move(warning));
    check_load();
    check_jobs();
    explain_intervals();
    check_designs();
    list_unused();
    if (!comparison_.backlog_failure.empty()) found_.notes.push_back(comparison_.backlog_failure);
    return found_;
  }

 private:
  /// The names of the variants with a run to which `applies` applies, beside the baseline's run of that seed.
  template <class Predicate>
  std::vector<std::string> variants_where(Predicate applies) const {
    std::vector<std::string> names;
    for (std::size_t v = 0; v < variants_.size(); ++v) {
      const std::vector<Summary>& runs = comparison_.runs[v].summaries;
      for (std::size_t seed = 0; seed < runs.size(); ++seed) {
        if (!applies(runs[seed], baseline_.summaries[seed])) continue;
        names.push_back(printable(variants_[v].name));
        break;
      }
    }
    return names;
  }

  void check_load() {
    const Scenario& scenario = comparison_.baseline_scenario();
    if (scenario.workload.backlog) {
      found_.notes.emplace_back(
          "with workload.backlog, compare the work done. Waits then reflect only how long the queue is kept.");
      return;
    }
    if (scenario.has_jobs() && std::ranges::all_of(comparison_.runs, [](const Runs& runs) {
          return runs.mean("offered_load") < kLightLoad;
        })) {
      found_.notes.push_back(
          fmt::format("at an offered load of {:.2f}, every variant completes the same work, so "
                      "the cheapest hardware will look best. {}",
                      baseline_.mean("offered_load"), kUseBacklog));
    }
  }

  void check_designs() {
    for (const Variant& variant : variants_) {
      if (const std::string note = empty_ports_note(variant.setup->bill, variant.setup->scenario.topology);
          !note.empty()) {
        found_.warnings.push_back(fmt::format("in {}, {}", printable(variant.name), note));
        break;
      }
    }
    for (std::size_t v = 0; v < variants_.size(); ++v) check_added_pools(variants_[v], comparison_.runs[v]);
    if (comparison_.variants.replaces_own) found_.notes.emplace_back("--vary replaces the scenario's variants.");
  }

  void check_added_pools(const Variant& variant, const Runs& runs) {
    const Scenario& scenario = variant.setup->scenario;
    for (const Pool& pool : variant.setup->layout.pools()) {
      const auto is_in_it = [&](const auto& service) { return service.value.pool == pool.name; };
      if (std::ranges::count(comparison_.baseline_scenario().pools, pool.name, &Named<PoolConfig>::name) > 0 ||
          runs.mean("pools." + pool.name + ".offered_load") > 0 ||
          std::ranges::any_of(variant.setup->services, is_in_it) ||
          std::ranges::count(scenario.scheduler.fallback, pool.name, &Named<std::string>::value) > 0)
        continue;
      found_.warnings.push_back(
          fmt::format("in {}, no job goes to the pool {}, so it is paid for and does no work. Name it in "
                      "scheduler.fallback, or in a tenant's arrivals.",
                      printable(variant.name), quote(pool.name)));
    }
  }

  void check_jobs() {
    if (comparison_.baseline_scenario().workload.backlog) return;
    const auto other_jobs = variants_where([](const Summary& run, const Summary& base) {
      return run.all.submitted - run.all.submitted_early != base.all.submitted - base.all.submitted_early;
    });
    if (!other_jobs.empty()) {
      found_.warnings.push_back(
          fmt::format("the jobs of {} are not those of {}, so the differences come partly from the workload.",
                      join(other_jobs, "; "), printable(variants_.front().name)));
    }
    const auto uneven =
        variants_where([](const Summary& run, const Summary& base) { return run.all.completed != base.all.completed; });
    if (!uneven.empty() && other_jobs.empty()) {
      const auto completed = [](const Runs& runs) { return runs.mean("jobs.completed"); };
      const auto [fewest, most] = std::ranges::minmax_element(comparison_.runs, {}, completed);
      const bool slight = completed(*most) - completed(*fewest) < kSlightDifference * completed(*most);
      (slight ? found_.notes : found_.warnings)
          .push_back(fmt::format(
              "the variants finish different numbers of jobs ({:.1f} to {:.1f} per run). "
              "In the job times, an unfinished job counts only its time so far, and a rejected job is left out.",
              completed(*fewest), completed(*most)));
    }
    const double warmup_s = comparison_.baseline_scenario().warmup.seconds();
    const auto censored = variants_where([&](const Summary& run, const Summary&) {
      const double gpu_hours = run.gpus * (run.duration_s - warmup_s) / kHour.seconds();
      const double asked = run.offered_load * gpu_hours;
      const double done = run.all.goodput * gpu_hours;
      return run.all.unfinished() > 0 && done < (1 - kMuchUndone) * asked;
    });
    if (!censored.empty()) {
      found_.warnings.push_back(
          fmt::format("over {:g}% of the work is left undone in at least one run of {}, so job times understate the "
                      "differences. Set drain=true to let jobs finish.",
                      100 * kMuchUndone, join(censored, "; ")));
    }
    const auto cut_short =
        variants_where([](const Summary& run, const Summary&) { return run.flows && run.flows->unfinished > 0; });
    if (!cut_short.empty()) {
      found_.warnings.push_back(
          fmt::format("some flows do not finish in {}. Their flow times count only the time until the run ends.",
                      join(cut_short, "; ")));
    }
  }

  void explain_intervals() {
    if (comparison_.seeds == 1) {
      found_.warnings.emplace_back(
          "one seed gives no interval, so a real difference cannot be told from noise. Use --seeds 2 or more.");
    } else if (const Scenario& scenario = comparison_.baseline_scenario();
               scenario.draws_jobs() || (scenario.workload.trace && scenario.workload.trace->resamples())) {
      found_.notes.emplace_back(
          fmt::format("the intervals cover what varies with the seed: the jobs, {}ECMP hashes and random placements. "
                      "They do not cover errors of the model.",
                      scenario.faults.draws() ? "faults, " : ""));
    } else if (!scenario.has_jobs()) {
      found_.notes.push_back(
          fmt::format("the intervals cover what varies with the seed: {}ECMP hashes and the fabrics' random choices. "
                      "They do not cover errors of the model.",
                      scenario.workload.patterns.empty() ? "" : "the patterns' flows, "));
    } else {
      const Duration jitter = arrival_jitter_of(scenario);
      found_.notes.emplace_back(fmt::format(
          "the jobs are the same for every seed, so the intervals cover only {}{}ECMP hashes, random placements and "
          "the timing of steps. Another month's jobs would differ by more. Set workload.trace.resample to cover that.",
          jitter > Duration{} ? fmt::format("arrivals that move by up to {}, ", to_text(jitter)) : "",
          scenario.faults.draws() ? "faults, " : ""));
    }
  }

  /// A setting that some variants use is no mistake, unless the variant that set it does not.
  void list_unused() {
    std::vector<std::string> listed;
    for (const Variant& variant : variants_) {
      const std::vector<UnusedSetting> own_unused = own_unused_settings(variant);
      for (const UnusedSetting& unused : variant.setup->unused()) {
        if (std::ranges::count(listed, unused.key) > 0) continue;
        const auto ignores = [&](const Variant& other) {
          return std::ranges::count(other.setup->unused(), unused.key, &UnusedSetting::key) > 0;
        };
        const bool own = std::ranges::count(own_unused, unused.key, &UnusedSetting::key) > 0;
        // A quote that is not used leaves the catalog's price in its place, and so changes the verdict.
        std::vector<std::string>& list = unused.key.starts_with("costs.items.") ? found_.warnings : found_.notes;
        if (std::ranges::all_of(variants_, ignores)) {
          listed.push_back(unused.key);
          list.push_back(unused.message);
          if (own)
            found_.warnings.push_back(
                fmt::format("the variants set {}, which has no effect in any of them.", printable(unused.key)));
        } else if (own || !variant.setup->scenario.fabric.has_network()) {
          list.push_back(fmt::format("in {}: {}", printable(variant.name), unused.message));
        }
      }
    }
  }

  const Comparison& comparison_;
  const std::vector<Variant>& variants_;
  const Runs& baseline_;
  Diagnostics found_;
};

}  // namespace

Diagnostics diagnostics_of(const Comparison& comparison) { return ComparisonChecker(comparison).check_all(); }

}  // namespace tenantsim
