#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "render/number_text.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "studies/report/report.hpp"
#include "studies/sweep/sweep_charts.hpp"

namespace tenantsim {
namespace {

/// About a screenful. `export DIR runs` has every run.
constexpr std::size_t kMaxPointsListed = 24;

/// All points in the sweep's own order or, if they are too many, the best ones in the order of their rank.
TextTable sweep_points_table(const SweepAnalysis& sweep, const std::vector<std::string>& metrics,
                             const nlohmann::json& points) {
  std::vector<std::size_t> listed = sweep.ranking(metrics.front());
  listed.resize(std::min(listed.size(), kMaxPointsListed));
  std::map<std::size_t, std::size_t> rank_of;
  for (std::size_t i = 0; i < listed.size(); ++i) rank_of[listed[i]] = i + 1;
  if (listed.size() == sweep.points()) std::ranges::sort(listed);

  TextTable table{.text_columns = sweep.keys().size()};
  std::vector<std::string> cells = sweep.keys();
  cells.emplace_back("seeds");
  cells.insert(cells.end(), metrics.begin(), metrics.end());
  cells.insert(cells.end(), {"rank", ""});
  table.add(cells);
  for (const std::size_t point : listed) {
    cells.clear();
    for (std::size_t key = 0; key < sweep.keys().size(); ++key) cells.emplace_back(sweep.value(point, key));
    cells.push_back(std::to_string(sweep.seeds(point)));
    for (const std::string& metric : metrics)
      cells.push_back(value_text(sweep.mean(metric, point), sweep.style(metric)));
    cells.push_back(std::to_string(rank_of[point]));
    if (const WorkRank& work = sweep.work(point); work.tier > 0) {
      cells.push_back(fmt::format("{} {}", work.verb, work.noun));
    } else {
      cells.emplace_back(points.at(point).at("on_frontier").get<bool>() ? "*" : "");
    }
    table.add(cells);
  }
  return table;
}

TextTable key_importance_table(const SweepAnalysis& sweep, const std::string& metric) {
  const std::vector<double> shares = sweep.importance(metric);
  TextTable table;
  table.add({"key", fmt::format("share of the variance of {}", metric)});
  for (std::size_t key = 0; key < shares.size(); ++key) table.add({sweep.keys()[key], percent(shares[key])});
  return table;
}

Document sweep_document(const nlohmann::json& summary, const Results& results) {
  const Table* runs = find_table(results.tables, "runs");
  const std::vector<std::string> metrics = summary.at("metrics");
  if (runs == nullptr || metrics.empty())
    throw InputError("the results are damaged: the sweep has no runs or no metrics. Run the sweep again.");
  const SweepAnalysis sweep(*runs, summary.at("keys"));
  Document document{.title = fmt::format("{} of {}", counted(summary.at("runs"), "run"),
                                         counted(static_cast<std::int64_t>(sweep.points()), "point")),
                    .answer = summary.at("answer").get<std::string>()};
  if (sweep.points() == 0) return document;

  Body& body = document.body;
  body.add(sweep_points_table(sweep, metrics, summary.at("points")));
  body.add(Caption{fmt::format(
      "{}{} The rank is by {}. * marks the Pareto frontier of the first two metrics.",
      sweep.points() > kMaxPointsListed ? fmt::format("These are the best {} points. ", kMaxPointsListed) : "",
      kIntervalLegend, metrics.front())});
  if (sweep.keys().size() > 1) {
    body.add(Heading{"Which keys mattered most",
                     "The share of the variance between the points that each key explains by itself. With few points, "
                     "a small share can be due to chance."});
    body.add(key_importance_table(sweep, metrics.front()));
  }
  add_sweep_charts(body, sweep, *runs, metrics);
  return document;
}

const Registry<ReportKind>::Add kSweepReport({"sweep", sweep_document});

}  // namespace
}  // namespace tenantsim
