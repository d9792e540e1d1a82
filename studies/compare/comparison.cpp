#include "studies/compare/comparison.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "io/scenario/prepared_scenario.hpp"
#include "metrics/run_tables.hpp"
#include "studies/common/full_load_run.hpp"
#include "studies/common/parallel.hpp"
#include "studies/compare/cheapest.hpp"
#include "studies/compare/same_training.hpp"
#include "studies/report/chart_tables.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMaxDetailed = 8;  // The page has a tab for each.

struct JobEdit {
  std::string_view name;
  std::string_view condition;
  double factor;
  void (*apply)(Job&);
};

void scale_traffic(Job& job, double by) {
  job.comm.share = std::min(1.0, by * job.comm.share);
  job.traffic_scale = by;
}

constexpr auto kSensitivityEdits = std::to_array<JobEdit>({
    {"as stated", "", 1, nullptr},
    {"half the share", "With half the communication", 0.5, [](Job& job) { scale_traffic(job, 0.5); }},
    {"double the share", "With twice the communication", 2, [](Job& job) { scale_traffic(job, 2); }},
    {"all-to-all", "With all-to-all traffic in every job that has no model", 1,
     [](Job& job) { job.comm.pattern = "all-to-all"; }},
});

/// `samples` are by variant and then by seed, and those of the sensitivity cases follow.
Audit audit_leaders(Comparison& comparison, std::span<const AuditSample> samples, const ComparisonOptions& options) {
  const auto design_of = [&](std::size_t v) {
    const Variant& variant = comparison.variants.all[v];
    return AuditedDesign{variant.setup, samples.subspan(v * to_index(options.seeds), to_index(options.seeds))};
  };
  SampleTotals runs;
  runs.add(samples);
  const auto contest_after = [&](const Audit& so_far) {
    comparison.audit = so_far;
    return contest_of(comparison);
  };
  return audit_of(contest_after, design_of, {options.audit, options.threads, runs, options.progress});
}

}  // namespace

Comparison compare(Variants variants, const ComparisonOptions& options) {
  const auto seeds = static_cast<std::size_t>(options.seeds);
  const std::size_t per_edit = variants.all.size() * seeds;
  std::vector<Summary> summaries(per_edit * (options.sensitivity ? kSensitivityEdits.size() : 1));
  std::vector<FullLoadRun> full_loads;
  full_loads.reserve(variants.all.size());
  for (const Variant& variant : variants.all)
    full_loads.emplace_back(*variant.setup, /*by_default=*/true, variants.cache,
                            full_loads.empty() ? nullptr : full_loads.data());
  std::vector<std::string> backlog_failures(summaries.size());
  std::vector<std::vector<Table>> details(options.details ? std::min(kMaxDetailed, variants.all.size()) : 0);
  std::vector<AuditSample> samples(summaries.size());
  const double part_of_runs = progress_before_audit(options.audit);
  std::atomic<double> done = 0;
  run_in_parallel(summaries.size(), options.threads, [&](std::size_t index) {
    const std::size_t variant = index % per_edit / seeds;
    const PreparedScenario& setup = *variants.all[variant].setup;
    double reported = 0;
    const auto report = [&](double fraction) {
      const double total = done += fraction - std::exchange(reported, fraction);
      if (options.progress) options.progress(part_of_runs * total / static_cast<double>(summaries.size()));
    };
    const std::uint64_t seed = setup.scenario.seed_at() + index % seeds;
    const auto hooks = [&](int stage) {
      return RunHooks{.edit_job = kSensitivityEdits[index / per_edit].apply,
                      .edit_scheduler = variant < options.schedulers.size() ? options.schedulers[variant] : nullptr,
                      .progress = full_loads[variant].progress_of(stage, report),
                      .jitters_arrivals = index % seeds > 0,
                      .on_outcome = samples[index].hook(options.audit, options.seeds)};
    };
    {
      const Outcome outcome = simulate(setup, seed, hooks(0));
      summaries[index] = summarise(setup, outcome);
      if (index == variant * seeds && variant < details.size())
        details[variant] = chart_tables(run_tables(setup, outcome, summaries[index]), outcome.end.seconds());
    }
    backlog_failures[index] = full_loads[variant].add_cost(seed, hooks(1), summaries[index]);
    report(1);
  });

  for (std::size_t index = 0; index < summaries.size(); ++index) {
    const std::size_t variant = index % per_edit / seeds;
    if (variant > 0 && trains_the_same_differently(variants.all[variant], variants.all.front()))
      count_training_as_in(summaries[index - variant * seeds], summaries[index]);
  }

  Comparison comparison{std::move(variants), options.seeds};
  for (std::size_t v = 0; v < details.size(); ++v) {
    for (const Table& table : details[v]) stack(table, comparison.variants.all[v].name, comparison.details);
  }
  comparison.backlog_failure = std::ranges::max(backlog_failures);
  for (std::size_t first = 0; first < summaries.size(); first += seeds) {
    if (const JobEdit& edit = kSensitivityEdits[first / per_edit]; first > 0 && first % per_edit == 0)
      comparison.sensitivity.push_back({edit.name, edit.condition, edit.factor});
    std::vector<Runs>& runs = first < per_edit ? comparison.runs : comparison.sensitivity.back().runs;
    runs.push_back(gather(std::span(summaries).subspan(first, seeds)));
  }
  comparison.audit = audit_leaders(comparison, samples, options);
  return comparison;
}

}  // namespace tenantsim
