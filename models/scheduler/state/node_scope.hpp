#pragma once

#include <algorithm>
#include <vector>

#include "models/scheduler/reservation.hpp"
#include "models/workload/job_route.hpp"

namespace tenantsim {

/// The nodes that the jobs of one queue may run on.
struct NodeScope {
  PoolId pool;
  const std::vector<NodeId>* nodes = nullptr;  ///< Sorted. Null stands for the whole pool.
  const Reservation* reservation = nullptr;    ///< Set if these are a reservation's nodes.
  const NodeBits* partition = nullptr;  ///< For a job with several partitions: its nodes in the one that is tried.

  NodeScope in_partition(const NodeBits* its_nodes) const { return {pool, nodes, reservation, its_nodes}; }
  /// `node` must be in the pool.
  bool contains(NodeId node) const { return nodes == nullptr || std::ranges::binary_search(*nodes, node); }
};

}  // namespace tenantsim
