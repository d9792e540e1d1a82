#include "studies/plan/plan_results.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "io/scenario/prepared_scenario.hpp"
#include "metrics/run_tables.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "metrics/table/table_builder.hpp"
#include "render/number_text.hpp"
#include "render/text_table.hpp"
#include "sim/line_wrap.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"
#include "studies/audit/audit_output.hpp"
#include "studies/common/assumptions.hpp"
#include "studies/common/cost_text.hpp"
#include "studies/common/metric_kinds.hpp"
#include "studies/common/study_diagnostics.hpp"
#include "studies/common/study_json.hpp"
#include "studies/common/work_done.hpp"
#include "studies/plan/acceptance.hpp"
#include "studies/plan/plan_document.hpp"
#include "studies/report/chart_tables.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;
using ShortlistRows = std::vector<std::vector<std::string>>;

constexpr std::size_t kShortlistLength = 6;
constexpr std::size_t kSkipReasonsShown = 3;
/// Only the chosen design has all its metrics stored.
constexpr auto kMetricsOfEveryDesign = std::to_array<std::string_view>(
    {"cost.capital_usd", "cost.usd_per_year", kDemandCost, "cost.facility_kw", "cost.racks", "jct_s.mean", "wait_s.p95",
     "gpu_slowdown", "utilization", "deferred_share", "storage.writes.time_s.p99", "faults.recovery_s.p95",
     "cost.backlog.useful_gpu_hours", kBacklogCost});

std::string objective_bound_text(const Objective& objective) { return value_text({objective.most}, objective.style); }

/// The chosen design and the next best that meet the objectives. If none does, those that come nearest.
std::vector<const CandidateDesign*> shortlist_of(const Plan& plan) {
  std::vector<const CandidateDesign*> designs;
  for (const CandidateDesign& design : plan.simulated) {
    if (design.misses.empty() || plan.chosen() == nullptr) designs.push_back(&design);
  }
  stable_sort_indirect(designs, {}, [&](const CandidateDesign* design) {
    double worst = 1;
    for (const Objective& objective : plan.objectives)
      worst = std::max(worst, ratio((*design)[objective.metric].mean, objective.most));
    const double work = plan.seeks_work ? (*design)["cost.backlog.useful_gpu_hours"].mean : 0;
    return std::tuple(design != plan.chosen(), design->leaves_work_undone, design->misses.size(), worst, -work);
  });
  designs.resize(std::min(designs.size(), kShortlistLength));
  return designs;
}

ShortlistRows shortlist_rows(const Plan& plan) {
  const bool none = plan.chosen() == nullptr;
  ShortlistRows rows{{none ? "nearest designs" : "best designs", "seeds", "capital", "a year",
                      plan.seeks_work ? "a useful GPU-hour, kept full" : "a useful GPU-hour"}};
  for (const Objective& objective : plan.objectives)
    rows[0].push_back(fmt::format("{} ≤ {}", objective.label, objective_bound_text(objective)));
  if (none) rows[0].emplace_back("misses");
  for (const CandidateDesign* design : shortlist_of(plan)) {
    rows.push_back({design->label, std::to_string(design->seeds()), dollars((*design)["cost.capital_usd"].mean),
                    dollars(design->yearly_usd()),
                    dollars((*design)[plan.seeks_work ? kBacklogCost : kDemandCost].mean)});
    for (const Objective& objective : plan.objectives)
      rows.back().push_back(value_text((*design)[objective.metric], objective.style));
    if (none) rows.back().push_back(join(design->misses, ", "));
  }
  return rows;
}

std::vector<std::string> plan_caveats(const Plan& plan) {
  std::vector<std::string> caveats = plan.verdict ? plan.verdict->caveats() : std::vector<std::string>();
  for (std::size_t i = 0; i < std::min(plan.skip_reasons.size(), kSkipReasonsShown); ++i)
    caveats.push_back("Some designs were not simulated: " + without_location(plan.skip_reasons[i], plan.base));
  const CandidateDesign* chosen = plan.chosen();
  if (chosen == nullptr) {
    if (!plan.simulated.empty() && std::ranges::all_of(plan.simulated, &CandidateDesign::leaves_work_undone)) {
      for (const Shortfall& least :
           shortfalls_of(shortlist_of(plan).front()->runs.sampler(), plan.base.scenario.checks)) {
        caveats.push_back(fmt::format("No design completes all the work. As for the nearest one, {}. {}", least.text(),
                                      least.remedy()));
      }
    }
    const std::string covered =
        plan.node_counts.empty() ? ""
                                 : fmt::format("The search covered {} to {}. ", with_commas(*plan.node_counts.begin()),
                                               counted(*plan.node_counts.rbegin(), "node"));
    caveats.push_back(covered + "Widen plan.search, or relax an objective or a limit.");
    return caveats;
  }
  const auto is_inconclusive = [](const CandidateDesign& design, const Objective& objective) {
    return design[objective.metric].high() > objective.most;
  };
  const auto clearly_meets_all = [&](const CandidateDesign& design) {
    return design.misses.empty() && std::ranges::none_of(plan.objectives, [&](const Objective& objective) {
             return is_inconclusive(design, objective);
           });
  };
  if (!clearly_meets_all(*chosen)) {
    const auto unsure = std::ranges::find_if(
        plan.objectives, [&](const Objective& objective) { return is_inconclusive(*chosen, objective); });
    const auto sure = std::ranges::find_if(plan.simulated, clearly_meets_all);
    caveats.push_back(fmt::format(
        "The {} of {} is inconclusive after {}: the mean meets the objective, but part of the 95% interval does not. "
        "{}",
        unsure->label, chosen->label, counted(chosen->seeds(), "seed"),
        sure == plan.simulated.end()
            ? "A higher plan.max_seeds would narrow the interval."
            : fmt::format("The cheapest simulated design that clearly meets every objective is {}, for {} more a year.",
                          sure->label, dollars(sure->yearly_usd() - chosen->yearly_usd()))));
  }
  if (plan.seeds == 1) caveats.emplace_back("Only one seed was simulated, so there are no confidence intervals.");
  if (chosen->has_fewest_listed && !plan.seeks_work)
    caveats.emplace_back(
        "The chosen design has the smallest node count in plan.search.nodes, so even fewer nodes may be enough.");
  if (const double assumed = (*chosen)["cost.assumed_share"].mean; assumed > 0)
    caveats.push_back(assumed_prices(assumed));
  return caveats;
}

Json designs_json(const Plan& plan) {
  Json designs = Json::array();
  for (const CandidateDesign& design : plan.simulated) {
    Json entry{{"name", design.name},
               {"set", json_of(design.set)},
               {"seeds", design.seeds()},
               {"misses", design.misses},
               {"on_frontier", design.on_frontier}};
    for (const auto& [metric, samples] : design.runs.metrics) {
      if (&design == plan.chosen() || std::ranges::count(kMetricsOfEveryDesign, metric) > 0)
        entry["metrics"][metric] = json_of(design[metric]);
    }
    designs.push_back(std::move(entry));
  }
  return designs;
}

Table designs_table(const Plan& plan) {
  using Row = const CandidateDesign&;
  TableBuilder table("designs", plan.simulated);
  table.names("design", [](Row r) { return r.name; });
  for (std::size_t key = 0; !plan.simulated.empty() && key < plan.simulated.front().set.size(); ++key)
    table.text(plan.simulated.front().set[key].key, [&](Row r) { return r.set[key].value; });
  table.integer("seeds", "count", [](Row r) { return r.seeds(); });
  table.text("misses", [](Row r) { return join(r.misses, ", "); });
  table.integer("on_frontier", "flag", [](Row r) { return static_cast<int>(r.on_frontier); });
  for (const std::string_view metric : kMetricsOfEveryDesign) {
    if (plan.simulated.empty() || plan.simulated.front().runs.samples(metric) == nullptr) continue;
    table.number(metric, plan.simulated.front().runs.metrics.find(metric)->second.unit,
                 [&](Row r) { return only_if(!r[metric].empty, r[metric].mean); });
  }
  return table.finish();
}

void add_chosen_design(const Plan& plan, const CandidateDesign& chosen, Json& json, CommandResults& output) {
  Results& results = output.results;
  const PreparedScenario setup = plan.setup_of(chosen.set);
  const Outcome outcome = simulate(setup, results.seed);
  for (const AcceptanceTest& row : acceptance_tests_of(setup, plan.pool, outcome))
    json["acceptance"].push_back({{"test", row.test},
                                  {"how", row.how},
                                  {"expect", row.value},
                                  {"unit", row.unit},
                                  {"margin", row.margin ? Json(*row.margin) : Json()}});
  json["chosen"] = chosen.name;
  json["cheapest"] = json_of(*plan.verdict);
  json["margins"] = margin_basis(setup, plan.pool);
  output.extra_files = {{std::string(kDesignFileName), setup.resolved},
                        {std::string(kAcceptanceFileName), markdown_text(acceptance_sheet(json))}};
  for (const Table& table : chart_tables(run_tables(setup, outcome, summarise(setup, outcome)), outcome.end.seconds()))
    stack(table, chosen.name, results.tables);
  stack(bom_table(setup.bill), chosen.name, results.tables);
  results.tables.push_back(remarks_table(setup, output.diagnostics, chosen.runs.summaries.front()));
}

void warn_of_unused_quotes(const Plan& plan, std::vector<std::string>& warnings) {
  for (const auto& [name, set] : plan.base.scenario.variants) {
    if (std::ranges::none_of(set, [](const Override& change) { return change.key.starts_with("costs"); })) continue;
    warnings.push_back(
        fmt::format("`plan` makes its own designs, so it does not use the costs of variants such as {}. Move the "
                    "products' quotes to the scenario's own costs.items.",
                    quote(name)));
    break;
  }
  if (!plan.verdict) return;
  for (const Named<ItemConfig>& item : plan.base.scenario.costing().items) {
    const auto is_it = [&](const ContestPrice& price) { return std::ranges::count(price.keys, item.name) > 0; };
    if (item.value.usd.value_or(0) == 0 || std::ranges::any_of(plan.verdict->contest.prices, is_it)) continue;
    warnings.push_back(
        plan.base.origins.locate("costs.items." + item.name, "no design of the verdict pays this price."));
  }
}

/// Only those of the designs that are shown. The others were simulated just to rule them out.
Diagnostics shortlist_diagnostics(const Plan& plan) {
  StudyDiagnostics all;
  for (const CandidateDesign* design : shortlist_of(plan)) {
    for (const Diagnostics& remarks : design->remarks) all.add(design->name, remarks);
  }
  Diagnostics merged = all.merged();
  for (std::string& warning : audit_warnings(plan.audit)) merged.warnings.push_back(std::move(warning));
  warn_of_unused_quotes(plan, merged.warnings);
  return merged;
}

}  // namespace

CommandResults plan_results(const Plan& plan) {
  const CandidateDesign* chosen = plan.chosen();
  const std::string answer = plan.verdict ? plan.verdict->answer : "No design meets the objectives within the limits.";
  const std::vector<std::string> caveats = plan_caveats(plan);
  Json json{{"format_version", kFormatVersion},
            {"seed", plan.base.scenario.seed},
            {"seeds", plan.seeds},
            {"answer", answer},
            {"unless", caveats},
            {"shortlist", shortlist_rows(plan)},
            {"designs", designs_json(plan)},
            {"audit", json_of(plan.audit)},
            {"acceptance", Json::array()}};
  CommandResults output{
      {"plan", plan.base.scenario.seed_at(), plan.base.resolved, "", {designs_table(plan), audit_table(plan.audit)}},
      shortlist_diagnostics(plan)};
  json["warnings"] = output.diagnostics.warnings;
  if (chosen != nullptr) {
    add_chosen_design(plan, *chosen, json, output);
  } else {
    output.results.tables.push_back(remarks_table(plan.base, output.diagnostics));
  }
  output.results.summary = text_of_json(json);
  return output;
}

}  // namespace tenantsim
