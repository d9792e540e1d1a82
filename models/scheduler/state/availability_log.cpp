#include "models/scheduler/state/availability_log.hpp"

#include <tuple>

#include "models/scheduler/pass/stranded_gpus.hpp"
#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

AvailabilityLog::AvailabilityLog(const Layout& layout)
    : has_racks_(layout.has_racks()), latest_(layout.pools().size(), {.free = -1}) {
  for (std::size_t pool = 0; pool < latest_.size(); ++pool) changed_.emplace_back(pool);
}

void AvailabilityLog::record(const SchedulerState& state) {
  const Time now = state.now();
  // A reservation begins and ends without any change to the inventory.
  for (const Reservation& reservation : state.calendar.reservations()) mark_changed(reservation.pool);
  // So does the cause of a wait, on which the stranded GPUs depend.
  for (std::size_t pool = 0; has_racks_ && pool < latest_.size(); ++pool) mark_changed(PoolId(pool));
  for (const PoolId pool : changed_) {
    const FreeNodes& nodes = state.inventory.free_nodes(pool);
    Availability row{.time = now,
                     .pool = pool,
                     .free = nodes.total(),
                     .fragmented = nodes.total() - nodes.gpus_per_node() * nodes.count_with(nodes.gpus_per_node()),
                     .waiting_jobs = static_cast<int>(state.queues.waiting(pool)),
                     .stranded = stranded_gpus(state, pool)};
    for (const Reservation& reservation : state.calendar.reservations()) {
      if (reservation.pool != pool || !reservation.overlaps(now, now + Duration{1})) continue;
      for (const NodeId node : reservation.nodes) {
        if (!is_taken_from(reservation, node, now, state.calendar.reservations()))
          row.reserved_idle += nodes.free_gpus(node);
      }
    }
    const auto counts = [](const Availability& a) {
      return std::tie(a.free, a.reserved_idle, a.fragmented, a.waiting_jobs, a.stranded);
    };
    if (counts(row) != counts(latest_[pool.index()])) rows_.push_back(latest_[pool.index()] = row);
  }
  changed_.clear();
}

}  // namespace tenantsim
