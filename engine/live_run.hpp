// A simulation that continues from the state of a real cluster, for as long as its caller has a question open.

#pragma once

#include <cstdint>
#include <optional>

#include "engine/initial_state.hpp"
#include "engine/inputs.hpp"
#include "engine/outcome.hpp"

namespace tenantsim {

/// Supplies the jobs that arrive after time 0, one at a time, so that a run which ends early makes only those that it
/// needs. The outcome that it is shown has only `jobs` up to date, and those without their current attempts.
class LiveRunDriver {
 public:
  /// Later than time 0, and no earlier than the last. kNever if there is none.
  virtual Time next_arrival() = 0;
  /// The job that arrives then, or nothing if its user does not submit it after all. Its tenant must be the workload's.
  virtual std::optional<Job> take_arrival(const Outcome& so_far) = 0;
  /// Asked after each event.
  virtual bool has_seen_enough(const Outcome& so_far) = 0;

 protected:
  ~LiveRunDriver() = default;
};

/// See time_steps.hpp. Unless `longest` is above 0, the scheduler runs whenever it would.
struct StepLengths {
  Duration shortest;
  Duration longest;
};

/// Simulates `workload` in place of the scenario's, until the driver has seen enough or the scenario's duration, which
/// it must have, is over. A real cluster can be in states that the model rules out, so a running job that cannot have
/// its GPUs is rejected with the reason. Otherwise it is like simulate().
Outcome simulate_live(const Inputs& inputs, std::uint64_t seed, Workload workload, const InitialState& initial,
                      LiveRunDriver& driver, StepLengths steps = {});

}  // namespace tenantsim
