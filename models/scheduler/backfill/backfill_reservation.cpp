#include "models/scheduler/backfill/backfill_reservation.hpp"

#include <algorithm>

namespace tenantsim {

BackfillReservation::BackfillReservation(const SchedulerState& state, const JobQueue& queue, const JobEntry& blocked)
    : state_(state), queue_(queue), blocked_(blocked), start_(state.now()), snapshot_(state.snapshot(queue.pool())) {
  const JobTable::RunningJobs& running = state.jobs.running(queue.pool());
  const std::map<ClosureId, Unit>& closures = state.inventory.closures();
  auto job = running.begin();
  auto repair = closures.begin();
  while (true) {
    // A job that is past its limit, or a repair that is overdue, may end at any moment, so it counts as ending now.
    for (; job != running.end() && job->first.first <= start_; ++job) snapshot_.release(job->second.allocation);
    for (; repair != closures.end() && repair->first.first <= start_; ++repair) snapshot_.open(repair->second);
    if (blocked_job_fits()) return;
    Time next_change = state.calendar.next_window_end(start_);
    if (job != running.end()) next_change = std::min(next_change, job->first.first);
    if (repair != closures.end()) next_change = std::min(next_change, repair->first.first);
    if (next_change >= kNever) return;
    start_ = next_change;
  }
}

bool BackfillReservation::take_unless_in_the_way(const Allocation& allocation) {
  snapshot_.hold(allocation);
  if (blocked_job_fits()) return true;
  snapshot_.release(allocation);
  return false;
}

std::vector<NodeShare> BackfillReservation::nodes_for_blocked_job() const {
  if (!blocked_job_fits()) return {};
  const FreeNodes& nodes = state_.selector.usable(queue_.scope, blocked_, snapshot_.at(start_));
  return state_.selector.place(queue_.scope, *blocked_.job, queue_.pool(), nodes);
}

std::optional<Allocation> BackfillReservation::place_beside(const JobEntry& entry) {
  const Job& job = *entry.job;
  const Job& first = *blocked_.job;
  const PoolState present = state_.present(queue_.pool());
  std::optional<Allocation> room = state_.selector.find_room(queue_.scope, entry, present);
  if (take_unless_in_the_way(*room)) return room;

  // The placement's first choice is in the way. Offer it only the nodes that are of no use to the blocked job.
  const bool by_racks = state_.selector.segment(queue_.scope, first, queue_.pool()) > 1;
  const std::vector<NodeShare> needed = by_racks ? nodes_for_blocked_job() : first.pins;
  const FreeNodes& nodes = state_.selector.usable(queue_.scope, entry, present);
  FreeNodes offered = nodes;
  const auto withhold = [&](NodeId node) { offered.change(node, -offered.free_gpus(node)); };
  const int useful_gpus = first.shape.empty() ? std::min(first.gpus, offered.gpus_per_node()) : first.shape.back();
  for (const NodeShare& share : needed) withhold(share.node);
  for (int gpus = 1; needed.empty() && gpus <= offered.gpus_per_node(); ++gpus) {
    nodes.each_with(gpus, [&](NodeId node) {
      if (snapshot_.nodes().free_gpus(node) >= useful_gpus) withhold(node);
      return true;
    });
  }
  if (!state_.selector.fits_nodes(queue_.scope, job, queue_.pool(), offered)) return std::nullopt;
  room = present.cluster.choose(state_.selector.place(queue_.scope, job, queue_.pool(), offered), job.tenant, job.part,
                                job.host);
  return take_unless_in_the_way(*room) ? room : std::nullopt;
}

bool BackfillReservation::is_always_in_the_way(const Job& job) const {
  const Job& first = *blocked_.job;
  if (job.part || first.part) return false;
  if (snapshot_.nodes().total() - job.gpus < first.gpus) return true;
  const FreeNodes& free = state_.inventory.free_nodes(queue_.pool());
  if (!job.pins.empty() || !job.shape.empty() || !first.pins.empty() || free.has_racks()) return false;

  // To the blocked job, nodes with equally many free GPUs are alike. So it is enough to try one of each kind.
  FreeNodes later = snapshot_.nodes();
  const int per_node = free.gpus_per_node();
  int whole = job.gpus / per_node;
  free.each_with(per_node, [&](NodeId node) {
    if (whole > 0) later.change(node, -later.free_gpus(node));
    return --whole > 0;
  });
  const int rest = job.gpus % per_node;
  if (rest == 0) return !first.fits(later);
  std::vector<bool> tried(to_index(per_node) + 1);
  bool leaves_enough = false;
  for (int gpus = rest; gpus <= per_node && !leaves_enough; ++gpus) {
    free.each_with(gpus, [&](NodeId node) {
      const int kind = later.free_gpus(node);
      if (kind < rest || tried[to_index(kind)]) return true;
      tried[to_index(kind)] = true;
      later.change(node, -rest);
      leaves_enough = first.fits(later);
      later.change(node, rest);
      return !leaves_enough;
    });
  }
  return !leaves_enough;
}

}  // namespace tenantsim
