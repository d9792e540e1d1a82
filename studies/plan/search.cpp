#include "studies/plan/search.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "engine/simulate.hpp"
#include "io/scenario/quoted_sums.hpp"
#include "render/number_text.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"
#include "studies/common/check.hpp"
#include "studies/common/full_load_run.hpp"
#include "studies/common/parallel.hpp"
#include "studies/common/work_done.hpp"
#include "studies/plan/design_space.hpp"
#include "studies/plan/plan_contest.hpp"

namespace tenantsim {
namespace {

/// Seeds are added up to this count and then to its doublings, whatever the search began with, so that searches which
/// began differently end with the same runs. The chosen design gets at least this many.
constexpr int kFirstSeedRung = 10;
/// A design that does this much less work than the best gets no more seeds, since luck moves the work by far less.
constexpr double kContendingWork = 0.95;
/// Nor does one that costs this much more than the best. Prices alone can bridge a smaller gap between two fabrics.
constexpr double kContendingCost = 1.05;

/// A family, and what is known of it so far.
struct SearchedFamily : DesignFamily {
  std::map<int, CandidateDesign> simulated;  ///< By node count.
  std::set<std::string> skip_reasons;
};

class DesignSearch {
 public:
  DesignSearch(Plan& plan, std::vector<DesignFamily> families, int threads) : plan_(plan), threads_(threads) {
    for (DesignFamily& family : families) families_.push_back({std::move(family)});
    if (plan.seeks_work) base_full_load_.emplace(plan.setup_of({}), /*by_default=*/true, plan.cache);
  }

  void run(const std::function<void(double)>& progress) {
    const double part_of_runs = progress_before_audit(plan_.audit.requested);
    std::atomic<int> done = 0;
    run_in_parallel(families_.size(), threads_, [&](std::size_t i) {
      choose_counts(families_[i]);
      bisect(families_[i]);
      if (progress) progress(part_of_runs * 0.5 * ++done / static_cast<double>(families_.size()));
    });
    share_counts();
    for (int round = 2; add_seeds(); ++round) {
      share_counts();
      if (progress) progress(part_of_runs * round / (round + 1));  // How many rounds it takes is not known.
    }
    audit_finalists(progress);
    std::set<std::string> causes;
    for (SearchedFamily& family : families_) {
      for (auto& [nodes, design] : family.simulated) plan_.simulated.push_back(std::move(design));
      causes.merge(family.skip_reasons);
    }
    plan_.skip_reasons.assign(causes.begin(), causes.end());
  }

 private:
  Overrides with_nodes(Overrides set, int nodes) const {
    set.insert(set.begin(), {"pools." + plan_.pool + ".nodes", std::to_string(nodes)});
    return set;
  }

  /// Throws InputError.
  std::string_view limit_exceeded_by(const DesignFamily& family, int nodes) const {
    const PreparedScenario setup = plan_.setup_of(with_nodes(family.set, nodes));
    return exceeded_limit(limit_uses(setup.scenario, setup.bill));
  }

  /// Why the design cannot be bought, as a sentence about such designs. Empty if it can.
  std::string obstacle_to(const DesignFamily& family, int nodes) const {
    try {
      const std::string_view limit = limit_exceeded_by(family, nodes);
      return limit.empty() ? "" : fmt::format("they exceed {}.", limit);
    } catch (const InputError& error) {
      return error.what();
    }
  }

  /// A cluster that fits one switch is the same at any oversubscription.
  bool is_duplicate(const DesignFamily& family, int nodes) const {
    if (family.less_oversubscribed.empty()) return false;
    const PreparedScenario setup = plan_.setup_of(with_nodes(family.set, nodes));
    try {
      return (!setup.topology || setup.topology->count(kSpineTier) == 0) &&
             plan_.setup_of(with_nodes(family.less_oversubscribed, nodes)).bill.usd() == setup.bill.usd();
    } catch (const InputError&) {
      return false;
    }
  }

  /// The most nodes that the limits allow, or one rack if they allow none. It takes more nodes to need more of
  /// everything.
  int most_nodes_within_limits(const DesignFamily& family) const {
    const auto& pools = plan_.base.scenario.pools;
    const int stated = std::ranges::find(pools, plan_.pool, &Named<PoolConfig>::name)->value.nodes;
    const auto fits = [&](int racks) {
      try {
        return limit_exceeded_by(family, racks * family.nodes_per_rack).empty();
      } catch (const InputError&) {  // The scenario is valid as it is stated, so its size tells which way to go.
        return racks * family.nodes_per_rack < stated;
      }
    };
    int low = 0;
    int high = std::max(1, stated / family.nodes_per_rack);
    for (; fits(high); high *= 2) low = high;
    while (high - low > 1) {
      const int middle = (low + high) / 2;
      (fits(middle) ? low : high) = middle;
    }
    return std::max(1, low) * family.nodes_per_rack;
  }

  void choose_counts(SearchedFamily& family) const {
    std::vector<int>& counts = family.node_counts;
    if (counts.empty()) counts = {most_nodes_within_limits(family)};
    std::erase_if(counts, [&](int nodes) {
      const std::string obstacle = obstacle_to(family, nodes);
      if (!obstacle.empty()) family.skip_reasons.insert(obstacle);
      return !obstacle.empty() || is_duplicate(family, nodes);
    });
    if (plan_.seeks_work && !counts.empty()) counts = {counts.back()};
  }

  /// Finds the fewest nodes that are enough. It simulates only the designs that it has not met before.
  void bisect(SearchedFamily& family) const {
    std::size_t high = 0;
    for (; high < family.node_counts.size(); ++high) {
      const auto known = family.simulated.find(family.node_counts[high]);
      if (known != family.simulated.end() && !known->second.needs_more_nodes) break;
    }
    // It goes on from the largest count below that which is known to be too small.
    std::size_t low = high;
    while (low > 0 && !family.simulated.contains(family.node_counts[low - 1])) --low;
    while (low < high) {
      const std::size_t middle = (low + high) / 2;
      const CandidateDesign* design = design_at(family, family.node_counts[middle]);
      if (design != nullptr && !design->needs_more_nodes) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
  }

  /// More nodes can lengthen waits, as when they let a second large job take those that small jobs had. Bisection may
  /// then pass over a count that is enough, so each family also tries the fewest that were enough for another.
  void share_counts() {
    std::map<std::string, int> fewest;  // By node type.
    for (const SearchedFamily& family : families_) {
      for (const auto& [nodes, design] : family.simulated) {
        int& least = fewest.try_emplace(family.node_type, kMaxNodes).first->second;
        if (!design.needs_more_nodes) least = std::min(least, nodes);
      }
    }
    run_in_parallel(families_.size(), threads_, [&](std::size_t i) {
      SearchedFamily& family = families_[i];
      const auto least = fewest.find(family.node_type);
      if (least != fewest.end() && std::ranges::count(family.node_counts, least->second) > 0)
        design_at(family, least->second);
      bisect(family);
    });
  }

  const CandidateDesign* design_at(SearchedFamily& family, int nodes) const {
    if (const auto known = family.simulated.find(nodes); known != family.simulated.end()) return &known->second;
    const std::string count = family.node_type.empty() ? counted(nodes, "node")
                                                       : fmt::format("{} × {}", with_commas(nodes), family.node_type);
    CandidateDesign design{fmt::format("{}, {}", count, family.name), with_nodes(family.set, nodes), nodes};
    design.node_type = family.node_type;
    design.label = fmt::format("{} {} {}", with_commas(nodes), design.nodes_in_words(), family.label);
    design.has_fewest_listed = nodes == family.node_counts.front() && !plan_.base.scenario.plan->search.nodes.empty();
    try {
      simulate_up_to(design, plan_.seeds, 1);
    } catch (const InputError& error) {  // For example, the tenants' floors add up to more GPUs than it has.
      family.skip_reasons.insert(error.what());
      return nullptr;
    }
    return &family.simulated.emplace(nodes, std::move(design)).first->second;
  }

  void simulate_up_to(CandidateDesign& design, int seeds, int threads) const {
    const PreparedScenario setup = plan_.setup_of(design.set);
    InputCache cache = plan_.cache;
    std::optional<FullLoadRun> full_load;
    if (plan_.seeks_work) full_load.emplace(setup, /*by_default=*/true, cache, &*base_full_load_);
    std::vector<Summary> summaries = std::move(design.runs.summaries);
    const std::size_t first = summaries.size();
    summaries.resize(to_index(seeds));
    design.remarks.resize(summaries.size());
    design.samples.resize(summaries.size());
    run_in_parallel(summaries.size() - first, threads, [&](std::size_t added) {
      const std::size_t i = first + added;
      const std::uint64_t seed = setup.scenario.seed_at(static_cast<int>(i));
      const RunHooks hooks{.jitters_arrivals = i > 0,
                           .on_outcome = design.samples[i].hook(plan_.audit.requested, plan_.seeds)};
      summaries[i] = summarise(setup, simulate(setup, seed, hooks));
      design.remarks[i] = diagnostics_of_figures(setup, summaries[i]);
      if (const std::string failure = full_load ? full_load->add_cost(seed, hooks, summaries[i]) : ""; !failure.empty())
        throw RunError(failure);
    });
    design.runs = gather(summaries);
    const std::vector busy(setup.layout.pools().size(), 1.0);
    design.full_use_usd_per_year =
        ownership_cost_of(setup.bill, setup.scenario.costing(), kHoursPerYear, busy).total_usd();
    judge(design);
  }

  void judge(CandidateDesign& design) const {
    design.misses.clear();
    // A cluster that is as large as the limits allow may well be too small for the demand. It must only drop no work.
    for (const Shortfall& shortfall : shortfalls_of(design.runs.sampler(), plan_.base.scenario.checks)) {
      if (!plan_.seeks_work || shortfall.metric != "starved")
        design.misses.push_back(fmt::format("{} {}s", shortfall.verb, shortfall.noun));
    }
    if (plan_.seeks_work && std::ranges::min(work_rates(design)) == 0) design.misses.emplace_back("does no work");
    design.leaves_work_undone = !design.misses.empty();
    if (!plan_.seeks_work &&
        2 * std::ranges::count(design.runs.summaries, true, &Summary::queue_grows) > design.seeds())
      design.misses.emplace_back("queue grows");
    design.needs_more_nodes = !design.misses.empty();
    for (const Objective& objective : plan_.objectives) {
      if (design[objective.metric].mean <= objective.most) continue;
      design.misses.emplace_back(objective.label);
      design.needs_more_nodes |= objective.improves_with_nodes;
    }
  }

  /// The smallest design of each family that meets the objectives.
  std::vector<CandidateDesign*> finalists() {
    std::vector<CandidateDesign*> all;
    for (SearchedFamily& family : families_) {
      const auto found =
          std::ranges::find_if(family.simulated, [](const auto& entry) { return entry.second.misses.empty(); });
      if (found == family.simulated.end()) continue;
      CandidateDesign& design = *all.emplace_back(&found->second);
      const auto larger = std::ranges::upper_bound(family.node_counts, design.nodes);
      design.size_deviation = size_deviation(
          plan_.objectives, design, found == family.simulated.begin() ? nullptr : &std::prev(found)->second,
          larger == family.node_counts.end() ? std::nullopt : std::optional(*larger));
    }
    stable_sort_indirect(all, {}, [](const CandidateDesign* design) {
      return std::pair(design->full_use_usd_per_year, (*design)["jct_s.mean"].mean);
    });
    return all;
  }

  /// Whether more seeds could change which side of the objectives it is on.
  bool is_in_doubt(const CandidateDesign& design) const {
    const auto clearly_misses = [&](const Objective& one) { return design[one.metric].low() > one.most; };
    const auto may_miss = [&](const Objective& one) { return design[one.metric].high() > one.most; };
    return !design.leaves_work_undone && std::ranges::none_of(plan_.objectives, clearly_misses) &&
           std::ranges::any_of(plan_.objectives, may_miss);
  }

  /// Whether the design, or a smaller one of its family that bisection has passed over because of it, could beat the
  /// chosen one.
  bool could_win(const SearchedFamily& family, const CandidateDesign& design, const CandidateDesign& chosen) const {
    if (plan_.seeks_work) return mean_of(work_rates(design)) >= kContendingWork * mean_of(work_rates(chosen));
    int fewest = family.node_counts.front();
    for (const auto& [nodes, other] : family.simulated) {
      if (nodes < design.nodes && other.needs_more_nodes && !is_in_doubt(other))
        fewest = *std::ranges::upper_bound(family.node_counts, nodes);
    }
    const int nodes = design.needs_more_nodes ? fewest : design.nodes;
    return design.full_use_usd_per_year * nodes / design.nodes <= kContendingCost * chosen.full_use_usd_per_year;
  }

  /// The designs whose seeds leave the choice in doubt.
  std::vector<CandidateDesign*> designs_in_doubt(const CandidateDesign* chosen) {
    const bool is_down_to_luck = chosen != nullptr && plan_.verdict->odds.is_down_to_luck();
    std::vector<CandidateDesign*> doubtful;
    for (SearchedFamily& family : families_) {
      for (auto& [nodes, design] : family.simulated) {
        if (chosen != nullptr && !could_win(family, design, *chosen)) continue;
        const bool is_new_choice = &design == chosen && !plan_.seeks_work && design.seeds() < kFirstSeedRung;
        if (is_new_choice || is_in_doubt(design) || (is_down_to_luck && design.misses.empty()))
          doubtful.push_back(&design);
      }
    }
    return doubtful;
  }

  /// Renews the verdict, and returns whether it then added any seeds.
  bool add_seeds() {
    const std::vector<CandidateDesign*> best = finalists();
    plan_.verdict.reset();
    if (!best.empty()) plan_.verdict.emplace(contest_among(plan_, best));
    if (plan_.seeds == 1) return false;  // One seed has no interval to be in doubt about.
    const int most = plan_.base.scenario.plan->max_seeds;
    bool added = false;
    for (CandidateDesign* design : designs_in_doubt(best.empty() ? nullptr : best[plan_.verdict->odds.order.front()])) {
      if (design->seeds() >= most) continue;
      int rung = kFirstSeedRung;
      while (rung <= design->seeds()) rung *= 2;
      simulate_up_to(*design, std::min(rung, most), threads_);
      added = true;
    }
    return added;
  }

  /// Renews the verdict with what the audit finds.
  void audit_finalists(const std::function<void(double)>& progress) {
    SampleTotals runs;
    for (const SearchedFamily& family : families_) {
      for (const auto& [nodes, design] : family.simulated) runs.add(design.samples);
    }
    const std::vector<CandidateDesign*> best = finalists();
    const auto design_of = [&](std::size_t i) {
      return AuditedDesign{std::make_shared<const PreparedScenario>(plan_.setup_of(best[i]->set)), best[i]->samples};
    };
    const auto contest_after = [&](const Audit& so_far) {
      plan_.audit = so_far;
      if (!so_far.found_errors().empty()) plan_.verdict.emplace(contest_among(plan_, best));
      return plan_.verdict ? std::optional(plan_.verdict->contest) : std::nullopt;
    };
    plan_.audit = audit_of(contest_after, design_of, {plan_.audit.requested, threads_, runs, progress});
  }

  Plan& plan_;
  int threads_;
  std::vector<SearchedFamily> families_;
  std::optional<FullLoadRun> base_full_load_;  ///< It gives every design's run with a full backlog the same length.
};

}  // namespace

std::string CandidateDesign::nodes_in_words() const {
  return node_type.empty() ? "nodes" : boost::to_upper_copy(node_type) + " nodes";
}

const CandidateDesign* Plan::chosen() const {
  if (!verdict || verdict->winner() == nullptr) return nullptr;
  return &*std::ranges::find(simulated, verdict->winner()->name, &CandidateDesign::name);
}

PreparedScenario Plan::setup_of(const Overrides& set) const {
  Overrides all = common;
  all.insert(all.end(), set.begin(), set.end());
  InputCache own = cache;  // Threads share only the files, which never change.
  return {base.with(all), own};
}

Plan search_designs(LoadedScenario base, int seeds, int audit, int threads,
                    const std::function<void(double)>& progress) {
  Plan plan{.base = std::move(base), .seeds = seeds, .audit = {.requested = audit}};
  const Scenario& scenario = plan.base.scenario;
  validate_checks(plan.base.scenario, plan.base.origins);
  std::vector<DesignFamily> families;
  with_key_locations(plan.base.origins, [&] {
    if (const std::vector<std::string> sums = sums_of_one_design(scenario); !sums.empty()) {
      throw SettingError(sums.front(),
                         "a sum is the price of one design, and `plan` tries many. Quote the items one by one, or "
                         "`compare` the designs that you have sums for.");
    }
    plan.objectives = objectives_of(scenario);
    plan.seeks_work = scenario.plan->seeks_most_work();
    const PreparedScenario as_written(plan.base.with({}), plan.cache);
    try {
      plan.pool = as_written.layout[as_written.layout.pool_or_first(scenario.plan->search.pool)].name;
    } catch (const ValueError& error) {
      throw SettingError("plan.search.pool", error.what());
    }
    plan.common = pin_arrivals(plan.base);
    plan.common.insert(plan.common.end(), {{"variants", "null"}, {"topology.spines", "null"}});
    if (plan.seeks_work) plan.common.push_back({"costs.backlog", "true"});
    families = design_families_of(plan);
  });
  for (const DesignFamily& family : families) {
    for (const int nodes : family.node_counts) plan.node_counts.insert(nodes);
  }
  DesignSearch(plan, std::move(families), threads).run(progress);

  stable_sort_indirect(plan.simulated, {}, [](const CandidateDesign& design) {
    return std::pair(design.full_use_usd_per_year, design["jct_s.mean"].mean);
  });
  double fastest_s = std::numeric_limits<double>::infinity();
  for (CandidateDesign& design : plan.simulated) {
    design.on_frontier = !design.leaves_work_undone && design["jct_s.mean"].mean < fastest_s;
    if (design.on_frontier) fastest_s = design["jct_s.mean"].mean;
  }
  return plan;
}

}  // namespace tenantsim
