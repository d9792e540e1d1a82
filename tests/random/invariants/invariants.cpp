#include "tests/random/invariants/invariants.hpp"

#include <vector>

namespace tenantsim::testing {

void check_invariants(const SimulatedRun& simulated) {
  std::vector<PlacedAttempt> attempts;
  for (const auto* records : {&simulated.outcome.jobs, &simulated.outcome.replicas}) {
    for (const JobRecord& record : *records) {
      for (const Attempt& attempt : record.attempts) {
        attempts.push_back({&record, record.job, &attempt, attempt.allocation.unpacked(),
                            simulated.setup->layout.pool_of(attempt.allocation.first_node())});
      }
    }
  }
  check_jobs(simulated);
  check_placements(simulated, attempts);
  check_limits(simulated, attempts);
  check_books(simulated);
  check_throughputs(simulated);
}

}  // namespace tenantsim::testing
