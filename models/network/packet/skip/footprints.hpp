// Which links a transfer may use. Links are grouped in resources: a NIC's link, a leaf's uplinks, and all links above
// the spines. On a mesh, and while routes avoid a link, all links between switches are one resource. Transfers that
// share no resource meet in no queue.

#pragma once

#include <span>
#include <vector>

#include "models/network/packet/packet_network.hpp"

namespace tenantsim::packets {

struct Footprint {
  std::vector<Index> resources;
  /// Its packets may meet a link that loses them, or take routes that can deadlock, so all of them must be played.
  bool at_risk = false;
};

/// Valid until the next change by a fault.
class Footprints {
 public:
  explicit Footprints(PacketNetwork& network);

  std::size_t resources() const { return ports_.size(); }
  Footprint of(std::span<const Index> connections) const;
  /// Both directions of the links of these resources.
  std::vector<Index> ports_of(std::span<const Index> resources) const;

 private:
  Index resource_of(LinkId link) const;

  PacketNetwork& network_;
  const Topology& topology_;
  Index core_;  ///< The last resource. The others are numbered like the vertices at their links' lower ends.
  bool rerouted_ = false;
  bool fabric_at_risk_ = false;
  std::vector<std::vector<Index>> ports_;  ///< By resource.
};

/// Sorts the values and removes repeated ones.
void keep_distinct(std::vector<Index>& values);

}  // namespace tenantsim::packets
