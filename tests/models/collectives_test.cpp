#include "tests/support/collectives.hpp"

#include <array>
#include <cmath>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/collectives/plan.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::array kOps{Op::kAllReduce, Op::kAllGather, Op::kReduceScatter,
                          Op::kAllToAll,  Op::kBroadcast, Op::kSendRecv};

std::vector<std::string> forced(const std::string& algorithm, const std::string& protocol = "simple") {
  return with(lossless_library(),
              {"collectives.algorithms=[" + algorithm + "]", "collectives.protocols=[" + protocol + "]"});
}

/// The time that more bytes add, which leaves out all latency.
double wire_s(const std::string& yaml, Op op, int ranks, double bytes, const std::vector<std::string>& set) {
  return timed(yaml, op, ranks, 2 * bytes, set).seconds - timed(yaml, op, ranks, bytes, set).seconds;
}

// Each rank of a ring sends 2(n - 1)/n of the buffer, at 50 GB/s.
TEST(Collectives, ARingTakesItsBytesOverTheLineRate) {
  const std::string yaml = leaf_spine(1, 64, 1);
  const auto ms = [&](int ranks, double bytes) {
    return 1e3 * wire_s(yaml, Op::kAllReduce, ranks, bytes, forced("ring"));
  };
  EXPECT_NEAR(ms(8, 0x1p31), 75.16, 0.005);
  EXPECT_NEAR(ms(8, 0x1p32), 150.32, 0.005);
  EXPECT_NEAR(ms(8, 0x1p33), 300.65, 0.005);
  EXPECT_NEAR(ms(32, 1e9), 38.75, 1e-6);
  EXPECT_NEAR(ms(64, 1e9), 39.375, 1e-6);
  EXPECT_NEAR(ms(3, 1.2e9), 32, 1e-6);
  EXPECT_NEAR(ms(6, 1.2e9), 40, 1e-6);
  EXPECT_NEAR(ms(24, 1.2e9), 46, 1e-6);
}

TEST(Collectives, NoHostAlgorithmExceedsTheLineRate) {
  const std::string yaml = leaf_spine(1, 40, 1);
  Random random(1, "test", 0);
  for (const char* algorithm : {"ring", "tree", "halving-doubling", "hierarchical"}) {
    for (const Op op : kOps) {
      const int ranks = 2 + static_cast<int>(random.below(39));
      const double least_s = 1e9 * bus_factor(op, ranks) / 50e9;
      const double took_s = wire_s(yaml, op, ranks, 1e9, forced(algorithm));
      SCOPED_TRACE(fmt::format("{} {} on {}", algorithm, name_of(op), ranks));
      EXPECT_GE(took_s, least_s * (1 - 1e-9));
      // A tree's busiest node sends twice the buffer at 0.92 of the rate, and all the others reach the bound.
      EXPECT_LE(took_s,
                (algorithm == std::string("tree") && op == Op::kAllReduce ? 0.04 / 0.92 : least_s) * (1 + 1e-9));
    }
  }
}

// NCCL's table, on 4 nodes of 8, with 1 µs to start the network.
TEST(Collectives, LatenciesAreThoseOfNccl) {
  const std::string yaml = rails(4, "dgx-h100");
  const auto us = [&](Op op, const char* algorithm, const char* protocol) {
    return 1e6 * timed(yaml, op, 32, 0, forced(algorithm, protocol)).seconds - 1;
  };
  EXPECT_NEAR(us(Op::kAllReduce, "ring", "ll"), 6.6 + 2 * (28 * 0.6 + 3 * 2.7), 1e-6);
  EXPECT_NEAR(us(Op::kAllGather, "ring", "ll128"), 14 + 28 * 1.9 + 3 * 4, 1e-6);
  EXPECT_NEAR(us(Op::kReduceScatter, "ring", "simple"), 8.4 + 28 * 3.4 + 3 * 14, 1e-6);
  EXPECT_NEAR(us(Op::kAllReduce, "tree", "ll128"), 14 + 2 * (7 * 1.25 + 2 * 8.5), 1e-6);
  EXPECT_NEAR(us(Op::kAllReduce, "nvls-tree", "simple"), 25 + 2 * 2 * 20.9, 1e-6);
  EXPECT_NEAR(us(Op::kAllReduce, "halving-doubling", "ll"), 6.6 + 2 * (7 * 0.6 + 2 * 5), 1e-6);
  EXPECT_NEAR(us(Op::kAllReduce, "hierarchical", "ll"), 6.6 + 2 * (7 * 0.6 + 3 * 5), 1e-6);
}

// Each of the ring's 6 hops between nodes crosses two cables.
TEST(Collectives, CablesAddToEachHop) {
  const std::string yaml = rails(4, "dgx-h100");
  const auto us = [&](const char* latency) {
    return 1e6 * timed(yaml, Op::kAllReduce, 32, 0, with(forced("ring"), {latency})).seconds;
  };
  EXPECT_NEAR(us("topology.link_latency=5us") - us("topology.link_latency=0s"), 6 * 2 * 5, 1e-6);
}

TEST(Collectives, TheChoiceMovesFromLatencyToBandwidth) {
  const std::string yaml = rails(16, "dgx-a100");
  EXPECT_EQ(timed(yaml, Op::kAllReduce, 128, 8).algorithm, "tree/ll");
  EXPECT_EQ(timed(yaml, Op::kAllReduce, 128, 4e6).algorithm, "tree/ll128");
  EXPECT_EQ(timed(yaml, Op::kAllReduce, 128, 64e9).algorithm, "ring/simple");
  EXPECT_EQ(timed(yaml, Op::kBroadcast, 128, 8, {"collectives.broadcast.protocols=[simple]"}).algorithm, "ring/simple");
  EXPECT_EQ(timed(yaml, Op::kAllGather, 128, 1e9, {"collectives.algorithms=[tree]"}).algorithm.substr(0, 4), "ring");
  EXPECT_EQ(
      timed(yaml, Op::kAllReduce, 128, 8, {"collectives.algorithms=[tree]", "collectives.all_reduce.algorithms=[ring]"})
          .algorithm,
      "ring/ll");
}

TEST(Collectives, MoreBytesAreNeverFaster) {
  Random random(2, "test", 0);
  for (const char* node : {"dgx-h100", "pcie-a100", "gb300-nvl72"}) {
    for (const Op op : kOps) {
      const LoadedScenario loaded = load_scenario({"s.yaml", rails(32, node)});
      IdleCluster cluster(loaded, std::nullopt);
      std::vector<Bytes> sizes{Bytes{0}};
      while (sizes.size() < 40) sizes.push_back({sizes.back().count * 2 + 1});
      const int per_node = cluster.machine().pool.node.gpus;
      const int ranks = 1 + static_cast<int>(random.below(128));
      const std::vector<CollectiveTime> rows = time_collective(loaded, cluster, op, ranks, per_node, sizes);
      EXPECT_GT(rows.front().seconds, 0);
      EXPECT_TRUE(std::isfinite(rows.back().bus_rate()));
      EXPECT_TRUE(std::ranges::is_sorted(rows, {}, &CollectiveTime::seconds)) << node << name_of(op) << ranks;
    }
  }
}

// What an algorithm says that it needs, and the flows that it lays out, are written apart.
TEST(Collectives, FlowsLoadTheNicsAsTheCostSays) {
  Random random(3, "test", 0);
  for (const char* algorithm : {"ring", "tree", "nvls-tree", "sharp", "halving-doubling", "hierarchical"}) {
    for (const char* node : {"dgx-h100", "{model: dgx-h100, nics: 2}", "{model: dgx-h100, nics: 16}"}) {
      const LoadedScenario loaded =
          load_scenario({"s.yaml", rails(24, node)}, {{"collectives.algorithms", fmt::format("[{}]", algorithm)},
                                                      {"collectives.pxn", random.below(2) == 0 ? "true" : "false"},
                                                      {"fabric", "{kind: infiniband, infiniband: {sharp: true}}"}});
      const IdleCluster cluster(loaded, std::nullopt);
      const Machine& machine = cluster.machine();
      for (const Op op : kOps) {
        const int ranks = 8 * (2 + static_cast<int>(random.below(23)));
        const std::vector<Group> groups = groups_along(machine, packed_ranks(machine.pool, ranks, 8), {ranks});
        const GroupShape& shape = groups.front().shape;
        const Cost cost = Tuner(op, machine.config).choose(1e9, shape, machine.constants);
        const Transfer transfer = plan_collectives(machine, groups, std::array{Exchange{op, 1e9}}).transfer;
        const int nics = op == Op::kSendRecv ? shape.own_rails : shape.rails;
        EXPECT_NEAR(transfer.sender_bytes * nics / cost.across_bytes, 1, 1e-9)
            << cost.name() << node << name_of(op) << ranks;
      }
    }
  }
}

TEST(Collectives, TreesAndRoundsReachEveryNode) {
  for (const char* algorithm : {"tree", "halving-doubling"}) {
    const LoadedScenario loaded =
        load_scenario({"s.yaml", leaf_spine(1, 40, 1)},
                      {{"collectives", fmt::format("{{algorithms: [{}], protocols: [simple]}}", algorithm)}});
    const IdleCluster cluster(loaded, std::nullopt);
    for (int ranks = 2; ranks <= 40; ++ranks) {
      const std::vector<Group> groups =
          groups_along(cluster.machine(), packed_ranks(cluster.machine().pool, ranks, 1), {ranks});
      const Transfer transfer =
          plan_collectives(cluster.machine(), groups, std::array{Exchange{Op::kAllReduce, 1e6}}).transfer;
      std::set<EndpointId> reached{EndpointId(0)};
      for (int round = 0; round < 2 * rounds_for(ranks); ++round) {
        const std::set<EndpointId> before = reached;
        for (const Flow& flow : transfer.flows) {
          if (before.contains(flow.source)) reached.insert(flow.destination);
        }
      }
      double total = 0;
      for (const Flow& flow : transfer.flows) total += flow.bytes;
      EXPECT_EQ(std::ssize(reached), ranks) << algorithm;
      EXPECT_NEAR(total, 2e6 * (ranks - 1), 1e-3) << algorithm;  // The least that any all-reduce sends.
    }
  }
}

// A ring sends 14/8 of the buffer from each GPU. Through the switch, a GPU sends it once and its eighth of the sum.
TEST(Collectives, NvlsPassesTheRingsBusBandwidth) {
  const std::string yaml = rails(1, "dgx-h100");
  EXPECT_NEAR(wire_s(yaml, Op::kAllReduce, 8, 9e9, forced("ring")), 9 * 14.0 / 8 / 450, 1e-9);
  EXPECT_NEAR(wire_s(yaml, Op::kAllReduce, 8, 9e9, lossless_library()), 9 * 9.0 / 8 / 450, 1e-9);
  EXPECT_EQ(timed(yaml, Op::kAllReduce, 8, 9e9).algorithm, "nvls/simple");
  EXPECT_EQ(timed(rails(1, "dgx-a100"), Op::kAllReduce, 8, 9e9).algorithm, "ring/simple");
}

TEST(Collectives, SharpSendsTheBufferOnce) {
  const std::string yaml = leaf_spine(2, 8, 8);
  const auto wire = [&](const char* sharp) {
    return wire_s(yaml, Op::kAllReduce, 16, 10e9, with(lossless_library(), {"fabric.kind=infiniband", sharp}));
  };
  EXPECT_NEAR(wire("fabric.infiniband.sharp=true"), 10 / (50 * 4096.0 / 4122), 1e-9);
  EXPECT_NEAR(wire("fabric.infiniband.sharp=false") / wire("fabric.infiniband.sharp=true"), 2 * 15.0 / 16, 1e-9);
}

TEST(Collectives, NvlinkEndsAtAPairOrARack) {
  const std::string pairs = rails(1, "{gpus: 4, nvlink_gpus: 2, gpu_link_rate: 300GB/s, pcie_rate: 25GB/s}");
  EXPECT_NEAR(wire_s(pairs, Op::kAllGather, 2, 6e9, forced("ring")), 3.0 / 300, 1e-9);
  EXPECT_NEAR(wire_s(pairs, Op::kAllGather, 4, 6e9, forced("ring")), 4.5 / 25, 1e-9);
  EXPECT_EQ(timed(pairs, Op::kAllGather, 4, 1e6, forced("ring", "ll128")).algorithm, "ring/simple");

  // In one rack a GPU sends 71/72 over NVLink. Across two, half goes through its own NIC.
  const std::string racks = rails(36, "{gpus: 4, nvlink_gpus: 72, gpu_link_rate: 900GB/s}");
  EXPECT_NEAR(wire_s(racks, Op::kAllToAll, 72, 72e9, lossless_library()), 71.0 / 900, 1e-9);
  EXPECT_NEAR(wire_s(racks, Op::kAllToAll, 144, 72e9, lossless_library()), 36.0 / 50, 1e-9);
}

TEST(Collectives, AGroupUsesTheNicsNearItsGpus) {
  const auto wire = [](const std::string& near) {
    return wire_s(rails(2, "{gpus: 4, nics: 2, gpu_nics: " + near + "}"), Op::kBroadcast, 8, 10e9, forced("ring"));
  };
  EXPECT_NEAR(wire("[1, 0, 1, 0]"), 0.1, 1e-9);
  EXPECT_NEAR(wire("[1, 1, 1, 1]"), 0.2, 1e-9);
  const std::string job = jobs({"runtime: 1s"});
  EXPECT_THAT(refusal(rails(2, "{gpus: 4, nics: 2, gpu_nics: [0, 1, 2, 1]}") + job),
              HasSubstr("List 4 numbers, each from 0 to 1"));
  EXPECT_THAT(refusal(rails(2, "{gpus: 4, nvlink_gpus: 6}") + job),
              HasSubstr("s.yaml:1: pools.main.node.nvlink_gpus: 6 neither"));
}

// A GPU sends 24/32 of its buffer to other nodes. Without PXN, 7/8 of that changes rail, over uplinks of a quarter of
// a NIC's rate for each GPU.
TEST(Collectives, PxnKeepsAnAllToAllOnItsRails) {
  const std::string yaml =
      "pools: {main: {nodes: 4, node: dgx-h100}}\ntopology: {kind: rail, nodes_per_leaf: 4, spines: 1}\nfabric: {kind: "
      "ideal}";
  const auto wire = [&](const char* pxn) {
    return wire_s(yaml, Op::kAllToAll, 32, 32e9, with(lossless_library(), {pxn}));
  };
  EXPECT_NEAR(wire("collectives.pxn=true"), 24.0 / 50, 1e-9);
  EXPECT_NEAR(wire("collectives.pxn=false"), 21.0 / 12.5, 1e-9);
}

// Two leaves of 8 nodes have one link between them. A ring crosses it once. In the last round of halving, all 8 do with
// 1/16 of the buffer, each way.
TEST(Collectives, OversubscriptionSlowsEachAlgorithmDifferently) {
  const std::string yaml = leaf_spine(2, 8, 1);
  EXPECT_NEAR(wire_s(yaml, Op::kAllGather, 16, 16e9, forced("ring")), 15.0 / 50, 1e-9);
  EXPECT_NEAR(wire_s(yaml, Op::kAllGather, 16, 16e9, with(forced("halving-doubling"), {"topology.link_rate=100Gbps"})),
              8.0 / 12.5, 1e-9);
  EXPECT_NEAR(wire_s(yaml, Op::kAllToAll, 16, 16e9, lossless_library()), 8 * 8.0 / 50, 1e-9);
}

TEST(Collectives, PacketsAgreeWithFlowsOnAQuietFabric) {
  const std::string yaml = rails(4, "{gpus: 2}");
  for (const Op op : kOps) {
    const std::vector<std::string> set =
        with(lossless_library(), {"fabric.kind=infiniband", "topology.link_latency=500ns"});
    const double flows_s = timed(yaml, op, 8, 32e6, set).seconds;
    const double packets_s =
        timed(yaml, op, 8, 32e6, with(set, {"fabric.fidelity=packet", "fabric.fast_forward=false"})).seconds;
    EXPECT_NE(packets_s, flows_s) << name_of(op);
    EXPECT_NEAR(packets_s / flows_s, 1, 0.05) << name_of(op);
  }
  EXPECT_THROW(
      timed(yaml, Op::kAllReduce, 8, 1e14, {"fabric.kind=roce", "fabric.fidelity=packet", "fabric.fast_forward=false"}),
      InputError);
}

}  // namespace
}  // namespace tenantsim::testing
