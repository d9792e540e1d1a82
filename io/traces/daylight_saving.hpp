// Finds the daylight-saving changes in a log of local times, whose zone is not known. A job that ran across one has a
// runtime that differs by an hour from its end minus its start.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/workload/trace.hpp"

namespace tenantsim {

/// One row's dates, since 1970.
struct LoggedTimes {
  Time submit;
  std::optional<Time> eligible;
  std::optional<Time> start;
  std::optional<Time> end;
  std::optional<Duration> runtime;
};

/// Moves the rows onto the steady clock, and returns the changes that they show. `rows` are in the file's order.
std::vector<ClockChange> undo_clock_changes(std::span<LoggedTimes> rows);

/// Adds a note on each of the trace's changes.
void note_clock_changes(Trace& trace);
/// For a log in local time that cannot show a change. Adds a note if a job waited, or with `has_derived_runtimes` ran,
/// through a night on which many countries change their clocks.
void note_possible_clock_change(Trace& trace, bool has_derived_runtimes);

}  // namespace tenantsim
