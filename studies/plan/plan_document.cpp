#include "studies/plan/plan_document.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "render/number_text.hpp"
#include "sim/text.hpp"
#include "studies/audit/audit_output.hpp"
#include "studies/report/chart_axes.hpp"
#include "studies/report/report.hpp"
#include "studies/report/sections.hpp"
#include "studies/verdict/verdict.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMaxFrontierRows = 12;

/// A long frontier is sampled evenly, with both of its ends.
TextTable plan_frontier_table(const std::vector<VariantView>& designs, const Json& entries) {
  std::vector<std::size_t> frontier;
  for (std::size_t i = 0; i < designs.size(); ++i) {
    if (entries[i].at("on_frontier").get<bool>()) frontier.push_back(i);
  }
  TextTable table;
  table.add({"designs on the frontier", "a year", "mean job time", "misses"});
  const std::size_t shown = std::min(frontier.size(), kMaxFrontierRows);
  for (std::size_t row = 0; row < shown; ++row) {
    const std::size_t i = frontier[row * (frontier.size() - 1) / std::max<std::size_t>(1, shown - 1)];
    table.add({designs[i].name, dollars(designs[i].mean("cost.usd_per_year")), designs[i].text("jct_s.mean"),
               join(entries[i].at("misses").get<std::vector<std::string>>(), ", ")});
  }
  return table;
}

Chart plan_frontier_chart(const std::vector<VariantView>& designs, const Json& entries) {
  const TimeAxis time(designs.front().mean("jct_s.mean"));
  Chart chart{.kind = Chart::Kind::kPoints, .x_label = "cost per year, $M", .y_label = "mean job time, " + time.unit};
  chart.series = {{.name = "meets the objectives"},
                  {.name = "misses an objective", .colour = 9},
                  {.name = "frontier", .is_guide = true, .colour = 2}};
  for (std::size_t i = 0; i < designs.size(); ++i) {
    const auto add_to = [&](Series& series) {
      series.x.push_back(designs[i].mean("cost.usd_per_year") / 1e6);
      series.y.push_back(designs[i].mean("jct_s.mean") / time.size_s);
      series.labels.push_back(designs[i].name);
    };
    add_to(chart.series[entries[i].at("misses").empty() ? 0 : 1]);
    if (entries[i].at("on_frontier").get<bool>()) add_to(chart.series[2]);
  }
  return chart;
}

TextTable acceptance_table(const Json& summary) {
  TextTable table{.text_columns = 2, .detail_columns = {1}};
  table.add({"test on delivery", "how", "expect", "accept from"});
  for (const Json& row : summary.at("acceptance")) {
    const auto figure = [&](double value) { return fmt::format("{:.4g} {}", value, row.value("unit", "")); };
    const double expected = row.value("expect", 0.0);
    const Json margin = row.value("margin", Json());
    table.add({row.value("test", ""), row.value("how", ""), figure(expected),
               margin.is_null() ? "" : figure(expected * (1 - margin.get<double>()))});
  }
  return table;
}

Document plan_document(const Json& summary, const Results& results) {
  const Json& entries = summary.at("designs");
  const std::vector<VariantView> designs = views_of_variants(entries, results);
  Document document{.title = fmt::format("{} simulated, each with at least {}", counted(std::ssize(designs), "design"),
                                         counted(summary.at("seeds"), "seed")),
                    .answer = summary.at("answer").get<std::string>(),
                    .caveats = summary.at("unless").get<std::vector<std::string>>()};
  if (designs.empty()) return document;
  open_with_verdict(document, summary.value("cheapest", Json::object()));
  open_with_audit(document, summary);

  Body& body = document.body;
  TextTable shortlist;
  for (const Json& row : summary.at("shortlist")) shortlist.add(row.get<std::vector<std::string>>());
  body.add(std::move(shortlist));
  body.add(Caption{fmt::format("{} An objective is met if the mean meets it.", kIntervalLegend)});

  body.add(
      Heading{"Cost against performance",
              "Every design that was simulated. A design is on the frontier if no other is both cheaper and faster."});
  body.add(plan_frontier_chart(designs, entries));
  if (TextTable frontier = plan_frontier_table(designs, entries); frontier.rows.size() > 1)
    body.add(std::move(frontier));

  add_audit_section(body, summary);

  const auto chosen = std::ranges::find(designs, summary.value("chosen", ""), &VariantView::name);
  if (chosen == designs.end()) return document;
  body.add(Heading{"Acceptance sheet",
                   fmt::format("What to expect from {} on delivery, with nothing else running.", chosen->name)});
  if (!summary.at("acceptance").empty()) body.add(acceptance_table(summary));
  body.add_detail(Caption{summary.value("margins", "")});
  add_design_sections(body, {&*chosen, 1}, 0);
  return document;
}

std::vector<std::string> plan_options(const Json& summary) {
  std::vector<std::string> words{"--seeds", compact_json(summary.at("seeds"))};
  add_audit_option(words, summary);
  return words;
}

const Registry<ReportKind>::Add kPlanReport({"plan", plan_document, plan_options});

}  // namespace

Document acceptance_sheet(const Json& summary) {
  Document document{.command = "plan", .title = "Acceptance sheet: " + summary.at("chosen").get<std::string>()};
  TextTable table = acceptance_table(summary);
  table.rows.front().cells.emplace_back("measured");
  document.body.add(std::move(table));
  document.body.add(
      Paragraph{fmt::format("These values are simulated, with nothing else running. {} Under ECMP they also depend on "
                            "the hash of each flow, so a failed link can even raise one.",
                            summary.value("margins", ""))});
  return document;
}

}  // namespace tenantsim
