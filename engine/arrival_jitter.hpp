// A fixed trace gives every seed the same jobs at the same instants, so the seeds would all repeat any coincidence in
// its timing. Studies therefore shift the submit times slightly for each seed after the first.

#pragma once

#include <cstdint>
#include <vector>

#include "engine/scenario.hpp"
#include "models/workload/job_list.hpp"

namespace tenantsim {

/// The most that a study shifts a submit time: 0 unless the scenario replays a trace at its own times.
Duration arrival_jitter_of(const Scenario& scenario);

/// `jobs` must be sorted by submit time. Jobs keep their order, those that were submitted together stay together, and
/// none crosses the warm-up's end, the duration or the submit time of a listed job.
void jitter_arrivals(const Scenario& scenario, std::uint64_t seed, JobList& jobs);

}  // namespace tenantsim
