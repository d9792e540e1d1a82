#pragma once

#include "engine/inputs.hpp"
#include "io/scenario/run_clock.hpp"
#include "studies/report/overview.hpp"

namespace tenantsim {

/// For a trace with dates: the date of time 0, and whether the jobs are still submitted on their own dates.
inline void add_clock_facts(const Inputs& inputs, Overview& facts) {
  const RunClock clock = RunClock::of(inputs.trace.get(), inputs.scenario.workload.trace);
  if (!clock.zero) return;
  facts.add("time_zero_s", clock.zero->seconds());
  if (clock.load_factor == 1 && !inputs.scenario.workload.trace.value().resamples()) facts.add("keeps_dates", 1.0);
}

}  // namespace tenantsim
