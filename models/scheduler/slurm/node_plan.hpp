#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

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

  struct Period {
    Time from;
    Time until;
  };
  /// In order, and with those that touch joined.
  using Periods = boost::container::small_vector<Period, 2>;
  using Saved = std::vector<std::pair<NodeId, Periods>>;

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
  /// What is kept on these nodes, for restore().
  Saved save(std::span<const NodeShare> shares) const;
  void restore(const Saved& saved);

  bool is_open(NodeId node, Time from, Duration length, Asker asker) const {
    return past_kept(node, from, length) == from &&
           (windows_.empty() || past_window(node, from, length, asker) == from);
  }
  /// The first time from `from` on at which it is.
  Time first_open(NodeId node, Time from, Duration length, Asker asker) const {
    from = past_kept(node, from, length);
    for (Time later; !windows_.empty() && from < kNever && (later = past_window(node, from, length, asker)) != from;)
      from = past_kept(node, later, length);
    return from;
  }
  /// Whether the calendar alone closes it to an ordinary job.
  bool is_in_window(NodeId node, Time from, Duration length) const {
    return past_window(node, from, length, {}) != from;
  }
  /// The first time after this one at which some node opens, or kNever.
  Time next_opening(Time time) const;
  /// The last such time up to this one, but no earlier than `earliest`.
  Time last_opening(Time time, Time earliest) const;

 private:
  struct Window : Period {
    NodeBits nodes;
    const Reservation* reservation = nullptr;
  };

  /// The first time from `from` on at which nothing is kept for `length`. As in Slurm, a job may not end exactly when a
  /// kept period begins.
  Time past_kept(NodeId node, Time from, Duration length) const {
    for (const Period& kept : kept_[node.index()]) {
      if (kept.from > from + length) break;
      from = std::max(from, kept.until);
    }
    return from;
  }
  /// The end of a window of the calendar that is in the way, or `from` if none is.
  Time past_window(NodeId node, Time from, Duration length, Asker asker) const {
    const Time end = from + length;
    for (const Window& window : windows_) {
      if (window.until <= from || window.from >= end || !window.nodes[node.index()]) continue;
      if (window.reservation == nullptr || (!is_open_to_jobs_of(*window.reservation, asker.own) && !asker.is_emergency))
        return window.until;
    }
    return from;
  }

  std::vector<Window> windows_;
  bool has_new_claims_ = false;
  std::vector<Periods> kept_;  ///< By node.
  std::vector<NodeId> kept_nodes_;
  std::vector<Time> openings_;  ///< The ends of kept periods, sorted.
};

}  // namespace tenantsim
