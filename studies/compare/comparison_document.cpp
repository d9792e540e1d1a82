#include <algorithm>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "render/number_text.hpp"
#include "sim/text.hpp"
#include "studies/audit/audit_output.hpp"
#include "studies/common/metric_kinds.hpp"
#include "studies/compare/comparison_rows.hpp"
#include "studies/compare/criterion.hpp"
#include "studies/report/chart_axes.hpp"
#include "studies/report/report.hpp"
#include "studies/report/sections.hpp"
#include "studies/verdict/verdict.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMaxVariantColumns = 5;
constexpr std::size_t kMaxVariantColours = 9;

/// The labels, the baseline, and the columns from `from` up to `until`.
TextTable with_baseline(const TextTable& table, std::size_t from, std::size_t until) {
  TextTable part{table.text_columns, table.has_header, table.detail_columns};
  for (const TextTable::Row& row : table.rows) {
    std::vector<TextTable::Cell>& cells = part.rows.emplace_back(TextTable::Row{.is_detail = row.is_detail}).cells;
    for (std::size_t i = 0; !row.cells.empty() && i < until; i = i == 1 ? from : i + 1)
      cells.push_back(i < row.cells.size() ? row.cells[i] : TextTable::Cell());
  }
  return part;
}

TextTable transposed(const TextTable& table) {
  TextTable turned;
  turned.rows.resize(table.columns());
  for (const TextTable::Row& row : table.rows) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) turned.rows[i].cells.push_back(row.cells[i]);
  }
  return turned;
}

/// Where the variants are too many for a column each, the page has a row for each, and the terminal several tables.
void add_variant_table(Body& body, TextTable table) {
  const std::size_t columns = table.columns();
  if (columns <= 1 + kMaxVariantColumns) return body.add(std::move(table));
  body.add_detail(transposed(table));
  constexpr std::size_t kBesideBaseline = kMaxVariantColumns - 2;  // The last table may take one more.
  for (std::size_t from = 2, until = 0; from < columns; from = until) {
    until = from + kBesideBaseline + 1 >= columns ? columns : from + kBesideBaseline;
    body.add_for_terminal(with_baseline(table, from, until));
  }
}

void add_break_even_row(TextTable& table, const nlohmann::json& variants) {
  if (!variants.at(0).contains("break_even_usd")) return;
  std::vector<TextTable::Cell> cells{TextTable::Cell("break-even", "the change in its price at which it would tie")};
  for (const nlohmann::json& variant : variants) {
    const nlohmann::json& break_even = variant.at("break_even_usd");
    const double usd = break_even.at("mean");
    cells.emplace_back((usd > 0 ? "+" : "") + round_dollars(usd), "with " + break_even.value("against", ""));
  }
  table.add_detail(std::move(cells));
}

/// From the table `rankings`, which has each case's variants from best to worst.
void add_rankings(Body& body, const Table& rankings, const nlohmann::json& summary, const VariantView& baseline) {
  std::vector<Named<std::string>> orders;
  std::vector<std::string> reversals;
  for (std::size_t row = 0; row < rankings.rows(); ++row) {
    const auto text = [&](std::string_view column) { return std::string(rankings[column].text(row)); };
    if (orders.empty() || orders.back().name != text("case")) {
      orders.push_back({text("case"), ""});
    } else {
      orders.back().value += rankings["is_tied"].number(row) > 0 ? " ~ " : " > ";
    }
    orders.back().value += text("variant") + (text("behind").empty() ? "" : " (" + text("behind") + ')');
    if (!text("overtakes").empty())
      reversals.push_back(fmt::format("with {}, {} overtakes {}", text("case"), text("variant"), text("overtakes")));
  }
  const std::string opening =
      fmt::format("Ranking by {}{}, best first:", criterion_named(summary.at("ranked_by").get<std::string>()).label,
                  summary.at("seeds") == 1 ? " on one seed, which may be noise" : "");
  if (orders.size() == 1) return body.add(Paragraph{opening + ' ' + orders.front().value});
  body.add(Paragraph{opening});
  BulletList cases;
  for (const auto& [name, order] : orders) cases.items.push_back(fmt::format("{}: {}", name, order));
  body.add(std::move(cases));
  if (baseline.mean("multi_node_share") == 0) {
    body.add(Paragraph{"No job spans several nodes, so there is no communication share to vary."});
  } else if (reversals.empty()) {
    body.add(Paragraph{"The ranking holds: on this metric, no two variants swap places by more than the noise."});
  } else {
    body.add(Paragraph{"The ranking does not hold: " + join(reversals, "; ") + '.'});
  }
}

void add_cost_against_performance(Body& body, const std::vector<VariantView>& variants, std::string_view ranked_by) {
  const auto all_have = [&](std::string_view metric) {
    return std::ranges::all_of(variants, [&](const VariantView& variant) { return variant.has(metric); });
  };
  if (!all_have("cost.usd_per_year") || !all_have(ranked_by)) return;
  std::string_view metric = ranked_by;
  double unit = 1;
  Chart chart{.kind = Chart::Kind::kPoints,
              .x_label = "cost of a year, $M",
              .y_label = std::string(criterion_named(ranked_by).label)};
  if (all_have("cost.backlog.goodput")) {
    metric = "cost.backlog.goodput";
    unit = 0.01;
    chart.y_label = "goodput with a full backlog, %";
  } else if (ranked_by.ends_with("_s.mean")) {
    const TimeAxis time(variants.front().mean(ranked_by));
    unit = time.size_s;
    chart.y_label += ", " + time.unit;
  }
  const bool has_own_colour = variants.size() <= kMaxVariantColours;
  for (const VariantView& variant : variants) {
    if (has_own_colour || chart.series.empty()) chart.series.push_back({has_own_colour ? variant.name : "variants"});
    Series& series = chart.series.back();
    series.x.push_back(variant.mean("cost.usd_per_year") / 1e6);
    series.y.push_back(variant.mean(metric) / unit);
    series.y_ends.insert(series.y_ends.end(), {variant[metric].low() / unit, variant[metric].high() / unit});
    series.labels.push_back(variant.name);
  }
  body.add_detail(Heading{"Cost against performance",
                          "The bars are 95% intervals. Most of their length comes from each seed's workload, which all "
                          "variants share, so the differences are more certain than they look here."});
  body.add(std::move(chart));
}

void add_replay_of_baseline(Body& body, const VariantView& baseline) {
  Body section;
  add_replay_section(section, baseline);
  for (DocumentPart& part : section.parts) {
    if (auto* heading = std::get_if<Heading>(&part.content)) {
      heading->introduction = fmt::format("For the baseline, {}. The charts and the misses are of the first seed. {}",
                                          baseline.name, heading->introduction);
    }
    if (part.visibility != DocumentPart::Visibility::kTerminalOnly) body.add_detail(std::move(part.content));
  }
}

/// The answer of a comparison that has no verdict on cost, as where no job ran.
std::string ranking_answer(const std::string& best, std::string_view ranked_by, const Table* rankings) {
  const bool is_tied = rankings != nullptr && rankings->rows() > 1 && (*rankings)["is_tied"].number(1) > 0;
  const std::string_view label = criterion_named(ranked_by).label;
  if (!is_tied) return fmt::format("{} ranks first by {}.", best, label);
  return fmt::format("{} and {} tie for first place by {}, within the noise.", best, (*rankings)["variant"].text(1),
                     label);
}

Document comparison_document(const nlohmann::json& summary, const Results& results) {
  const std::vector<VariantView> variants = views_of_variants(summary.at("variants"), results);
  const VariantView& baseline = variants.at(0);
  const nlohmann::json cheapest = summary.value("cheapest", nlohmann::json::object());
  const bool has_winner = cheapest.contains("variant") && !cheapest["variant"].is_null();
  const std::string best = has_winner ? cheapest["variant"] : summary.at("rankings").at(0).at("order").at(0);
  const std::string ranked_by = summary.at("ranked_by");
  const Table* rankings = find_table(results.tables, "rankings");
  Document document{
      .title = fmt::format("{} × {}. The first simulates {} on {}.", counted(std::ssize(variants), "variant"),
                           counted(summary.at("seeds"), "seed"), readable_seconds(baseline.mean("duration_s")),
                           counted(baseline.count("gpus"), "GPU")),
      .answer = cheapest.value("answer", ranking_answer(best, ranked_by, rankings)),
      .caveats = cheapest.value("unless", std::vector<std::string>())};
  open_with_verdict(document, cheapest);
  open_with_audit(document, summary);
  Body& body = document.body;
  if (baseline.mean("jobs.submitted") > 0 || baseline.mean("overview.has_jobs") > 0) {
    body.add(
        Paragraph{fmt::format("{} per run, at an offered load of {:.2f}. Multi-node jobs have {} of the GPU-hours.",
                              counted(baseline.count("jobs.submitted"), "job"), baseline.mean("offered_load"),
                              percent(baseline.mean("multi_node_share")))});
  }
  if (const std::string replay = replay_sentence(baseline); !replay.empty()) {
    document.caveats.push_back(fmt::format("The baseline, {}, against the trace's recorded starts: {}{}", baseline.name,
                                           lower(replay.substr(0, 1)), replay.substr(1)));
  }
  ComparisonTables tables = comparison_tables(variants);
  add_break_even_row(tables.main, summary["variants"]);
  add_variant_table(body, std::move(tables.main));
  body.add(
      Caption{fmt::format("{} Under a figure is its difference from {}, paired by seed. ~ marks a difference that "
                          "is within the noise, and so inconclusive.",
                          kIntervalLegend, baseline.name)});
  if (tables.breakdown.rows.size() > 1) {
    body.add(Heading{"Losses, tenants and job sizes"});
    add_variant_table(body, std::move(tables.breakdown));
  }
  if (rankings != nullptr) {
    body.add(Heading{"Ranking", "~ joins variants that are within the noise of each other."});
    add_rankings(body, *rankings, summary, baseline);
  }
  add_audit_section(body, summary);
  add_replay_of_baseline(body, baseline);
  add_design_sections(
      body, variants,
      to_index(std::ranges::find(variants, best, &VariantView::name) - variants.begin()) % variants.size());
  add_cost_against_performance(body, variants, ranked_by);
  return document;
}

std::vector<std::string> comparison_options(const nlohmann::json& summary) {
  std::vector<std::string> words{"--seeds", compact_json(summary.at("seeds"))};
  for (const nlohmann::json& axis : summary.value("vary", nlohmann::json::array()))
    words.insert(words.end(), {"--vary", axis});
  if (summary.at("rankings").size() > 1) words.emplace_back("--sensitivity");
  add_audit_option(words, summary);
  return words;
}

const Registry<ReportKind>::Add kComparisonReport({"compare", comparison_document, comparison_options});

}  // namespace
}  // namespace tenantsim
