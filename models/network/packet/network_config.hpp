#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "models/network/fabric.hpp"
#include "models/network/packet/packet.hpp"
#include "topologies/routes.hpp"

namespace tenantsim::packets {

/// ECN marking. The probability is 0 up to a queue of `low` bytes, rises linearly to `most` at `high`, and is 1 above.
struct Marking {
  float low = std::numeric_limits<float>::infinity();
  float high = 0;
  float most = 1;

  double chance(double queue) const { return queue > high ? 1 : most * (queue - low) / (high - low); }
};

/// A fabric's mechanisms on one topology, with the defaults that depend on the topology filled in.
class PacketNetworkConfig {
 public:
  struct LaneRules {
    Framing framing;
    double weight = 1;
    bool tcp = false;
    bool lossless = false;
    int largest = 0;  ///< The size of the largest packet on the wire.
    int level = 0;    ///< How often its packets have changed lanes on a mesh.
  };
  struct Wire {
    Rate rate;
    Picos latency = 0;
    VertexId near;
    VertexId far;
  };
  struct Path {
    Picos round_trip = 0;  ///< Of a full packet and its acknowledgement, with all queues empty.
    Picos between_leaves = 0;
    int fabric_links = 0;
  };

  PacketNetworkConfig(const Topology& network, const FabricConfig& fabric, TrafficPlan plan, std::uint64_t run_seed);

  Index uplink(Index nic) const { return static_cast<Index>(upward(topology[EndpointId(nic)].link).value()); }
  Index downlink(Index nic) const { return uplink(nic) + 1; }
  /// Acknowledgements and other control packets have priority over data, in a lane that is never paused.
  std::uint8_t control_lane() const { return static_cast<std::uint8_t>(lanes.size()); }
  bool routes_as_mesh() const { return detours || lanes.size() > traffic.lanes.size(); }
  /// The path between two NICs when no link is down. Throws RunError if there is none.
  Path path(Index from, Index to);
  /// The bandwidth-delay product: what a link of this rate sends in the longest round trip, and at least a few packets.
  double bdp(Rate rate) const;
  /// Under credits: the receive buffer of each lane at the far end of a link.
  Bytes lane_buffer(const Wire& wire) const;
  Marking marking(const Wire& wire, const LaneRules& lane) const;
  std::string name(Index port) const { return name_of(topology, ChannelId(port)); }

  const Topology& topology;
  Mechanisms mechanisms;
  TcpConfig tcp;
  PacketConfig settings;
  TrafficPlan traffic;
  std::uint64_t seed;
  /// The traffic plan's lanes. On a lossless mesh they are repeated for each further virtual lane that its routes need.
  std::vector<LaneRules> lanes;
  bool detours = false;
  bool lacks_lanes = false;  ///< A lossless mesh has too few lanes to keep its shortest paths from deadlock.
  std::vector<Wire> wires;   ///< By port.
  Picos longest_round_trip = 0;
  Picos timeout = 0;

 private:
  void add_mesh_lanes();

  Routes routes_;
};

}  // namespace tenantsim::packets
