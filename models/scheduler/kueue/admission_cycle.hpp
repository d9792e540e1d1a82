#pragma once

#include <functional>
#include <span>

#include "models/scheduler/kueue/flavor_assigner.hpp"

namespace tenantsim {

/// The head of a queue, with the flavor that it was assigned at the start of a cycle.
struct Nomination {
  KueueWorkload workload;
  FlavorAssignment assignment;
};

/// The second half of a cycle of Kueue's scheduler. It goes through the nominations in Kueue's order, and calls `admit`
/// for each that still has room after those before it. `admit` must evict the victims, and update the cache. No
/// nomination may be FlavorFit::kNoFit. Returns whether any was admitted.
bool admit_in_order(KueueCache& cache, AdmissionRoom& nodes, std::span<const Nomination> nominations,
                    const std::function<void(const Nomination&)>& admit);

}  // namespace tenantsim
