#include "studies/compare/cheapest.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/core.h>

#include "render/number_text.hpp"
#include "sim/text.hpp"
#include "studies/common/cost_text.hpp"
#include "studies/compare/ranking.hpp"
#include "studies/verdict/contest_builder.hpp"

namespace tenantsim {
namespace {

bool all_runs_have(const std::vector<Runs>& variants, std::string_view metric) {
  return std::ranges::all_of(variants, [&](const Runs& runs) {
    const std::vector<double>* samples = runs.samples(metric);
    return samples != nullptr && std::ranges::none_of(*samples, [](double value) { return std::isnan(value); });
  });
}

std::vector<UnitCost> unit_costs(const Runs& runs, std::string_view metric) {
  std::vector<UnitCost> costs;
  costs.reserve(runs.summaries.size());
  for (const Summary& run : runs.summaries)
    costs.push_back(metric == kBacklogCost ? *run.cost->backlog : run.cost->at_demand);
  return costs;
}

/// The contest applies the budget itself, since it depends on the prices.
std::vector<WorkRank> ranks_without_budget(const std::vector<Runs>& variants) {
  std::vector<Sampler> designs;
  std::ranges::transform(variants, std::back_inserter(designs), [](const Runs& runs) -> Sampler {
    return [all = runs.sampler()](std::string_view metric) {
      return metric == "cost.limits.budget" ? std::vector<double>() : all(metric);
    };
  });
  return work_ranks(designs);
}

Contest contest_of(const Comparison& comparison, const std::vector<Runs>& runs, std::string_view metric) {
  Contest contest{.unit = "per useful GPU-hour", .found = comparison.audit.found_errors()};
  contest.definition = fmt::format("{} Its cost covers {}, {}.{}",
                                   useful_gpu_hour_definition(comparison.variants.all.front().setup->layout),
                                   what_cost_covers(comparison.baseline_scenario()),
                                   metric == kBacklogCost ? "with the cluster kept full" : "at the simulated demand",
                                   power_limit_sentence(comparison.baseline_scenario()));
  const auto has_real_fabric = [](const Variant& one) {
    return one.setup->scenario.fabric.model().mechanisms.has_value();
  };
  const bool has_real_fabrics = std::ranges::any_of(comparison.variants.all, has_real_fabric);
  const std::vector<WorkRank> ranks = ranks_without_budget(runs);
  for (std::size_t v = 0; v < runs.size(); ++v) {
    const auto& [name, set, label, setup] = comparison.variants.all[v];
    const std::vector<UnitCost> costs = unit_costs(runs[v], metric);
    Contender& design = add_contender(contest, name, label, set, *setup, costs);
    set_scores(design, *runs[v].samples(metric), costs.size());
    for (const UnitCost& cost : costs) {
      design.per_dollar += yearly_cost_of_a_dollar(setup->scenario.costing()) / cost.yearly(cost.useful_gpu_hours) /
                           static_cast<double>(costs.size());
    }
    if (metric != kBacklogCost) design.correction = 1;  // At a given demand, a slower network does the same work.
    design.tier = ranks[v].tier;
    design.can_be_built = !ranks[v].exceeds_a_limit();
    if (design.tier > 0) design.shortcoming = ranks[v].reason();
    if (has_real_fabrics && !has_real_fabric(comparison.variants.all[v])) {
      design.can_be_built = false;
      design.shortcoming = "has a fabric that nobody sells";
    }
  }
  apply_corrections(contest);
  return contest;
}

class CheapestBuilder {
 public:
  CheapestBuilder(const Comparison& comparison, std::string_view metric)
      : comparison_(comparison),
        runs_(comparison.runs),
        found_{metric, Verdict(contest_of(comparison, runs_, metric))} {}

  Cheapest finish() {
    found_.caveats = found_.verdict.caveats();
    if (order().size() > 1) {
      for (std::size_t v = 0; v < runs_.size(); ++v) found_.break_evens.push_back(break_even(v));
      add_communication();
      add_demand();
    }
    if (comparison_.seeds == 1 && order().size() > 1)
      found_.caveats.emplace_back("Only one seed was simulated, so the chances leave out the luck of the workload.");
    if (std::ranges::any_of(comparison_.variants.all, [](const Variant& one) { return one.setup->bill.has_owned(); })) {
      found_.caveats.emplace_back(
          "The price of a design is what its changes cost. The cost of a useful GPU-hour also counts the value of the "
          "equipment that the site has, so a change wins if it adds work for less than the site's work costs now.");
    }
    const auto assumed = [](const Runs& runs) { return runs.mean("cost.assumed_share"); };
    if (const auto most = std::ranges::max_element(runs_, {}, assumed); assumed(*most) > 0) {
      const bool all_alike =
          std::ranges::all_of(runs_, [&](const Runs& runs) { return assumed(runs) == assumed(*most); });
      found_.caveats.push_back(assumed_prices(assumed(*most), all_alike ? "" : label(to_index(most - runs_.begin()))));
    }
    return std::move(found_);
  }

 private:
  const std::vector<std::size_t>& order() const { return found_.verdict.odds.order; }
  const std::string& label(std::size_t v) const { return found_.verdict.contest.contenders[v].label; }

  BreakEven break_even(std::size_t v) const {
    const std::size_t rival = order()[v == order().front() ? 1 : 0];
    const double yearly_rate = yearly_cost_of_a_dollar(comparison_.variants.all[v].setup->scenario.costing());
    const std::vector<UnitCost> own = unit_costs(runs_[v], found_.metric);
    const std::vector<UnitCost> other = unit_costs(runs_[rival], found_.metric);
    const std::vector<Contender>& designs = found_.verdict.contest.contenders;
    const double corrections = designs[rival].correction / designs[v].correction;
    std::vector<double> room;
    for (std::size_t seed = 0; seed < own.size(); ++seed) {
      const double allowed = corrections * other[seed].usd_per_useful_gpu_hour() * own[seed].useful_gpu_hours;
      room.push_back(own[seed].yearly(allowed - own[seed].spending.total_usd()) / yearly_rate);
    }
    return {rival, student_estimate(room)};
  }

  /// Says only what was simulated.
  void add_communication() {
    if (runs_.front().mean("communication_share") == 0) return;
    if (comparison_.sensitivity.empty()) {
      found_.caveats.emplace_back(
          "Only the stated communication was simulated. With more of it, or with all-to-all traffic, another design "
          "may win: --sensitivity simulates those.");
    }
    for (const SensitivityCase& changed : comparison_.sensitivity) {
      if (!all_runs_have(changed.runs, found_.metric)) continue;
      const auto is_same = [&](const Runs& a, const Runs& b) { return a.mean(found_.metric) == b.mean(found_.metric); };
      if (std::ranges::equal(changed.runs, runs_, is_same)) {
        found_.caveats.push_back(
            fmt::format("The case \"{}\" changes no job, so it tests nothing here.", changed.name));
        continue;
      }
      const Verdict other(contest_of(comparison_, changed.runs, found_.metric));
      found_.caveats.push_back(fmt::format("{}: {}", changed.condition, other.answer));
      if (changed.factor != 1 && other.odds.order.front() != order().front()) found_.flip = changed.factor;
    }
  }

  void add_demand() {
    if (found_.metric != kBacklogCost) {
      found_.caveats.emplace_back(
          "No run with a full backlog was simulated. If all variants complete the same jobs, the one that costs least "
          "to own wins, however slow it is.");
    } else if (!comparison_.baseline_scenario().workload.backlog && all_runs_have(runs_, kDemandCost)) {
      const std::size_t best = Ranking(runs_, {kDemandCost}).best();
      found_.caveats.push_back(
          fmt::format("At the scenario's own demand and the assumed prices, {} costs the least: {} per useful "
                      "GPU-hour, at {} utilization.",
                      label(best), dollars(runs_[best].mean(kDemandCost)), percent(runs_[best].mean("utilization"))));
    }
  }

  const Comparison& comparison_;
  const std::vector<Runs>& runs_;
  Cheapest found_;
};

std::optional<std::string_view> cost_metric_of(const Comparison& comparison) {
  for (const std::string_view metric : {kBacklogCost, kDemandCost}) {
    if (all_runs_have(comparison.runs, metric)) return metric;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Contest> contest_of(const Comparison& comparison) {
  const std::optional<std::string_view> metric = cost_metric_of(comparison);
  return metric ? std::optional(contest_of(comparison, comparison.runs, *metric)) : std::nullopt;
}

std::optional<Cheapest> cheapest_of(const Comparison& comparison) {
  const std::optional<std::string_view> metric = cost_metric_of(comparison);
  return metric ? std::optional(CheapestBuilder(comparison, *metric).finish()) : std::nullopt;
}

}  // namespace tenantsim
