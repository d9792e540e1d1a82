// The search for the cheapest design that meets a scenario's objectives, or for the one that does the most work within
// its limits. docs/guides/plan.md has the method.

#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/scenario/prepared_scenario.hpp"
#include "studies/common/figure_text.hpp"
#include "studies/common/run_warnings.hpp"
#include "studies/compare/comparison.hpp"
#include "studies/verdict/verdict.hpp"

namespace tenantsim {

/// An upper bound on the mean of a metric.
struct Objective {
  std::string_view label;
  std::string_view metric;
  NumberFormat style = NumberFormat::kTime;
  double most = 0;
  bool improves_with_nodes = false;  ///< The bisection on node counts looks only at these objectives.
};

struct CandidateDesign {
  std::string name;
  Overrides set;
  int nodes = 0;
  std::string label;  ///< Its name in a sentence.
  std::string node_type;
  double size_deviation = 0;       ///< Of the logarithm of the size that its family really needs, given the seeds.
  bool has_fewest_listed = false;  ///< No smaller count was in plan.search.nodes.
  /// The cheapest design has the least of this. Unlike the cost at the given demand, it has no noise.
  double full_use_usd_per_year = 0;
  Runs runs;
  std::vector<Diagnostics> remarks;  ///< By seed.
  std::vector<AuditSample> samples;  ///< By seed.
  std::vector<std::string> misses;   ///< The objectives that it misses, and other reasons to rule it out.
  bool needs_more_nodes = false;
  bool leaves_work_undone = false;  ///< It leaves jobs undone, beyond what the scenario's checks allow.
  bool on_frontier = false;

  int seeds() const { return static_cast<int>(runs.summaries.size()); }
  /// "DGX-H100 nodes", or just "nodes" if they are the pool's own.
  std::string nodes_in_words() const;
  double yearly_usd() const { return runs.mean("cost.usd_per_year"); }
  Estimate operator[](std::string_view metric) const { return runs[metric]; }
};

struct Plan {
  LoadedScenario base;
  Overrides common;           ///< Settings that apply to every design.
  std::string pool;           ///< The pool whose size is searched.
  std::set<int> node_counts;  ///< Empty if the limits decide them.
  int seeds = 0;              ///< That each design starts with.
  bool seeks_work = false;
  std::vector<Objective> objectives;
  std::vector<CandidateDesign> simulated;  ///< The cheapest first.
  std::vector<std::string> skip_reasons;   ///< Why other designs were not simulated, each reason once.
  std::optional<Verdict> verdict;          ///< Among the designs that meet the objectives, if any do.
  Audit audit;
  InputCache cache;

  /// The verdict's winner, or null.
  const CandidateDesign* chosen() const;
  PreparedScenario setup_of(const Overrides& set) const;
};

/// `audit` is the number of moments to replay as packets. `progress` is called from any thread. Throws InputError or
/// RunError.
Plan search_designs(LoadedScenario base, int seeds, int audit, int threads,
                    const std::function<void(double)>& progress);

}  // namespace tenantsim
