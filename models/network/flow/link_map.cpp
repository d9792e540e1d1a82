#include "models/network/flow/link_map.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "models/network/relay.hpp"
#include "models/network/sharing/rule.hpp"
#include "topologies/hashed_counts.hpp"
#include "topologies/mesh_routes.hpp"

namespace tenantsim {
namespace {

/// Rates within this factor differ only by rounding.
constexpr double kSameRate = 1 + 1e-9;
/// An all-to-all with this many connections has its links' loads drawn, and not hashed. A choice: a link that can limit
/// it then carries over 700 connections, so their count is very nearly normal.
constexpr double kLeastDrawnConnections = 1 << 19;

/// Resources are numbered like channels: up, then down, for each link. With pooled routing, blocks take the place of
/// links and the endpoints follow them.
std::vector<Bundle> bundles_of(const Topology& topology, const Blocks& blocks, Routing routing) {
  std::vector<Bundle> bundles;
  if (routing == Routing::kPooled) {
    for (const Block& block : blocks.all()) bundles.push_back(block.links);
    for (const Endpoint& endpoint : topology.endpoints()) bundles.push_back({endpoint.link});
  } else {
    for (std::size_t link = 0; link < topology.links().size(); ++link) bundles.push_back({LinkId(link)});
  }
  return bundles;
}

FabricModel adapted_to(const Topology& topology, FabricModel fabric) {
  if (fabric.routing == Routing::kPooled && topology.is_mesh() && !fabric.pools_a_mesh)
    fabric.routing = Routing::kSplit;
  return fabric;
}

}  // namespace

LinkMap::LinkMap(const Topology& topology, FabricModel fabric, std::uint64_t seed, TrafficPlan traffic,
                 const TcpConfig& tcp)
    : topology_(topology),
      fabric_(adapted_to(topology, std::move(fabric))),
      seed_(seed),
      traffic_(std::move(traffic)),
      tcp_cost_(fabric_.mechanisms ? fabric_.host_efficiency / tcp.framing().efficiency() : 1),
      blocks_(topology),
      bundles_(bundles_of(topology, blocks_, fabric_.routing)),
      limits_(topology, blocks_, fabric_, traffic_, bundles_),
      health_(topology, bundles_) {
  if (fabric_.routing != Routing::kPooled) routes_.emplace(topology);
  for (const Bundle& bundle : bundles_) {
    double rate = 0;
    for (const LinkId cable : bundle) rate += topology[cable].rate.bytes_per_s;
    const bool to_host = !bundle.empty() && !topology.between_switches(topology[bundle.front()]);
    capacities_.insert(capacities_.end(), 2, rate * (to_host ? fabric_.host_efficiency : fabric_.fabric_efficiency));
  }
  capacities_.insert(capacities_.end(), limits_.capacities().begin(), limits_.capacities().end());
  position_.assign(capacities_.size(), -1);
  endpoint_on_.resize(bundles_.size());
  for (std::size_t nic = 0; nic < topology.endpoints().size(); ++nic) {
    endpoint_on_[sending(EndpointId(nic)).index() / 2] = EndpointId(nic);
  }
  for (const auto& lane : traffic_.lanes) lane_weights_.push_back(lane.weight);
}

void LinkMap::append(std::span<const double> capacities) {
  capacities_.insert(capacities_.end(), capacities.begin(), capacities.end());
}

void LinkMap::set_state(LinkId link, LinkState state) {
  health_.set(link, state);
  memo_.forget_those_with_faults();
}

ResourceId LinkMap::sending(EndpointId endpoint) const {
  return ResourceId(2 * (routes_ ? topology_[endpoint].link.index() : blocks_.all().size() + endpoint.index()));
}

ResourceId LinkMap::receiving(EndpointId endpoint) const { return ResourceId(sending(endpoint).value() + 1); }

void LinkMap::clear() {
  for (const Use& use : uses_) position_[use.resource.index()] = -1;
  uses_.clear();
  route_ = RouteState::kHealthy;
}

void LinkMap::add(ResourceId resource, double amount) {
  std::int32_t& position = position_[resource.index()];
  if (position < 0) {
    position = static_cast<std::int32_t>(uses_.size());
    uses_.push_back({resource, 0});
  }
  uses_[static_cast<std::size_t>(position)].amount += amount;
}

void LinkMap::add_sender(const Transfer& transfer, EndpointId nic, double amount) {
  add(sending(nic), amount);
  if (const ResourceId limit = limits_.rate_limit(transfer.tenant, nic); limit.valid()) add(limit, amount);
}

void LinkMap::walk(Routes& routes, VertexId leaf, EndpointId destination, std::uint64_t hash, auto visit) {
  if (fabric_.routing == Routing::kStatic) {
    routes.walk_static(leaf, destination, visit);
  } else {
    routes.walk_hashed(leaf, topology_[destination].leaf, hash, visit);
  }
}

Routes& LinkMap::routes_around_faults(VertexId leaf, EndpointId destination, std::uint64_t hash) {
  bool broken = false;
  walk(*routes_, leaf, destination, hash,
       [&](ChannelId channel) { broken = broken || health_.avoids(link_of(channel)); });
  if (!broken || !health_.detours().reaches(leaf, topology_[destination].leaf)) return *routes_;
  route_ = RouteState::kImpaired;
  return health_.detours();
}

/// Lists the turns of traffic that each switch splits evenly over its shortest paths, and any detours.
void LinkMap::split(VertexId leaf, EndpointId destination) {
  const VertexId to = topology_[destination].leaf;
  Routes& routes = applies_faults() && health_.detours().reaches(leaf, to) ? health_.detours() : *routes_;
  turns_.clear();
  using Arrival = std::pair<ResourceId, bool>;  // By which link, and whether it may still take a detour.
  for (std::map<Arrival, double> level{{{{}, takes_detours_}, 1}}; !level.empty();) {
    std::map<Arrival, double> next;
    for (const auto& [arrival, arriving] : level) {
      const auto [from, may_detour] = arrival;
      const VertexId at = from.valid() ? far_end(topology_, ChannelId(from.value())) : leaf;
      if (at == to) {
        turns_.push_back({from, receiving(destination), arriving});
        continue;
      }
      const std::vector<Routes::Port>& shortest = routes.toward(at, to).ports;
      if (&routes != &*routes_ && shortest != routes_->toward(at, to).ports) route_ = RouteState::kImpaired;
      const std::vector<Routes::Port> longer = may_detour ? detour_ports(routes, at, to) : std::vector<Routes::Port>();
      const double part = arriving / static_cast<double>(shortest.size() + longer.size());
      for (const auto* ports : {&shortest, &longer}) {
        for (const Routes::Port& port : *ports) {
          turns_.push_back({from, ResourceId(port.channel.value()), part});
          next[{turns_.back().to, may_detour && ports == &shortest}] += part;
        }
      }
    }
    level = std::move(next);
  }
}

std::span<const RouteTurn> LinkMap::turns(VertexId leaf, EndpointId destination, std::uint64_t hash) {
  if (fabric_.routing == Routing::kSplit) {
    split(leaf, destination);
    return turns_;
  }
  turns_.clear();
  if (routes_) {
    Routes& routes = applies_faults() ? routes_around_faults(leaf, destination, hash) : *routes_;
    walk(routes, leaf, destination, &routes == &*routes_ ? hash : mix(hash, 1),
         [&](ChannelId channel) { turns_.push_back({.to = ResourceId(channel.value())}); });
  } else {
    blocks_.climb(leaf, topology_[destination].leaf, [&](BlockId out, BlockId in) {
      turns_.insert(turns_.begin() + std::ssize(turns_) / 2,
                    {{.to = ResourceId(2 * out.value())}, {.to = ResourceId(2 * in.value() + 1)}});
    });
  }
  turns_.push_back({.to = receiving(destination)});
  for (std::size_t i = 1; i < turns_.size(); ++i) turns_[i].from = turns_[i - 1].to;
  return turns_;
}

void LinkMap::add_route(VertexId leaf, EndpointId destination, std::uint64_t hash, double amount) {
  const auto add_channel = [&](ChannelId channel) { add(ResourceId(channel.value()), amount); };
  if (!routes_) {
    blocks_.climb(leaf, topology_[destination].leaf, [&](BlockId out, BlockId in) {
      add(ResourceId(2 * out.value()), amount);
      add(ResourceId(2 * in.value() + 1), amount);
    });
    if (const ResourceId grants = limits_.grants(destination); grants.valid() && leaf != topology_[destination].leaf) {
      add(grants, amount * limits_.round_trip_s(leaf, topology_[destination].leaf));
    }
  } else if (fabric_.routing == Routing::kSplit) {
    split(leaf, destination);
    for (const RouteTurn& turn : turns_) {
      if (turn.to != receiving(destination)) add(turn.to, turn.part * amount);
    }
  } else {
    Routes& routes = applies_faults() ? routes_around_faults(leaf, destination, hash) : *routes_;
    // Connections that shared the failed port have similar hashes. A new hash keeps them from all moving to one port.
    walk(routes, leaf, destination, &routes == &*routes_ ? hash : mix(hash, 1), add_channel);
  }
}

void LinkMap::add_connections(const Transfer& transfer, std::uint64_t flow, VertexId leaf, EndpointId to,
                              double amount) {
  if (leaf == topology_[to].leaf) return;
  if (fabric_.routing != Routing::kHashed) {
    add_route(leaf, to, 0, amount);
    return;
  }
  const int count = queue_pairs(transfer);
  const double each = amount / count;
  for (int queue_pair = 0; queue_pair < count; ++queue_pair) {
    const std::uint64_t hash = connection_hash(seed_, transfer.key, flow, queue_pair);
    if (applies_faults()) {
      add_route(leaf, to, hash, each);
      continue;
    }
    routes_->walk_hashed(leaf, topology_[to].leaf, hash,
                         [&](ChannelId channel) { add(ResourceId(channel.value()), each); });
  }
}

/// Draws how many of a large all-to-all's connections are hashed onto each link. Returns false where each connection's
/// own path is needed: for the queues, and to move those that a fault has hit.
bool LinkMap::add_drawn_connections(const Transfer& transfer, std::span<const Mesh::Member> part) {
  const int count = queue_pairs(transfer);
  if (static_cast<double>(part.size() * part.size()) * count < kLeastDrawnConnections || has_queues()) return false;
  std::vector<AllToAllMember> members;
  members.reserve(part.size());
  for (const Mesh::Member& member : part) members.push_back({topology_[member.endpoint].leaf, member.node});
  const std::vector<HashedCount> counts = hashed_counts(topology_, *routes_, members, count);
  const auto is_avoided = [&](const HashedCount& on) { return health_.avoids(link_of(on.channel)); };
  if (applies_faults() && std::ranges::any_of(counts, is_avoided)) return false;
  const double each = part.front().bytes_per_pair / transfer.sender_bytes / count;
  const std::uint64_t key = hash(transfer, transfer.mesh.pair_number(part.front(), part.front()), 0);
  for (const auto& [channel, mean, variance] : counts) {
    const double drawn = std::round(mean + std::sqrt(variance) * Random(key, "links", channel.index()).normal());
    if (drawn > 0) add(ResourceId(channel.value()), drawn * each);
  }
  return true;
}

void LinkMap::add_mesh(const Transfer& transfer, std::span<const Mesh::Member> part) {
  const double amount = part.front().bytes_per_pair / transfer.sender_bytes;
  std::map<VertexId, int> senders;  // The count on each leaf, without those of the receiving node.
  for (const Mesh::Member& member : part) ++senders[topology_[member.endpoint].leaf];
  const bool drawn = fabric_.routing == Routing::kHashed && add_drawn_connections(transfer, part);

  Mesh::for_each_run(part, &Mesh::Member::node, [&](std::span<const Mesh::Member> node) {
    const auto peers = static_cast<double>(part.size() - node.size());
    for (const Mesh::Member& own : node) --senders[topology_[own.endpoint].leaf];
    for (const Mesh::Member& to : node) {
      add_sender(transfer, to.endpoint, peers * amount);
      add(receiving(to.endpoint), peers * amount);
      if (drawn) continue;
      if (fabric_.routing == Routing::kHashed) {
        for (const Mesh::Member& from : part) {
          if (from.node == to.node) continue;
          add_connections(transfer, transfer.flows.size() + transfer.mesh.pair_number(from, to),
                          topology_[from.endpoint].leaf, to.endpoint, amount);
        }
      } else {  // All the senders on a leaf take the same route.
        for (const auto& [leaf, count] : senders) {
          if (count > 0) add_route(leaf, to.endpoint, 0, count * amount);
        }
      }
    }
    for (const Mesh::Member& own : node) ++senders[topology_[own.endpoint].leaf];
  });
}

/// Adds the credits of the transfer's lane, and scales its uses for TCP's headers and for degraded links.
std::span<const Use> LinkMap::finish(const Transfer& transfer) {
  for (std::size_t i = 0, count = uses_.size(); i < count; ++i) {
    const ResourceId credits = limits_.credits(uses_[i].resource, lane(transfer));
    if (credits.valid()) add(credits, uses_[i].amount);
  }
  if (over_tcp(transfer)) {
    for (Use& use : uses_) use.amount *= tcp_cost_;
  }
  for (Use& use : applies_faults() ? uses_ : std::span<Use>()) {
    const std::size_t bundle = use.resource.index() / 2;
    const double speed = bundle < bundles_.size() ? health_.speed(bundle) : 1;
    if (speed < 1) route_ = std::max(route_, speed > 0 ? RouteState::kImpaired : RouteState::kCut);
    if (speed > 0) use.amount /= speed;
  }
  return uses_;
}

/// A switch takes detours once a queue builds, so a transfer does if it would queue behind itself on shortest paths,
/// unless they would slow it.
std::span<const Use> LinkMap::with_useful_detours(auto list_uses) {
  takes_detours_ = false;
  list_uses();
  if (fabric_.routing != Routing::kSplit || !fabric_.mechanisms || !fabric_.mechanisms->detours) return uses_;
  const auto rate_on = [&](auto counts) {
    double rate = kUnlimited;
    for (const Use& use : uses_) {
      if (counts(use.resource)) rate = std::min(rate, capacities_[use.resource.index()] / use.amount);
    }
    return rate;
  };
  const auto any = [](ResourceId) { return true; };
  const double shortest = rate_on(any);
  if (shortest * kSameRate >= rate_on([&](ResourceId resource) { return holds_back_a_sender(resource); })) return uses_;
  takes_detours_ = true;
  list_uses();
  takes_detours_ = rate_on(any) * kSameRate >= shortest;
  return takes_detours_ ? uses_ : list_uses();
}

std::span<const Use> LinkMap::find_uses(const Transfer& transfer) {
  std::optional<Transfer> moved;
  const Transfer& sent = topology_.relays() ? moved.emplace(relayed(transfer, topology_)) : transfer;
  return with_useful_detours([&] { return uses_as_sent(sent); });
}

std::span<const Use> LinkMap::uses(const Transfer& transfer) {
  return transfer.lockstep ? route(transfer).uses : find_uses(transfer);  // A single flow is quick to route again.
}

const Route& LinkMap::route(const Transfer& transfer) {
  if (const Route* known = memo_.find(transfer, applies_faults())) {
    route_ = known->state;
    takes_detours_ = known->takes_detours;
    return *known;
  }
  find_uses(transfer);
  Route& added = memo_.add(transfer, applies_faults());
  added.uses = uses_;
  added.rates = rates_of(uses_);
  added.state = route_;
  added.takes_detours = takes_detours_;
  return added;
}

std::span<const Use> LinkMap::uses_as_sent(const Transfer& transfer) {
  clear();
  if (transfer.sender_bytes == 0) return uses_;
  for (std::size_t i = 0; i < transfer.flows.size(); ++i) {
    const Flow& flow = transfer.flows[i];
    const double amount = flow.bytes / transfer.sender_bytes;
    add_sender(transfer, flow.source, amount);
    add_connections(transfer, i, topology_[flow.source].leaf, flow.destination, amount);
    add(receiving(flow.destination), amount);
  }
  transfer.mesh.for_each_part([&](std::span<const Mesh::Member> part) { add_mesh(transfer, part); });
  return finish(transfer);
}

std::span<const Use> LinkMap::uses(const Transfer& transfer, int queue_pair) {
  const auto [source, destination] =
      topology_.ends_of(transfer.flows.front().source, transfer.flows.front().destination);
  return with_useful_detours([&, from = source, to = destination] {
    clear();
    add_sender(transfer, from, 1);
    add_route(topology_[from].leaf, to, hash(transfer, 0, queue_pair), 1);
    add(receiving(to), 1);
    return finish(transfer);
  });
}

RouteRates LinkMap::rates_of(std::span<const Use> uses) const {
  RouteRates rates;
  for (const Use& use : uses) {
    const std::size_t bundle = use.resource.index() / 2;
    double& least =
        bundle < bundles_.size() && !endpoint_on_[bundle].valid() ? rates.between_switches : rates.elsewhere;
    least = std::min(least, capacities_[use.resource.index()] / use.amount);
  }
  return rates;
}

double LinkMap::solo_rate(const Transfer& transfer, std::span<const Use> uses) const {
  return solo_rate_on(transfer, rates_of(uses));
}

double LinkMap::solo_rate_on(const Transfer& transfer, RouteRates rates) const {
  std::optional<Transfer> moved;
  const Transfer& sent = topology_.relays() ? moved.emplace(relayed(transfer, topology_)) : transfer;
  double rate = sent.least_s > 0 ? sent.sender_bytes / sent.least_s : kUnlimited;
  if (!over_tcp(transfer)) rate = std::min(rate, limits_.window_rate(sent));
  rate = std::min(rate, rates.elsewhere);
  const double between_switches = rates.between_switches;
  // A collective that overloads a link by itself also pays for congestion control.
  return between_switches < rate ? between_switches * useful_part(between_switches / rate, efficiency(transfer)) : rate;
}

std::size_t LinkMap::fabric_cables(std::size_t bundle) const {
  if (bundle >= bundles_.size()) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(
      bundles_[bundle], [&](LinkId cable) { return topology_.between_switches(topology_[cable]); }));
}

std::optional<LinkId> LinkMap::dead_link(const Transfer& transfer) {
  for (const Use& use : applies_faults() ? uses(transfer) : std::span<const Use>()) {
    const std::size_t bundle = use.resource.index() / 2;
    if (bundle >= bundles_.size() || health_.speed(bundle) > 0) continue;
    return *std::ranges::find_if(bundles_[bundle], [&](LinkId cable) { return health_.is_down(cable); });
  }
  return std::nullopt;
}

double LinkMap::fault_free_rate(const Transfer& transfer) {
  ignores_faults_ = true;
  const double rate = solo_rate_on(transfer, route(transfer).rates);
  ignores_faults_ = false;
  return rate;
}

std::string LinkMap::name(ResourceId resource) const {
  if (resource.index() >= 2 * bundles_.size()) {
    return limits_.name(resource, [this](ResourceId link) { return name(link); });
  }
  const bool up = resource.value() % 2 == 0;
  const int index = resource.value() / 2;
  const int leaves = topology_.count(kLeafTier);
  if (!routes_) {
    const auto blocks = static_cast<int>(blocks_.all().size());
    if (index >= blocks)
      return fmt::format("the link {} {}", up ? "from" : "to",
                         topology_.name(topology_.vertex(kEndpointTier, index - blocks)));
    return fmt::format("the links {} {} {}", up ? "out of" : "into", index < leaves ? "leaf" : "pod",
                       index < leaves ? index : index - leaves);
  }
  const Link& link = topology_[LinkId(index)];
  return fmt::format("the link from {} to {}", topology_.name(up ? link.lower : link.upper),
                     topology_.name(up ? link.upper : link.lower));
}

Duration LinkMap::latency(const Transfer& transfer) const {
  if (transfer.lockstep) return {};
  return latency(transfer.flows.front().source, transfer.flows.front().destination);
}

double LinkMap::alone_s(const Transfer& transfer) {
  return transfer.sender_bytes / solo_rate(transfer, uses(transfer)) + latency(transfer).seconds();
}

Duration LinkMap::latency(EndpointId source, EndpointId destination) const {
  std::tie(source, destination) = topology_.ends_of(source, destination);
  const Endpoint& from = topology_[source];
  const Endpoint& to = topology_[destination];
  Duration total = topology_[from.link].latency + topology_[to.link].latency;
  if (topology_.is_mesh() && routes_) {
    routes_->walk_hashed(from.leaf, to.leaf, 0,
                         [&](ChannelId channel) { total += topology_[link_of(channel)].latency; });
    return total;
  }
  blocks_.climb(from.leaf, to.leaf,
                [&](BlockId out, BlockId in) { total += blocks_[out].latency + blocks_[in].latency; });
  return total;
}

}  // namespace tenantsim
