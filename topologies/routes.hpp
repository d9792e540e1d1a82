#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "sim/random.hpp"
#include "topologies/topology.hpp"

namespace tenantsim {

/// One direction of a link.
using ChannelId = Id<struct Channel>;

constexpr ChannelId upward(LinkId link) { return ChannelId(2 * link.value()); }
constexpr ChannelId downward(LinkId link) { return ChannelId(2 * link.value() + 1); }
constexpr LinkId link_of(ChannelId channel) { return LinkId(channel.value() / 2); }
inline VertexId near_end(const Topology& topology, ChannelId channel) {
  const Link& link = topology[link_of(channel)];
  return channel == upward(link_of(channel)) ? link.lower : link.upper;
}
inline VertexId far_end(const Topology& topology, ChannelId channel) {
  return near_end(topology, ChannelId(channel.index() ^ 1U));
}
/// "leaf 3 to spine 1".
inline std::string name_of(const Topology& topology, ChannelId channel) {
  return topology.name(near_end(topology, channel)) + " to " + topology.name(far_end(topology, channel));
}

/// Each switch's forwarding table: for a destination leaf, the ports that lie on shortest paths to it. Entries are
/// worked out when first asked for, and equal sets of ports are stored once a switch. Leaves with the same neighbours,
/// such as those of a pod, have the same routes up to the last hop, and so share a table.
class Routes {
 public:
  struct Port {
    ChannelId channel;
    VertexId next;

    bool operator==(const Port&) const = default;
  };
  struct NextHops {
    std::vector<Port> ports;
    std::size_t neighbours = 0;  ///< Fewer than the ports where links are parallel.
  };

  /// `down` has a flag for each link, and routes avoid the flagged ones.
  explicit Routes(const Topology& topology, const std::vector<bool>& down = {});

  /// Takes a link out of the routes, or puts it back.
  void set_down(LinkId id, bool down);

  bool reaches(VertexId at, VertexId leaf) { return distance(at, leaf) != kUnreachable; }
  /// The links on a shortest path to a leaf that is reached.
  int distance(VertexId at, VertexId leaf) { return at == leaf ? 0 : destination(leaf).table->distances[at.index()]; }
  /// Whether two leaves have the same routes up to the last hop.
  bool share_routes(VertexId leaf, VertexId other) { return destination(leaf).table == destination(other).table; }
  /// A switch's ports to other switches, without those that are down.
  const std::vector<Port>& ports_of(VertexId at) const { return ports_[at.index()]; }
  /// The endpoint's address for static (d-mod-k) routing.
  std::size_t address(EndpointId endpoint) const { return address_[endpoint.index()]; }

  /// Throws RunError if there is no path. The leaf itself has no next hops.
  const NextHops& toward(VertexId at, VertexId leaf) {
    if (at == leaf) return none_;
    const Entry found = entry(at, leaf);
    return found.is_port() ? set_of_one(found) : *sets_[found.index];
  }

  /// Visits the channels between switches on the static route to an endpoint (d-mod-k). With endpoints counted by leaf
  /// and then by port, a leaf takes uplink `dst mod uplinks`. Each tier above first divides `dst` by the number of
  /// switches that the tiers below chose among, or it would see only destinations that all take the same port.
  template <class Visit>
  void walk_static(VertexId at, EndpointId destination, Visit visit) {
    const VertexId leaf = topology_[destination].leaf;
    std::array<std::size_t, kCoreTier + 2> divisor{1, 1, 1, 1, 1};
    while (at != leaf) {
      const NextHops& hops = toward(at, leaf);
      const auto tier = static_cast<std::size_t>(topology_[at].tier);
      const Port& port = hops.ports[address_[destination.index()] / divisor[tier] % hops.ports.size()];
      divisor[tier + 1] = divisor[tier] * hops.neighbours;
      visit(port.channel);
      at = port.next;
    }
  }

  /// Visits the channels between switches that a connection with this hash takes (ECMP).
  template <class Visit>
  void walk_hashed(VertexId at, VertexId leaf, std::uint64_t hash, Visit visit) {
    while (at != leaf) {
      const Entry found = entry(at, leaf);
      Port port{ChannelId(found.index), found.next};
      if (!found.is_port()) {
        const std::vector<Port>& ports = sets_[found.index]->ports;
        port = ports[pick(mix(hash, at.index()), ports.size())];
      }
      visit(port.channel);
      at = port.next;
    }
  }

 private:
  static constexpr std::uint8_t kUnreachable = UINT8_MAX;

  /// Refers to a set of ports, or holds the only port inline. Most downward entries have one port, and following a
  /// pointer for each would miss the cache.
  struct Entry {
    static constexpr std::uint32_t kUnknown = UINT32_MAX;
    /// In a table, the entry of the leaves' n-th neighbour is this plus n.
    static constexpr std::uint32_t kLastHop = 1U << 31U;

    std::uint32_t index = kUnknown;  ///< Index of the set, or of the only port's channel.
    VertexId next;

    bool is_port() const { return next.valid(); }
  };
  /// By switch.
  struct Table {
    std::vector<std::uint8_t> distances;
    std::vector<Entry> entries;
  };
  struct Destination {
    Table* table = nullptr;
    std::vector<Entry> last_hops;  ///< By neighbour.
  };

  const Destination& destination(VertexId leaf) {
    const Destination& known = destinations_[leaf.index()];
    return known.table != nullptr ? known : add_destination(leaf);
  }
  Entry entry(VertexId at, VertexId leaf) {
    const Destination& to = destination(leaf);
    const Entry found = to.table->entries[at.index()];
    if (found.index < Entry::kLastHop) return found;
    return found.index == Entry::kUnknown ? compute(at, leaf) : to.last_hops[found.index - Entry::kLastHop];
  }
  const Destination& add_destination(VertexId leaf);
  Table table_toward(const std::vector<VertexId>& neighbours) const;
  Entry compute(VertexId at, VertexId leaf);
  Entry entry_for(VertexId at, const std::vector<Port>& ports);
  const NextHops& set_of_one(Entry entry);

  const Topology& topology_;
  std::vector<std::vector<Port>> ports_;                ///< By switch, in the order of their links.
  std::vector<std::unique_ptr<NextHops>> sets_;         ///< The sets that have several ports.
  std::vector<std::vector<std::uint32_t>> sets_at_;     ///< By switch.
  std::vector<std::unique_ptr<NextHops>> sets_of_one_;  ///< By channel. Empty until one is asked for.
  std::map<std::vector<VertexId>, Table> tables_;       ///< By the sorted neighbours of their leaves.
  std::vector<Destination> destinations_;               ///< By leaf.
  std::vector<std::size_t> address_;                    ///< By endpoint.
  NextHops none_;
  std::vector<Port> chosen_;  ///< Scratch space.
};

}  // namespace tenantsim
