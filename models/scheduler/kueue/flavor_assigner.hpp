#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/scheduler/kueue/cache.hpp"

namespace tenantsim {

/// How a workload could get a flavor, from worst to best.
enum class FlavorFit : std::uint8_t {
  kNoFit,         ///< It has no room, and may not preempt for any.
  kNoCandidates,  ///< It may preempt, but finds too few victims.
  kPreempt,       ///< Some of its victims are of its own queue.
  kReclaim,
  kFit
};

struct FlavorAssignment {
  FlavorFit fit = FlavorFit::kNoFit;
  int borrowing = 0;  ///< The height of the lowest subtree whose quota holds it, once the victims are gone.
  PoolId pool;
  std::vector<JobId> victims;  ///< Also empty if it only has to wait for jobs that are already being evicted.

  bool can_proceed() const { return fit == FlavorFit::kFit || !victims.empty(); }
};

/// Goes through the flavors in order, until the queue's flavorFungibility is content with one, and returns the best.
/// Only workloads that were admitted by `admitted_by` may be victims. It leaves the cache as it was.
FlavorAssignment assign_flavor(KueueCache& cache, AdmissionRoom& nodes, const KueueWorkload& workload,
                               std::span<const PoolId> flavors, Time admitted_by);

}  // namespace tenantsim
