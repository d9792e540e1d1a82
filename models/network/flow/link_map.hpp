#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/network/fabric.hpp"
#include "models/network/flow/link_health.hpp"
#include "models/network/flow/rate_limits.hpp"
#include "models/network/flow/route_memo.hpp"
#include "models/network/sharing/resource.hpp"
#include "models/network/transfer.hpp"
#include "topologies/blocks.hpp"
#include "topologies/routes.hpp"

namespace tenantsim {

/// The part of some traffic that goes from one link into the next. `from` is invalid where it enters at its leaf.
struct RouteTurn {
  ResourceId from;
  ResourceId to;
  double part = 1;
};

/// What a window of rule (3) belongs to: a sender's port on its leaf, a receiver's port, or a connection.
enum class Windows : std::uint8_t { kAtIngress, kAtEgress, kByConnection };

/// Turns a fabric into the resources of the sharing rule, and traffic into uses of them.
///
/// Where a connection keeps to one path, each direction of each link is a resource. Where traffic is sprayed, all the
/// links out of a leaf or a pod are one resource, and so are all the links in. The rate limits that flows share are
/// numbered after the links. Capacities never change: on a degraded link, each byte uses more of the capacity instead.
class LinkMap {
 public:
  /// A tenant that `traffic` does not list is in the first lane, and has no rate limit.
  LinkMap(const Topology& topology, FabricModel fabric, std::uint64_t seed, TrafficPlan traffic = {},
          const TcpConfig& tcp = {});
  LinkMap(const LinkMap&) = delete;
  LinkMap& operator=(const LinkMap&) = delete;

  /// In payload bytes a second.
  std::span<const double> capacities() const { return capacities_; }
  std::span<const double> lane_weights() const { return lane_weights_; }
  std::size_t lane(const Transfer& transfer) const {
    return transfer.tenant < traffic_.tenants.size() ? traffic_.tenants[transfer.tenant].lane : 0;
  }
  std::size_t last_tenants_lane() const { return traffic_.tenants.back().lane; }
  /// Adds resources that are not part of the fabric. Call it before making an engine on this map.
  void append(std::span<const double> capacities);
  int queue_pairs(const Transfer& transfer) const { return over_tcp(transfer) ? 1 : fabric_.queue_pairs; }

  /// What a whole transfer uses for each byte of its busiest sender. Valid until the next call.
  std::span<const Use> uses(const Transfer& transfer);
  /// The same, with what follows from it. Valid until the next call of this or of uses().
  const Route& route(const Transfer& transfer);
  /// What one queue pair of a transfer of one flow uses. Valid until the next call.
  std::span<const Use> uses(const Transfer& transfer, int queue_pair);

  /// Affects only the uses that are computed from here on.
  void set_state(LinkId link, LinkState state);
  /// The two directions of bundle b are the resources 2b and 2b + 1.
  std::size_t bundle_of(LinkId link) { return health_.bundle_of(link); }
  /// How many of the bundle's cables run between switches.
  std::size_t fabric_cables(std::size_t bundle) const;
  /// How faults affect the transfer that was last passed to uses().
  RouteState last_route() const { return route_; }
  /// A link that is down and stops the transfer, if there is one. Invalidates the result of uses().
  std::optional<LinkId> dead_link(const Transfer& transfer);
  /// A transfer's solo rate if no link had a fault. Invalidates the result of uses().
  double fault_free_rate(const Transfer& transfer);

  /// The transfer's claim on a link that is shared by queue pairs, relative to a single flow's.
  double weight(const Transfer& transfer) const;
  /// For useful_part().
  double efficiency(const Transfer& transfer) const;

  /// Whether the queues are worked out. The methods up to limits() describe them.
  bool has_queues() const;
  Windows windows_of(const Transfer& transfer) const;
  double window_bytes(const Transfer& transfer, EndpointId nic) const;
  /// The bytes that the switch at the link's far end accepts before it stops the link, or 0 if it never does.
  double buffer(ResourceId link) const;
  double capacity_now(ResourceId link, const Transfer& transfer) const;
  /// The route from a leaf into a NIC, in order, for the transfer that was last passed to uses(). Valid until the next
  /// call.
  std::span<const RouteTurn> turns(VertexId leaf, EndpointId destination, std::uint64_t hash);
  std::uint64_t hash(const Transfer& transfer, std::uint64_t flow, int queue_pair) const {
    return connection_hash(seed_, transfer.key, flow, queue_pair);
  }
  ResourceId sending(EndpointId endpoint) const;
  ResourceId receiving(EndpointId endpoint) const;
  /// Invalid unless the resource is the link into a NIC.
  EndpointId receiver_on(ResourceId resource) const;
  /// Whether the resource is a NIC's own link, or a limit that keeps traffic out of the queues.
  bool holds_back_a_sender(ResourceId resource) const;
  const RateLimits& limits() const { return limits_; }

  /// The rate of the transfer's busiest sender when there is no other traffic.
  double solo_rate(const Transfer& transfer, std::span<const Use> uses) const;
  double solo_rate_on(const Transfer& transfer, RouteRates rates) const;
  /// The time from when the last byte is sent until the transfer ends.
  Duration latency(const Transfer& transfer) const;
  /// The one-way latency of the cables between two NICs.
  Duration latency(EndpointId source, EndpointId destination) const;
  /// The transfer's time when there is no other traffic. Invalidates the result of uses().
  double alone_s(const Transfer& transfer);
  const Topology& topology() const { return topology_; }
  const FabricModel& fabric() const { return fabric_; }

  /// The links of each pair of resources.
  std::span<const Bundle> bundles() const { return bundles_; }

  /// For example "the link from leaf 3 to spine 1", or "the links out of leaf 3".
  std::string name(ResourceId resource) const;

 private:
  const ControlFit* control_fit(const Transfer& transfer) const;
  bool over_tcp(const Transfer& transfer) const { return traffic_.lanes[lane(transfer)].tcp; }
  bool applies_faults() const { return !health_.all_healthy() && !ignores_faults_; }
  RouteRates rates_of(std::span<const Use> uses) const;
  std::span<const Use> find_uses(const Transfer& transfer);
  void clear();
  void add(ResourceId resource, double amount);
  void add_sender(const Transfer& transfer, EndpointId nic, double amount);
  void add_route(VertexId leaf, EndpointId destination, std::uint64_t hash, double amount);
  void split(VertexId leaf, EndpointId destination);
  std::span<const Use> with_useful_detours(auto list_uses);
  std::span<const Use> uses_as_sent(const Transfer& transfer);
  void walk(Routes& routes, VertexId leaf, EndpointId destination, std::uint64_t hash, auto visit);
  /// Connections that a fault does not affect keep their routes.
  Routes& routes_around_faults(VertexId leaf, EndpointId destination, std::uint64_t hash);
  void add_connections(const Transfer& transfer, std::uint64_t flow, VertexId leaf, EndpointId to, double amount);
  bool add_drawn_connections(const Transfer& transfer, std::span<const Mesh::Member> part);
  void add_mesh(const Transfer& transfer, std::span<const Mesh::Member> part);
  std::span<const Use> finish(const Transfer& transfer);

  const Topology& topology_;
  FabricModel fabric_;
  std::uint64_t seed_;
  TrafficPlan traffic_;
  double tcp_cost_;  ///< The link capacity that a byte of TCP uses ÷ that of a byte of RDMA.
  Blocks blocks_;
  std::vector<Bundle> bundles_;
  RateLimits limits_;
  LinkHealth health_;
  RouteMemo memo_;
  bool ignores_faults_ = false;
  bool takes_detours_ = false;
  RouteState route_ = RouteState::kHealthy;
  mutable std::optional<Routes> routes_;  ///< Its tables are filled on first use.
  std::vector<double> capacities_;
  std::vector<double> lane_weights_;
  std::vector<EndpointId> endpoint_on_;  ///< By bundle. Invalid between switches.
  std::vector<RouteTurn> turns_;
  std::vector<Use> uses_;
  std::vector<std::int32_t> position_;  ///< The index of each resource in `uses_`, or -1.
};

}  // namespace tenantsim
