#include <filesystem>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "metrics/recorded_waits.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

std::string explain(const std::string& yaml, const std::string& job) {
  const Scratch scratch;
  call({"run", scratch.write("s.yaml", yaml), "--out", scratch.path("out")});
  const CommandResult called = call({"explain", scratch.path("out"), job});
  return called.out + called.err;
}

TEST(Explain, TellsWaitsAndEvictions) {
  const std::string yaml = batch(1) + "tenants: {a: {quota: {ceiling: 8}}}\n" +
                           jobs({"id: x, tenant: a, gpus: 8, runtime: 60s", "id: y, tenant: a, gpus: 8, runtime: 60s",
                                 "id: fix, gpus: 1, submit: 90s, runtime: 10s, class: emergency"});
  EXPECT_EQ(explain(yaml, "y"),
            "y of a: 8 GPUs for 60.0 s, submitted at 0 s.\n"
            "It queued for 70.0 s in all:\n"
            "     60.0 s at a limit: quota.ceiling of a (8)\n"
            "     10.0 s for capacity: too few GPUs were free\n"
            "It ran from 60.0 s to 90.0 s on 1 node: 0.\n"
            "  Preempted for fix (emergency), losing 30.0 s.\n"
            "It ran from 100 s to 2.67 min on 1 node: 0.\n"
            "Completed at 2.67 min, 2.67 min after it was submitted.\n");
  EXPECT_THAT(explain(yaml, "z"), HasSubstr("there is no job \"z\""));
  EXPECT_THAT(call({"explain", "tests/data/results-v1.h5", "huge"}).out, HasSubstr("Rejected: it needs 99 GPUs"));
}

TEST(Explain, NamesNodesDatesAndTheLimitThatWasReached) {
  const Scratch scratch;
  const std::string log = scratch.write("log.csv",
                                        "id,tenant,user,gpus,submit_s,runtime_s\nx,a,u,16,2026-03-01T08:00:00,60\n"
                                        "y,a,u,16,2026-03-01T08:00:10,60\n");
  const std::string yaml =
      "pools: {main: {nodes: 4, names: 'g[01-04]'}}\nfabric: {fidelity: none}\n"
      "scheduler: {placement: consecutive, slurm: {batch_sched_delay: 0s, qos: {normal: {per_user: {jobs: 1, gpus: "
      "32}}}}}\n"
      "tenants: {a: {quota: {ceiling: 32}}}\nworkload: {trace: {file: " +
      log + "}}\n";
  const std::string text = explain(yaml, "y");
  EXPECT_THAT(text, HasSubstr("50.0 s at a limit: per_user.jobs of the QOS normal (1)\n"));
  EXPECT_THAT(text, HasSubstr("It ran from 2026-03-01T08:01:00 to 2026-03-01T08:02:00 on 2 nodes: g[01-02]."));
  const std::string out = scratch.path("compared");
  call({"compare", scratch.write("s.yaml", yaml + "variants: {a: {}, b: {pools.main.nodes: 3}}\n"), "--seeds=2",
        "--out", out});
  EXPECT_THAT(call({"explain", out, "y", "--variant=b"}).out, HasSubstr("submitted at 2026-03-01T08:00:10"));
}

TEST(Explain, TellsFaultsAndWhereTheTimeWent) {
  const std::string yaml =
      batch(2) +
      "faults: {restart: 20s, events: [{at: 100s, node: 0}]}\nstorage: {write_rate: 1GB/s, read_rate: 2GB/s}\n" +
      jobs({"id: a, gpus: 8, runtime: 100s, checkpoint: {every: 60s, size: 10GB}"});
  EXPECT_EQ(explain(yaml, "a"),
            "a of default: 8 GPUs for 100 s, submitted at 0 s.\n"
            "It ran from 0 s to 100 s on 1 node: 0.\n"
            "  Interrupted by node 0 (hardware), losing 30.0 s. It queued again.\n"
            "It ran from 100 s to 2.75 min on 1 node: 1.\n"
            "While it had its GPUs, it lost:\n"
            "     10.0 s blocked by its checkpoints\n"
            "     30.0 s of work that was not kept\n"
            "     25.0 s restarting, and reading checkpoints\n"
            "Completed at 2.75 min, 2.75 min after it was submitted.\n");
}

TEST(Explain, NamesTheJobThatSlowedItAndTheLink) {
  const std::string yaml =
      leaf_spine(2, 2, 1) + jobs({"id: a, gpus: 2, nodes: [0, 2], runtime: 50s, comm: {share: 1}",
                                  "id: b, gpus: 2, nodes: [1, 3], runtime: 90s, comm: {share: 1}"});
  EXPECT_THAT(explain(yaml, "b"), HasSubstr("50.0 s from a, on the link from leaf 0 to spine 0"));
}

TEST(Plugins, KeepStateTakeParametersAndSetTimers) {
  const std::string yaml =
      batch(1) + jobs({"id: big, gpus: 8, runtime: 1h", "id: a1, tenant: a, gpus: 5, runtime: 1h",
                       "id: a2, tenant: a, gpus: 5, runtime: 1h", "id: b, tenant: b, gpus: 5, runtime: 1h"});
  const SimulatedRun simulated =
      simulate_yaml(yaml, {example_plugin(), "scheduler.plugin.parameters={large: 8, nightfall: 18h}"});
  EXPECT_EQ(simulated.start_s("big"), 18 * 3600);
  EXPECT_EQ(simulated.start_s("b"), 3600);
  EXPECT_THAT(refusal(yaml, {example_plugin(), "scheduler.plugin.parameters.lrage=8"}),
              HasSubstr("Did you mean \"large\"?"));
  EXPECT_THAT(refusal(yaml, {example_plugin(), "scheduler.plugin.parameters.nightfall=8"}), HasSubstr("has no unit"));
  EXPECT_THAT(refusal(yaml, {"scheduler.plugin.file=absent.so"}), HasSubstr("cannot load it"));
}

// On links of half the rate, a share of 0.5 was slowed 1.5 times, so its 150 s are 100 s on an ideal fabric.
TEST(Traces, AreCorrectedForTheirFabricAndComparedWithTheirOwnWaits) {
  const Scratch scratch;
  const std::string trace = scratch.write("t.csv", "gpus,submit_s,runtime_s,began\n2,0,150,0\n1,0,10,160\n");
  const std::string old =
      scratch.write("old.yaml", "pools: {main: {nodes: 2, node: {gpus: 1, nic_rate: 200Gbps}}}\nfabric: {kind: ideal}");
  const SimulatedRun simulated =
      simulate_yaml(leaf_spine(1, 2, 1) + "workload: {comm: {share: 0.5}, trace: {columns: {start: began}}}",
                    {"workload.trace.file=" + trace, "workload.trace.recorded_on=" + old});
  EXPECT_NEAR(simulated.end_s("job-0"), 100, 1e-6);
  EXPECT_NEAR(simulated.summary.recorded->simulated_wait_s.mean, 50, 1e-6);
  EXPECT_EQ(simulated.summary.recorded->wait_s.mean, 80);
}

/// The second variant's figure ÷ the first's.
double change_in(const std::string& example, const std::string& metric, const std::string& setting = "seed=1") {
  const nlohmann::json variants = nlohmann::json::parse(
      call({"compare", "scenarios/" + example, "--json", "--seeds", "2", "--set", setting}).out)["variants"];
  return variants.back()["metrics"][metric]["mean"].get<double>() /
         variants.front()["metrics"][metric]["mean"].get<double>();
}

TEST(Examples, ShowWhatTheySay) {
  EXPECT_LT(change_in("shared-pool.yaml", "wait_s.mean"), 0.7);
  EXPECT_GT(change_in("tight-floors.yaml", "lost_gpu_hours"), 3);
  EXPECT_LT(change_in("sweep.yaml", "tenants.research.wait_s.mean"), 0.3);
  EXPECT_LT(change_in("notebooks.yaml", "tenants.training.wait_s.mean"), 0.3);
  EXPECT_GT(change_in("service-account.yaml", "tenants.light.wait_s.mean"), 3);
  EXPECT_LT(change_in("congestion.yaml", "contention_gpu_hours"), 0.7);
  EXPECT_NEAR(change_in("congestion.yaml", "jct_s.mean", "topology.oversubscription=1"), 1, 1e-6);
}

TEST(Examples, OfOperationsShowWhatTheySay) {
  EXPECT_LT(change_in("checkpoints.yaml", "gpu_time.checkpoint"), 0.01);
  EXPECT_GT(change_in("converged.yaml", "tenants.neighbour.jct_s.mean"), 1.001);
  EXPECT_GT(change_in("failures.yaml", "jct_s.mean", "workload.jobs.0.runtime=3d"), 3);
  EXPECT_GT(change_in("stragglers.yaml", "useful_gpu_hours"), 1.1);
  EXPECT_GT(change_in("serving.yaml", "tenants.training.gpu_hours"), 1.1);
  EXPECT_EQ(change_in("isolation.yaml", "exposure.nvlink_hours"), 0);
  EXPECT_LT(change_in("sites.yaml", "gpu_slowdown"), 0.9);
}

}  // namespace
}  // namespace tenantsim::testing
