#pragma once

#include <optional>
#include <vector>

#include "models/scheduler/placements/slurm_fit.hpp"
#include "models/scheduler/slurm/node_plan.hpp"
#include "models/scheduler/slurm/pending_jobs.hpp"
#include "models/scheduler/slurm/tres.hpp"
#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

/// What a waiting job asks of the nodes of one pool.
class NodeRequest {
 public:
  /// `open` may narrow the job's nodes.
  NodeRequest(const PendingJob& pending, PoolId pool, const SchedulerState& state, Duration length,
              const NodeBits* open = nullptr);

  const PendingJob& pending() const { return pending_; }
  PoolId pool() const { return pool_id_; }
  int nodes() const { return nodes_; }
  int smallest_share() const { return smallest_; }
  /// Whether it needs the same on each of its nodes.
  bool is_uniform() const { return smallest_ == largest_; }
  Duration length() const { return length_; }
  NodePlan::Asker asker() const { return asker_; }

  /// Whether the job may ever use the node.
  bool may_use(NodeId node) const {
    return pending_.where->nodes[node.index()] && (open_ == nullptr || (*open_)[node.index()]) &&
           (!is_narrowed_ || passes_narrowing(node));
  }
  /// What it could take if no other job ran.
  FreeNodes ever_free() const {
    return state_.inventory.ever_free_for(pending_.job(), pool_id_, &pending_.where->nodes);
  }
  /// The GPUs that it could take in this room, or -1 if not even its smallest share fits.
  int usable_gpus(int free_gpus, const HostUse& host) const {
    if (free_gpus < smallest_ || !host.has_room_for(least_, pool_.node)) return -1;
    int gpus = std::min(free_gpus, largest_);
    while (gpus > smallest_ && !host.has_room_for(HostUse::of(pending_.job().host, pool_.node, gpus), pool_.node))
      --gpus;
    return gpus == largest_ ? free_gpus : gpus;
  }

 private:
  /// Seldom needed. Inlined, it would make may_use() too large to be inlined itself.
  [[gnu::noinline]] bool passes_narrowing(NodeId node) const;

  const PendingJob& pending_;
  const SchedulerState& state_;
  PoolId pool_id_;
  const Pool& pool_;
  const NodeBits* open_;
  Duration length_;
  NodePlan::Asker asker_;
  int nodes_;
  int smallest_ = 0;
  int largest_ = 0;
  HostUse least_;
  bool is_narrowed_;
};

/// A node that has room for at least the smallest share of a job.
struct OfferedNode {
  NodeId node;
  int gpus = 0;  ///< NodeRequest::usable_gpus().
  double used_cpus = 0;
};

/// Chooses a job's nodes among those offered: by their weights, and then as the scenario's placement does.
class NodeChooser {
 public:
  NodeChooser(const SchedulerState& state, const SlurmSite& site);

  /// The nodes that the job could take now, if the cluster were in this state. Valid until the next call.
  std::vector<OfferedNode>& offers_in(const Cluster& cluster, const NodeRequest& request, const NodePlan& plan);
  bool fits(const NodeRequest& request, const std::vector<OfferedNode>& offers) {
    return std::ssize(offers) >= request.nodes() && (needs_only_a_count(request) || fits_exactly(request, offers));
  }
  /// The job must fit. It may reorder and remove offers.
  std::vector<NodeShare> choose(const NodeRequest& request, std::vector<OfferedNode>& offers);

 private:
  bool needs_only_a_count(const NodeRequest& request) const;
  bool fits_exactly(const NodeRequest& request, const std::vector<OfferedNode>& offers);
  /// Calls `use` with the offers as the free nodes of their pool.
  template <class Use>
  auto as_free_nodes(const NodeRequest& request, const std::vector<OfferedNode>& offers, Use use);
  /// Removes the offers with the highest cost for as long as the job still fits.
  template <class Cost>
  void keep_cheapest(const NodeRequest& request, std::vector<OfferedNode>& offers, Cost cost);

  const SchedulerState& state_;
  const SlurmSite& site_;
  bool has_slurm_placement_;
  std::vector<SizedNode> sized_;
  std::vector<FreeNodes> none_free_;  ///< By pool.
  std::vector<OfferedNode> offers_;
};

}  // namespace tenantsim
