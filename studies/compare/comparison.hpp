#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/simulate.hpp"
#include "studies/audit/audit.hpp"
#include "studies/common/diagnostics.hpp"
#include "studies/common/runs.hpp"
#include "studies/common/variants.hpp"

namespace tenantsim {

/// The variants simulated again, with every job's communication changed in one way.
struct SensitivityCase {
  std::string_view name;
  std::string_view condition;  ///< To open a sentence.
  double factor = 1;           ///< On the communication share.
  std::vector<Runs> runs;
};

struct Comparison {
  Variants variants;
  int seeds = 0;
  std::vector<Runs> runs;  ///< By variant. The first is the baseline.
  std::vector<SensitivityCase> sensitivity;
  std::vector<Table> details;   ///< For the page: the chart tables of the variants' first runs, stacked.
  std::string backlog_failure;  ///< A note, if a run with a full backlog was wanted and failed.
  Audit audit;

  const Scenario& baseline_scenario() const { return variants.all.front().setup->scenario; }
};

struct ComparisonOptions {
  int seeds = 5;
  int threads = 0;
  bool sensitivity = false;
  int audit = kAffordableMoments;
  bool details = false;                   ///< Whether to keep what the charts of the page need.
  std::vector<SchedulerEdit> schedulers;  ///< By variant, if there are any.
  std::function<void(double)> progress;   ///< From 0 to 1; called from any thread.
};

/// Runs each variant with its scenario's seed and the ones after it, and then audits the leading ones.
Comparison compare(Variants variants, const ComparisonOptions& options);

/// The warnings and notes of its runs, each once, and those about the comparison itself.
Diagnostics diagnostics_of(const Comparison& comparison);

}  // namespace tenantsim
