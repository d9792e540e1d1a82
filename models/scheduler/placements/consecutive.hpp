#pragma once

#include <span>
#include <vector>

#include "models/cluster/layout.hpp"

namespace tenantsim {

/// A node that a job could use, and a measure of how much is free on it.
struct SizedNode {
  NodeId node;
  double size = 0;
};

/// Slurm's best fit (select/cons_tres). Of the runs of consecutive `nodes`, which are sorted, it takes the smallest
/// that has enough nodes. While none has, it takes the largest. A last single node is the fullest of its run.
std::vector<NodeId> best_fit_of_runs(std::span<const SizedNode> nodes, int count);

}  // namespace tenantsim
