// Which port a switch sends a packet to. Hashed and static routes are those of Routes, as in the flow engine.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "models/network/packet/network_config.hpp"
#include "models/network/packet/ports.hpp"

namespace tenantsim::packets {

class Forwarding {
 public:
  /// The initial `route` of a packet under static routing, which keeps two divisors there.
  static constexpr std::uint64_t kStaticStart = std::uint64_t{1} << 32U | 1U;

  Forwarding(const PacketNetworkConfig& config, const TimingWheel& wheel, const Ports& ports);

  Index leaf_of(Index nic) const { return nics_[nic].leaf; }

  /// Returns kNoIndex if the switch has no route.
  Index port_for(Index at, Packet& packet) {
    const Attachment& to = nics_[packet.to];
    if (to.leaf == at) return to.downlink;
    Group& group = table_[at * leaves_ + to.leaf];
    if (group.first == kNoIndex) group = look_up(at, to.leaf);
    if (balancing_[packet.lane] == Balancing::kByHash && group.count > 0) {
      return members_[group.first + (group.count == 1 ? 0 : pick(mix(packet.route, at), group.count))];
    }
    return choose(at, group, packet);
  }

  /// On a mesh, for data that came from the port `from`: returns `shortest`, which port_for() chose, or a port that
  /// begins a detour. Moves the packet to the lane in which it must leave.
  Index cross_mesh(Index at, Index from, Index shortest, Packet& packet);

  /// Predicts port_for() for prefetching, without changing any state.
  Index likely_port(Index at, const Packet& packet) const {
    const Attachment& to = nics_[packet.to];
    const Group& group = table_[at * leaves_ + to.leaf];
    if (group.count == 0) return to.downlink;
    const bool hashed = balancing_[packet.lane] == Balancing::kByHash;
    return members_[group.first + (hashed ? pick(mix(packet.route, at), group.count) : group.turn)];
  }

  /// Sets, for each link, whether the switches at its ends avoid it, and whether all switches route around it.
  void avoid(std::vector<bool> locally, const std::vector<bool>& everywhere);
  bool routes_around(LinkId link) const { return avoided_everywhere_[link.index()]; }
  /// Whether the present routes between two NICs cross no more than this many links.
  bool is_within(Index from, Index to, int links) const {
    const VertexId first(leaf_of(from));
    const VertexId last(leaf_of(to));
    return routes_->reaches(first, last) && routes_->distance(first, last) + 2 <= links;
  }

 private:
  struct Attachment {
    Index leaf = 0;
    Index downlink = 0;
  };
  /// A switch's equal-cost ports towards one leaf. Each leaf has its own round-robin position. With one position for
  /// all, synchronised senders would each get the same port every time.
  struct Group {
    Index first = kNoIndex;  ///< In `members_`.
    Index count = 0;
    Index neighbours = 0;
    Index turn = 0;
  };
  struct Flowlet {
    Picos last = 0;
    Index port = kNoIndex;
  };

  Group look_up(Index at, Index leaf);
  Group look_up_detours(Index at, Index leaf);
  Index shortest_or_detour(Index at, Index shortest, const Packet& packet);
  Index choose(Index at, Group& group, Packet& packet);
  Index by_destination(Index at, const Group& group, Packet& packet) const;
  Index by_load(Group& group);
  Index by_flowlet(Index at, Group& group, const Packet& packet);

  const PacketNetworkConfig& config_;
  const TimingWheel& wheel_;
  const Ports& ports_;
  std::size_t leaves_;
  std::vector<Attachment> nics_;
  std::vector<Balancing> balancing_;  ///< By lane.
  std::vector<Group> table_;          ///< By switch and leaf.
  std::vector<Group> detours_;        ///< The same for the ports that begin a detour.
  std::vector<Index> members_;
  std::map<const Routes::NextHops*, Group> known_;
  std::unique_ptr<Routes> routes_;
  std::vector<bool> avoided_locally_;
  std::vector<bool> avoided_everywhere_;
  std::vector<std::vector<Flowlet>> flowlets_;  ///< By switch and hash.
  Random random_;
};

}  // namespace tenantsim::packets
