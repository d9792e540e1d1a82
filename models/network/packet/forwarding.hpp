// Which port a switch sends a packet to. Hashed and static routes are those of Routes, as in the flow engine.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "models/network/packet/blueprint.hpp"
#include "models/network/packet/ports.hpp"

namespace tenantsim::packets {

class Forwarding {
 public:
  /// What a packet's `route` starts as under static routing, which keeps two divisors there.
  static constexpr std::uint64_t kStaticStart = std::uint64_t{1} << 32U | 1U;

  Forwarding(const Blueprint& blueprint, const Wheel& wheel, const Ports& ports);

  Index leaf_of(Index nic) const { return nics_[nic].leaf; }

  /// kNoIndex if the switch knows no way.
  Index port_for(Index at, Packet& packet) {
    const Attachment& to = nics_[packet.to];
    if (to.leaf == at) return to.downlink;
    Index& entry = table_[at * leaves_ + to.leaf];
    if (entry == kNoIndex) entry = look_up(at, to.leaf);
    Group& group = groups_[entry];
    if (balancing_[packet.lane] == Balancing::kByHash && group.count > 0) {
      return members_[group.first + (group.count == 1 ? 0 : pick(mix(packet.route, at), group.count))];
    }
    return choose(at, group, packet);
  }

  /// By link: those that the switches at their ends avoid, and those that all switches route around.
  void avoid(std::vector<bool> locally, const std::vector<bool>& everywhere);

 private:
  struct Attachment {
    Index leaf = 0;
    Index downlink = 0;
  };
  /// Equally good ports of one switch.
  struct Group {
    Index first = 0;
    Index count = 0;
    Index neighbours = 0;
    Index turn = 0;
  };
  struct Flowlet {
    Picos last = 0;
    Index port = kNoIndex;
  };

  Index look_up(Index at, Index leaf);
  Index choose(Index at, Group& group, Packet& packet);
  Index by_destination(Index at, const Group& group, Packet& packet) const;
  Index by_load(Group& group);
  Index by_flowlet(Index at, Group& group, const Packet& packet);

  const Blueprint& blueprint_;
  const Wheel& wheel_;
  const Ports& ports_;
  std::size_t leaves_;
  std::vector<Attachment> nics_;
  std::vector<Balancing> balancing_;  ///< By lane.
  std::vector<Index> table_;          ///< By switch and leaf: a group.
  std::vector<Group> groups_;
  std::vector<Index> members_;
  std::map<const Routes::NextHops*, Index> known_;
  std::unique_ptr<Routes> routes_;
  std::vector<bool> avoided_locally_;
  std::vector<bool> avoided_everywhere_;
  std::vector<std::vector<Flowlet>> flowlets_;  ///< By switch and hash.
  Random random_;
};

}  // namespace tenantsim::packets
