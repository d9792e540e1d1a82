// How Slurm's select/cons_tres chooses among the nodes that have room for a job. They are sorted, and at least `count`.

#pragma once

#include <span>
#include <vector>

#include "models/cluster/layout.hpp"
#include "topologies/topology.hpp"

namespace tenantsim {

/// A node that a job could use, and a measure of how much is free on it.
struct SizedNode {
  NodeId node;
  double size = 0;
};

/// Without a topology. Of the runs of consecutive nodes, it takes the smallest
/// that has enough nodes. While none has, it takes the largest. A last single node is the fullest of its run.
std::vector<NodeId> best_fit_of_runs(std::span<const SizedNode> nodes, int count);

/// With topology/tree. It takes the leaf with the fewest nodes that has enough. While none has, it takes the leaf with
/// the most, in a pod that has enough if there is one, and then in the same pod. Within a leaf it takes the first
/// nodes.
std::vector<NodeId> best_fit_of_leaves(std::span<const SizedNode> nodes, int count,
                                       std::span<const Locality> localities);

class Placement;

/// Whether it is `consecutive` or `tree`.
bool is_slurm_fit(const Placement& placement);

}  // namespace tenantsim
