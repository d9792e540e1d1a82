#include "studies/report/variant_view.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "metrics/table/checked_json.hpp"
#include "studies/report/chart_tables.hpp"

namespace tenantsim {
namespace {

using EstimatesByName = std::map<std::string, Estimate, std::less<>>;

void add_dotted_numbers(const nlohmann::json& json, const std::string& path, EstimatesByName& metrics) {
  if (json.is_number()) metrics.insert_or_assign(metrics.end(), path, Estimate{json.get<double>()});
  if (!json.is_object()) return;
  for (const auto& item : json.items())
    add_dotted_numbers(item.value(), path.empty() ? item.key() : path + '.' + item.key(), metrics);
}

EstimatesByName read_estimates(const nlohmann::json& json) {
  EstimatesByName all;
  for (const auto& item : json.items()) {
    Estimate value{item.value().at("mean").get<double>()};
    if (const nlohmann::json& interval = item.value().at("ci95"); interval.is_array())
      value.interval = Interval{interval.at(0), interval.at(1)};
    all.emplace_hint(all.end(), item.key(), value);
  }
  return all;
}

void add_overview_numbers(VariantView& view) {
  const Table* facts = view.table("overview");
  for (std::size_t row = 0; facts != nullptr && row < facts->rows(); ++row) {
    if (const double number = (*facts)["number"].number(row); !std::isnan(number))
      view.metrics["overview." + std::string((*facts)["name"].text(row))] = {number};
  }
}

/// The summary has 0 for a metric that no seed could measure. The table `runs` tells that from a true 0.
void mark_unmeasured(const Table& runs, std::vector<VariantView>& variants) {
  std::map<std::string_view, std::vector<std::size_t>> rows;
  for (std::size_t row = 0; row < runs.rows(); ++row) rows[runs["variant"].text(row)].push_back(row);
  const std::vector<std::size_t>& baseline = rows[variants.front().name];
  for (VariantView& variant : variants) {
    const std::vector<std::size_t>& own = rows[variant.name];
    for (const Column& column : runs.columns) {
      if (column.kind != Column::Kind::kNumber) continue;
      bool is_measured = false;
      bool is_paired = false;
      for (std::size_t seed = 0; seed < std::min(own.size(), baseline.size()); ++seed) {
        if (std::isnan(column.numbers[own[seed]])) continue;
        is_measured = true;
        is_paired = is_paired || !std::isnan(column.numbers[baseline[seed]]);
      }
      if (!is_paired) variant.differences.erase(column.name);
      if (is_measured) continue;
      if (const auto found = variant.metrics.find(column.name); found != variant.metrics.end())
        found->second.empty = true;
    }
  }
}

}  // namespace

Estimate VariantView::operator[](std::string_view metric) const {
  const auto found = metrics.find(metric);
  // The summary has 0 for the price of no work.
  const bool absent =
      found == metrics.end() || (metric.ends_with("usd_per_useful_gpu_hour") && found->second.mean == 0);
  return absent ? Estimate{.empty = true} : found->second;
}

std::int64_t VariantView::count(std::string_view metric) const { return std::llround(mean(metric)); }

std::string VariantView::text(std::string_view metric, NumberFormat format) const {
  return value_text((*this)[metric], format);
}

std::string VariantView::overview(std::string_view fact) const {
  const Table* facts = table("overview");
  for (std::size_t row = 0; facts != nullptr && row < facts->rows(); ++row) {
    if ((*facts)["name"].text(row) == fact) return std::string((*facts)["text"].text(row));
  }
  return "";
}

const Table* VariantView::table(std::string_view table_name) const {
  const Table* found = find_table(tables, table_name);
  return found != nullptr && found->rows() > 0 ? found : nullptr;
}

std::vector<std::string> VariantView::names_between(std::string_view prefix, std::string_view suffix) const {
  std::vector<std::string> names;
  for (auto entry = metrics.lower_bound(prefix); entry != metrics.end() && entry->first.starts_with(prefix); ++entry) {
    const std::string_view rest = std::string_view(entry->first).substr(prefix.size());
    if (rest.ends_with(suffix)) names.emplace_back(rest.substr(0, rest.size() - suffix.size()));
  }
  return names;
}

std::vector<std::string> VariantView::tenants(std::size_t most) const {
  std::vector<std::tuple<double, double, std::string>> ranked;
  for (const std::string& tenant : names_between("tenants.", ".jobs.submitted"))
    ranked.emplace_back(-mean("tenants." + tenant + ".gpu_hours"), -mean("tenants." + tenant + ".wait_s.mean"), tenant);
  std::ranges::sort(ranked);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(ranked.size(), most); ++i) names.push_back(std::get<std::string>(ranked[i]));
  return names;
}

std::vector<std::string> VariantView::job_sizes() const {
  std::vector<std::string> bands = names_between("sizes.", ".jobs.submitted");
  std::erase_if(bands, [&](const std::string& band) { return mean("sizes." + band + ".jobs.submitted") == 0; });
  std::ranges::sort(bands, {}, [](const std::string& band) { return std::strtol(band.c_str(), nullptr, 10); });
  return bands;
}

VariantView view_of_run(const nlohmann::json& summary, const Results& results) {
  VariantView view{"this run"};
  add_dotted_numbers(summary, "", view.metrics);
  view.tables = chart_tables(results.tables, view.mean("duration_s"));
  for (const std::string_view name : {"overview", "bom", "ledger", "step_plans"}) {
    if (const Table* table = find_table(results.tables, name)) view.tables.push_back(*table);
  }
  add_overview_numbers(view);
  return view;
}

std::vector<VariantView> views_of_variants(const nlohmann::json& variants, const Results& results) {
  std::vector<Table> stacked;
  std::ranges::copy_if(results.tables, std::back_inserter(stacked), [](const Table& table) {
    return table.name != "runs" && table.name != "variants" && table.name != "rankings";
  });
  std::vector<VariantView> all;
  for (const nlohmann::json& variant : variants) {
    VariantView& view = all.emplace_back(VariantView{variant.at("name"), read_estimates(variant.at("metrics"))});
    if (variant.contains("differences")) view.differences = read_estimates(variant["differences"]);
    view.routing = variant.value("routing", "");
    view.tables = unstack(stacked, view.name);
    add_overview_numbers(view);
  }
  if (const Table* runs = find_table(results.tables, "runs"); runs != nullptr && !all.empty())
    mark_unmeasured(*runs, all);
  return all;
}

}  // namespace tenantsim
