#include "models/scheduler/state/availability_log.hpp"

#include <tuple>

#include "models/scheduler/pass/stranded_gpus.hpp"
#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

AvailabilityLog::AvailabilityLog(const Layout& layout, const std::vector<Reservation>& reservations)
    : latest_(layout.pools().size(), {.free = -1}) {
  for (std::size_t index = 0; index < latest_.size(); ++index) {
    const PoolId pool(index);
    changed_.push_back(pool);
    // A reservation begins and ends without any change to the inventory. So does the cause of a wait, on which the
    // stranded GPUs of racks depend.
    if (layout.has_racks() || std::ranges::count(reservations, pool, &Reservation::pool) > 0)
      always_changed_.push_back(pool);
  }
}

void AvailabilityLog::record(const SchedulerState& state) {
  const Time now = state.now();
  const std::vector<const Reservation*> current = state.calendar.granted().at(now);
  for (const PoolId pool : always_changed_) mark_changed(pool);
  for (const PoolId pool : changed_) {
    const FreeNodes& nodes = state.inventory.free_nodes(pool);
    Availability row{.time = now,
                     .pool = pool,
                     .free = nodes.total(),
                     .fragmented = nodes.total() - nodes.gpus_per_node() * nodes.count_with(nodes.gpus_per_node()),
                     .waiting_jobs = static_cast<int>(state.queues.waiting(pool)),
                     .stranded = stranded_gpus(state, pool)};
    for (const Reservation* reservation : current) {
      if (reservation->pool != pool) continue;
      for (const NodeId node : reservation->nodes) {
        if (!is_taken_from(*reservation, node, current)) row.reserved_idle += nodes.free_gpus(node);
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
