#include "models/network/flow/link_map.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "sim/error.hpp"

namespace tenantsim {
namespace {

/// Visits each pair of blocks that traffic between two leaves goes out of and into.
template <class Visit>
void climb(const Blocks& blocks, VertexId from, VertexId to, Visit visit) {
  BlockId out = Blocks::of_leaf(from);
  BlockId in = Blocks::of_leaf(to);
  for (; out != in; out = blocks[out].parent, in = blocks[in].parent) {
    if (!blocks[out].parent.valid() || !blocks[in].parent.valid()) {
      throw RunError(fmt::format("no path leads from leaf {} to leaf {}.", from.value(), to.value()));
    }
    visit(out, in);
  }
}

}  // namespace

// Resources are numbered like channels: up, then down, for each link. With pooled routing, blocks take the place of
// links and the endpoints follow them.
LinkMap::LinkMap(const Topology& topology, FabricModel fabric, std::uint64_t seed)
    : topology_(topology), fabric_(std::move(fabric)), seed_(seed), blocks_(topology) {
  const auto add_duplex = [&](Rate rate, double efficiency) {
    capacities_.insert(capacities_.end(), 2, rate.bytes_per_s * efficiency);
  };
  if (fabric_.routing == Routing::kPooled) {
    for (const Block& block : blocks_.all()) add_duplex(block.uplinks, fabric_.fabric_efficiency);
    for (const Endpoint& endpoint : topology.endpoints()) {
      add_duplex(topology[endpoint.link].rate, fabric_.host_efficiency);
    }
  } else {
    routes_.emplace(topology);
    for (const Link& link : topology.links()) {
      add_duplex(link.rate, topology.between_switches(link) ? fabric_.fabric_efficiency : fabric_.host_efficiency);
    }
  }
  position_.assign(capacities_.size(), -1);
}

ResourceId LinkMap::sending(EndpointId endpoint) const {
  return ResourceId(2 * (routes_ ? topology_[endpoint].link.index() : blocks_.all().size() + endpoint.index()));
}

ResourceId LinkMap::receiving(EndpointId endpoint) const { return ResourceId(sending(endpoint).value() + 1); }

void LinkMap::clear() {
  for (const Use& use : uses_) position_[use.resource.index()] = -1;
  uses_.clear();
}

void LinkMap::add(ResourceId resource, double amount) {
  std::int32_t& position = position_[resource.index()];
  if (position < 0) {
    position = static_cast<std::int32_t>(uses_.size());
    uses_.push_back({resource, 0});
  }
  uses_[static_cast<std::size_t>(position)].amount += amount;
}

void LinkMap::add_route(VertexId leaf, EndpointId destination, std::uint64_t hash, double amount) {
  const auto add_channel = [&](ChannelId channel) { add(ResourceId(channel.value()), amount); };
  if (!routes_) {
    climb(blocks_, leaf, topology_[destination].leaf, [&](BlockId out, BlockId in) {
      add(ResourceId(2 * out.value()), amount);
      add(ResourceId(2 * in.value() + 1), amount);
    });
  } else if (fabric_.routing == Routing::kStatic) {
    routes_->walk_static(leaf, destination, add_channel);
  } else {
    routes_->walk_hashed(leaf, topology_[destination].leaf, hash, add_channel);
  }
}

void LinkMap::add_connections(const Transfer& transfer, std::uint64_t flow, VertexId leaf, EndpointId to,
                              double amount) {
  if (leaf == topology_[to].leaf) return;
  const double each = amount / fabric_.queue_pairs;
  for (int queue_pair = 0; queue_pair < fabric_.queue_pairs; ++queue_pair) {
    add_route(leaf, to, connection_hash(seed_, transfer.key, flow, queue_pair), each);
  }
}

void LinkMap::add_mesh(const Transfer& transfer) {
  const std::vector<Mesh::Member>& members = transfer.mesh.members;
  const double amount = transfer.mesh.bytes_per_pair / transfer.sender_bytes;
  std::map<VertexId, int> senders;  // On each leaf, without those of the receiving node.
  for (const Mesh::Member& member : members) ++senders[topology_[member.endpoint].leaf];

  for (auto first = members.begin(); first != members.end();) {
    const auto last = std::find_if(first, members.end(), [&](const Mesh::Member& m) { return m.node != first->node; });
    const double peers = static_cast<double>(std::ssize(members) - (last - first));
    for (auto own = first; own != last; ++own) --senders[topology_[own->endpoint].leaf];
    for (auto to = first; to != last; ++to) {
      add(sending(to->endpoint), peers * amount);
      add(receiving(to->endpoint), peers * amount);
      if (fabric_.routing == Routing::kHashed) {
        auto flow = transfer.flows.size() + static_cast<std::size_t>(to - members.begin()) * members.size();
        for (const Mesh::Member& from : members) {
          if (from.node != to->node)
            add_connections(transfer, flow, topology_[from.endpoint].leaf, to->endpoint, amount);
          ++flow;
        }
      } else {  // All the senders on a leaf take the same way.
        for (const auto& [leaf, count] : senders) {
          if (count > 0) add_route(leaf, to->endpoint, 0, count * amount);
        }
      }
    }
    for (; first != last; ++first) ++senders[topology_[first->endpoint].leaf];
  }
}

std::span<const Use> LinkMap::uses(const Transfer& transfer) {
  clear();
  if (transfer.sender_bytes == 0) return uses_;
  for (std::size_t i = 0; i < transfer.flows.size(); ++i) {
    const Flow& flow = transfer.flows[i];
    const double amount = flow.bytes / transfer.sender_bytes;
    add(sending(flow.source), amount);
    add_connections(transfer, i, topology_[flow.source].leaf, flow.destination, amount);
    add(receiving(flow.destination), amount);
  }
  add_mesh(transfer);
  return uses_;
}

std::span<const Use> LinkMap::uses(const Transfer& transfer, int queue_pair) {
  clear();
  const Flow& flow = transfer.flows.front();
  add(sending(flow.source), 1);
  add_route(topology_[flow.source].leaf, flow.destination, connection_hash(seed_, transfer.key, 0, queue_pair), 1);
  add(receiving(flow.destination), 1);
  return uses_;
}

double LinkMap::solo_rate(const Transfer& transfer, std::span<const Use> uses) const {
  double rate = transfer.least_s > 0 ? transfer.sender_bytes / transfer.least_s : kUnlimited;
  for (const Use& use : uses) rate = std::min(rate, capacities_[use.resource.index()] / use.amount);
  return rate;
}

std::string LinkMap::name(ResourceId resource) const {
  const bool up = resource.value() % 2 == 0;
  const int index = resource.value() / 2;
  const int leaves = topology_.count(kLeafTier);
  if (!routes_) {
    const auto blocks = static_cast<int>(blocks_.all().size());
    if (index >= blocks) return fmt::format("the link {} NIC {}", up ? "from" : "to", index - blocks);
    return fmt::format("the links {} {} {}", up ? "out of" : "into", index < leaves ? "leaf" : "pod",
                       index < leaves ? index : index - leaves);
  }
  const Link& link = topology_[LinkId(index)];
  return fmt::format("the link from {} to {}", topology_.name(up ? link.lower : link.upper),
                     topology_.name(up ? link.upper : link.lower));
}

Duration LinkMap::latency(const Transfer& transfer) const {
  if (transfer.lockstep) return {};
  const Endpoint& from = topology_[transfer.flows.front().source];
  const Endpoint& to = topology_[transfer.flows.front().destination];
  Duration total = topology_[from.link].latency + topology_[to.link].latency;
  climb(blocks_, from.leaf, to.leaf,
        [&](BlockId out, BlockId in) { total += blocks_[out].latency + blocks_[in].latency; });
  return total;
}

}  // namespace tenantsim
