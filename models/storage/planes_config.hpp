// The networks beside the compute fabric. Each has bandwidth of its own, or is converged with another.

#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/parameters.hpp"
#include "topologies/topology.hpp"

namespace tenantsim {

inline constexpr std::array kSidePlanes{Plane::kStorage, Plane::kInBand, Plane::kOutOfBand};

/// What the fabric knows the traffic of converged planes by.
inline constexpr std::string_view kPlanesTenant = "(planes)";

struct PlaneConfig {
  std::optional<Rate> node_rate;
  std::optional<Rate> total_rate;
  std::optional<std::string> on;

  void declare(Parameters& p);
};

struct PlanesConfig {
  PlaneConfig storage;
  PlaneConfig in_band{.node_rate = gbps(100)};
  PlaneConfig out_of_band{.node_rate = gbps(1)};
  std::optional<int> ports;
  std::optional<std::string> traffic_class;

  void declare(Parameters& p);
  const PlaneConfig& operator[](Plane plane) const;
  /// The plane whose cables carry it. Throws SettingError for planes that are on each other.
  Plane carrier(Plane plane) const;
  bool any_on_compute() const;
};

/// Of any plane but the compute fabric.
std::vector<Choice> side_planes();
Plane plane_named(std::string_view name);

/// Those of the compute fabric, `topology.planes`.
std::size_t planes_of(const Topology& topology);

/// Gives the servers ports on the compute fabric's leaves, in turn. By default they carry twice `needed`. Like a NIC,
/// each is an endpoint on every plane.
void add_server_ports(Topology& topology, const PlanesConfig& config, Rate needed);

}  // namespace tenantsim
