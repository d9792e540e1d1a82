#include "engine/initial_state.hpp"

#include <limits>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Time at_s(int seconds) { return kSecond * seconds; }

/// A job that started as soon as it was submitted, and has worked at full speed since.
InitialState::Running running_on(const std::string& job, int node, int start_s, int gpus = 8) {
  return {job, at_s(start_s), at_s(start_s), {{NodeId(node), gpus}}, at_s(-start_s)};
}

SimulatedRun simulate_from(const InitialState& initial, const std::string& yaml,
                           const std::vector<std::string>& set = {}) {
  Overrides overrides;
  for (const std::string& text : set) overrides.push_back(parse_override(text));
  InputCache cache;
  SimulatedRun simulated{std::make_unique<PreparedScenario>(load_scenario({"s.yaml", yaml}, overrides), cache)};
  simulated.outcome = simulate(*simulated.setup, 1, {}, initial);
  simulated.summary = summarise(*simulated.setup, simulated.outcome);
  return simulated;
}

TEST(InitialState, AJobMayRunInAnyFlavorOfItsQueue) {
  const SimulatedRun simulated =
      simulate_from({.running = {running_on("a", 1, -100)}}, batch(1) + jobs({"id: a, gpus: 8, runtime: 1000s"}),
                    {"pools.other={nodes: 1}", "scheduler.kueue={}", "tenants.default.kueue.flavors=[main, other]"});
  EXPECT_EQ(simulated.end_s("a"), 900);
}

// `old` has 1000 - 400 = 600 s left on node 1. `queued` needs both nodes, so it runs from 600 to 700, having waited 200
// s before time 0. `fresh` is behind it, and runs from 700 to 750. GPU-seconds from time 0: 8 × 600 + 16 × 100 + 8
// × 50.
TEST(InitialState, RunningJobsFinishAndWaitingJobsKeepTheirPlace) {
  const SimulatedRun simulated = simulate_from(
      {.running = {{"old", at_s(-530), at_s(-500), {{NodeId(1), 8}}, at_s(400)}}, .waiting = {{"queued", at_s(-200)}}},
      batch(2) + jobs({"id: fresh, gpus: 8, runtime: 50s", "id: queued, gpus: 16, runtime: 100s, submit: 1h",
                       "id: old, gpus: 8, runtime: 1000s"}));
  EXPECT_THAT(simulated.nodes("old"), ElementsAre(1));
  EXPECT_EQ(simulated.job("old").first_start(), at_s(-500));
  EXPECT_EQ(simulated.job("old").wait(simulated.outcome.end), at_s(30));
  EXPECT_EQ(simulated.end_s("old"), 600);
  EXPECT_EQ(slowdown_of(simulated.job("old")), 1);
  EXPECT_EQ(simulated.start_s("queued"), 600);
  EXPECT_EQ(simulated.start_s("fresh"), 700);

  EXPECT_EQ(simulated.summary.all.submitted, 2);
  EXPECT_EQ(simulated.summary.all.wait_s.mean, (800 + 700) / 2.0);
  EXPECT_NEAR(simulated.summary.all.gpu_hours, 6800 / 3600.0, 1e-12);
  EXPECT_NEAR(simulated.summary.all.utilization, 6800.0 / (16 * 750), 1e-12);
  EXPECT_NEAR(simulated.summary.offered_load, 400.0 / (16 * 750), 1e-12);
  EXPECT_EQ(simulated.outcome.unallocated.idle, 16 * 750 - 6800);
}

// The limit of `old` ends at -500 + 800 = 300, which is when backfill expects `wide` to start. So of the two later
// jobs, only the one that ends by then may use the idle node.
TEST(InitialState, ATimeLimitCountsFromTheEarlierStart) {
  const SimulatedRun simulated = simulate_from(
      {.running = {running_on("old", 0, -500)}, .waiting = {{"wide", at_s(-10)}}},
      batch(2) + jobs({"id: old, gpus: 8, runtime: 2000s, limit: 800s", "id: wide, gpus: 16, runtime: 10s",
                       "id: long, gpus: 8, runtime: 301s", "id: short, gpus: 8, runtime: 300s"}),
      {"scheduler.policy=easy", "scheduler.enforce_limits=true"});
  EXPECT_EQ(simulated.start_s("short"), 0);
  EXPECT_EQ(simulated.job("old").state, JobState::kTimeout);
  EXPECT_EQ(simulated.end_s("old"), 300);
  EXPECT_EQ(simulated.start_s("wide"), 300);
  EXPECT_EQ(simulated.start_s("long"), 310);
}

TEST(InitialState, AJobPastItsLimitIsKilledAtOnce) {
  const SimulatedRun simulated = simulate_from({.running = {running_on("old", 0, -500)}},
                                               batch(1) + jobs({"id: old, gpus: 8, runtime: 2000s, limit: 400s"}),
                                               {"scheduler.enforce_limits=true"});
  EXPECT_EQ(simulated.end_s("old"), 0);
}

// `old` has done 450 of 1000 s at time 0. It is evicted at `evicted_s`, and restarts 10 s later.
TEST(InitialState, AnEvictionLosesTheWorkThatNoCheckpointHas) {
  const auto end_s = [](int evicted_s, const std::string& checkpoints, const std::string& progress) {
    const std::string yaml =
        batch(1) + jobs({"id: old, gpus: 8, runtime: 1000s" + checkpoints,
                         fmt::format("id: urgent, gpus: 8, runtime: 10s, class: emergency, submit: {}s", evicted_s)});
    return simulate_from({.running = {running_on("old", 0, -450)}}, yaml, {"scheduler.preemption.progress=" + progress})
        .end_s("old");
  };
  const std::string every_200_s = ", checkpoint: {every: 200s}";
  EXPECT_EQ(end_s(100, "", "kept"), 110 + (1000 - 550));
  EXPECT_EQ(end_s(100, "", "checkpoint"), 110 + 1000);
  EXPECT_EQ(end_s(100, every_200_s, "lost"), 110 + 1000);
  EXPECT_EQ(end_s(100, every_200_s, "checkpoint"), 110 + (1000 - 400));
  EXPECT_EQ(end_s(160, every_200_s, "checkpoint"), 170 + (1000 - 600));
}

TEST(InitialState, PastUsageDecidesFairShare) {
  const std::string yaml =
      batch(1) + jobs({"id: a1, tenant: a, gpus: 8, runtime: 100s", "id: b1, tenant: b, gpus: 8, runtime: 100s"});
  const auto first = [&](const std::string& heavy_user) {
    const InitialState initial{.usage = {{.tenant = heavy_user, .user = "u", .gpu_seconds = 1e6}, {.tenant = "idle"}}};
    return simulate_from(initial, yaml, {"scheduler.policy=fair-share"}).start_s("a1") == 0 ? "a1" : "b1";
  };
  EXPECT_STREQ(first("a"), "b1");
  EXPECT_STREQ(first("b"), "a1");
}

// `b1` has waited 9 of the 10 minutes after which a job reclaims its floor. The ceiling of `a` is below what `a1` has,
// so `a1` may run on until then, but can never start again.
TEST(InitialState, QuotasCountRunningJobsAndEarlierWaits) {
  const SimulatedRun simulated =
      simulate_from({.running = {running_on("a1", 0, -600)}, .waiting = {{"b1", at_s(-540)}}},
                    batch(1) + "tenants: {a: {quota: {ceiling: 4}}, b: {quota: {floor: 8}}}\n" +
                        jobs({"id: a1, tenant: a, gpus: 8, runtime: 1h", "id: b1, tenant: b, gpus: 8, runtime: 100s"}));
  EXPECT_EQ(simulated.start_s("b1"), 60);
  EXPECT_EQ(simulated.job("a1").state, JobState::kRejected);
}

TEST(InitialState, AJobStaysInTheReservationThatItRunsIn) {
  const std::string yaml = batch(2) + "reservations: {r: {tenant: a, gpus: 8, length: 1h}}\n" +
                           jobs({"id: old, tenant: a, gpus: 8, runtime: 100s, reservation: r"});
  const SimulatedRun simulated = simulate_from({.running = {running_on("old", 1, -40)}}, yaml);
  EXPECT_EQ(simulated.job("old").preemptions, 0);
  EXPECT_EQ(simulated.end_s("old"), 60);
}

TEST(InitialState, JobsOnPartsOfAGpuShareOne) {
  const SimulatedRun simulated =
      simulate_from({.running = {running_on("a", 0, -10, 1), running_on("b", 0, -10, 1)}},
                    batch(1) + jobs({"id: a, fraction: 0.5, runtime: 100s", "id: b, fraction: 0.5, runtime: 100s",
                                     "id: c, gpus: 7, runtime: 1s"}));
  EXPECT_EQ(simulated.start_s("c"), 0);
}

TEST(InitialState, AnImpossibleStateIsRefused) {
  const auto refused = [](const InitialState& initial, const std::vector<std::string>& set = {}) -> std::string {
    try {
      simulate_from(initial, batch(2) + jobs({"id: a, gpus: 8, runtime: 100s", "id: b, gpus: 8, runtime: 100s"}), set);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  };
  const InitialState::Running a = running_on("a", 1, -10);
  EXPECT_EQ(
      refused({.running = {a, running_on("b", 1, -5)}}),
      "in the initial state, the job \"b\" has 8 GPUs on node 1, which has 0 free. Correct its GPUs, or list it as "
      "waiting.");
  EXPECT_THAT(refused({.running = {running_on("c", 0, -10)}}), HasSubstr("\"c\" is not in the workload"));
  EXPECT_THAT(refused({.running = {a}, .waiting = {{"a"}}}), HasSubstr("listed twice"));
  EXPECT_THAT(refused({.running = {running_on("a", 2, -10)}}), HasSubstr("node 2, which is not in its pool"));
  EXPECT_THAT(refused({.running = {running_on("a", 0, -10, 4)}}), HasSubstr("4 GPUs, but it needs 8"));
  EXPECT_THAT(refused({.running = {{"a", at_s(-1), at_s(-1)}}}), HasSubstr("has no GPUs"));
  EXPECT_THAT(refused({.running = {running_on("a", 0, 0)}}), HasSubstr("did not start before time 0"));
  EXPECT_THAT(refused({.running = {{"a", at_s(-1), at_s(-2), a.gpus}}}), HasSubstr("before it was submitted"));
  EXPECT_THAT(refused({.running = {running_on("a", 0, -101)}}), HasSubstr("has done 101 s of work"));
  EXPECT_THAT(refused({.waiting = {{"a", at_s(1)}}}), HasSubstr("submit time after time 0"));
  EXPECT_THAT(refused({.running = {a}}, {"pools.main.spares=1"}), HasSubstr("a hot spare"));
  EXPECT_THAT(refused({.running = {a}}, {"workload.backlog=true", "duration=1h"}), HasSubstr("workload.backlog"));
  EXPECT_THAT(refused({.usage = {{.tenant = "t", .gpu_seconds = std::numeric_limits<double>::quiet_NaN()}}}),
              HasSubstr("Give 0 or more"));
}

}  // namespace
}  // namespace tenantsim::testing
