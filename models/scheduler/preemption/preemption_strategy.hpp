// A preemption strategy proposes victims for one waiting job. The scheduler checks the proposal, keeps the GPUs for the
// job, and evicts the victims when their grace time is over.
//
// The strategies must not let jobs evict each other in a loop, and the built-in ones cannot. An emergency job is never
// a victim. A job reclaims only while it is inside a floor, from an account that is above its own, and after its first
// start it takes no job that could reclaim in turn. A policy evicts only jobs that come later in its order.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/scheduler/pass/proposals.hpp"
#include "sim/registry.hpp"

namespace tenantsim {

/// The situation of a waiting job in which a strategy is asked.
enum class PreemptionTrigger : std::uint8_t {
  kInsideFloor,  ///< It fits inside a floor, has waited for `reclaim_after`, and cannot start.
  kAtCeiling,    ///< It is next in its queue but for a ceiling, which jobs of a lower priority count against.
  kNoRoom,       ///< It is next in its queue, and does not fit.
};

/// An entry of Registry<PreemptionStrategy>. The strategies for a trigger are asked in the order of their names, and
/// the first proposal is taken.
struct PreemptionStrategy {
  std::string_view name;
  PreemptionTrigger trigger;
  std::optional<PreemptionProposal> (*propose)(const SchedulerState&, const JobQueue&, const JobEntry&);
};

}  // namespace tenantsim
