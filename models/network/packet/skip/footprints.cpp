#include "models/network/packet/skip/footprints.hpp"

#include <algorithm>

namespace tenantsim::packets {
namespace {

/// From NIC to NIC.
constexpr int kLinksOverLeaf = 2;
constexpr int kLinksOverSpine = 4;

}  // namespace

void keep_distinct(std::vector<Index>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

Footprints::Footprints(PacketNetwork& network)
    : network_(network),
      topology_(network.config().topology),
      core_(static_cast<Index>(topology_.switches() + topology_.endpoints().size())),
      fabric_at_risk_(network.config().lacks_lanes),
      ports_(core_ + 1) {
  const auto ports = static_cast<Index>(network.config().wires.size());
  for (Index port = 0; port < ports; ++port) {
    const LinkId link = link_of(ChannelId(port));
    if (!topology_.between_switches(topology_[link])) continue;
    const bool avoided = network.forwarding().routes_around(link);
    rerouted_ = rerouted_ || avoided;
    // A mesh has the lanes for its routes only while all its links are up.
    fabric_at_risk_ = fabric_at_risk_ || (avoided ? topology_.is_mesh() : network.ports().loses(port));
  }
  for (Index port = 0; port < ports; ++port) ports_[resource_of(link_of(ChannelId(port)))].push_back(port);
}

Index Footprints::resource_of(LinkId link) const {
  const VertexId lower = topology_[link].lower;
  const int tier = topology_[lower].tier;
  const bool own = tier == kEndpointTier || (tier == kLeafTier && !rerouted_ && !topology_.is_mesh());
  return own ? static_cast<Index>(lower.value()) : core_;
}

Footprint Footprints::of(std::span<const Index> connections) const {
  Footprint footprint;
  const bool one_fabric = rerouted_ || topology_.is_mesh();
  for (const Index id : connections) {
    const Connection& connection = network_.nics()[id];
    const bool leaves_leaf = connection.links > kLinksOverLeaf;
    for (const Index nic : {connection.source, connection.destination}) {
      const Endpoint& endpoint = topology_[EndpointId(nic)];
      footprint.resources.push_back(resource_of(endpoint.link));
      if (leaves_leaf && !one_fabric) footprint.resources.push_back(static_cast<Index>(endpoint.leaf.value()));
      footprint.at_risk = footprint.at_risk || network_.ports().loses(network_.config().downlink(nic));
    }
    if (!leaves_leaf) continue;
    if (one_fabric || connection.links > kLinksOverSpine) footprint.resources.push_back(core_);
    footprint.at_risk =
        footprint.at_risk || fabric_at_risk_ ||
        (rerouted_ && !network_.forwarding().is_within(connection.source, connection.destination, connection.links));
  }
  keep_distinct(footprint.resources);
  footprint.resources.shrink_to_fit();
  return footprint;
}

std::vector<Index> Footprints::ports_of(std::span<const Index> resources) const {
  std::vector<Index> ports;
  for (const Index resource : resources) ports.insert(ports.end(), ports_[resource].begin(), ports_[resource].end());
  return ports;
}

}  // namespace tenantsim::packets
