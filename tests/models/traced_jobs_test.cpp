// A traced job takes what it had: as many nodes, or the same part of a GPU.

#include <algorithm>
#include <functional>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;

/// Plays jobs of an hour that arrive together, numbered from 1, with these resources.
SimulatedRun replay(const std::string& yaml, const std::vector<std::string>& resources,
                    std::vector<std::string> set = {}) {
  std::string text = "JobID|Submit|Start|Elapsed|AllocTRES\n";
  for (std::size_t i = 0; i < resources.size(); ++i) {
    text += fmt::format("{}|2024-05-01T08:00:00|2024-05-01T08:00:00|01:00:00|{}\n", i + 1, resources[i]);
  }
  const Scratch scratch;
  set.push_back("workload.trace.file=" + scratch.write("jobs.txt", text));
  return simulate_yaml(yaml, set);
}

std::vector<int> shape_of(const SimulatedRun& simulated, const std::string& name) {
  std::vector<int> shape;
  const Allocation allocation = simulated.job(name).attempts.at(0).allocation.unpacked();
  shape.reserve(allocation.holdings.size());
  for (const Holding& holding : allocation.holdings) shape.push_back(holding.gpus);
  std::ranges::sort(shape, std::greater());
  return shape;
}

TEST(TracedJobs, KeepTheirNodeCounts) {
  const SimulatedRun simulated = replay(batch(3), {"gres/gpu=6,node=3", "gres/gpu=8,node=1"});
  EXPECT_THAT(shape_of(simulated, "1"), ElementsAre(2, 2, 2));
  EXPECT_EQ(simulated.start_s("2"), 3600);
}

TEST(TracedJobs, ArePackedWhereThePoolCannotHoldTheirShape) {
  EXPECT_THAT(shape_of(replay(batch(2), {"gres/gpu=6,node=3"}), "1"), ElementsAre(6));
  EXPECT_THAT(shape_of(replay(batch(4), {"gres/gpu=32,node=2"}), "1"), ElementsAre(8, 8, 8, 8));
}

TEST(TracedJobs, KeepTheirShapesUnderEveryPlacementAndBackfill) {
  Random random(1, "shapes", 0);
  std::vector<std::string> resources;
  std::vector<std::size_t> nodes;
  for (int i = 0; i < 40; ++i) {
    nodes.push_back(1 + random.below(5));
    resources.push_back(
        fmt::format("gres/gpu={},node={}", nodes.back() + random.below(7 * nodes.back() + 1), nodes.back()));
  }
  for (const std::string placement : {"pack", "spread", "topology", "random", "congestion"}) {
    for (const std::string policy : {"easy", "conservative"}) {
      const SimulatedRun simulated =
          replay(batch(8), resources,
                 {"scheduler.placement=" + placement, "scheduler.policy=" + policy, "topology.nodes_per_leaf=2"});
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        ASSERT_EQ(shape_of(simulated, std::to_string(i + 1)).size(), nodes[i]) << placement << policy << resources[i];
      }
    }
  }
}

TEST(TracedJobs, OnMigInstancesShareAGpu) {
  const std::string yaml = "pools: {main: {nodes: 1, node: {gpu: h100, gpus: 1}}}\n";
  const std::vector<std::string> slices(4, "gres/gpu:2g.20gb=1,gres/gpu=1");
  const SimulatedRun simulated = replay(yaml, slices);
  EXPECT_TRUE(simulated.job("1").job->spec->part.is_mig());
  EXPECT_EQ(simulated.start_s("3"), 0);
  EXPECT_GE(simulated.start_s("4"), 3600);
  const SimulatedRun elsewhere = replay(yaml, slices, {"pools.main.node.gpu=other"});
  EXPECT_FALSE(elsewhere.job("1").job->spec->part.is_mig());
  EXPECT_EQ(elsewhere.start_s("3"), 0);
  EXPECT_EQ(replay(yaml, slices, {"gpu_sharing.mode=none"}).start_s("2"), 3600);
}

TEST(PartsOfAGpu, EqualPartsFillItExactly) {
  for (const int parts : {3, 6, 7, 9, 13, 17, 23, 60}) {
    const std::vector<std::string> all(static_cast<std::size_t>(parts) + 1,
                                       fmt::format("fraction: {}, runtime: 100s", 1.0 / parts));
    const SimulatedRun simulated = simulate_yaml("pools: {main: {nodes: 1, node: {gpus: 1}}}\n" + jobs(all));
    EXPECT_EQ(simulated.start_s(fmt::format("job-{}", parts - 1)), 0) << parts;
    EXPECT_GE(simulated.start_s(fmt::format("job-{}", parts)), 100) << parts;
  }
}

}  // namespace
}  // namespace tenantsim::testing
