#pragma once

#include <string>
#include <vector>

#include "tests/models/job_text.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {

/// Simulates jobs on nodes of 8 GPUs, 64 CPUs and 512 GiB, under Slurm with these further keys of `scheduler.slurm`.
/// Its passes come each second, so that starts are exact.
inline SimulatedRun under_slurm(int nodes, const std::string& keys, const std::vector<std::string>& each,
                                const std::vector<std::string>& set = {}) {
  return simulate_yaml(fmt::format("pools: {{main: {{nodes: {}, node: {{gpus: 8, cpus: 64, memory: 512GiB}}}}}}\n"
                                   "fabric: {{fidelity: none}}\n"
                                   "scheduler: {{placement: consecutive, slurm: {{batch_sched_delay: 0s, bf_interval: "
                                   "1s, bf_resolution: 1s, {}}}}}\n",
                                   nodes, keys) +
                           jobs(each),
                       set);
}

inline double waited_s(const SimulatedRun& simulated, const std::string& job, WaitCause cause) {
  return simulated.job(job).waited[to_index(cause)].seconds();
}

}  // namespace tenantsim::testing
