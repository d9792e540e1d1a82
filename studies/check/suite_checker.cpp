#include "studies/check/suite_checker.hpp"

#include <algorithm>
#include <atomic>

#include <fmt/core.h>

#include "engine/arrival_jitter.hpp"
#include "io/files/safe_files.hpp"
#include "metrics/metrics.hpp"
#include "metrics/revision.hpp"
#include "sim/text.hpp"
#include "studies/check/workload_fingerprint.hpp"
#include "studies/common/check.hpp"
#include "studies/common/parallel.hpp"
#include "studies/common/study_diagnostics.hpp"
#include "studies/run/single_run.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

using Status = Finding::Status;

constexpr std::string_view kUpdateBaselineAdvice =
    "Write it again with --update, from the code that is known to be good.";

/// One scenario of the suite, and its runs.
struct CheckedScenario {
  std::string name;
  std::shared_ptr<const PreparedScenario> setup;
  int seeds = 0;
  bool is_as_written = true;  ///< If not, it has an old baseline's settings, and is only compared with that.
  const BaselineEntry* before = nullptr;
  std::vector<std::string> workloads;
  std::vector<Summary> summaries;
  std::vector<std::string> errors;
};

bool predates_corrections(const BaselineEntry& entry) { return entry.model_revision < kModelRevision; }

/// If only one seed is asked for, a second one is simulated to find out whether the seed matters at all.
bool have_different_metrics(const Summary& a, const Summary& b) {
  return !std::ranges::equal(metrics_of(a), metrics_of(b), {}, &Metric::value, &Metric::value);
}

class SuiteChecker {
 public:
  SuiteChecker(const Suite& suite, const CheckOptions& options) : suite_(suite), options_(options) {
    std::error_code unknown;
    if (options.update && !options.baseline)
      throw InputError("command line: --update writes a baseline. Name it with --baseline FILE.");
    if (options.update) require_writable(*options.baseline);
    const bool is_stored = options.baseline && fs::exists(*options.baseline, unknown);
    if (options.baseline && !is_stored && !options.update)
      throw InputError(fmt::format("there is no baseline {}. Write it with --update.", baseline_name()));
    if (is_stored && (!options.update || fs::file_size(*options.baseline, unknown) > 0))
      baseline_ = read_baseline(*options.baseline);
  }

  SuiteFindings evaluate(const Overrides& set) {
    for (const TextFile& file : suite_.scenarios) add(file, set);
    simulate_all();
    StudyDiagnostics of_runs;
    for (CheckedScenario& checked : scenarios_) evaluate(checked, of_runs);
    result_.diagnostics = of_runs.merged();
    if (!with_outdated_baseline_.empty()) {
      result_.diagnostics.warnings.push_back(fmt::format(
          "the baseline of {} predates corrections to the simulator (see CHANGELOG.md), so a difference may come from "
          "those and not from your change. It also has no metrics for single tenants. {}",
          join(with_outdated_baseline_, ", "), kUpdateBaselineAdvice));
    }
    if (suite_.folder) check_for_missing_scenarios();
    if (!options_.update && result_.findings.empty())
      throw InputError(
          "there is nothing to check: every tolerance is off, and the scenario has no `checks`. Add a check, or turn a "
          "tolerance on.");
    if (options_.update && status_of(result_.findings) != Status::kFailed)
      result_.baseline_changes = std::move(changes_);
    return std::move(result_);
  }

 private:
  std::string baseline_name() const { return printable(options_.baseline->string()); }
  fs::path baseline_folder() const { return fs::absolute(*options_.baseline).parent_path(); }

  const BaselineEntry& entry_for(const std::string& name) const {
    if (baseline_.contains(name)) return baseline_.at(name);
    if (!suite_.folder && baseline_.size() == 1) return baseline_.begin()->second;
    throw InputError(fmt::format("the baseline {} has no entry for the scenario {}. Add it with --update.",
                                 baseline_name(), quote(name)));
  }

  void add(const TextFile& file, const Overrides& set) {
    CheckedScenario checked{fs::path(file.name).stem(),
                            std::make_shared<PreparedScenario>(load_scenario(file, set), cache_)};
    const Scenario& scenario = checked.setup->scenario;
    if (std::ranges::count(scenarios_, checked.name, &CheckedScenario::name) > 0)
      throw InputError(fmt::format("two scenarios are called {}. Rename one.", quote(checked.name)));
    if (!options_.baseline && scenario.checks.empty())
      throw InputError(checked.setup->origins.locate(
          "checks", "there are none. Add some, such as `checks: [wait_s.p95 <= 2h]`, or give --baseline."));
    validate_checks(checked.setup->scenario, checked.setup->origins);
    const BaselineEntry* before = options_.baseline && !options_.update ? &entry_for(checked.name) : nullptr;
    const int default_seeds = before != nullptr && !checked.setup->origins.has("gate.seeds")
                                  ? static_cast<int>(before->workloads.size())
                                  : scenario.gate.value_or(GateConfig{}).seeds;
    checked.seeds = options_.seeds > 0 ? options_.seeds : default_seeds;
    if (before != nullptr && predates_corrections(*before)) {
      with_outdated_baseline_.push_back(quote(checked.name));
      use_first_revision_settings(checked);
    }
    for (int i = 0; options_.baseline && i < checked.seeds; ++i)
      checked.workloads.push_back(workload_fingerprint(*checked.setup, checked.setup->scenario.seed_at(i)));
    if (before != nullptr && can_pair(checked, *before)) checked.before = before;
    scenarios_.push_back(std::move(checked));
  }

  /// In revision 1 of the model, runs began with an empty cluster and arrivals had no jitter. The comparison with such
  /// a baseline uses those settings, while the scenario's `checks` still use the scenario as it is written.
  void use_first_revision_settings(CheckedScenario& checked) {
    const Scenario& scenario = checked.setup->scenario;
    Overrides old_defaults;
    if (scenario.draws_jobs() && !scenario.workload.backlog) old_defaults.push_back({"workload.start", "empty"});
    if (arrival_jitter_of(scenario) > Duration{}) old_defaults.push_back({"workload.arrival_jitter", "0s"});
    if (old_defaults.empty()) return;
    if (!scenario.checks.empty()) {
      scenarios_.push_back(checked);
      checked.is_as_written = false;
    }
    checked.setup = std::make_shared<PreparedScenario>(checked.setup->with(old_defaults), cache_);
  }

  bool can_pair(const CheckedScenario& checked, const BaselineEntry& before) {
    const auto refuse = [&](std::string_view cause) {
      throw InputError(fmt::format("{}: the baseline of {} {}, so the runs cannot be paired. {}", baseline_name(),
                                   quote(checked.name), cause, kUpdateBaselineAdvice));
    };
    if (before.model_revision > kModelRevision) refuse("is from a newer tenantsim");
    if (before.first_seed != checked.setup->scenario.seed) refuse(fmt::format("begins at seed {}", before.first_seed));
    if (std::ssize(before.workloads) < checked.seeds)
      refuse("has only " + counted(std::ssize(before.workloads), "seed"));
    if (std::equal(checked.workloads.begin(), checked.workloads.end(), before.workloads.begin())) return true;
    if (!predates_corrections(before)) refuse("was made from another workload");
    result_.findings.push_back(
        {.scenario = checked.name,
         .what = "the baseline has the same jobs",
         .status = Status::kInconclusive,
         .why = fmt::format("the scenario has changed, or a correction to the simulator changed its jobs. {}",
                            kUpdateBaselineAdvice)});
    return false;
  }

  void simulate_all() {
    std::vector<std::pair<CheckedScenario*, int>> runs;
    for (CheckedScenario& checked : scenarios_) {
      checked.summaries.resize(to_index(std::max(2, checked.seeds)));
      checked.errors.resize(checked.summaries.size());
      for (int seed = 0; seed < std::ssize(checked.summaries); ++seed) runs.emplace_back(&checked, seed);
    }
    std::atomic<int> done = 0;
    const auto report = [&](double) { options_.progress(done / static_cast<double>(runs.size())); };
    run_in_parallel(runs.size(), options_.threads, [&](std::size_t i) {
      const auto [checked, seed] = runs[i];
      InputCache own = cache_;
      RunHooks hooks{.edit_scheduler = scheduler_edit(options_.own_parts, checked->setup->scenario)};
      if (options_.progress) hooks.progress = report;
      hooks.jitters_arrivals = seed > 0 && checked->seeds > 1;
      try {
        checked->summaries[to_index(seed)] = simulate_once(*checked->setup, own, hooks, seed).summary;
      } catch (const RunError& error) {  // A policy made an invalid placement, for example, or never starts a job.
        checked->errors[to_index(seed)] = error.what();
      }
      ++done;
      if (hooks.progress) report(1);
    });
  }

  void evaluate(CheckedScenario& checked, StudyDiagnostics& of_runs) {
    if (const std::string error = std::ranges::max(checked.errors); !error.empty()) {
      if (options_.update) throw RunError(fmt::format("{}: {}", printable(checked.name), error));
      result_.findings.push_back(
          {.scenario = checked.name, .what = "the simulations finish", .status = Status::kFailed, .why = error});
      return;
    }
    const PreparedScenario& setup = *checked.setup;
    const std::span asked = std::span(checked.summaries).first(to_index(checked.seeds));
    if (checked.is_as_written) {
      for (const Summary& run : asked) of_runs.add(checked.name, diagnostics_of(setup, run));
    }
    const bool is_random = checked.seeds > 1 || have_different_metrics(checked.summaries[0], checked.summaries[1]);
    const CheckedRuns measured{checked.name, setup, gather(asked), is_random};
    const auto add_all = [&](std::vector<Finding> more) {
      std::ranges::move(more, std::back_inserter(result_.findings));
    };
    if (checked.is_as_written) add_all(evaluate_bounds(measured));
    if (checked.before != nullptr)
      add_all(compare_with_baseline(measured, checked.before->samples, predates_corrections(*checked.before)));
    if (!options_.update) return;
    std::error_code unknown;
    const bool is_file = fs::exists(setup.source.name, unknown);
    changes_[checked.name] =
        BaselineEntry{setup.scenario.seed, checked.workloads, baseline_samples(measured), kModelRevision,
                      is_file ? fs::relative(setup.source.name, baseline_folder(), unknown).string() : ""};
  }

  /// A scenario that is deleted or renamed must not silently stop being checked. One baseline may serve several
  /// folders.
  void check_for_missing_scenarios() {
    for (const auto& [name, stored] : baseline_) {
      if (std::ranges::count(scenarios_, name, &CheckedScenario::name) > 0 || is_of_another_folder(stored)) continue;
      if (!options_.update) {
        const std::string_view fix =
            stored.file.empty() ? "If another folder has it, run --update on that one. If it is gone for good, "
                                  "delete its entry from the baseline."
                                : "Restore the scenario, or remove it from the baseline with --update.";
        result_.findings.push_back(
            {.scenario = name,
             .what = "the scenario still exists",
             .status = Status::kFailed,
             .why = fmt::format("the baseline has this scenario, but the folder does not. {}", fix)});
      } else if (!stored.file.empty()) {
        result_.diagnostics.notes.push_back(
            fmt::format("the scenario {} is gone, so it is removed from the baseline.", quote(name)));
        changes_[name] = std::nullopt;
      }
    }
  }

  bool is_of_another_folder(const BaselineEntry& stored) const {
    std::error_code unknown;
    const fs::path file = baseline_folder() / stored.file;
    if (!fs::is_regular_file(file, unknown) || fs::equivalent(file.parent_path(), *suite_.folder, unknown))
      return false;
    // The baseline may lie in another checkout, whose copy of this folder still has the scenario.
    return std::ranges::none_of(scenarios_, [&](const CheckedScenario& checked) {
      return checked.before != nullptr && !checked.before->file.empty() &&
             fs::path(checked.before->file).parent_path() == fs::path(stored.file).parent_path();
    });
  }

  const Suite& suite_;
  const CheckOptions& options_;
  Baseline baseline_;
  BaselineChanges changes_;
  InputCache cache_;
  std::vector<CheckedScenario> scenarios_;
  std::vector<std::string> with_outdated_baseline_;
  SuiteFindings result_;
};

}  // namespace

SuiteFindings check_suite(const Suite& suite, const Overrides& set, const CheckOptions& options) {
  return SuiteChecker(suite, options).evaluate(set);
}

}  // namespace tenantsim
