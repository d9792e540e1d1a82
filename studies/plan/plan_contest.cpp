#include "studies/plan/plan_contest.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "studies/common/quoted_rates.hpp"
#include "studies/verdict/contest_builder.hpp"

namespace tenantsim {
namespace {

constexpr double kDeviationsInInterval = 1.96;
/// Stands for the next size where the search has none.
constexpr double kBeyondTheSearch = 2;

/// The chance that the true means meet the objectives. They rise and fall together, so the least likely one decides.
double chance_to_be_enough(std::span<const Objective> objectives, const CandidateDesign& design) {
  double least = design.leaves_work_undone ? 0 : 1;
  for (const Objective& objective : objectives) {
    const Estimate value = design[objective.metric];
    const double room = objective.most - value.mean;
    const double reach = room >= 0 ? value.high() - value.mean : value.mean - value.low();
    const double chance =
        reach > 0 ? std::erfc(-kDeviationsInInterval * room / reach / std::numbers::sqrt2) / 2 : (room >= 0 ? 1 : 0);
    least = std::min(least, chance);
  }
  return least;
}

bool is_sized_by_budget(const Plan& plan, const CandidateDesign& design) {
  const std::vector<LimitUse>& limits = design.runs.summaries.front().cost->limits;
  const auto used = [&](std::string_view name) {
    const auto limit = std::ranges::find(limits, name, &LimitUse::name);
    return limit == limits.end() ? 0 : limit->used;
  };
  return plan.base.scenario.plan->search.nodes.empty() && used("budget") > used("site_power");
}

}  // namespace

std::vector<double> work_rates(const CandidateDesign& design) {
  std::vector<double> rates;
  for (const Summary& run : design.runs.summaries) {
    const std::optional<UnitCost>& full = run.cost->backlog;
    rates.push_back(full ? ratio(full->useful_gpu_hours, full->spending.hours) : 0);
  }
  return rates;
}

double size_deviation(std::span<const Objective> objectives, const CandidateDesign& design,
                      const CandidateDesign* smaller, std::optional<int> larger_nodes) {
  const auto squared_step = [&](double nodes) { return std::pow(std::log(nodes / design.nodes), 2); };
  double variance = (1 - chance_to_be_enough(objectives, design)) *
                    squared_step(larger_nodes ? *larger_nodes : kBeyondTheSearch * design.nodes);
  if (smaller != nullptr) variance += chance_to_be_enough(objectives, *smaller) * squared_step(smaller->nodes);
  return std::sqrt(variance);
}

Contest contest_among(const Plan& plan, const std::vector<CandidateDesign*>& designs) {
  Contest contest{.seeks_work = plan.seeks_work,
                  .unit = plan.seeks_work ? "useful GPU-hours an hour" : "a year at full use",
                  .found = plan.audit.found_errors()};
  const auto most_seeds = to_index(std::ranges::max(designs, {}, &CandidateDesign::seeds)->seeds());
  bool any_is_sized_by_budget = false;
  QuotedRates quoted_rates;
  for (const CandidateDesign* design : designs) {
    const PreparedScenario setup = plan.setup_of(design->set);
    quoted_rates.add(setup, design->set);
    std::vector<UnitCost> costs;
    costs.reserve(design->runs.summaries.size());
    for (const Summary& run : design->runs.summaries) costs.push_back(run.cost->backlog.value_or(run.cost->at_demand));
    Contender& contender = add_contender(contest, design->name, design->label, design->set, setup, costs);
    if (!plan.seeks_work) {
      contender.score = design->full_use_usd_per_year;
      contender.per_dollar = yearly_cost_of_a_dollar(setup.scenario.costing());
      expose(contest, contender,
             {"size " + design->node_type, "luck in how many " + design->nodes_in_words() + " are needed"},
             design->size_deviation);
      continue;
    }
    std::vector<double> scores = work_rates(*design);
    for (double& score : scores) score = 1 / score;
    set_scores(contender, scores, most_seeds);
    contest.definition = useful_gpu_hour_definition(setup.layout);
    if (!is_sized_by_budget(plan, *design)) continue;
    any_is_sized_by_budget = true;
    contender.per_dollar = contender.score / contender.purchase_usd;
    contender.budget_usd.reset();
  }
  contest.definition += plan.seeks_work ? " Each design is the largest of its kind within the limits, and is kept full."
                                        : "Each design is the smallest of its kind that meets the objectives on the "
                                          "same jobs. Its yearly cost covers " +
                                              what_cost_covers(plan.base.scenario) + '.';
  contest.definition += power_limit_sentence(plan.base.scenario);
  if (any_is_sized_by_budget)
    contest.definition += " At other prices the budget would buy more or fewer nodes, so the work is scaled to match.";
  apply_corrections(contest);
  return contest;
}

}  // namespace tenantsim
