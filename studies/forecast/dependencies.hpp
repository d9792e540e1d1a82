#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/snapshot/snapshot.hpp"
#include "studies/forecast/observed_jobs.hpp"

namespace tenantsim {

/// What one job of a snapshot still waits for.
struct OpenDependencies {
  struct Link {
    std::string kind;  ///< after, afterany, afterok or afternotok.
    std::size_t job = 0;
    Duration delay;  ///< Of after:ID+MINUTES.
  };

  std::vector<Link> links;       ///< To jobs of the snapshot that have not ended, by position.
  std::optional<Time> earliest;  ///< The end of the delays after jobs that have started, counted from the snapshot.
  std::string obstacle;          ///< Why they cannot be met or forecast, if so. It completes "the job ...".
};

/// One for each job. Of alternatives, which Slurm joins with ?, only the first that can still be met counts. Throws
/// InputError if there are too many.
std::vector<OpenDependencies> open_dependencies(const QueueSnapshot& queue, const ObservedJobs& observed,
                                                const SnapshotMoment& moment);

}  // namespace tenantsim
