#pragma once

#include "models/cluster/cluster.hpp"
#include "models/scheduler/records.hpp"
#include "models/scheduler/state/reservation_index.hpp"

namespace tenantsim {

/// Adds up the time of the GPUs that are not allocated. It never looks at jobs, so a test can check both this and the
/// jobs' GPU time by whether they add up to the cluster's total.
class IdleGpuTime {
 public:
  IdleGpuTime(const Cluster& cluster, const ReservationIndex& reservations, std::size_t tenants, Time warmup);

  /// Call this before each change to the cluster or its reservations. `spare_gpus` have been ready since the last call.
  void advance(Time now, int spare_gpus);
  const UnallocatedGpuTime& total() const { return total_; }
  const UnallocatedGpuTime& in_warmup() const { return in_warmup_; }

 private:
  void count(double seconds, int spare_gpus);

  const Cluster& cluster_;
  const ReservationIndex& reservations_;
  Time warmup_;
  Time counted_;
  UnallocatedGpuTime total_;
  UnallocatedGpuTime in_warmup_;
};

}  // namespace tenantsim
