// A job that may run in several pools has the speed of the one that it is in.

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

/// The pool `fast` has had its H100s replaced with GPUs that are four times as fast.
SimulatedRun on_two_speeds(const std::string& more, const std::vector<std::string>& set = {}) {
  return simulate_yaml(
      "pools: {slow: {nodes: 1, node: dgx-h100}, fast: {nodes: 1, node: dgx-b200, reference_node: dgx-h100}}\n"
      "gpus: {b200: {speed: 4}}\nfabric: {fidelity: none}\n" +
          more,
      set);
}

constexpr const char* kSlurmOverBothPools =
    "scheduler: {preemption: {progress: kept}, slurm: {batch_sched_delay: 0s, partitions: {all: {}}}}\n";

TEST(PoolSpeeds, ARequeuedJobSpeedsUpInAFasterPool) {
  const SimulatedRun run =
      on_two_speeds(kSlurmOverBothPools + jobs({"id: a, gpus: 8, runtime: 1000s",
                                                "gpus: 8, nodes: [0], submit: 200s, runtime: 900s, class: emergency"}));
  EXPECT_NEAR(run.end_s("a"), 200 + 800.0 / 4, 1e-6);
  EXPECT_NEAR(run.summary.all.useful_gpu_hours, 8 * 1900 / 3600.0, 1e-9);
  EXPECT_NEAR(run.summary.all.slowdown.max, 1, 1e-9);
}

TEST(PoolSpeeds, ARequeuedJobSlowsDownInASlowerPool) {
  const SimulatedRun run = on_two_speeds(
      kSlurmOverBothPools + jobs({"gpus: 8, nodes: [0], runtime: 50s", "id: a, gpus: 8, runtime: 1000s, limit: 1000s",
                                  "gpus: 8, nodes: [1], submit: 100s, runtime: 4000s, class: emergency"}),
      {"scheduler.enforce_limits=true"});
  EXPECT_EQ(run.job("a").state, JobState::kCompleted);
  EXPECT_NEAR(run.end_s("a"), 100 + 600, 1e-6);
  EXPECT_NEAR(run.summary.all.useful_gpu_hours, 8 * 5050 / 3600.0, 1e-9);
}

TEST(PoolSpeeds, AJobThatFallsBackHasTheSpeedOfTheGpusThere) {
  const std::string two = jobs({"gpus: 8, runtime: 1000s", "id: a, gpus: 8, runtime: 1000s, limit: 1000s"});
  for (const char* reference : {"pools.fast.reference_node=dgx-h100", "pools.fast.reference_node=dgx-b200"})
    EXPECT_NEAR(on_two_speeds("scheduler: {fallback: {slow: fast}}\n" + two, {reference}).end_s("a"), 250, 1e-6);
  const SimulatedRun slowed = on_two_speeds("scheduler: {fallback: {fast: slow}, enforce_limits: true}\n" + two,
                                            {"workload.jobs.0.pool=fast", "workload.jobs.1.pool=fast"});
  EXPECT_EQ(slowed.job("a").state, JobState::kCompleted);
  EXPECT_NEAR(slowed.end_s("a"), 1000, 1e-6);
}

constexpr const char* kKueueOverBothPools =
    "scheduler: {kueue: {}}\ntenants: {default: {kueue: {flavors: [slow, fast]}}}\n";

TEST(PoolSpeeds, AFlavorWhoseGpusWereReplacedIsFaster) {
  const std::string yaml = kKueueOverBothPools + jobs({"gpus: 8, runtime: 1000s", "id: a, gpus: 8, runtime: 1000s"});
  EXPECT_NEAR(on_two_speeds(yaml).end_s("a"), 250, 1e-6);
  EXPECT_NEAR(on_two_speeds(yaml, {"pools.fast.reference_node=dgx-b200"}).end_s("a"), 1000, 1e-6);
}

TEST(PoolSpeeds, AJobPassesOverAFlavorWhoseNodesAreTooSmallForIt) {
  const std::string yaml = kKueueOverBothPools + jobs({"id: a, gpus: 8, node_count: 1, runtime: 1000s"});
  EXPECT_EQ(on_two_speeds(yaml, {"pools.slow.node.gpus=4", "pools.slow.node.nics=4"}).nodes("a"), std::vector{1});
}

}  // namespace
}  // namespace tenantsim::testing
