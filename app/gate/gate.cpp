#include "app/gate/gate.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include <fmt/core.h>

#include "app/results/safe_files.hpp"
#include "app/scenario/files.hpp"
#include "app/study/parallel.hpp"
#include "app/study/single_run.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

struct Subject {
  std::string name;
  std::unique_ptr<const Setup> setup;
  int seeds = 0;
  const BaselineEntry* before = nullptr;
  std::vector<std::string> workloads;
  std::vector<Summary> summaries;
  std::vector<std::string> errors;
};

const BaselineEntry& entry_for(const Subject& subject, const Baseline& baseline, bool is_alone, const fs::path& path) {
  if (baseline.contains(subject.name)) return baseline.at(subject.name);
  if (is_alone && baseline.size() == 1) return baseline.begin()->second;
  throw InputError(
      fmt::format("{} has nothing for {}. Add it with --update.", printable(path.string()), quote(subject.name)));
}

void check_pairing(const Subject& subject, const fs::path& path) {
  const BaselineEntry& before = *subject.before;
  const auto refuse = [&](std::string_view cause) {
    throw InputError(
        fmt::format("{}: the baseline of {} {}, so the runs cannot be paired. Write it again with --update, from the "
                    "code that is known to be good.",
                    printable(path.string()), quote(subject.name), cause));
  };
  if (before.first_seed != subject.setup->scenario.seed) refuse(fmt::format("begins at seed {}", before.first_seed));
  if (std::ssize(before.workloads) < subject.seeds) refuse("has only " + counted(std::ssize(before.workloads), "seed"));
  if (!std::equal(subject.workloads.begin(), subject.workloads.end(), before.workloads.begin()))
    refuse("was made from another workload");
}

/// Where one seed is asked for, a second tells whether the seed matters at all.
bool differ(const Summary& a, const Summary& b) {
  return !std::ranges::equal(metrics_of(a), metrics_of(b), {}, &Metric::value, &Metric::value);
}

void play_all(std::vector<Subject>& subjects, const InputCache& cache, const GateOptions& options) {
  std::vector<std::pair<Subject*, int>> runs;
  for (Subject& subject : subjects) {
    subject.summaries.resize(to_index(std::max(2, subject.seeds)));
    subject.errors.resize(subject.summaries.size());
    for (int seed = 0; seed < std::ssize(subject.summaries); ++seed) runs.emplace_back(&subject, seed);
  }
  std::atomic<int> done = 0;
  RunHooks hooks = options.hooks;
  if (hooks.progress) hooks.progress = [&](double) { options.hooks.progress(done / static_cast<double>(runs.size())); };
  run_in_parallel(runs.size(), options.threads, [&](std::size_t i) {
    const auto [subject, seed] = runs[i];
    InputCache own = cache;
    try {
      subject->summaries[to_index(seed)] = play_once(*subject->setup, own, hooks, seed).summary;
    } catch (const RunError& error) {  // As when a policy proposes the impossible, or never starts a job.
      subject->errors[to_index(seed)] = error.what();
    }
    ++done;
    if (hooks.progress) hooks.progress(1);
  });
}

}  // namespace

std::vector<TextFile> scenarios_at(const fs::path& path) {
  std::error_code unknown;
  if (!fs::is_directory(path, unknown)) return {read_text_file(path, kLargestScenario)};
  std::set<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, unknown)) {
    const std::string ending = lower(entry.path().extension().string());
    if (ending == ".yaml" || ending == ".yml") paths.insert(entry.path());
  }
  if (paths.empty())
    throw InputError(
        fmt::format("{} holds no .yaml file. Name a scenario, or a folder of them.", printable(path.string())));
  std::vector<TextFile> files;
  files.reserve(paths.size());
  for (const fs::path& file : paths) files.push_back(read_text_file(file, kLargestScenario));
  return files;
}

GateEnd run_gate(const std::vector<TextFile>& scenarios, const Overrides& set, const GateOptions& options) {
  std::error_code unknown;
  if (options.update && !options.baseline)
    throw InputError("command line: --update writes a baseline. Name it with --baseline FILE.");
  if (options.update) require_writable(*options.baseline);
  const bool is_stored = options.baseline && fs::exists(*options.baseline, unknown);
  if (options.baseline && !is_stored && !options.update)
    throw InputError(
        fmt::format("there is no baseline {}. Write it with --update.", printable(options.baseline->string())));
  Baseline baseline = is_stored && (!options.update || fs::file_size(*options.baseline, unknown) > 0)
                          ? read_baseline(*options.baseline)
                          : Baseline{};

  InputCache cache;
  std::vector<Subject> subjects;
  for (const TextFile& file : scenarios) {
    Subject subject{fs::path(file.name).stem(), std::make_unique<Setup>(load_scenario(file, set), cache)};
    const Scenario& scenario = subject.setup->scenario;
    if (std::ranges::count(subjects, subject.name, &Subject::name) > 0)
      throw InputError(fmt::format("two scenarios are called {}. Rename one.", quote(subject.name)));
    if (!options.baseline && scenario.checks.empty())
      throw InputError(subject.setup->origins.locate(
          "checks", "there are none. Add some, such as `checks: [wait_s.p95 <= 2h]`, or give --baseline."));
    validate_checks(*subject.setup);
    if (options.baseline && !options.update)
      subject.before = &entry_for(subject, baseline, scenarios.size() == 1, *options.baseline);
    const int usual = subject.before != nullptr && !subject.setup->origins.has("gate.seeds")
                          ? static_cast<int>(subject.before->workloads.size())
                          : scenario.gate.value_or(GateConfig{}).seeds;
    subject.seeds = options.seeds > 0 ? options.seeds : usual;
    for (int i = 0; options.baseline && i < subject.seeds; ++i)
      subject.workloads.push_back(workload_fingerprint(*subject.setup, scenario.seed_at(i)));
    if (subject.before != nullptr) check_pairing(subject, *options.baseline);
    subjects.push_back(std::move(subject));
  }
  play_all(subjects, cache, options);

  std::vector<Finding> findings;
  for (Subject& subject : subjects) {
    if (const std::string error = std::ranges::max(subject.errors); !error.empty()) {
      if (options.update) throw RunError(fmt::format("{}: {}", printable(subject.name), error));
      findings.push_back(
          {.scenario = subject.name, .what = "the runs end", .status = Finding::Status::kFailed, .why = error});
      continue;
    }
    const bool is_random = differ(subject.summaries[0], subject.summaries[1]);
    const GateRuns measured{subject.name, *subject.setup,
                            gather(std::span(subject.summaries).first(to_index(subject.seeds))), is_random};
    std::ranges::move(judge_checks(measured), std::back_inserter(findings));
    if (subject.before != nullptr)
      std::ranges::move(judge_against(measured, subject.before->samples), std::back_inserter(findings));
    if (options.update)
      baseline[subject.name] = {subject.setup->scenario.seed, subject.workloads, watched_samples(measured)};
  }
  if (options.update) return {std::move(findings), std::move(baseline)};
  if (findings.empty()) throw InputError("every tolerance is off, and there are no checks. Leave something to judge.");
  return {std::move(findings)};
}

Finding::Status status_of(const std::vector<Finding>& findings) {
  return findings.empty() ? Finding::Status::kPassed : std::ranges::max(findings, {}, &Finding::status).status;
}

}  // namespace tenantsim
