// Jobs that repeat one collective.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/workload/steps/step_plan.hpp"
#include "tests/support/collectives.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

std::string single_gpu_nodes(int nodes) {
  return fmt::format(
      "pools: {{main: {{nodes: {}, node: {{gpus: 1, nics: 1, nic_rate: 400Gbps}}}}}}\nfabric: {{kind: infiniband}}\n"
      "topology: {{nodes_per_leaf: 4, spines: 4}}\n",
      nodes);
}

std::string repeating(std::string_view id, int gpus, std::string_view op, std::string_view bytes, int repeat) {
  return fmt::format("id: {}, gpus: {}, collective: {{op: {}, bytes: {}, repeat: {}}}", id, gpus, op, bytes, repeat);
}

TEST(CollectiveJobs, AloneTheyTakeWhatTheCollectiveCommandSays) {
  for (const auto& [cluster, gpus] :
       {std::pair(single_gpu_nodes(8), 8), std::pair(rails(4, "dgx-h100"), 32), std::pair(rails(1, "dgx-h100"), 8)}) {
    for (const std::string_view name : kOpNames) {
      for (const int bytes : {4096, 64 << 20}) {
        const double expected_s = 3 * timed(cluster, *op_named(name), gpus, bytes).seconds;
        const std::string yaml = cluster + jobs({repeating("a", gpus, name, fmt::format("{}B", bytes), 3)});
        for (const std::string skips : {"true", "false"}) {
          EXPECT_NEAR(simulate_yaml(yaml, {"fabric.fast_forward=" + skips}).end_s("a") / expected_s, 1, 2e-3)
              << name << " of " << bytes << " on " << gpus;
        }
      }
    }
  }
}

TEST(CollectiveJobs, PacketsAgreeWithFlowsAndCountTheCablesOnce) {
  for (const std::string_view op : {"all_gather", "all_reduce", "all_to_all", "incast"}) {
    const std::string yaml = single_gpu_nodes(8) + jobs({repeating("a", 8, op, "8MiB", 2)});
    EXPECT_NEAR(simulate_yaml(yaml, {"fabric.fidelity=packet"}).end_s("a") / simulate_yaml(yaml).end_s("a"), 1, 0.06)
        << op;
  }
}

TEST(CollectiveJobs, ARingHasARoundForEachHop) {
  const auto rounds = [](std::string_view op) {
    const std::string yaml = single_gpu_nodes(8) + jobs({repeating("a", 8, op, "1GiB", 1)});
    return simulate_yaml(yaml).job("a").job->spec->plan->rounds;
  };
  EXPECT_EQ(rounds("all_gather"), 7);
  EXPECT_EQ(rounds("all_reduce"), 14);
  EXPECT_EQ(rounds("all_to_all"), 1);
  EXPECT_EQ(rounds("incast"), 1);
}

// The 24 GPUs of the other three nodes each send 1 GB into one NIC of 50 GB/s: 0.48 s, twice.
TEST(CollectiveJobs, AnIncastIsBoundByTheFirstRanksNic) {
  const std::string yaml = rails(4, "dgx-h100") + jobs({repeating("a", 32, "incast", "1GB", 2)});
  EXPECT_NEAR(simulate_yaml(yaml, lossless_library()).end_s("a"), 0.96, 1e-3);
}

// Each round of the ring waits behind the incast's packets, which fill the uplinks that both use.
TEST(CollectiveJobs, AnEndlessIncastSlowsAPinnedRingUntilTheRunIsCut) {
  const std::string ring = repeating("ring", 4, "all_gather", "2MiB", 4) + ", submit: 1ms, nodes: [1, 5, 9, 13]";
  const std::string incast =
      repeating("incast", 8, "incast", "2MiB", 1'000'000) + ", nodes: [0, 2, 4, 6, 8, 10, 12, 14]";
  const std::string cluster = single_gpu_nodes(16) + "duration: 5ms\n";
  EXPECT_EQ(simulate_yaml(cluster + jobs({ring, incast})).job("incast").state, JobState::kRunning);
  const SimulatedRun alone = simulate_yaml(cluster + jobs({ring}), {"fabric.fidelity=packet"});
  const SimulatedRun beside = simulate_yaml(cluster + jobs({ring, incast}), {"fabric.fidelity=packet"});
  EXPECT_EQ(beside.job("incast").state, JobState::kRunning);
  EXPECT_EQ(beside.job("ring").state, JobState::kCompleted);
  EXPECT_GT(beside.end_s("ring") - 1e-3, 1.5 * (alone.end_s("ring") - 1e-3));
}

TEST(CollectiveJobs, RunOnceOrForTheirRuntimeWithoutARepeat) {
  const std::string cluster = single_gpu_nodes(4);
  EXPECT_DOUBLE_EQ(simulate_yaml(cluster + jobs({"id: a, gpus: 4, collective: {}"})).end_s("a"),
                   simulate_yaml(cluster + jobs({"id: a, gpus: 4, collective: {repeat: 1}"})).end_s("a"));
  EXPECT_NEAR(simulate_yaml(cluster + jobs({"id: a, gpus: 4, runtime: 1h, collective: {}"})).end_s("a"), 3600, 100);
}

TEST(CollectiveJobs, BadInputIsRefusedWithItsFix) {
  const auto refused = [](const std::string& job) { return refusal(single_gpu_nodes(4) + jobs({job})); };
  EXPECT_THAT(refused("collective: {}"), HasSubstr("at least 2 GPUs"));
  EXPECT_THAT(refused("gpus: 4, collective: {op: allgather}"), HasSubstr("all_gather"));
  EXPECT_THAT(refused("gpus: 4, runtime: 1h, collective: {repeat: 2}"), HasSubstr("Leave out `runtime` or `repeat`"));
  EXPECT_THAT(refused("gpus: 4, halo: {steps: 1}, collective: {}"), HasSubstr("Keep one"));
  EXPECT_THAT(refused("gpus: 4, collective: {bytes: 1TiB, repeat: 1e12}"), HasSubstr("collective.repeat"));
}

}  // namespace
}  // namespace tenantsim::testing
