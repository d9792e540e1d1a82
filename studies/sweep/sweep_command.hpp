#pragma once

#include <optional>
#include <string>
#include <vector>

#include "studies/common/command.hpp"
#include "studies/common/own_parts.hpp"
#include "studies/sweep/run_queue.hpp"

namespace tenantsim {

struct SweepRequest {
  ScenarioInput scenario;
  OutputOptions output;
  std::optional<std::string> scratch_folder;  ///< For the journal, if the results are not to be kept in a folder.

  // These replace the settings of the scenario's `study`, and are written as the command line takes them.
  std::vector<std::string> vary;
  std::vector<std::string> metrics;
  std::optional<std::string> samples;
  std::optional<std::string> seeds;
  std::optional<std::string> precision;
  std::optional<std::string> max_seeds;

  std::optional<std::string> shard;  ///< "I/N".
  int threads = 0;                   ///< 0 is one for each core.
  bool may_use_mpi = true;           ///< A process can start MPI only once.
  OwnParts own_parts;
  std::string scheduler_fingerprint;  ///< Identifies `own_parts`; see `sweep_design_of`.
  ProgressCallback progress_of_run;
  RunQueue::ProgressListener progress;  ///< Only rank 0 calls it.
};

struct SweepOutput {
  /// Nothing on MPI ranks other than 0, and for a shard that ends before the others.
  std::optional<CommandResults> results;
  std::vector<std::string> notes;  ///< On what this process did. They are not part of the results.
  bool has_points = true;          ///< False if no run has succeeded.
  std::string failure;             ///< Empty unless runs failed.
};

/// `tenantsim sweep`: simulates each point of the scenario's `study`, and adds each run to the folder's journal as it
/// ends, so that a later call can resume. Throws InputError, or RunError if it cannot write.
SweepOutput sweep_command(const SweepRequest& request);

}  // namespace tenantsim
