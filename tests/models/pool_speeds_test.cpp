// A job that may run in several pools has the speed of the one that it is in.

#include <string>
#include <vector>

#include <gmock/gmock.h>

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

constexpr const char* kFallsBack = "scheduler: {fallback: {slow: fast}, preemption: {progress: kept}}\n";

TEST(PoolSpeeds, AJobWithAModelTakesTheStepsOfThePoolThatItRunsIn) {
  const std::string steps = "gpus: 8, training: {model: llama3-8b, steps: 100}";
  const SimulatedRun direct = on_two_speeds(jobs({"id: slow, " + steps, "id: fast, pool: fast, " + steps}));
  ASSERT_LT(direct.end_s("fast"), 0.7 * direct.end_s("slow"));
  for (const char* scheduler : {kFallsBack, kKueueOverBothPools}) {
    const SimulatedRun moved = on_two_speeds(scheduler + jobs({"id: slow, " + steps, "id: fast, " + steps}));
    EXPECT_NEAR(moved.end_s("fast"), direct.end_s("fast"), 1e-6) << scheduler;
    EXPECT_NEAR(moved.summary.all.tokens / direct.summary.all.tokens, 1, 1e-9);
    EXPECT_NEAR(moved.summary.all.useful_gpu_hours, direct.summary.all.useful_gpu_hours, 1e-9);
  }
}

TEST(PoolSpeeds, UnderSlurmAModelsRuntimeIsThatOnEachPoolsReferenceNode) {
  const std::string model = "workload.training=[{model: llama3-8b}]";
  const std::string yaml = kSlurmOverBothPools + jobs({"gpus: 8, runtime: 1000s", "id: a, gpus: 8, runtime: 1000s"});
  const double direct_s = on_two_speeds(jobs({"id: a, pool: fast, gpus: 8, runtime: 1000s"}), {model}).end_s("a");
  ASSERT_LT(direct_s, 700);
  EXPECT_NEAR(on_two_speeds(yaml, {model}).end_s("a"), direct_s, 1e-6);
  EXPECT_NEAR(on_two_speeds(yaml, {model, "pools.fast.reference_node=dgx-b200"}).end_s("a"), 1000, 1e-6);
}

TEST(PoolSpeeds, AModelsStepsAddUpOverPools) {
  const std::string job = "id: a, gpus: 8, training: {model: llama3-8b, steps: 100}";
  const SimulatedRun slow = on_two_speeds(jobs({job}));
  const SimulatedRun fast = on_two_speeds(jobs({job + ", pool: fast"}));
  const SimulatedRun both =
      on_two_speeds(kFallsBack + jobs({job, "gpus: 8, nodes: [0], submit: 9s, runtime: 1h, class: emergency"}));
  EXPECT_NEAR(both.end_s("a"), 9 + (1 - 9 / slow.end_s("a")) * fast.end_s("a"), 1e-6);
  EXPECT_NEAR(both.summary.all.tokens / slow.summary.all.tokens, 1, 1e-9);
}

TEST(PoolSpeeds, AJobPassesOverAPoolWhoseMemoryIsTooSmallForItsModel) {
  const std::string each = jobs({"gpus: 8, runtime: 1000s, comm: {share: 0}", "id: a, gpus: 8, runtime: 9s",
                                 "id: plain, gpus: 8, submit: 1s, runtime: 9s, comm: {share: 0}"});
  for (const char* scheduler : {kFallsBack, kKueueOverBothPools, kSlurmOverBothPools}) {
    const SimulatedRun run =
        on_two_speeds(scheduler + each, {"workload.training=[{model: llama3-8b}]", "gpus.b200.memory=1GB"});
    EXPECT_EQ(run.start_s("a"), 1000) << scheduler;
    EXPECT_LT(run.start_s("plain"), 100) << scheduler;
  }
}

TEST(PoolSpeeds, AModelThatItsOwnPoolCannotHoldRunsInAFallback) {
  const std::string job = "id: a, gpus: 8, training: {model: llama3-8b, steps: 100}";
  const double direct_s = on_two_speeds(jobs({job + ", pool: fast"})).end_s("a");
  for (const char* scheduler : {kFallsBack, kKueueOverBothPools}) {
    const std::string yaml = scheduler + jobs({job});
    EXPECT_NEAR(on_two_speeds(yaml, {"gpus.h100.memory=1GB"}).end_s("a"), direct_s, 1e-6) << scheduler;
    const SimulatedRun nowhere = on_two_speeds(yaml, {"gpus.h100.memory=1GB", "gpus.b200.memory=1GB"});
    EXPECT_EQ(nowhere.job("a").state, JobState::kRejected);
    EXPECT_THAT(std::string(nowhere.job("a").reason()), ::testing::HasSubstr("memory"));
  }
}

// `fast` is busy until 500 ÷ 4 s, and `slow` loses its only node while `a` waits.
TEST(PoolSpeeds, AWaitingJobWhosePoolIsLostMovesToItsFallback) {
  const SimulatedRun run = on_two_speeds(
      kFallsBack +
          jobs({"gpus: 8, runtime: 1000s", "gpus: 8, pool: fast, runtime: 500s", "id: a, gpus: 8, runtime: 9s"}) +
          "faults: {events: [{at: 100s, nic: 0}]}\n",
      {"fabric.fidelity=flow"});
  EXPECT_EQ(run.start_s("a"), 125);
}

/// The fixed replica fills `slow`, so an added one runs in `fast`.
SimulatedRun serve_on_two_speeds(const std::string& service, const std::vector<std::string>& set = {}) {
  return on_two_speeds(std::string(kFallsBack) + "duration: 2h\nwarmup: 1h\nservices: {chat: {tenant: t, gpus: 8, " +
                           "autoscale: {max_replicas: 9, startup: 0s}, " + service + "}}\n",
                       set);
}

// A replica serves 1 request a second in `slow`, and 4 in `fast`.
TEST(PoolSpeeds, AReplicaServesAtTheSpeedOfThePoolThatItRunsIn) {
  const std::string requests = "requests: {service_time: 100s, concurrency: 100, per_second: ";
  const SimulatedRun overloaded = serve_on_two_speeds(requests + "50}");
  EXPECT_NEAR(overloaded.summary.operations.services.at(0).value.met, 5 * 3600, 10);
  EXPECT_NEAR(overloaded.summary.all.useful_gpu_hours, 5 * 8, 0.05);
  // The autoscaler wants 3 ÷ 0.7 replicas of `slow`, which these two are worth. It leaves a second node of `fast` free.
  const SimulatedRun enough = serve_on_two_speeds(requests + "3}", {"pools.fast.nodes=2"});
  EXPECT_EQ(enough.summary.operations.services.at(0).value.most_replicas, 2);
  EXPECT_NEAR(enough.summary.all.useful_gpu_hours, 3 * 8, 0.01);
}

TEST(PoolSpeeds, SoDoesAReplicaWithAModelIfItsMemoryHoldsThat) {
  const std::string overloaded = "model: llama3-8b, requests: {per_second: 9000}";
  const auto work = [&](const std::vector<std::string>& set) {
    return serve_on_two_speeds(overloaded, set).summary.all.useful_gpu_hours;
  };
  const double in_slow = work({"services.chat.autoscale.max_replicas=1"});
  const double in_fast = work({"services.chat.autoscale.max_replicas=1", "services.chat.pool=fast"});
  ASSERT_GT(in_fast, 1.3 * in_slow);
  EXPECT_NEAR(work({}) / (in_slow + in_fast), 1, 0.01);
  EXPECT_EQ(work({"gpus.b200.memory=1GB"}), in_slow);
}

}  // namespace
}  // namespace tenantsim::testing
