#include "models/scheduler/state/idle_gpu_time.hpp"

#include <algorithm>

#include "models/scheduler/reservation_overlap.hpp"

namespace tenantsim {

IdleGpuTime::IdleGpuTime(const Cluster& cluster, const ReservationIndex& reservations, std::size_t tenants, Time warmup)
    : cluster_(cluster),
      reservations_(reservations),
      warmup_(warmup),
      total_{.reserved = std::vector<double>(tenants), .reserved_down = std::vector<double>(tenants)},
      in_warmup_(total_) {}

void IdleGpuTime::advance(Time now, int spare_gpus) {
  while (counted_ < now) {
    Time until = now;
    const auto stop_at = [&](Time time) { until = time > counted_ ? std::min(until, time) : until; };
    stop_at(warmup_);
    stop_at(reservations_.next_start(counted_));
    stop_at(reservations_.next_end(counted_));
    count((until - counted_).seconds(), spare_gpus);
    counted_ = until;
    if (counted_ <= warmup_) in_warmup_ = total_;
  }
}

void IdleGpuTime::count(double seconds, int spare_gpus) {
  const Layout& layout = cluster_.layout();
  const IsolationRules& isolation = cluster_.isolation_rules();
  double idle = cluster_.free_gpus();
  int down = cluster_.closed_idle() - spare_gpus;
  const auto reserve = [&](TenantId tenant, double gpus) {
    total_.reserved[tenant.index()] += gpus * seconds;
    idle -= gpus;
  };
  const auto free_on = [&](NodeId node) { return cluster_.free_nodes(layout.pool_of(node)).free_gpus(node); };

  std::vector<bool> in_reservation(isolation.any() ? static_cast<std::size_t>(layout.nodes()) : 0);
  const std::vector<const Reservation*> current = reservations_.at(counted_);
  for (const Reservation* reservation : current) {
    for (const NodeId node : reservation->nodes) {
      if (is_taken_from(*reservation, node, current)) continue;
      const int closed = cluster_.closed_idle(node);
      reserve(reservation->tenant, free_on(node));
      total_.reserved_down[reservation->tenant.index()] += closed * seconds;
      down -= closed;
      if (isolation.any()) in_reservation[node.index()] = true;
    }
  }
  for (std::size_t node = 0; node < in_reservation.size(); ++node) {
    const TenantId owner = isolation.keeper(NodeId(node));
    if (owner.valid() && !in_reservation[node]) reserve(owner, free_on(NodeId(node)));
  }
  for (const auto& [number, gpu] : cluster_.shared()) {
    const double rest = 1 - static_cast<double>(gpu.used) / GpuPart::kWhole;
    idle += rest;
    if (const TenantId owner = isolation.keeper(gpu.occupants, Isolation::kGpu); owner.valid()) reserve(owner, rest);
  }
  total_.idle += std::max(0.0, idle) * seconds;
  total_.down += down * seconds;
  total_.spare += spare_gpus * seconds;
}

}  // namespace tenantsim
