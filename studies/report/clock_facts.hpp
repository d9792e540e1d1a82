#pragma once

#include <fmt/core.h>

#include "engine/inputs.hpp"
#include "io/scenario/run_clock.hpp"
#include "studies/report/overview.hpp"

namespace tenantsim {

/// For a trace with dates: the date of time 0, its changes of the clock, and whether the jobs are still submitted on
/// their own dates.
inline void add_clock_facts(const Inputs& inputs, Overview& facts) {
  const RunClock clock = RunClock::of(inputs.trace.get(), inputs.scenario.workload.trace);
  if (!clock.zero) return;
  facts.add("time_zero_s", clock.zero->seconds());
  for (std::size_t i = 0; i < clock.changes.size(); ++i) {
    facts.add(fmt::format("clock_change_{}_at_s", i), clock.changes[i].at.seconds());
    facts.add(fmt::format("clock_change_{}_by_s", i), clock.changes[i].by.seconds());
  }
  if (clock.load_factor == 1 && !inputs.scenario.workload.trace.value().resamples()) facts.add("keeps_dates", 1.0);
}

}  // namespace tenantsim
