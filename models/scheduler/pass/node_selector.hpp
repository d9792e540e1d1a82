#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/scheduler/state/calendar.hpp"
#include "models/scheduler/state/inventory.hpp"

namespace tenantsim {

/// What is wrong with giving the job these `shares`, which are sorted by node, out of the pool's free `nodes`. The text
/// completes the phrase "gave the job ...".
std::optional<std::string> problem_with_shares(std::span<const NodeShare> shares, const Job& job, const Pool& pool,
                                               const FreeNodes& nodes);

/// Finds GPUs for a job among those that the inventory has free and the calendar does not bar. It allocates nothing.
class NodeSelector {
 public:
  NodeSelector(const SchedulerSetup& setup, const SchedulerParts& parts, const Inventory& inventory,
               const Calendar& calendar, const JobTable& jobs)
      : setup_(setup), parts_(parts), inventory_(inventory), calendar_(calendar), jobs_(jobs) {}

  /// The free GPUs that the calendar does not bar, that are in the job's partitions, and for which their nodes have the
  /// CPUs and memory. Valid until the next call to this selector.
  const FreeNodes& unbarred(const NodeScope& scope, const JobEntry& entry, const PoolState& state) const;
  /// The same, but only in one site if the job has to stay in one.
  const FreeNodes& usable(const NodeScope& scope, const JobEntry& entry, const PoolState& state) const {
    return within_sites(scope.in_partition(entry.kept_to), *entry.job, state.pool, unbarred(scope, entry, state));
  }
  /// These nodes, or only those of one site if the job has to stay in one. Valid until the next call.
  const FreeNodes& within_sites(const NodeScope& scope, const Job& job, PoolId pool, const FreeNodes& nodes) const;
  /// For a job that needs a part of a GPU: room on a GPU that other such jobs already use.
  std::optional<Allocation> room_on_shared_gpu(const NodeScope& scope, const JobEntry& entry,
                                               const PoolState& state) const {
    return entry.job->part ? choose_shared_gpu(scope, entry, state) : std::nullopt;
  }
  /// The nodes of the job that must share an NVLink rack when it runs in this scope of `pool`; 1 if none must.
  int segment(const NodeScope& scope, const Job& job, PoolId pool) const {
    return setup_.layout[pool].node.has_racks() ? segment_in_racks(scope, job, pool) : 1;
  }
  /// Whether these `nodes` of the pool have room for the job, in its segments.
  bool fits_nodes(const NodeScope& scope, const Job& job, PoolId pool, const FreeNodes& nodes) const {
    return job.fits(nodes) && (!nodes.has_racks() || fits_racks(scope, job, pool, nodes));
  }
  /// False if the job states a segment for which the scope will never have room.
  bool can_get_segments(const NodeScope& scope, const Job& job, PoolId pool) const;
  bool fits(const NodeScope& scope, const JobEntry& entry, const PoolState& state) const;
  /// Whether exactly these shares are free for the job.
  bool can_take(const NodeScope& scope, const JobEntry& entry, const PoolState& state,
                std::span<const NodeShare> shares) const;
  /// The GPUs that the job would get, if it fits.
  std::optional<Allocation> find_room(const NodeScope& scope, const JobEntry& entry, const PoolState& state) const;
  /// Asks the placement to choose among `nodes`, which the job must fit. Throws RunError if its choice is impossible.
  std::vector<NodeShare> place(const NodeScope& scope, const Job& job, PoolId pool, const FreeNodes& nodes) const;

 private:
  std::optional<Allocation> choose_shared_gpu(const NodeScope& scope, const JobEntry& entry,
                                              const PoolState& state) const;
  /// The nodes of the fullest site that the job fits. If it fits none, those of the first site.
  FreeNodes in_best_site(const NodeScope& scope, const Job& job, PoolId pool, const FreeNodes& nodes) const;
  /// The most that is ever free for the job, if that is not the pool's whole capacity.
  std::optional<FreeNodes> narrowed_capacity(const NodeScope& scope, const Job& job, PoolId pool) const;
  int segment_in_racks(const NodeScope& scope, const Job& job, PoolId pool) const;
  bool fits_racks(const NodeScope& scope, const Job& job, PoolId pool, const FreeNodes& nodes) const;
  /// Turns the placement's `choice` among `nodes` into one that keeps to the racks.
  std::vector<NodeShare> keep_to_racks(std::vector<NodeShare> choice, const Job& job, int segment,
                                       const FreeNodes& nodes) const;
  std::vector<NodeShare> place_shape(const Job& job, PoolId pool, const Vacancies& vacancies) const;
  /// Also sorts the shares by node.
  void check_placement(std::vector<NodeShare>& shares, const Job& job, PoolId pool, const FreeNodes& nodes) const;

  const SchedulerSetup& setup_;
  const SchedulerParts& parts_;
  const Inventory& inventory_;
  const Calendar& calendar_;
  const JobTable& jobs_;
  mutable std::optional<FreeNodes> buffer_;  ///< For the results of unbarred() and usable(), to reuse its memory.
};

}  // namespace tenantsim
