#include "models/collectives/group.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace tenantsim {
namespace {

/// Sorts the ranks into domains. Returns whether NVLink joins all the ranks of each domain.
bool fill_domains(const Pool& pool, std::span<const Rank> ranks, Group& group) {
  struct Place {
    std::size_t index;
    int island;  ///< Within a node, GPUs of one island share NVLink.
  };
  const int nvlink_gpus = pool.node.nvlink_count();
  const std::size_t most_on_a_node = to_index(pool.node.gpus * pool.node.nics_per_gpu());
  std::map<int, Place> places;
  group.domains.reserve(ranks.size() / to_index(pool.node.gpus));
  bool nvlink = true;
  for (const Rank& rank : ranks) {
    const auto [entry, added] =
        places.try_emplace(pool.domain_of(rank.node), Place{group.domains.size(), rank.gpu / nvlink_gpus});
    if (added) group.domains.emplace_back().senders.reserve(most_on_a_node);
    nvlink = nvlink && entry->second.island == rank.gpu / nvlink_gpus;
    Group::Domain& domain = group.domains[entry->second.index];
    ++domain.ranks;
    pool.add_ports_of(rank.node, rank.gpu, domain.senders);
  }
  for (Group::Domain& domain : group.domains) {
    domain.nics = domain.senders;
    std::ranges::sort(domain.nics);
    domain.nics.erase(std::unique(domain.nics.begin(), domain.nics.end()), domain.nics.end());
  }
  return nvlink;
}

/// NCCL (2.29 and 2.30, src/graph/paths.cc) opens enough channels to a peer to fill the NIC. It then halves them until
/// all the group's ranks fit its channels at once, whether or not the ranks all send to each other.
double rate_to_one_peer(const Machine& machine, const GroupShape& shape) {
  constexpr double kChannelRate = 14e9;  // NCCL_P2P_PER_CHANNEL_NET_BW.
  constexpr unsigned kPeersPerChannel = 8;
  if (!machine.limits_channels) return 0;
  if (machine.config.channels_per_peer) return *machine.config.channels_per_peer * kChannelRate;
  const auto most = static_cast<unsigned>(machine.constants.channels);
  const double own_rate = machine.pool.node.port_rate().bytes_per_s * shape.own_rails;
  unsigned per_peer =
      std::bit_ceil(static_cast<unsigned>(std::clamp<double>(std::ceil(own_rate / kChannelRate), 2, most)));
  const unsigned channels =
      std::bit_ceil(std::min(most, per_peer * static_cast<unsigned>(shape.rails / shape.own_rails)));
  const unsigned batches = (static_cast<unsigned>(shape.ranks) + kPeersPerChannel - 1) / kPeersPerChannel;
  while (per_peer > 1 && per_peer * batches > channels) per_peer /= 2;
  return per_peer * kChannelRate;
}

/// The ranks of the domain that has the fewest, apart from those with one, which send nothing inside it.
int fewest_linked_ranks(const Group& group) {
  int fewest = group.shape.max_per_domain;
  for (const Group::Domain& domain : group.domains) fewest = domain.ranks > 1 ? std::min(fewest, domain.ranks) : fewest;
  return fewest;
}

/// The NICs that the group uses on the node of its first rank, or `rails` if those are no whole number of such nodes.
int rails_of_one_node(const Pool& pool, NodeId node, const Group& group) {
  const int first = pool.first_nic_of(node).value();
  const auto own = static_cast<int>(std::ranges::count_if(group.domains.front().nics, [&](EndpointId nic) {
    return nic.value() >= first && nic.value() < first + pool.node.nic_count();
  }));
  return group.shape.rails % own == 0 ? own : group.shape.rails;
}

Group group_of(const Machine& machine, std::span<const Rank> ranks) {
  Group group;
  GroupShape& shape = group.shape;
  shape.nvlink = fill_domains(machine.pool, ranks, group);
  shape.ranks = static_cast<int>(ranks.size());
  shape.domains = static_cast<int>(group.domains.size());
  const Group::Domain& first = group.domains.front();
  shape.rails = static_cast<int>(first.nics.size());
  shape.min_per_domain = first.ranks;
  Duration around;
  const Group::Domain* previous = &group.domains.back();
  for (const Group::Domain& domain : group.domains) {
    shape.max_per_domain = std::max(shape.max_per_domain, domain.ranks);
    shape.rails = std::min(shape.rails, static_cast<int>(domain.nics.size()));
    shape.min_per_domain = std::min(shape.min_per_domain, domain.ranks);
    shape.even = shape.even && domain.ranks == first.ranks && domain.nics.size() == first.nics.size();
    const Duration path = previous == &domain ? Duration{} : machine.latency(previous->nics[0], domain.nics[0]);
    around += path;
    shape.longest_path_s = std::max(shape.longest_path_s, path.seconds());
    previous = &domain;
  }
  shape.mean_path_s = around.seconds() / shape.domains;
  const NodeConfig& node = machine.pool.node;
  shape.own_rails = node.nics_per_gpu();
  shape.node_rails = node.has_racks() ? rails_of_one_node(machine.pool, ranks.front().node, group) : shape.rails;
  shape.mesh = shape.nvlink && node.is_mesh();
  shape.link_reduces = machine.link_reduces && shape.nvlink && !shape.mesh && shape.max_per_domain > 2;
  shape.fabric_reduces = machine.fabric_reduces;
  shape.pxn = machine.config.pxn && shape.nvlink && shape.even && shape.rails > shape.own_rails;
  shape.link_rate = (shape.nvlink ? machine.link_rate : node.pcie()).bytes_per_s;
  if (shape.mesh) {
    shape.mesh_links = std::max(1, fewest_linked_ranks(group) - 1);
    shape.link_rate *= node.link_share(shape.mesh_links + 1);
  }
  shape.rail_rate = node.port_rate().bytes_per_s * machine.payload;
  if (node.pcie_limits_nics)
    shape.rail_rate = std::min(shape.rail_rate, node.gpu_pcie_rate.bytes_per_s * shape.min_per_domain / shape.rails);
  if (shape.domains > 1) shape.peer_rate = rate_to_one_peer(machine, shape);
  return group;
}

/// Groups that use the same NIC get equal shares of it.
void share_nics(std::vector<Group>& groups) {
  std::map<EndpointId, int> users;
  for (const Group& group : groups) {
    for (std::size_t d = 0; group.domains.size() > 1 && d < group.domains.size(); ++d) {
      for (const EndpointId nic : group.domains[d].nics) ++users[nic];
    }
  }
  for (Group& group : groups) {
    int most = 1;
    for (std::size_t d = 0; group.domains.size() > 1 && d < group.domains.size(); ++d) {
      for (const EndpointId nic : group.domains[d].nics) most = std::max(most, users[nic]);
    }
    group.shape.rail_rate /= most;
  }
}

/// The shares of an empty pool with NVLink racks. Spares are left out, unless the request cannot do without them.
std::vector<NodeShare> shares_of_empty_racks(const Pool& pool, const RackRequest& request) {
  FreeNodes nodes(pool);
  if (request.gpus <= (pool.nodes - pool.spares) * pool.node.gpus) {
    for (const NodeId spare : pool.first_spares()) nodes.change(spare, -pool.node.gpus);
  }
  const int segment = required_segment(nodes, request);
  return place_in_racks(nodes, request, fits_segments(nodes, request, segment) ? segment : 1);
}

}  // namespace

std::vector<Rank> ranks_of(const Allocation& allocation) {
  std::vector<Rank> ranks;
  ranks.reserve(allocation.devices.size());
  allocation.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
    for (const Device& device : devices) ranks.push_back({holding.node, device.gpu});
  });
  return ranks;
}

std::vector<Rank> packed_ranks(const Pool& pool, int ranks, int per_node, Segments segments) {
  std::vector<Rank> packed;
  packed.reserve(static_cast<std::size_t>(ranks));
  if (!pool.node.has_racks()) {
    for (int rank = 0; rank < ranks; ++rank)
      packed.push_back({NodeId(pool.first_node + rank / per_node), rank % per_node});
    return packed;
  }
  Pool used = pool;
  used.node.nvlink_gpus = pool.node.domain_nodes() * per_node;
  used.node.gpus = per_node;
  if (ranks > used.gpus()) return ranks_with_ample_room(used, ranks, segments);
  for (const NodeShare& share : shares_of_empty_racks(used, {ranks, segments})) {
    for (int gpu = 0; gpu < share.gpus; ++gpu) packed.push_back({share.node, gpu});
  }
  return packed;
}

std::vector<Rank> ranks_with_ample_room(Pool pool, int ranks, Segments segments) {
  // Segments of any size fill more than half of a rack.
  const int rack_nodes = pool.node.domain_nodes();
  pool.nodes = (2 * (ranks / pool.node.gpus) / rack_nodes + 2) * rack_nodes;
  pool.spares = 0;
  return packed_ranks(pool, ranks, pool.node.gpus, segments);
}

std::vector<Group> groups_along(const Machine& machine, std::span<const Rank> ranks, Axis axis) {
  const auto size = static_cast<std::size_t>(axis.size);
  const auto stride = static_cast<std::size_t>(axis.stride);
  std::vector<Group> groups;
  groups.reserve(ranks.size() / size);
  std::vector<Rank> members(size);
  for (std::size_t number = 0; number < ranks.size() / size; ++number) {
    const std::size_t first = number / stride * stride * size + number % stride;
    for (std::size_t i = 0; i < size; ++i) members[i] = ranks[first + i * stride];
    groups.push_back(group_of(machine, members));
  }
  if (groups.size() > 1 && machine.pool.node.shares_nics()) share_nics(groups);
  return groups;
}

}  // namespace tenantsim
