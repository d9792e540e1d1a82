#include "studies/forecast/forecast_results.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "metrics/table/table_builder.hpp"

namespace tenantsim {
namespace {

/// Real starts scatter more than simulated ones, since users change. The range reaches a little further out to make up
/// for that, by an amount that was chosen with bench/forecast.py.
constexpr std::array<std::pair<const char*, double>, 3> kForecastQuantiles{
    {{"p10", 0.08}, {"p50", 0.5}, {"p90", 0.92}}};

struct StartRange {
  std::array<std::optional<Time>, kForecastQuantiles.size()> quantiles;
  double chance = 0;  ///< Of a start by the horizon.
  std::string obstacle;
};

struct ForecastRow {
  const SnapshotJob* job = nullptr;
  StartRange start;
  std::optional<StartRange> unchanged;
  std::string cause;
  std::string limits;
};

Time to_whole_seconds(Time time) { return kSecond * std::llround(time.seconds()); }

StartRange start_range(const ForecastRuns& runs, std::size_t row, std::size_t position) {
  const StartDraws& draws = runs.draws()[row];
  StartRange range{.obstacle = runs.state().obstacles[position]};
  const auto seeds = static_cast<double>(draws.starts.size());
  if (2 * draws.rejections > std::ssize(draws.starts)) range.obstacle = draws.rejection;
  range.chance = 1 - static_cast<double>(std::ranges::count(draws.starts, kNever)) / seeds;
  for (std::size_t index = 0; index < kForecastQuantiles.size(); ++index) {
    if (const std::optional<Time> time = predictive_quantile(draws.starts, kForecastQuantiles[index].second))
      range.quantiles[index] = to_whole_seconds(*time);
  }
  return range;
}

/// The scheduler has one cause for all that holds a job out of its queue, and the snapshot tells them apart.
std::string main_cause_of_wait(const Forecast& forecast, std::size_t row) {
  const WaitTimes& waited = forecast.runs.draws()[row].waited;
  const auto* longest = std::ranges::max_element(waited);
  if (*longest == Duration{}) return "";
  const std::size_t cause = to_index(longest - waited.begin());
  if (static_cast<WaitCause>(cause) != WaitCause::kHold) return std::string(kWaitCauses[cause]);
  const std::size_t position = forecast.asked[row];
  const SnapshotJob& job = forecast.basis.queue.jobs[position];
  const OpenDependencies& open = forecast.basis.dependencies[position];
  if (!open.links.empty() || open.earliest > Time{}) return "dependency";
  if (job.throttle) return "array_throttle";
  if (eligible_time(job, forecast.basis.moment) > Time{}) return "begin_time";
  return job.required_nodes.empty() || job.component ? "hold" : "required_nodes";
}

nlohmann::json json_of_range(const StartRange& range) {
  nlohmann::json json;
  for (std::size_t index = 0; index < kForecastQuantiles.size(); ++index) {
    nlohmann::json& value = json[kForecastQuantiles[index].first];
    if (const std::optional<Time>& time = range.quantiles[index]) value = time->ns / kSecond.ns;
  }
  return json;
}

nlohmann::json json_of_forecast_row(const ForecastRow& row) {
  const SnapshotJob& job = *row.job;
  nlohmann::json json{{"id", job.id},
                      {"user", job.user},
                      {"account", job.account},
                      {"partition", job.partition},
                      {"gpus", job.resources.gpus},
                      {"start_s", json_of_range(row.start)},
                      {"chance_by_horizon", std::round(row.start.chance * 1000) / 1000}};
  if (job.limit) json["limit_s"] = job.limit->ns / kSecond.ns;
  if (job.state == SnapshotJob::State::kNotSubmitted) json["submitted"] = false;
  if (!job.reason.empty()) json["slurm_reason"] = job.reason;
  if (!row.cause.empty()) json["waits_for"] = row.cause;
  if (!row.limits.empty()) json["held_by"] = row.limits;
  if (!row.start.obstacle.empty()) json["no_forecast"] = row.start.obstacle;
  if (row.unchanged) json["unchanged_start_s"] = json_of_range(*row.unchanged);
  return json;
}

Table table_of_starts(const std::vector<ForecastRow>& rows, bool is_what_if) {
  using Row = const ForecastRow&;
  TableBuilder table("starts", rows);
  table.names("id", [](Row r) -> std::string_view { return r.job->id; });
  table.text("user", [](Row r) -> std::string_view { return r.job->user; });
  table.text("account", [](Row r) -> std::string_view { return r.job->account; });
  table.integer("gpus", "GPUs", [](Row r) { return r.job->resources.gpus; });
  for (std::size_t index = 0; index < kForecastQuantiles.size(); ++index) {
    table.time(std::string(kForecastQuantiles[index].first).append("_s"),
               [&](Row r) { return r.start.quantiles[index]; });
  }
  if (is_what_if) table.time("unchanged_p50_s", [](Row r) { return r.unchanged.value_or(StartRange{}).quantiles[1]; });
  table.text("waits_for", [](Row r) -> std::string_view { return r.cause; });
  table.text("no_forecast", [](Row r) -> std::string_view { return r.start.obstacle; });
  return table.finish();
}

nlohmann::json json_of_snapshot(const Forecast& forecast) {
  const ForecastBasis& basis = forecast.basis;
  const StartingState& state = forecast.runs.state();
  int busy_gpus = 0;
  for (const InitialState::Running& running : state.initial.running) {
    for (const NodeShare& share : running.gpus) busy_gpus += share.gpus;
  }
  const auto jobs_in = [&](SnapshotJob::State wanted) {
    return std::ranges::count(basis.queue.jobs, wanted, &SnapshotJob::state);
  };
  return {{"running", jobs_in(SnapshotJob::State::kRunning)},
          {"waiting", jobs_in(SnapshotJob::State::kWaiting)},
          {"nodes", state.inputs.layout.nodes()},
          {"closed_nodes", state.closed_nodes},
          {"gpus", state.inputs.layout.gpus()},
          {"busy_gpus", std::min(busy_gpus, state.inputs.layout.gpus())}};
}

/// The reservations and maintenance that begin by the horizon, in order.
nlohmann::json json_of_windows(const Inputs& inputs) {
  std::multimap<Time, nlohmann::json> windows;
  const auto add = [&](const std::string& name, std::int64_t nodes, Time start, Duration length) {
    if (start > inputs.scenario.cut()) return;
    windows.emplace(start, nlohmann::json{{"name", name},
                                          {"nodes", nodes},
                                          {"start_s", start.ns / kSecond.ns},
                                          {"end_s", (start + length).ns / kSecond.ns}});
  };
  for (const auto& [name, own] : inputs.scenario.reservations) {
    const int gpus_per_node = inputs.layout[inputs.layout.pool_or_first(own.pool)].node.gpus;
    if (!own.asked_at)
      add("the reservation " + name, (own.gpus + gpus_per_node - 1) / gpus_per_node, own.start, own.length);
  }
  for (const Fault& fault : inputs.scripted_faults) {
    if (fault.kind == Fault::Kind::kMaintenance)
      add("maintenance", std::ssize(fault.units), fault.at, fault.length.value());
  }
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [start, window] : windows) list.push_back(window);
  return list;
}

}  // namespace

Results forecast_results(const Forecast& forecast) {
  const ForecastBasis& basis = forecast.basis;
  const Scenario& scenario = forecast.runs.state().inputs.scenario;
  nlohmann::json summary{{"format_version", kFormatVersion},
                         {"seed", scenario.seed},
                         {"seeds", forecast.seeds},
                         {"at", clock_text(basis.moment.local_s)},
                         {"horizon_s", scenario.cut().seconds()},
                         {"longest_step_s", forecast.runs.steps().longest.seconds()},
                         {"set", forecast.changes},
                         {"options", forecast.options},
                         {"snapshot", json_of_snapshot(forecast)},
                         {"windows", json_of_windows(forecast.runs.state().inputs)},
                         {"history",
                          {{"jobs", basis.observed.history.size()},
                           {"arrivals_per_hour", basis.arrivals.jobs_per_s() * kHour.seconds()},
                           {"limit_exponent", basis.runtimes.limit_exponent()},
                           {"batch_correlation", basis.runtimes.batch_correlation()}}},
                         {"jobs", nlohmann::json::array()}};
  std::vector<ForecastRow> rows;
  rows.reserve(forecast.asked.size());
  for (const std::size_t position : forecast.asked) {
    ForecastRow row{&basis.queue.jobs[position], start_range(forecast.runs, rows.size(), position)};
    if (forecast.unchanged != nullptr) row.unchanged = start_range(*forecast.unchanged, rows.size(), position);
    if (row.start.obstacle.empty()) row.cause = main_cause_of_wait(forecast, rows.size());
    if (row.cause == kWaitCauses[to_index(WaitCause::kCeiling)]) row.limits = forecast.runs.draws()[rows.size()].limits;
    summary["jobs"].push_back(json_of_forecast_row(row));
    rows.push_back(std::move(row));
  }
  return {"forecast",
          scenario.seed_at(),
          "",
          text_of_json(summary),
          {table_of_starts(rows, forecast.unchanged != nullptr)}};
}

}  // namespace tenantsim
