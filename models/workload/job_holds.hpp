#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/units.hpp"

namespace tenantsim {

/// A job waits for another to start, end, complete or fail: Slurm's after, afterany, afterok and afternotok.
struct Dependency {
  enum class Kind : std::uint8_t { kStart, kEnd, kCompletion, kFailure };

  Kind kind = Kind::kCompletion;
  std::uint64_t key = 0;  ///< Of the other job's name, or of an array's.
  std::string name;
  int tasks = 1;   ///< An array has started, ended or completed when all have, and has failed if any has.
  Duration delay;  ///< For kStart: how long after the start.
};

/// What ties a job's start to a time or to other jobs. Most jobs have none of it.
struct JobHolds {
  Time begin;  ///< It joins its queue no earlier, unless this is 0.
  std::vector<Dependency> after;
  bool awaited = false;        ///< Another job depends on it, or on its array.
  std::uint64_t array = 0;     ///< The key of its array's name, or 0.
  int throttle = 0;            ///< If above 0, the most tasks of the array that may run at once.
  std::uint64_t together = 0;  ///< The key of the heterogeneous job that it is a component of, or 0.
  int components = 0;          ///< Of that job.
  /// After this much of its work, in ascending order, the job queues again by itself, and gets its time limit anew.
  std::vector<Duration> requeues;
};

}  // namespace tenantsim
