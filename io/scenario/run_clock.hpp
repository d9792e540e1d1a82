// Turns the dates in a scenario into times of the run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/reliability/config.hpp"
#include "models/workload/trace.hpp"

namespace tenantsim {

struct RunClock {
  std::optional<Time> zero;  ///< The date of time 0, since 1970. Nothing if the jobs have no dates.
  double load_factor = 1;
  std::vector<ClockChange> changes;  ///< `zero` is on the steady clock, and dates are as the clock showed them.

  /// The clock of a trace, whose window must be dated. `trace` may be null.
  static RunClock of(const Trace* trace, const std::optional<TraceConfig>& config);
  /// For a date since 1970. It needs `zero`.
  Time time_of(Time date) const;
};

/// The date as the time since 1970. Throws SettingError for `key`, like the next ones.
Time parse_date_setting(const std::string& date, const std::string& key);

/// Replaces the dates in `from` and `until` with times on the trace's clock.
void date_trace_window(const Trace& trace, TraceConfig& config);

/// The events with times in place of their dates. One that is under way at time 0 keeps what is left of it.
std::vector<FaultEvent> dated_fault_events(std::vector<FaultEvent> events, const RunClock& clock);

}  // namespace tenantsim
