// Tells apart the files that `forecast` is given, and reads them.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/scenario/load.hpp"
#include "io/snapshot/snapshot.hpp"
#include "models/workload/trace.hpp"

namespace tenantsim {

inline constexpr std::string_view kImportedCablesName = "cables.csv";

struct SnapshotFiles {
  ScenarioSource site;                ///< The user's scenario, or the one that `import` would write. Call with() on it.
  std::optional<std::string> cables;  ///< The topology.file of an imported scenario.
  std::vector<std::string> left_out;  ///< By the import, if it may move starts.
  std::vector<std::string> state_files;  ///< The paths of the files that are not part of the scenario.
  QueueSnapshot queue;
  std::optional<std::vector<std::string>> closed_nodes;
  std::optional<std::vector<ShareUsage>> usage;
  std::optional<TextFile> history;
  std::vector<TextFile> batch_scripts;
};

/// Throws InputError.
SnapshotFiles read_snapshot_files(const std::vector<std::string>& paths);

struct JobHistory {
  Trace trace;
  bool is_in_utc = false;  ///< The file has seconds since 1970, and not dates.
};

/// Reads the log among the files, or else the scenario's trace. It may have no jobs. Throws InputError.
JobHistory read_job_history(const SnapshotFiles& files, const Scenario& scenario);

}  // namespace tenantsim
