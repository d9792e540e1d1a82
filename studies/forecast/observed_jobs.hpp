// What a site's history and its queue show of its users' jobs. The models of runtimes and of arrivals learn from it.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/snapshot/site_clock.hpp"
#include "io/snapshot/snapshot.hpp"
#include "models/workload/trace.hpp"

namespace tenantsim {

/// Times count from the snapshot, so those of the past are negative. Names are given by their keys.
struct ObservedJob {
  std::uint64_t key = 0;
  std::uint64_t user = 0;
  std::uint64_t account = 0;
  /// Shared by the tasks of an array, and by jobs of one size and limit that a user submitted in quick succession.
  std::uint64_t batch = 0;
  int gpus = 0;
  std::optional<Duration> limit;
  Time queued;  ///< When it became eligible to run.
  std::optional<Time> start;
  Duration ran;  ///< Until its end, or until the snapshot.
  bool has_ended = false;
  bool may_recur = false;  ///< Whether a job like it can be expected to arrive.
};

struct ObservedJobs {
  /// Those of the queue in its order, and then those of `history`.
  std::vector<ObservedJob> jobs;
  /// The jobs of the log that had started by the snapshot and are no longer in the queue.
  std::vector<JobRequest> history;
  /// The log has every job that was queued in this period. It is empty without a log.
  Time complete_from;
  Time complete_until;

  std::size_t first_of_history() const { return jobs.size() - history.size(); }
};

/// Whether Slurm starts the job only after someone has released or changed it.
bool is_held(const SnapshotJob& job);

/// When the job joined the queue or will, as far as Slurm knows. Nothing if it waits for other jobs or is held.
std::optional<Time> eligible_time(const SnapshotJob& job, const SnapshotMoment& moment);

/// A time of the queue's file, counted from the snapshot.
Time since_snapshot(std::int64_t time_s, const SnapshotMoment& moment);

/// Whatever the log shows of the time after the snapshot is left out. A log without dates is taken to end there.
ObservedJobs observe_jobs(const QueueSnapshot& queue, const Trace& log, const SnapshotMoment& moment);

}  // namespace tenantsim
