#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "models/scheduler/state/calendar.hpp"
#include "models/workload/job_route.hpp"

namespace tenantsim {

/// When each node is closed to a job: by the calendar, or because backfill keeps it for a job that comes earlier. As in
/// Slurm, a node is kept whole, however little of it that job needs.
class NodePlan {
 public:
  /// Who asks, since a reservation is open to its own jobs and to emergency jobs.
  struct Asker {
    const Reservation* own = nullptr;
    bool is_emergency = false;
  };

  explicit NodePlan(int nodes) : kept_(to_index(nodes)) {}

  /// Call this when the calendar has changed.
  void read(const Calendar& calendar, Time now);
  /// Call this when a job has claimed its victims' nodes.
  void add_claims(const Calendar& calendar, Time now);
  /// Whether there have been claims since read(), which may have been settled since.
  bool has_new_claims() const { return has_new_claims_; }
  /// Forgets the nodes that were kept.
  void clear();
  void keep(std::span<const NodeShare> shares, Time from, Time until);
  /// Takes back the last keep().
  void undo_keep(std::span<const NodeShare> shares);

  bool is_open(NodeId node, Time from, Duration length, Asker asker) const {
    return closed_until(node, from, length, asker) == from;
  }
  /// The first time from `from` on at which it is.
  Time first_open(NodeId node, Time from, Duration length, Asker asker) const {
    for (Time later; (later = closed_until(node, from, length, asker)) != from && from < kNever;) from = later;
    return from;
  }

 private:
  struct Period {
    Time from;
    Time until;
  };
  struct Window : Period {
    NodeBits nodes;
    const Reservation* reservation = nullptr;
  };

  /// The end of a period that is in the way, or `from` if none is.
  Time closed_until(NodeId node, Time from, Duration length, Asker asker) const {
    const Time end = from + length;
    for (const Period& kept : kept_[node.index()]) {
      if (kept.until > from && kept.from <= end) return kept.until;
    }
    for (const Window& window : windows_) {
      if (window.until <= from || window.from >= end || !window.nodes[node.index()]) continue;
      if (window.reservation == nullptr || (!is_open_to_jobs_of(*window.reservation, asker.own) && !asker.is_emergency))
        return window.until;
    }
    return from;
  }

  std::vector<Window> windows_;
  bool has_new_claims_ = false;
  std::vector<std::vector<Period>> kept_;  ///< By node.
  std::vector<NodeId> kept_nodes_;
};

}  // namespace tenantsim
