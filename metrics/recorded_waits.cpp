#include "metrics/recorded_waits.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "engine/inputs.hpp"
#include "metrics/jobs_summary.hpp"
#include "metrics/rank_correlation.hpp"
#include "metrics/table/table_builder.hpp"
#include "models/scheduler/slurm/site.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMissesStored = 100;
constexpr std::size_t kSubmitPeriods = 50;

bool has_measured_record(const JobRecord& record, Time warmup) {
  return record.job->recorded_wait && std::max(record.job->submit, Time{}) >= warmup && !record.start_before_zero();
}

std::vector<double> waits_in_seconds(std::span<const WaitPair> pairs, auto wait) {
  std::vector<double> values;
  values.reserve(pairs.size());
  for (const WaitPair& pair : pairs) values.push_back(std::invoke(wait, pair).seconds());
  return values;
}

std::vector<Named<WaitComparison>> compare_by_group(std::span<const WaitPair> pairs, auto group_of) {
  std::map<std::string_view, std::vector<WaitPair>> groups;
  for (const WaitPair& pair : pairs) {
    if (const std::string_view group = group_of(*pair.record->job); !group.empty()) groups[group].push_back(pair);
  }
  std::vector<Named<WaitComparison>> compared;
  compared.reserve(groups.size());
  for (const auto& [name, own] : groups) compared.push_back({std::string(name), compare_waits(own)});
  return compared;
}

void compare_groups(const Inputs& inputs, const Outcome& outcome, std::span<const WaitPair> pairs,
                    RecordedWaits& waits) {
  auto& [tenants, sizes, limits, partitions] = waits.groups;
  tenants = compare_by_group(
      pairs, [&](const PackedJob& job) -> std::string_view { return outcome.tenants[job.tenant.index()]; });
  sizes = compare_by_group(pairs, [](const PackedJob& job) { return size_band_of(job.gpus); });
  limits = compare_by_group(pairs, [](const PackedJob& job) {
    if (!job.spec->states_limit) return std::string_view();
    return std::ranges::lower_bound(kLimitBands, std::min(job.limit, kNever), {}, &LimitBand::longest)->name;
  });
  if (!inputs.scenario.scheduler.slurm) return;
  const SlurmSite site(inputs.scenario.scheduler, inputs.layout);
  partitions = compare_by_group(pairs, [&](const PackedJob& job) -> std::string_view {
    return site.partitions()[to_index(job.spec->route->partitions.front())].name;
  });
}

Table recorded_misses_table(const Outcome& outcome, std::vector<WaitPair> pairs, const MissDiagnoser& diagnoser) {
  // A start that is off by a hundredth of the wait is no miss.
  std::erase_if(pairs, [](const WaitPair& pair) { return pair.error().seconds() <= 0.01 * pair.recorded.seconds(); });
  const std::size_t kept = std::min(pairs.size(), kMissesStored);
  std::ranges::partial_sort(pairs, pairs.begin() + static_cast<std::ptrdiff_t>(kept), {},
                            [](const WaitPair& pair) { return std::pair(-pair.error().ns, pair.record->job->id); });
  pairs.resize(kept);
  using Row = const WaitPair&;
  TableBuilder table("recorded_misses", pairs);
  table.names("job", [](Row r) -> std::string_view { return r.record->job->name; });
  table.text("tenant", [&](Row r) -> std::string_view { return outcome.tenants[r.record->job->tenant.index()]; });
  table.text("user", [](Row r) -> std::string_view { return r.record->job->spec->user; });
  table.integer("gpus", "GPUs", [](Row r) { return r.record->job->gpus; });
  table.time("submit_s", [](Row r) { return r.record->job->submit; });
  table.time("recorded_wait_s", [](Row r) { return r.recorded; });
  table.time("simulated_wait_s", [](Row r) { return r.simulated; });
  table.text("cause", [&](Row r) { return kMissCauses[to_index(diagnoser.explain(r).cause)].name; });
  table.text("evidence", [&](Row r) { return diagnoser.explain(r).evidence; });
  return table.finish();
}

Table recorded_percentiles_table(std::span<const WaitPair> pairs) {
  std::vector<int> percents(100);
  std::iota(percents.begin(), percents.end(), 0);
  TableBuilder table("recorded_percentiles", percents);
  table.integer("percentile", "%", [](int percent) { return percent; });
  for (const auto& [name, wait] :
       {std::pair{"recorded_wait_s", &WaitPair::recorded}, {"simulated_wait_s", &WaitPair::simulated}}) {
    std::vector<double> sorted = waits_in_seconds(pairs, wait);
    std::ranges::sort(sorted);
    table.number(name, "s", [&](int percent) { return sorted[to_index(percent) * sorted.size() / 100]; });
  }
  return table.finish();
}

/// The mean waits of equal numbers of consecutive jobs. In equal periods, the means of a few jobs would stand out.
Table recorded_over_time_table(std::span<const WaitPair> pairs) {
  using Row = std::span<const WaitPair>;
  const std::size_t count = std::min(pairs.size(), kSubmitPeriods);
  std::vector<Row> periods;
  periods.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t from = i * pairs.size() / count;
    periods.push_back(pairs.subspan(from, (i + 1) * pairs.size() / count - from));
  }
  TableBuilder table("recorded_over_time", periods);
  table.time("time_s", [](Row r) { return r.front().record->job->submit; });
  table.integer("jobs", "count", [](Row r) { return std::ssize(r); });
  table.number("recorded_wait_s", "s", [](Row r) { return describe(waits_in_seconds(r, &WaitPair::recorded)).mean; });
  table.number("simulated_wait_s", "s", [](Row r) { return describe(waits_in_seconds(r, &WaitPair::simulated)).mean; });
  return table.finish();
}

}  // namespace

std::vector<WaitPair> wait_pairs(const Outcome& outcome, Time warmup) {
  std::vector<WaitPair> pairs;
  for (const JobRecord& record : outcome.jobs) {
    if (!has_measured_record(record, warmup) || record.state == JobState::kRejected) continue;
    const WaitPair pair{&record, record.job->recorded_wait.value_or(Duration{}), record.wait(outcome.end)};
    if (record.first_start() || pair.recorded <= pair.simulated) pairs.push_back(pair);
  }
  return pairs;
}

WaitComparison compare_waits(std::span<const WaitPair> pairs) {
  const std::vector<double> recorded = waits_in_seconds(pairs, &WaitPair::recorded);
  const std::vector<double> simulated = waits_in_seconds(pairs, &WaitPair::simulated);
  return {std::ssize(pairs), describe(recorded), describe(simulated),
          describe(waits_in_seconds(pairs, &WaitPair::error)), rank_correlation(recorded, simulated)};
}

std::shared_ptr<const RecordedWaits> recorded_waits_of(const Inputs& inputs, const Outcome& outcome) {
  const Time warmup = inputs.scenario.warmup;
  const std::vector<WaitPair> pairs = wait_pairs(outcome, warmup);
  if (pairs.empty()) return nullptr;
  RecordedWaits waits{compare_waits(pairs)};
  waits.rejected = std::ranges::count_if(outcome.jobs, [&](const JobRecord& record) {
    return record.state == JobState::kRejected && has_measured_record(record, warmup);
  });
  compare_groups(inputs, outcome, pairs, waits);
  const MissDiagnoser diagnoser(inputs, outcome, pairs);
  for (const WaitPair& pair : pairs) diagnoser.apportion(pair, waits.error_by_cause_s);
  for (double& error_s : waits.error_by_cause_s) error_s /= static_cast<double>(pairs.size());
  waits.tables = {recorded_misses_table(outcome, pairs, diagnoser), recorded_percentiles_table(pairs),
                  recorded_over_time_table(pairs)};
  return std::make_shared<const RecordedWaits>(std::move(waits));
}

}  // namespace tenantsim
