// A node's resources other than its GPUs.

#pragma once

#include <algorithm>
#include <compare>

#include "models/cluster/pool.hpp"

namespace tenantsim {

/// The CPUs and memory that a job needs with each of its GPUs, or on each of its nodes if it has no GPUs. What it does
/// not state, it gets in proportion to the part of the node's GPUs that it holds.
struct HostRequest {
  static constexpr double kUnstated = -1;

  double cpus = kUnstated;
  double memory_bytes = kUnstated;
  bool exclusive = false;  ///< No other job may be on its nodes.

  auto operator<=>(const HostRequest&) const = default;
  bool is_stated() const { return cpus >= 0 || memory_bytes >= 0 || exclusive; }
};

/// CPUs and memory on one node: what a job holds there, or the sum for several jobs.
struct HostUse {
  double cpus = 0;
  double memory_bytes = 0;
  int jobs = 0;
  int exclusive_jobs = 0;

  /// What a job takes on a node where it has `gpus`. With a `fraction` below 1, that is a part of one GPU.
  static HostUse of(const HostRequest& request, const NodeConfig& node, int gpus, double fraction = 1) {
    const double share = gpus * fraction / node.gpus;
    const int units = std::max(1, gpus);
    return {request.cpus >= 0 ? request.cpus * units : share * node.cpus.value_or(0),
            request.memory_bytes >= 0 ? request.memory_bytes * units : share * node.memory.value_or(Bytes{}).value(), 1,
            request.exclusive ? 1 : 0};
  }

  void add(const HostUse& other, int sign) {
    cpus += sign * other.cpus;
    memory_bytes += sign * other.memory_bytes;
    jobs += sign * other.jobs;
    exclusive_jobs += sign * other.exclusive_jobs;
    if (jobs == 0) *this = {};  // Leaves no rounding error behind.
  }

  /// Whether a node that has this much in use can take `more`. A node that states no CPUs or memory has enough.
  bool has_room_for(const HostUse& more, const NodeConfig& node) const {
    constexpr double kWithRounding = 1 + 1e-9;
    return exclusive_jobs == 0 && (more.exclusive_jobs == 0 || jobs == 0) &&
           (!node.cpus || cpus + more.cpus <= *node.cpus * kWithRounding) &&
           (!node.memory || memory_bytes + more.memory_bytes <= node.memory->value() * kWithRounding);
  }
};

}  // namespace tenantsim
