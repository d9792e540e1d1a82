#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "models/scheduler/records.hpp"
#include "models/scheduler/reservation.hpp"

namespace tenantsim {

struct SchedulerState;

/// Writes a row for a pool whenever a pass ends with other counts of free GPUs or waiting jobs than the last row has.
class AvailabilityLog {
 public:
  AvailabilityLog(const Layout& layout, const std::vector<Reservation>& reservations);

  /// Only the pools that are marked are looked at, so a pass costs little in a cluster of many pools.
  void mark_changed(PoolId pool) {
    const auto at = std::ranges::lower_bound(changed_, pool);
    if (at == changed_.end() || *at != pool) changed_.insert(at, pool);
  }
  void record(const SchedulerState& state);
  AvailabilityRows take_rows() { return std::move(rows_); }

 private:
  std::vector<PoolId> always_changed_;
  std::vector<PoolId> changed_;       ///< Since the last pass. Sorted.
  std::vector<Availability> latest_;  ///< By pool.
  AvailabilityRows rows_;
};

}  // namespace tenantsim
