#include "studies/compare/comparison_results.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "io/scenario/prepared_scenario.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/text.hpp"
#include "studies/audit/audit_output.hpp"
#include "studies/common/assumptions.hpp"
#include "studies/common/study_json.hpp"
#include "studies/compare/cheapest.hpp"
#include "studies/compare/ranking.hpp"
#include "studies/report/overview.hpp"
#include "topologies/blocks.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

Json variant_json(const Variant& variant, const Runs& runs, const Runs& baseline) {
  Json json{{"name", variant.name},
            {"set", json_of(variant.set)},
            {"routing", variant.setup->scenario.routing()},
            {"unused", Json::array()},
            {"differences", Json::object()}};
  for (const UnusedSetting& unused : variant.setup->unused()) json["unused"].push_back(unused.key);
  for (const auto& [name, samples] : runs.metrics) {
    json["metrics"][name] = json_of(runs[name]);
    if (const std::vector<double>* base = baseline.samples(name); base != nullptr && &runs != &baseline) {
      Estimate difference = paired_difference(samples.values, *base);
      // A figure that cannot be negative cannot fall by more than the baseline has.
      if (difference.interval && std::ranges::none_of(samples.values, [](double value) { return value < 0; }))
        difference.interval->low = std::min(difference.mean, std::max(difference.low(), -mean_of(*base)));
      Json& entry = json["differences"][name] = json_of(difference);
      entry["within_noise"] = difference.interval ? Json(difference.within_noise()) : Json();
    }
  }
  return json;
}

void add_cheapest(const Cheapest& cheapest, const std::vector<Variant>& variants, Json& json) {
  json["cheapest"] = json_of(cheapest.verdict);
  json["cheapest"].update({{"by", cheapest.metric},
                           {"unless", cheapest.caveats},
                           {"communication_flip", cheapest.flip ? Json(*cheapest.flip) : Json()}});
  for (std::size_t v = 0; v < cheapest.break_evens.size(); ++v) {
    Json& entry = json["variants"][v]["break_even_usd"] = json_of(cheapest.break_evens[v].usd);
    entry["against"] = variants[cheapest.break_evens[v].against].name;
  }
}

Table comparison_runs_table(const Comparison& comparison) {
  const std::vector<Variant>& variants = comparison.variants.all;
  const auto seeds = static_cast<std::size_t>(comparison.seeds);
  const auto each_run = [&](auto add) {
    for (std::size_t run = 0; run < variants.size() * seeds; ++run) add(run / seeds, run % seeds);
  };
  Table table{"runs"};
  Column& names = table.add("variant", Column::Kind::kText);
  each_run([&](std::size_t v, std::size_t) { names.add_text(variants[v].name); });
  for (std::size_t axis = 0; axis < comparison.variants.keys.size(); ++axis) {
    if (comparison.variants.keys[axis] == "seed") continue;
    Column& values = table.add(comparison.variants.keys[axis], Column::Kind::kText);
    each_run([&](std::size_t v, std::size_t) { values.add_text(variants[v].set[axis].value); });
  }
  Column& seed = table.add("seed", Column::Kind::kInteger, "index");
  each_run([&](std::size_t v, std::size_t s) {
    seed.add_integer(static_cast<std::int64_t>(comparison.runs[v].summaries[s].seed));
  });

  std::map<std::string_view, std::string_view> units;
  for (const Runs& runs : comparison.runs) {
    for (const auto& [name, samples] : runs.metrics) units.emplace(name, samples.unit);
  }
  for (const auto& metric : units) {
    Column& column = table.add(metric.first, Column::Kind::kNumber, metric.second);
    each_run([&](std::size_t v, std::size_t s) {
      const std::vector<double>* samples = comparison.runs[v].samples(metric.first);
      column.add_number(samples != nullptr ? std::optional((*samples)[s]) : std::nullopt);
    });
  }
  return table;
}

Table variants_table(const Comparison& comparison) {
  Table table{"variants"};
  Column& names = table.add("variant", Column::Kind::kText);
  Column& routing = table.add("routing", Column::Kind::kText);
  Column& scenarios = table.add("scenario", Column::Kind::kText);
  for (const Variant& variant : comparison.variants.all) {
    names.add_name(variant.name);
    routing.add_text(variant.setup->scenario.routing());
    scenarios.add_name(variant.setup->resolved);
  }
  return table;
}

Table variant_overview(const PreparedScenario& setup) {
  Overview facts;
  if (setup.scenario.fabric.has_network()) facts.add("fabric", setup.scenario.fabric.kind);
  facts.add("has_jobs", setup.scenario.has_jobs() ? 1.0 : 0.0);
  facts.add("is_backlog", setup.scenario.workload.backlog ? 1.0 : 0.0);
  if (setup.topology) {
    facts.add("switches", static_cast<double>(setup.topology->switches()));
    facts.add("oversubscription", Blocks(*setup.topology).oversubscription());
  }
  return facts.finish();
}

/// Each case's variants, from best to worst.
Table rankings_table(const std::vector<CaseRanking>& cases, const std::vector<Variant>& variants) {
  Table table{"rankings"};
  Column& case_names = table.add("case", Column::Kind::kText);
  Column& names = table.add("variant", Column::Kind::kText);
  Column& tied = table.add("is_tied", Column::Kind::kInteger, "flag");
  Column& behind = table.add("behind", Column::Kind::kText);
  Column& overtakes = table.add("overtakes", Column::Kind::kText);
  for (const auto& [name, ranking, overtaken] : cases) {
    for (std::size_t place = 0; place < variants.size(); ++place) {
      const std::size_t v = ranking.order()[place];
      const WorkRank& work = ranking.work(v);
      std::vector<std::string> others;
      for (const std::size_t other : overtaken[v]) others.push_back(variants[other].name);
      case_names.add_text(name);
      names.add_text(variants[v].name);
      tied.add_integer(ranking.is_tied(place) ? 1 : 0);
      behind.add_text(work.tier > 0 ? fmt::format("{} {}", work.verb, work.noun) : "");
      overtakes.add_text(join(others, " and "));
    }
  }
  return table;
}

std::string comparison_json(const Comparison& comparison, const std::vector<CaseRanking>& cases,
                            const Diagnostics& diagnostics) {
  const std::vector<Variant>& variants = comparison.variants.all;
  Json json{{"format_version", kFormatVersion},
            {"seed", comparison.baseline_scenario().seed},
            {"seeds", comparison.seeds},
            {"baseline", variants.front().name},
            {"ranked_by", criterion_of(comparison).metric},
            {"audit", json_of(comparison.audit)},
            {"warnings", diagnostics.warnings}};
  for (std::size_t v = 0; v < variants.size(); ++v) {
    json["variants"].push_back(variant_json(variants[v], comparison.runs[v], comparison.runs.front()));
  }
  json["vary"] = comparison.variants.vary;
  if (const std::optional<Cheapest> cheapest = cheapest_of(comparison)) add_cheapest(*cheapest, variants, json);
  for (const auto& [name, ranking, overtaken] : cases) {
    Json entry{{"case", name}, {"holds", std::ranges::all_of(overtaken, &std::vector<std::size_t>::empty)}};
    for (const std::size_t v : ranking.order()) entry["order"].push_back(variants[v].name);
    for (std::size_t v = 0; v < variants.size(); ++v) {
      if (ranking.work(v).tier > 0) entry["behind"][variants[v].name] = ranking.work(v).verb;
    }
    json["rankings"].push_back(entry);
  }
  return text_of_json(json);
}

}  // namespace

Results comparison_results(const Comparison& comparison, const Diagnostics& diagnostics) {
  const std::vector<CaseRanking> cases = rank_cases(comparison);
  Results results{"compare",
                  comparison.baseline_scenario().seed_at(),
                  comparison.variants.base_scenario,
                  comparison_json(comparison, cases, diagnostics),
                  {comparison_runs_table(comparison), variants_table(comparison)}};
  for (const Variant& variant : comparison.variants.all)
    stack(bom_table(variant.setup->bill), variant.name, results.tables);
  results.tables.insert(results.tables.end(), comparison.details.begin(), comparison.details.end());
  results.tables.push_back(audit_table(comparison.audit));
  results.tables.push_back(rankings_table(cases, comparison.variants.all));
  for (const Variant& variant : comparison.variants.all)
    stack(variant_overview(*variant.setup), variant.name, results.tables);
  const PreparedScenario& baseline = *comparison.variants.all.front().setup;
  results.tables.push_back(remarks_table(baseline, diagnostics, comparison.runs.front().summaries.front()));
  return results;
}

}  // namespace tenantsim
