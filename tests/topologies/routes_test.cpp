#include "topologies/routes.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "models/network/flow/link_map.hpp"
#include "topologies/config.hpp"
#include "topologies/hashed_counts.hpp"
#include "topologies/switch_graph.hpp"

namespace tenantsim {
namespace {

Topology with_nodes(const TopologyConfig& config, std::size_t nodes, int nics) {
  return build_topology(config, std::vector(nodes, NodePorts{nics, gbps(400)}));
}

/// Three tiers, rails with parallel links, and a mesh.
std::vector<Topology> routed_topologies() {
  return {with_nodes({.kind = "fat-tree", .switch_config = {6}}, 54, 1),
          with_nodes({.kind = "rail", .nodes_per_leaf = 8, .spines = 4}, 24, 4),
          with_nodes({.kind = "dragonfly+", .nodes_per_leaf = 4, .spines = 2, .leaves_per_pod = 3, .global_links = 1},
                     48, 1)};
}

void expect_shortest_paths(const Topology& topology, Routes& routes, const std::vector<bool>& down) {
  const SwitchGraph graph(topology, kCoreTier, down);
  for (VertexId leaf(0); leaf.value() < topology.count(kLeafTier); leaf = VertexId(leaf.value() + 1)) {
    const std::vector<std::uint8_t> distances = graph.distances_to(leaf);
    std::vector<std::vector<ChannelId>> closer(topology.switches());
    for (std::size_t i = 0; i < down.size(); ++i) {
      const Link& link = topology.links()[i];
      if (down[i] || !topology.between_switches(link)) continue;
      const int gain = distances[link.lower.index()] - distances[link.upper.index()];
      if (gain > 0) closer[link.lower.index()].push_back(upward(LinkId(i)));
      if (gain < 0) closer[link.upper.index()].push_back(downward(LinkId(i)));
    }
    for (std::size_t at = 0; at < closer.size(); ++at) {
      ASSERT_EQ(routes.reaches(VertexId(at), leaf), distances[at] != SwitchGraph::kUnreachable);
      if (!routes.reaches(VertexId(at), leaf)) continue;
      ASSERT_EQ(routes.distance(VertexId(at), leaf), distances[at]);
      ASSERT_TRUE(std::ranges::equal(routes.toward(VertexId(at), leaf).ports, closer[at], {}, &Routes::Port::channel));
    }
  }
}

TEST(Routes, AreTheShortestPathsAsLinksFailAndReturn) {
  Random random(1, "routes", 0);
  for (const Topology& topology : routed_topologies()) {
    Routes routes(topology);
    std::vector<bool> down(topology.links().size());
    for (int round = 0; round < 12; ++round) {
      expect_shortest_paths(topology, routes, down);
      for (int change = 0; change < 3 * round; ++change) {
        const std::size_t link = random.below(down.size());
        down[link] = !down[link];
        routes.set_down(LinkId(link), down[link]);
      }
    }
  }
}

std::vector<double> hash_every_pair(const Topology& topology, Routes& routes, std::span<const AllToAllMember> members,
                                    Random random) {
  std::vector<double> counts(2 * topology.links().size());
  for (const AllToAllMember& from : members) {
    for (const AllToAllMember& to : members) {
      if (from.node != to.node)
        routes.walk_hashed(from.leaf, to.leaf, random.next(), [&](ChannelId on) { ++counts[on.index()]; });
    }
  }
  return counts;
}

TEST(HashedCounts, HaveTheMeanAndVarianceOfHashingEveryPair) {
  constexpr int kDraws = 60;
  for (const Topology& topology : routed_topologies()) {
    Routes routes(topology);
    Random random(2, "members", 0);
    std::vector<AllToAllMember> members;
    for (EndpointId nic(0); nic.index() < topology.nics(); nic = EndpointId(nic.value() + 1)) {
      if (random.below(4) > 0) members.push_back({topology[nic].leaf, topology.node_of(nic)});
    }
    std::vector<HashedCount> expected(2 * topology.links().size());
    for (const HashedCount& count : hashed_counts(topology, routes, members, 1))
      expected[count.channel.index()] = count;
    std::vector<double> sums(expected.size());
    double squares = 0;
    for (std::uint64_t draw = 0; draw < kDraws; ++draw) {
      const std::vector<double> counts = hash_every_pair(topology, routes, members, Random(3, "hashes", draw));
      for (std::size_t on = 0; on < counts.size(); ++on) {
        sums[on] += counts[on];
        squares += std::pow(counts[on] - expected[on].mean, 2);
      }
    }
    double variances = 0;
    for (std::size_t on = 0; on < sums.size(); ++on) {
      EXPECT_NEAR(sums[on] / kDraws, expected[on].mean, 4.5 * std::sqrt(expected[on].variance / kDraws) + 1e-9);
      variances += expected[on].variance;
    }
    EXPECT_THAT(squares / kDraws / variances, ::testing::AllOf(::testing::Gt(0.75), ::testing::Lt(1.06)));
  }
}

/// An all-to-all of 256 NICs with 8 queue pairs, on 2:1 rails. It is just large enough for its loads to be drawn.
class LargeAllToAll : public ::testing::Test {
 protected:
  LargeAllToAll() {
    for (int nic = 0; nic < 256; ++nic) mesh_.mesh.members.push_back({EndpointId(nic), nic / 8, 0, 1});
    for (const Mesh::Member& to : mesh_.mesh.members) {
      for (const Mesh::Member& from : mesh_.mesh.members) {
        if (from.node != to.node) listed_.flows.push_back({from.endpoint, to.endpoint, 1});
      }
    }
  }
  double load_on(LinkId link) {
    const std::span<const Use> uses = links_.uses(mesh_);
    const auto use = std::ranges::find(uses, ResourceId(upward(link).value()), &Use::resource);
    return use == uses.end() ? 0 : use->amount;
  }

  Topology topology_ = with_nodes({.kind = "rail", .nodes_per_leaf = 16, .spines = 8}, 32, 8);
  LinkMap links_{topology_, {.routing = Routing::kHashed, .queue_pairs = 8}, 1};
  Transfer mesh_{.sender_bytes = 248, .lockstep = true};
  Transfer listed_ = mesh_;  ///< The same traffic as flows, which are hashed one by one.
};

// Its fullest link is about 4% above the mean, and that varies by 0.6% from one job to the next.
TEST_F(LargeAllToAll, TakesAsLongAsWithEveryPairHashed) {
  double drawn_s = 0;
  double hashed_s = 0;
  for (std::uint64_t key = 0; key < 16; ++key) {
    mesh_.key = listed_.key = key;
    drawn_s += links_.alone_s(mesh_);
    hashed_s += links_.alone_s(listed_);
  }
  EXPECT_NEAR(drawn_s / hashed_s, 1, 0.006);
  EXPECT_GT(drawn_s / 16, 1.03 * LinkMap(topology_, {}, 1).alone_s(mesh_));
}

TEST_F(LargeAllToAll, LeavesALinkThatIsDownAndReturnsToIt) {
  const auto between_switches = [&](const Link& link) { return topology_.between_switches(link); };
  const LinkId link(std::ranges::find_if(topology_.links(), between_switches) - topology_.links().begin());
  const double healthy = load_on(link);
  EXPECT_NEAR(healthy, 2, 0.2);
  links_.set_state(link, {.speed = 0.5});
  EXPECT_EQ(load_on(link), 2 * healthy);
  links_.set_state(link, {.speed = 0, .avoided = true});
  EXPECT_EQ(load_on(link), 0);
  EXPECT_EQ(links_.last_route(), RouteState::kImpaired);
  links_.set_state(link, {});
  EXPECT_EQ(load_on(link), healthy);
}

TEST_F(LargeAllToAll, SharesItsRouteOnlyWithTransfersThatDifferInSizeAlone) {
  for (Transfer* transfer : {&mesh_, &listed_}) {
    const std::uint64_t number = links_.route(*transfer).number;
    const auto keeps_route = [&](auto change) {
      Transfer other = *transfer;
      change(other);
      return links_.route(other).number == number;
    };
    EXPECT_TRUE(keeps_route([](Transfer& other) { other.scale(0.37); }));
    EXPECT_FALSE(keeps_route([](Transfer& other) { ++other.key; }));
    EXPECT_FALSE(keeps_route([](Transfer& other) { ++other.tenant; }));
    EXPECT_FALSE(keeps_route([](Transfer& other) { other.sender_bytes *= 1.001; }));
    EXPECT_FALSE(keeps_route([](Transfer& other) {
      (other.flows.empty() ? other.mesh.members[0].endpoint : other.flows[0].source) = EndpointId(1);
    }));
  }
}

}  // namespace
}  // namespace tenantsim
