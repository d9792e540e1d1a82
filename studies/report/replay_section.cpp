// The section on how well a run reproduces the waits that its trace recorded.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include "metrics/recorded_waits.hpp"
#include "render/number_text.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"
#include "studies/report/chart_axes.hpp"
#include "studies/report/sections.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMaxReplayGroups = 10;
constexpr std::size_t kMissesOnTerminal = 5;
constexpr std::size_t kMissesOnPage = 15;
constexpr double kLeastCauseShare = 0.01;
constexpr double kLeastAdvisedShare = 0.1;

/// Results of earlier versions count the jobs in the overview.
std::int64_t replayed_jobs(const VariantView& run) {
  return run.count(run.has("recorded.jobs") ? "recorded.jobs" : "overview.recorded_jobs");
}

std::vector<TextTable::Cell> replay_row(const VariantView& run, const std::string& label, const std::string& prefix,
                                        std::int64_t jobs) {
  const auto time = [&](const std::string& metric) {
    return run.has(prefix + metric) ? readable_seconds(run.mean(prefix + metric)) : "-";
  };
  std::vector<TextTable::Cell> cells{label, jobs > 0 ? with_commas(jobs) : "-"};
  for (const std::string figure : {"mean", "p50", "p95"})
    cells.emplace_back(fmt::format("{} / {}", time("simulated_wait_s." + figure), time("wait_s." + figure)));
  cells.emplace_back(time("error_s.mean"));
  const Estimate correlation = run[prefix + "rank_correlation"];
  cells.emplace_back(correlation.empty ? "-" : fmt::format("{:.2f}", correlation.mean));
  return cells;
}

/// Each group's name and label. Tenants and partitions are ordered by their part of the error.
std::vector<Named<std::string>> replay_groups(const VariantView& run, std::string_view grouping) {
  const std::string prefix = fmt::format("recorded.{}.", grouping);
  std::vector<Named<std::string>> groups;
  if (grouping == "limits") {
    for (const LimitBand& band : kLimitBands) {
      if (run.has(fmt::format("{}{}.jobs", prefix, band.name)))
        groups.push_back({std::string(band.name), std::string(band.label)});
    }
    return groups;
  }
  const bool is_by_size = grouping == "sizes";
  const std::string kind = grouping == "partitions" ? "partition " : "";
  for (const std::string& name : run.names_between(prefix, ".error_s.mean"))
    groups.push_back({name, is_by_size ? job_size_label(name) : kind + name});
  stable_sort_indirect(groups, std::less(), [&](const Named<std::string>& group) {
    if (is_by_size) return std::strtod(group.name.c_str(), nullptr);
    return -run.mean(prefix + group.name + ".error_s.mean") * run.mean(prefix + group.name + ".jobs");
  });
  return groups;
}

TextTable replay_table(const VariantView& run) {
  TextTable table;
  table.add({"", "jobs", "mean wait", "median", "p95", "error", "rank"});
  table.add(replay_row(run, "all", "recorded.", replayed_jobs(run)));
  for (const std::string_view grouping : RecordedWaits::kGroupings) {
    const std::vector<Named<std::string>> groups = replay_groups(run, grouping);
    if (groups.size() < 2) continue;
    table.add_gap();
    for (const auto& [name, label] : std::span(groups).first(std::min(groups.size(), kMaxReplayGroups))) {
      const std::string prefix = fmt::format("recorded.{}.{}.", grouping, name);
      table.add(replay_row(run, label, prefix, run.count(prefix + "jobs")));
    }
    add_row_of_omitted(table, kMaxReplayGroups, groups.size());
  }
  return table;
}

constexpr auto kReplaySeries = std::to_array<std::pair<std::string_view, int>>({{"simulated", 0}, {"recorded", 2}});

/// Waits span many orders of magnitude, so the axis has steps that grow.
Chart wait_distribution_chart(const Table& percentiles) {
  constexpr auto kSteps = std::to_array<Duration>({{},
                                                   kSecond * 3,
                                                   kSecond * 10,
                                                   kSecond * 30,
                                                   kMinute * 2,
                                                   kMinute * 5,
                                                   kMinute * 20,
                                                   kHour,
                                                   kHour * 3,
                                                   kHour * 8,
                                                   kDay,
                                                   kDay * 3,
                                                   kDay * 10});
  Chart chart{Chart::Kind::kLines, "The distribution of waits", "wait", "jobs that waited longer, %"};
  for (const auto& [name, colour] : kReplaySeries)
    chart.series.push_back({.name = std::string(name), .colour = colour});
  for (const Duration step : kSteps) {
    for (Series& series : chart.series) {
      series.x.push_back(static_cast<double>(chart.categories.size()));
      series.y.push_back(
          static_cast<double>(std::ranges::count_if(scaled_values(percentiles[series.name + "_wait_s"]),
                                                    [&](double wait_s) { return wait_s > step.seconds(); })));
    }
    chart.categories.push_back(to_text(step));
    if (std::ranges::all_of(chart.series, [](const Series& series) { return series.y.back() == 0; })) break;
  }
  return chart;
}

Chart waits_over_time_chart(const Table& periods) {
  const TimeAxis submit(periods["time_s"].number(periods.rows() - 1));
  const TimeAxis wait(std::max(std::ranges::max(scaled_values(periods["recorded_wait_s"])),
                               std::ranges::max(scaled_values(periods["simulated_wait_s"]))));
  Chart chart{Chart::Kind::kLines, "The mean wait, by submit time", submit.unit, "wait, " + wait.unit};
  for (const auto& [name, colour] : kReplaySeries) {
    chart.series.push_back({.name = std::string(name),
                            .x = submit.of(periods["time_s"]),
                            .y = wait.of(periods[fmt::format("{}_wait_s", name)]),
                            .colour = colour});
  }
  return chart;
}

void add_replay_charts(Body& body, const VariantView& run) {
  const Table* percentiles = run.table("recorded_percentiles");
  const Table* periods = run.table("recorded_over_time");
  if (percentiles == nullptr || periods == nullptr) return;
  body.add(ChartGrid{{wait_distribution_chart(*percentiles), waits_over_time_chart(*periods)}, /*is_tall=*/true});
}

void add_miss_causes(Body& body, const VariantView& run) {
  const auto share = [&](const MissCauseText& cause) {
    return ratio(run.mean(fmt::format("recorded.error_by_cause_s.{}", cause.name)), run.mean("recorded.error_s.mean"));
  };
  std::vector<MissCauseText> causes;
  std::ranges::copy_if(kMissCauses, std::back_inserter(causes),
                       [&](const MissCauseText& cause) { return share(cause) >= kLeastCauseShare; });
  if (causes.empty()) return;
  stable_sort_indirect(causes, std::greater(), share);
  TextTable table{.text_columns = 3};
  table.add({"likely cause", "part of the error", "what it means"});
  BulletList main;
  std::vector<std::string> others;
  for (const MissCauseText& cause : causes) {
    table.add({cause.label, percent(share(cause)), cause.advice});
    const std::string text = fmt::format("{} {}", percent(share(cause)), cause.label);
    if (share(cause) < kLeastAdvisedShare) {
      others.push_back(text);
    } else {
      main.items.push_back(fmt::format("{}. {}", text, cause.advice));
    }
  }
  if (!others.empty()) main.items.push_back(join(others, "; ") + '.');
  body.add(Subheading{"Likely causes of the error"});
  body.add_detail(std::move(table));
  body.add_for_terminal(std::move(main));
}

void add_largest_misses(Body& body, const VariantView& run) {
  const Table* found = run.table("recorded_misses");
  if (found == nullptr) return;
  const Table& misses = *found;
  TextTable table{.text_columns = 3};
  table.add({"job", "likely cause", "evidence", "GPUs", "submitted", "simulated wait", "recorded wait"});
  BulletList list;
  for (std::size_t row = 0; row < std::min(misses.rows(), kMissesOnPage); ++row) {
    const auto text = [&](std::string_view column) { return misses[column].text(row); };
    const auto time = [&](std::string_view column) { return readable_seconds(misses[column].number(row)); };
    const auto* cause = std::ranges::find(kMissCauses, text("cause"), &MissCauseText::name);
    const std::string_view label = cause == kMissCauses.end() ? text("cause") : cause->label;
    const double gpus = misses["gpus"].number(row);
    table.add({text("job"), label, text("evidence"), whole(gpus), time("submit_s"), time("simulated_wait_s"),
               time("recorded_wait_s")});
    if (row >= kMissesOnTerminal) continue;
    list.items.push_back(fmt::format("Job {} ({}) waited {}, against {} recorded. Likely cause: {}; {}.", text("job"),
                                     counted(std::llround(gpus), "GPU"), time("simulated_wait_s"),
                                     time("recorded_wait_s"), label, text("evidence")));
  }
  body.add(Subheading{"The largest misses"});
  body.add_detail(std::move(table));
  body.add_for_terminal(std::move(list));
}

}  // namespace

std::string replay_sentence(const VariantView& run) {
  if (!run.has("recorded.wait_s.mean")) return "";
  const auto time = [&](std::string_view metric) { return readable_seconds(run.mean(metric)); };
  if (run.has("recorded.error_s.max") && run.mean("recorded.error_s.max") == 0 && run.mean("recorded.rejected") == 0)
    return fmt::format("Every job starts when the log says, with a mean wait of {}.", time("recorded.wait_s.mean"));
  std::string text = fmt::format("The simulated mean wait is {}, against {} recorded.",
                                 time("recorded.simulated_wait_s.mean"), time("recorded.wait_s.mean"));
  if (run.has("recorded.error_s.mean"))
    text += fmt::format(" A start is off by {} on average.", time("recorded.error_s.mean"));
  return text;
}

void add_replay_section(Body& body, const VariantView& run) {
  if (!run.has("recorded.wait_s.mean")) return;
  body.add(Heading{"Simulated against recorded waits",
                   "The trace says when its jobs really started. If the scenario describes the cluster that recorded "
                   "it, the differences are the simulation's error. Otherwise they include the effect of the change."});
  body.add(Subheading{"Waits, as simulated / as recorded"});
  body.add(replay_table(run));
  body.add(
      Caption{"The error is the mean absolute error of a job's start. Rank is the rank correlation of the two "
              "waits: at 1, the same jobs wait longest."});
  if (const std::int64_t rejected = run.count("recorded.rejected"); rejected > 0) {
    body.add(Paragraph{fmt::format("These figures leave out {} that really ran, and that the simulation rejected.",
                                   counted(rejected, "job"))});
  }
  add_replay_charts(body, run);
  add_miss_causes(body, run);
  add_largest_misses(body, run);
}

}  // namespace tenantsim
