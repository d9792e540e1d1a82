#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/scheduler/pass/cluster_snapshot.hpp"
#include "models/scheduler/records.hpp"
#include "models/scheduler/reservation_overlap.hpp"
#include "models/scheduler/scheduler_setup.hpp"
#include "models/scheduler/state/job_table.hpp"
#include "models/scheduler/state/node_scope.hpp"
#include "models/scheduler/state/reservation_index.hpp"

namespace tenantsim {

/// A job may start on these nodes only if its time limit ends before the window.
struct Maintenance {
  std::vector<NodeId> nodes;
  Time from;
  Time until;
};

/// GPUs that are kept for a job while the jobs that it preempts run out their grace time.
struct PreemptionClaim {
  const JobEntry* claimant = nullptr;
  Id<struct JobQueue> queue;  ///< The queue that it came from.
  PoolId pool;
  std::vector<NodeShare> shares;
  std::vector<JobId> victims;
  EvictionCause cause = EvictionCause::kPolicy;
  Time due;                      ///< When the grace time is over.
  std::vector<JobId> cancelled;  ///< Those of the victims that end instead of queueing again.
};

/// Nodes that are closed to jobs for a time, by a reservation or by maintenance.
struct BarredWindow {
  Time from;
  Time until;
  std::span<const NodeId> nodes;
  const Reservation* reservation = nullptr;  ///< Null for maintenance.
};

/// Which nodes are barred to which jobs, and when. It owns the reservations, the maintenance windows and the preemption
/// claims. Placement, backfill and the record of waits all get their answers from each_window().
class Calendar {
 public:
  /// Books the reservations that have fixed start times, on the nodes of `capacity` (by pool), which must outlive the
  /// calendar. Throws SettingError if they do not fit together.
  Calendar(const SchedulerSetup& setup, std::span<const FreeNodes> capacity);

  /// Visits the windows of maintenance and of granted reservations that overlap the period.
  template <class Visit>
  void each_window(Time from, Time until, Visit visit) const {
    for (const Maintenance& own : maintenance_) {
      if (own.from < until && from < own.until) visit(BarredWindow{own.from, own.until, own.nodes});
    }
    granted_.each_overlapping(from, until, [&](const Reservation& reservation) {
      visit(BarredWindow{reservation.start, reservation.end, reservation.nodes, &reservation});
    });
  }
  /// Calls `visit(node, gpus)` for the GPUs that the job may not take if it starts at `state.time` from a queue with
  /// this scope. A node may be visited more than once.
  template <class Visit>
  void each_barred(const NodeScope& scope, const JobEntry& entry, const PoolState& state, Visit visit) const;
  /// When the next window ends after `time`. kNever if none does.
  Time next_window_end(Time time) const;
  /// kOutage if maintenance of the pool overlaps this period, else kReservation if a reservation does.
  std::optional<WaitCause> cause_of_window(PoolId pool, Time from, Time until) const;

  const std::vector<Reservation>& reservations() const { return reservations_; }
  const ReservationIndex& granted() const { return granted_; }
  const std::vector<Maintenance>& maintenance() const { return maintenance_; }
  bool has_maintenance() const { return !maintenance_.empty(); }
  /// Oldest first.
  const std::vector<PreemptionClaim>& claims() const { return claims_; }

  /// Gives a requested reservation the first window from `earliest`, or refuses it. `busy_until` is by node.
  void grant_first_window(const Reservation& request, Time earliest, std::span<const Time> busy_until);
  void refuse(const Reservation& request, std::string reason) { own(request).refusal = std::move(reason); }
  /// Notes that a reservation has begun. Returns true the first time.
  bool begin(const Reservation& reservation);
  /// A hot spare takes a broken node's place in every reservation.
  void replace_node(NodeId broken, NodeId spare);
  void add_maintenance(Maintenance window) { maintenance_.push_back(std::move(window)); }
  void drop_ended_maintenance(Time now) {
    std::erase_if(maintenance_, [&](const Maintenance& window) { return window.until <= now; });
  }
  void add_claim(PreemptionClaim claim) { claims_.push_back(std::move(claim)); }
  PreemptionClaim take_claim(std::size_t index);

 private:
  std::size_t index_of(const Reservation& reservation) const { return to_index(&reservation - reservations_.data()); }
  Reservation& own(const Reservation& reservation) { return reservations_[index_of(reservation)]; }
  /// Returns whether enough nodes are free. It takes the highest node numbers, since packing takes the lowest.
  bool book(Reservation& reservation, Time start, std::span<const Time> busy_until);

  const Layout& layout_;
  std::span<const FreeNodes> capacity_;
  std::vector<Reservation> reservations_;
  ReservationIndex granted_;
  std::vector<bool> begun_;  ///< By reservation.
  std::vector<Maintenance> maintenance_;
  std::vector<PreemptionClaim> claims_;
};

template <class Visit>
void Calendar::each_barred(const NodeScope& scope, const JobEntry& entry, const PoolState& state, Visit visit) const {
  const Pool& pool = layout_[state.pool];
  const TenantId tenant = entry.job->tenant;
  const IsolationRules& isolation = state.cluster.isolation_rules();
  const auto bar_nodes_if = [&](auto is_barred) {
    for (int n = pool.first_node; n < pool.first_node + pool.nodes; ++n) {
      if (is_barred(NodeId(n))) visit(NodeId(n), pool.node.gpus);
    }
  };
  if (scope.nodes != nullptr) bar_nodes_if([&](NodeId node) { return !scope.contains(node); });
  if (isolation.any()) bar_nodes_if([&](NodeId node) { return isolation.bars(tenant, node); });

  // An emergency job may take reserved and claimed GPUs, unless it was submitted to a reservation.
  const bool overrides = entry.is_emergency() && scope.reservation == nullptr;
  each_window(state.time, state.time + entry.planned_length(), [&](const BarredWindow& window) {
    const Reservation* reservation = window.reservation;
    if (reservation != nullptr &&
        (overrides || is_open_to_jobs_of(*reservation, scope.reservation) || reservation->pool != state.pool))
      return;
    for (const NodeId node : window.nodes) {
      if (pool.contains(node)) visit(node, pool.node.gpus);
    }
  });
  if (overrides) return;
  for (const PreemptionClaim& claim : claims_) {
    const auto claimant_will_isolate = [&](NodeId node) {
      return std::ranges::any_of(claim.shares, [&](const NodeShare& share) {
        return isolation.would_bar(tenant, node, claim.claimant->job->tenant, share.node);
      });
    };
    if (isolation.any()) bar_nodes_if(claimant_will_isolate);
    if (claim.pool != state.pool) continue;
    for (const NodeShare& share : claim.shares) visit(share.node, share.gpus);
  }
}

}  // namespace tenantsim
