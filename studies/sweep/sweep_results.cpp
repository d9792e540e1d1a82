#include "studies/sweep/sweep_results.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "io/results/journal.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "metrics/table/table_builder.hpp"
#include "sim/text.hpp"
#include "studies/common/assumptions.hpp"
#include "studies/common/metric_kinds.hpp"
#include "studies/common/study_diagnostics.hpp"
#include "studies/common/study_json.hpp"
#include "studies/sweep/stopping_rule.hpp"
#include "studies/sweep/sweep_analysis.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

/// The runs that the design asks for, in order. The journal may hold others too.
struct RequiredRuns {
  RequiredRuns(const SweepDesign& design, const std::map<RunKey, RunRecord>& all) {
    const StoppingRule rule(design);
    for (std::size_t point = 0; point < design.points.size(); ++point) {
      std::vector<StoppingRule::Observation> observed;
      bool has_all_so_far = true;
      for (int seed = 0; seed < design.study.seeds || (has_all_so_far && rule.needs_more_seeds(observed)); ++seed) {
        const auto found = all.find({point, seed});
        has_all_so_far = has_all_so_far && found != all.end() && found->second.error.empty();
        missing += found == all.end() ? 1 : 0;
        if (found == all.end()) continue;
        runs.push_back(&found->second);
        observed.push_back(rule.observe(found->second));
      }
    }
  }

  std::vector<const RunRecord*> runs;
  std::size_t missing = 0;
};

/// A key whose values have a unit gets a second column, of numbers, since other programs cannot read "90m" or "4GiB".
void add_numbers_of_key(TableBuilder<const RunRecord*>& builder, const SweepDesign& design, std::size_t key) {
  std::map<std::string_view, double> numbers;
  std::optional<Quantity> kind;
  for (const std::vector<std::string>& point : design.points) {
    const auto [entry, added] = numbers.try_emplace(point[key], std::nan(""));
    const std::optional<Quantity> quantity = added ? quantity_of(point[key]) : std::nullopt;
    if (!quantity) continue;
    entry->second = quantity->value;
    if (quantity->unit.empty()) continue;
    if (kind && kind->type != quantity->type) return;
    kind = quantity;
  }
  if (!kind) return;
  builder.number(fmt::format("{}.{}", design.keys[key], kind->column_suffix), kind->unit,
                 [&](const RunRecord* run) { return numbers.at(design.points[run->id.point][key]); });
}

Table sweep_runs_table(const SweepDesign& design, const std::vector<const RunRecord*>& runs) {
  using Row = const RunRecord*;
  TableBuilder builder("runs", runs);
  for (std::size_t key = 0; key < design.keys.size(); ++key)
    builder.text(design.keys[key], [&](Row r) -> std::string_view { return design.points[r->id.point][key]; });
  builder.integer("seed", "index", [&](Row r) { return static_cast<std::int64_t>(design.first_seed) + r->id.seed; });
  builder.integer("point", "index", [](Row r) { return r->id.point; });
  builder.text("error", [](Row r) -> std::string_view { return r->error; });
  for (std::size_t key = 0; key < design.keys.size(); ++key) add_numbers_of_key(builder, design, key);
  Table table = builder.finish();

  std::map<const MetricNames*, std::vector<std::vector<double>*>> columns_by_names;
  std::map<std::string_view, std::string_view> units;
  for (const Row run : runs) {
    if (!run->metrics || !columns_by_names.try_emplace(run->metrics.get()).second) continue;
    for (std::size_t i = 0; i < run->values.size(); ++i) units.emplace(run->metrics->names[i], run->metrics->units[i]);
  }
  std::map<std::string_view, std::vector<double>> columns;
  for (const auto& [name, unit] : units) {
    if (std::ranges::count(design.keys, name) == 0) columns[name].assign(runs.size(), std::nan(""));
  }
  for (auto& [metrics, own] : columns_by_names) {
    for (const std::string& name : metrics->names) own.push_back(columns.contains(name) ? &columns[name] : nullptr);
  }
  for (std::size_t row = 0; row < runs.size(); ++row) {
    for (std::size_t i = 0; i < runs[row]->values.size(); ++i) {
      if (std::vector<double>* column = columns_by_names[runs[row]->metrics.get()][i])
        (*column)[row] = runs[row]->values[i];
    }
  }
  for (const auto& [name, values] : columns)
    table.add(name, Column::Kind::kNumber, units[name]).numbers = PackedNumbers<double>(values);
  return table;
}

std::string sentence_on_runner_up(const SweepAnalysis& sweep, const std::vector<std::size_t>& order,
                                  const std::string& metric) {
  if (order.size() < 2 || sweep.work(order[1]).tier > 0) return "";
  const Estimate lead = sweep.difference(metric, order[1], order[0]);
  if (lead.interval && lead.margin() == 0 && lead.mean == 0)
    return fmt::format(" It is the same at {}.", sweep.name(order[1]));
  if (lead.interval && lead.margin() == 0)
    return " Every seed gives the same lead, so a real difference cannot be told from an accident of timing.";
  if (lead.interval && !lead.within_noise()) return "";
  return fmt::format(" Its lead over {} is inconclusive.", sweep.name(order[1]));
}

std::string sweep_answer(const SweepAnalysis& sweep, const std::string& metric) {
  if (sweep.points() == 0) return "No run has succeeded.";
  const std::vector<std::size_t> order = sweep.ranking(metric);
  const std::size_t best = order.front();
  if (sweep.work(best).exceeds_a_limit()) return "No point stays within the limits.";
  std::string_view among = sweep.work(order.back()).tier > 0 ? ", among the points that complete the most work" : "";
  if (sweep.work(order.back()).exceeds_a_limit()) among = ", among the points within the limits";
  const std::vector<double> shares = sweep.importance(metric);
  const auto most = to_index(std::ranges::max_element(shares) - shares.begin());
  if (shares[most] == 0)
    return fmt::format("No single key changes {}, which is {}.", metric,
                       value_text(sweep.mean(metric, best), sweep.style(metric)));
  const bool stands_out =
      shares.size() > 1 && std::ranges::count_if(shares, [&](double share) { return share > 0.8 * shares[most]; }) == 1;
  const std::string cause = stands_out ? fmt::format(" {} matters most.", sweep.keys()[most]) : "";
  return fmt::format("{} is {} at {}{}: {}.{}{}", metric,
                     higher_is_better(metric).value_or(false) ? "highest" : "lowest", sweep.name(best), among,
                     value_text(sweep.mean(metric, best), sweep.style(metric)),
                     sentence_on_runner_up(sweep, order, metric), cause);
}

std::string note_on_intervals(const SweepAnalysis& sweep, const std::string& metric) {
  for (std::size_t point = 0; point < sweep.points(); ++point) {
    if (const Estimate value = sweep.mean(metric, point); sweep.seeds(point) < 2 || value.empty || value.interval)
      continue;
    return fmt::format(
        "where every seed gives the same {}, it has no interval. A trace has the same jobs for every seed, unless "
        "workload.arrival_jitter or workload.trace.resample is set.",
        printable(metric));
  }
  return "the intervals cover the variation between seeds, but not errors in the model's assumptions. A trace's "
         "arrival times vary between seeds only if workload.arrival_jitter is set.";
}

Diagnostics diagnostics_of_runs(const SweepDesign& design, const RequiredRuns& required) {
  StudyDiagnostics all;
  for (const RunRecord* run : required.runs) {
    if (!run->error.empty()) continue;
    std::vector<std::string> settings;
    settings.reserve(design.keys.size());
    for (std::size_t key = 0; key < design.keys.size(); ++key)
      settings.push_back(design.keys[key] + '=' + design.points[run->id.point][key]);
    all.add(join(settings, ", "), {run->warnings, run->notes});
  }
  return all.merged();
}

/// Adds the warnings about the sweep as a whole to those of its runs.
std::vector<std::string> sweep_warnings(const SweepDesign& design, const RequiredRuns& required,
                                        const SweepAnalysis& sweep, std::vector<std::string> warnings) {
  if (required.missing > 0)
    warnings.push_back(fmt::format("{} still to be simulated. Run the sweep again, or its other shards.",
                                   counted(static_cast<std::int64_t>(required.missing), "run is", "runs are")));
  const auto has_failed = [](const RunRecord* run) { return !run->error.empty(); };
  if (const auto failed = std::ranges::find_if(required.runs, has_failed); failed != required.runs.end()) {
    warnings.push_back(
        fmt::format("{} failed, and the column `error` of the table `runs` says why. The first, at {}: {}",
                    counted(std::ranges::count_if(required.runs, has_failed), "run"),
                    printable(join(design.points[(*failed)->id.point], ", ")), (*failed)->error));
  }
  std::int64_t imprecise = 0;
  std::int64_t behind = 0;
  for (std::size_t point = 0; point < sweep.points(); ++point) {
    const Estimate value = sweep.mean(design.study.metrics.front(), point);
    imprecise +=
        static_cast<int>(design.study.precision && value.margin() > *design.study.precision * std::abs(value.mean));
    behind += sweep.work(point).tier > 0 ? 1 : 0;
  }
  if (imprecise > 0)
    warnings.push_back(fmt::format("{} not reach the precision within {} seeds.",
                                   counted(imprecise, "point did", "points did"), design.most_seeds()));
  for (std::size_t key = 0; key < design.keys.size() && sweep.is_grid() && sweep.points() == design.points.size();
       ++key) {
    const auto moves = [&](const std::string& metric) { return sweep.importance(metric)[key] > 1e-20; };
    if (sweep.levels(key).labels.size() > 1 && std::ranges::none_of(design.study.metrics, moves))
      warnings.push_back(fmt::format("{} has no effect on any of these metrics. Check its name and its values.",
                                     printable(design.keys[key])));
  }
  if (behind > 0)
    warnings.push_back(
        fmt::format("{} more of the work than other points do, which can make the metrics look better. Such points are "
                    "ranked last, and kept off the frontier.",
                    counted(behind, "point rejects, kills or starves", "points reject, kill or starve")));
  return warnings;
}

}  // namespace

MergedSweep merge_sweep(const std::filesystem::path& folder) {
  const SweepDesign design = read_design(folder);
  const std::map<RunKey, RunRecord> all = read_runs(folder);
  const RequiredRuns required(design, all);
  const std::vector<std::string>& metrics = design.study.metrics;
  Results results{.command = "sweep", .seed = design.first_seed, .scenario = design.scenario};
  results.tables.reserve(2);  // The analysis refers to the first.
  const Table& runs = results.tables.emplace_back(sweep_runs_table(design, required.runs));
  const SweepAnalysis sweep(runs, design.keys);
  Diagnostics diagnostics = diagnostics_of_runs(design, required);
  diagnostics.warnings = sweep_warnings(design, required, sweep, std::move(diagnostics.warnings));
  diagnostics.notes.push_back(note_on_intervals(sweep, metrics.front()));
  const std::size_t points = sweep.points();
  const auto failed =
      to_index(std::ranges::count_if(required.runs, [](const RunRecord* run) { return !run->error.empty(); }));
  Json json{{"format_version", kFormatVersion},
            {"seed", design.first_seed},
            {"keys", design.keys},
            {"metrics", metrics},
            {"runs", required.runs.size()},
            {"missing", required.missing},
            {"failed", failed},
            {"answer", sweep_answer(sweep, metrics.front())},
            {"warnings", diagnostics.warnings},
            {"notes", diagnostics.notes},
            {"points", Json::array()}};
  for (std::size_t point = 0; point < sweep.points(); ++point) {
    Overrides set;
    for (std::size_t key = 0; key < design.keys.size(); ++key)
      set.push_back({design.keys[key], std::string(sweep.value(point, key))});
    Json entry{
        {"set", json_of(set)}, {"seeds", sweep.seeds(point)}, {"on_frontier", false}, {"metrics", Json::object()}};
    for (const std::string& metric : metrics) {
      if (const Estimate value = sweep.mean(metric, point); !value.empty) entry["metrics"][metric] = json_of(value);
    }
    if (sweep.work(point).tier > 0) entry["behind"] = sweep.work(point).verb;
    json["points"].push_back(std::move(entry));
  }
  for (const std::size_t point : sweep.frontier(metrics.front(), metrics.at(metrics.size() > 1 ? 1 : 0)))
    json["points"][point]["on_frontier"] = true;
  for (const std::string& metric : metrics) {
    const std::vector<double> shares = sweep.importance(metric);
    for (std::size_t key = 0; key < shares.size(); ++key) json["importance"][metric][design.keys[key]] = shares[key];
  }
  results.summary = text_of_json(json);
  results.tables.push_back(remarks_table(LoadedScenario(), diagnostics));
  return {std::move(results), std::move(diagnostics), points, failed};
}

bool is_sweep_complete(const std::filesystem::path& folder) {
  const SweepDesign design = read_design(folder);
  std::set<RunKey> recorded;  // Every shard asks this, so a quick count comes before any results are parsed.
  read_runs(folder, [&](RunKey id) {
    if (id.seed < design.study.seeds) recorded.insert(id);
    return false;
  });
  return recorded.size() >= design.points.size() * to_index(design.study.seeds) &&
         RequiredRuns(design, read_runs(folder)).missing == 0;
}

}  // namespace tenantsim
