// Fits the settings that a site's files do not state to the waits in its job log. The search sees only what happened
// in the earlier part of the log, and the later part decides whether the fit is kept. docs/guides/replay.md has the
// method.

#pragma once

#include <string>
#include <vector>

#include "io/scenario/prepared_scenario.hpp"
#include "metrics/recorded_waits.hpp"
#include "studies/common/command.hpp"

namespace tenantsim {

struct FittedSetting {
  std::string key;
  std::string before;
  std::string after;
};

struct QueueFit {
  struct Part {
    WaitComparison before;
    WaitComparison after;
  };

  std::vector<FittedSetting> settings;  ///< All that were searched.
  Time split;                           ///< Jobs submitted from then on are held out.
  Part fitted;
  Part held_out;
  /// Of the equal runs of consecutive held-out jobs, those whose error fell and those whose error rose.
  int better_blocks = 0;
  int worse_blocks = 0;
  bool helps = false;
  std::vector<std::string> notes;

  /// The settings that the search changed.
  std::vector<FittedSetting> changes() const;
};

/// A key that an override sets is not fitted. The file's own values are where the search starts, since `import` writes
/// assumed ones. Throws InputError and RunError.
QueueFit fit_queue(const LoadedScenario& loaded, const ProgressCallback& progress);

}  // namespace tenantsim
