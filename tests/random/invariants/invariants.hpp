#pragma once

#include <algorithm>
#include <span>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {

/// Fails the test if the run breaks an invariant: a property that every run must have.
void check_invariants(const SimulatedRun& simulated);

// Its parts.

/// An attempt of a job or of a replica.
struct PlacedAttempt {
  const JobRecord* record;
  const PackedJob* job;
  const Attempt* attempt;
  Allocation allocation;
  PoolId pool;

  bool runs_at(Time time) const { return attempt->start <= time && time < attempt->end; }
  bool overlaps(Time from, Time until) const { return std::max(from, attempt->start) < std::min(until, attempt->end); }
};

/// Each job's time is accounted for, and it starts and stops only when it may.
void check_jobs(const SimulatedRun& simulated);
/// Each job has nodes that it may use, and shares them only as it may.
void check_placements(const SimulatedRun& simulated, std::span<const PlacedAttempt> attempts);
/// No ceiling, limit or throttle is ever exceeded.
void check_limits(const SimulatedRun& simulated, std::span<const PlacedAttempt> attempts);
/// The summary's hours, work, bills and energy agree with the attempts.
void check_books(const SimulatedRun& simulated);
/// No link, store or service does more than it can.
void check_throughputs(const SimulatedRun& simulated);

}  // namespace tenantsim::testing
