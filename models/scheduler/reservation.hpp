#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/cluster/layout.hpp"
#include "sim/parameters.hpp"

namespace tenantsim {

struct ReservationConfig {
  std::string tenant;
  int gpus = 1;
  std::string pool;
  Time start;
  Duration length;
  std::optional<Time> asked_at;
  std::optional<Time> latest_start;
  Duration provisioning;
  Duration acceptance_test;
  std::optional<std::string> policy;
  std::vector<std::string> nodes;
  std::vector<std::string> open_to;
  std::optional<std::string> date;
  std::optional<std::string> repeat;

  void declare(Parameters& p);
};

/// A reservation in a simulation: whole nodes that only one tenant may use from `start` until `end`.
struct Reservation {
  std::string name;
  ReservationConfig config;
  PoolId pool;
  std::vector<NodeId> nodes;  ///< Sorted. Empty until the reservation is granted.
  Time start = kNever;
  Time end = kNever;
  std::string refusal;  ///< Why the reservation was refused, if it was.
  TenantId tenant;

  bool granted() const { return !nodes.empty(); }
  bool overlaps(Time from, Time until) const { return granted() && start < until && from < end; }
  /// When the tenant's jobs can first start in it.
  Time opens() const { return start + config.provisioning + config.acceptance_test; }
  int node_count(const Pool& in) const { return (config.gpus + in.node.gpus - 1) / in.node.gpus; }
};

}  // namespace tenantsim
