#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "io/traces/fault_trace.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kExact = 1e-5;

std::string events(const std::string& list) { return "faults.events=[" + list + "]"; }

double hours_of(const SimulatedRun& simulated, GpuTime::Part part) {
  return simulated.summary.operations.gpu_time.all.hours[part];
}

double second_start_s(const SimulatedRun& simulated, const std::string& job = "a") {
  return simulated.job(job).attempts.at(1).start.seconds();
}

std::string whole_cluster() {
  return batch(2) + "faults: {repair: 1h, reprovision: 10m}\n" + jobs({"id: a, gpus: 16, runtime: 2h"});
}

TEST(NodeFaults, KeepTheNodeOutForItsRepairAndItsTest) {
  const auto back_s = [](const std::string& event, std::vector<std::string> set = {}) {
    set.push_back(events("{at: 100s, node: 1, " + event + "}"));
    return second_start_s(simulate_yaml(whole_cluster(), set)) - 100;
  };
  EXPECT_EQ(back_s("kind: hardware"), 3600);
  EXPECT_EQ(back_s("kind: software"), 600);
  EXPECT_EQ(back_s("gpu: 7"), 3600);
  EXPECT_EQ(back_s("for: 9s"), 9);
  EXPECT_EQ(back_s("kind: hardware", {"faults.acceptance_test=5m"}), 3900);
  EXPECT_NEAR(back_s("kind: software", {"faults.image=125GB"}), 610, kExact);       // At 100 Gb/s.
  EXPECT_NEAR(back_s("kind: hardware", {"faults.diagnostics=1GB"}), 3608, kExact);  // At 1 Gb/s.
}

TEST(NodeFaults, AreAccountedAsLostWorkRestartAndDownTime) {
  const SimulatedRun simulated = simulate_yaml(whole_cluster(), {events("{at: 30m, node: 1}"), "faults.restart=15m"});
  EXPECT_EQ(simulated.end_s("a"), 1800 + 3600 + 900 + 7200);
  EXPECT_EQ(simulated.job("a").restarts, 1);
  EXPECT_EQ(simulated.job("a").waited[to_index(WaitCause::kOutage)], kHour);
  EXPECT_THAT(simulated.summary.operations.gpu_time.all.hours, ElementsAre(32, 0, 0, 0, 0, 8, 4, 0, 8, 0, 8));
}

// A repair takes 1 / (1 - p) tries on average.
TEST(NodeFaults, AreRepairedAgainAfterAFailedTest) {
  const SimulatedRun simulated =
      simulate_yaml(batch(500) + "duration: 30d\n" + jobs({"runtime: 1s"}),
                    {"faults={node_mtbf: 10d, repair: 50s, acceptance_test: 10s, acceptance_failure: 0.75}"});
  EXPECT_NEAR(hours_of(simulated, GpuTime::kDown) * 3600 / 8 / static_cast<double>(simulated.outcome.faults.size()),
              240, 15);
}

TEST(NodeFaults, OfAGpuOrARackStopJustTheJobsThere) {
  const std::string yaml = batch(8) + jobs({"id: a, gpus: 4, runtime: 1h", "id: b, gpus: 4, runtime: 1h",
                                            "id: c, gpus: 24, runtime: 1h", "id: d, gpus: 8, runtime: 1h"});
  const auto restarts = [&](const std::string& event) {
    std::string names;
    const SimulatedRun simulated = simulate_yaml(yaml, {events(event)});
    for (const JobRecord& record : simulated.outcome.jobs) names += record.restarts > 0 ? record.job->name : "";
    return names;
  };
  EXPECT_EQ(restarts("{at: 1m, node: 0, gpu: 5}"), "b");
  EXPECT_EQ(restarts("{at: 1m, node: 0}"), "ab");
  EXPECT_EQ(restarts("{at: 1m, rack: 0}"), "abc");
  EXPECT_EQ(restarts("{at: 1m, rack: 1}"), "d");
}

// Without the spare, the more urgent job takes the node that is left.
TEST(Spares, LetAJobMigrateWithoutQueueingAndAreReplacedByTheRepairedNode) {
  const std::string yaml = whole_cluster() + "    - {id: b, gpus: 8, submit: 1s, runtime: 1d, priority: 9}\n";
  const std::vector<std::string> spare{"pools.main={nodes: 3, spares: 1}",
                                       events("{at: 100s, node: 0}, {at: 5000s, node: 1}")};
  const SimulatedRun simulated = simulate_yaml(yaml, spare);
  const std::span<const Attempt> attempts = simulated.job("a").attempts;
  ASSERT_EQ(attempts.size(), 3);
  EXPECT_EQ(attempts[1].start.seconds(), 100);
  EXPECT_EQ(attempts[1].allocation.unpacked().holdings[1].node.value(), 2);
  EXPECT_EQ(attempts[2].start.seconds(), 5000);
  EXPECT_EQ(attempts[2].allocation.unpacked().holdings[0].node.value(), 0);
  EXPECT_EQ(simulated.summary.operations.faults->migrations, 2);
  EXPECT_NEAR(hours_of(simulated, GpuTime::kReservedIdle), 8 * (simulated.summary.duration_s / 3600 - 2), kExact);
  EXPECT_EQ(simulate_yaml(yaml, {events("{at: 100s, node: 0}")}).start_s("b"), 100);
  EXPECT_EQ(second_start_s(simulate_yaml(whole_cluster(), {spare[0], events("{at: 100s, node: 0, kind: software}")})),
            700);
  EXPECT_EQ(second_start_s(simulate_yaml(whole_cluster(), {spare[0], spare[1], "workload.jobs.0.nodes=[0, 1]"})), 3700);
}

TEST(Spares, KeepAReservationWhole) {
  const SimulatedRun simulated =
      simulate_yaml(batch(3) + "reservations: {r: {tenant: t, gpus: 8, length: 1d}}\n" +
                        jobs({"id: a, tenant: t, gpus: 8, submit: 1h, runtime: 1h, reservation: r"}),
                    {"pools.main.spares=1", events("{at: 30m, node: 1}")});
  EXPECT_EQ(simulated.start_s("a"), 3600);
  EXPECT_THAT(simulated.nodes("a"), ElementsAre(2));
}

TEST(Backfill, CountsOnANodeComingBack) {
  const std::string yaml =
      batch(2) + jobs({"id: big, gpus: 16, submit: 1s, runtime: 1h", "id: long, gpus: 8, submit: 2s, runtime: 2h",
                       "id: short, gpus: 8, submit: 3s, runtime: 50m"});
  for (const std::string policy : {"easy", "conservative"}) {
    const SimulatedRun simulated =
        simulate_yaml(yaml, {"scheduler.policy=" + policy, events("{at: 0s, node: 0, for: 1h}")});
    EXPECT_EQ(simulated.start_s("short"), 3) << policy;
    EXPECT_EQ(simulated.start_s("big"), 3600) << policy;
  }
}

TEST(Maintenance, DrainsItsNodesAndInterruptsWhatIsLeft) {
  const std::string yaml =
      batch(3) + jobs({"id: early, gpus: 8, runtime: 5h", "id: long, gpus: 8, submit: 2h, runtime: 2h",
                       "id: short, gpus: 8, submit: 2h, runtime: 1h"});
  for (const std::string policy : {"easy", "conservative"}) {
    const SimulatedRun simulated =
        simulate_yaml(yaml, {"scheduler.policy=" + policy, events("{at: 3h, for: 1h, kind: maintenance, notice: 2h}")});
    EXPECT_EQ(simulated.start_s("short"), 2 * 3600) << policy;
    EXPECT_EQ(simulated.start_s("long"), 4 * 3600) << policy;
    EXPECT_EQ(simulated.job("long").waited[to_index(WaitCause::kOutage)], kHour * 2) << policy;
    EXPECT_EQ(second_start_s(simulated, "early"), 4 * 3600) << policy;
    EXPECT_EQ(hours_of(simulated, GpuTime::kDown), 24) << policy;
  }
}

TEST(ControlPlane, OutageLetsJobsEndAndNoneStart) {
  const SimulatedRun simulated =
      simulate_yaml(batch(1) + jobs({"id: a, gpus: 8, runtime: 100s", "id: b, gpus: 8, runtime: 1s"}),
                    {events("{at: 50s, for: 250s, kind: control-plane}")});
  EXPECT_EQ(simulated.end_s("a"), 100);
  EXPECT_EQ(simulated.start_s("b"), 300);
  EXPECT_EQ(simulated.job("b").waited[to_index(WaitCause::kOutage)], kSecond * 250);
}

TEST(SlowNodes, SlowTheirWholeJobAtEveryFidelity) {
  for (const std::string fabric :
       {"{fidelity: none}", "{fidelity: flow, kind: ideal}", "{fidelity: flow, kind: ideal, fast_forward: false}"}) {
    const SimulatedRun simulated = simulate_yaml(
        whole_cluster(), {"fabric=" + fabric, events("{at: 1000s, for: 1000s, node: 1, kind: slow, speed: 0.8}")});
    EXPECT_NEAR(simulated.end_s("a"), 7400, 0.5) << fabric;
    EXPECT_NEAR(simulated.job("a").attempts[0].straggling.seconds(), simulated.end_s("a") - 7200, 1e-3) << fabric;
  }
}

TEST(HealthChecks, CostTimeAndSendWhatTheyFindForRepair) {
  const std::string slow = events("{at: 100s, node: 1, kind: slow}");
  EXPECT_EQ(simulate_yaml(whole_cluster(), {"faults.checks={every: 1h, length: 1m}"}).end_s("a"), 7200 + 120);
  const auto found = [&](const std::string& checks) {
    return simulate_yaml(whole_cluster(), {slow, "faults.checks=" + checks}).outcome.faults.at(0).found;
  };
  EXPECT_EQ(found("{every: 1h, length: 1m, miss: 0}"), kSecond * 3660);
  EXPECT_EQ(found("{asked_after: 10m, length: 1m, miss: 0}"), kSecond * 760);
  EXPECT_EQ(found("{asked_after: 10m, asked_above: 0.6}"), std::nullopt);
  EXPECT_EQ(found("{every: 1h, miss: 1}"), std::nullopt);
  EXPECT_EQ(second_start_s(simulate_yaml(whole_cluster(), {slow, "faults.checks={every: 1h, length: 1m, miss: 0}"})),
            3660 + 3600);
}

// The first check comes half a period after a fault, and each miss adds a period.
TEST(HealthChecks, MissAsOftenAsStated) {
  const SimulatedRun simulated =
      simulate_yaml(batch(1000) + "duration: 60d\n" + jobs({"runtime: 1s"}),
                    {"faults={slow_node_mtbf: 30d, checks: {every: 1h, length: 0s, miss: 0.5}}"});
  EXPECT_NEAR(simulated.summary.operations.faults->found_after_s.mean / 3600, 1.5, 0.1);
}

/// A ring over two leaves with two spines, which it needs both of.
std::string across_leaves() {
  return leaf_spine(2, 2, 2) + "faults: {restart: 0s}\n" +
         jobs({"id: a, gpus: 4, nodes: [0, 2, 1, 3], runtime: 100s, comm: {share: 1, step: 100ms}"});
}

TEST(LinkFaults, MoveTrafficToThePathsThatAreLeft) {
  for (const std::string routing : {"static", "spray"}) {
    for (const std::string forward : {"true", "false"}) {
      const auto lost_s = [&](const std::string& event) {
        const SimulatedRun simulated = simulate_yaml(
            across_leaves(), {"fabric.ideal.routing=" + routing, "fabric.fast_forward=" + forward, events(event)});
        EXPECT_NEAR(simulated.job("a").attempts[0].straggling.seconds(), simulated.end_s("a") - 100, 0.01);
        return simulated.end_s("a") - 100;
      };
      EXPECT_NEAR(lost_s("{at: 10s, for: 20s, spine: 0}"), 10, 0.01) << routing << forward;
      EXPECT_NEAR(lost_s("{at: 10s, leaf: 1, spine: 1}"), 90, 0.01) << routing << forward;
      EXPECT_NEAR(lost_s("{at: 10s, for: 20s, nic: 3}"), 20, 0.01) << routing << forward;
      EXPECT_NEAR(lost_s("{at: 10s, for: 20s, nic: 3, kind: degrade, speed: 0.25}"), 15, 0.01) << routing << forward;
    }
  }
}

// Without a spine the job runs at half its speed. Its one checkpoint comes after 50 s of work, and takes 10 s.
TEST(LinkFaults, ThatBeginOrEndDuringACheckpointChangeTheRoutesAfterIt) {
  for (const std::string forward : {"true", "false"}) {
    const auto lost_s = [&](const std::string& event) {
      const std::vector<std::string> set{"workload.checkpoint={size: 400GB, every: 50s}", "storage.write_rate=40GB/s",
                                         "fabric.fast_forward=" + forward, events(event)};
      return simulate_yaml(across_leaves(), set).end_s("a") - 110;
    };
    EXPECT_NEAR(lost_s("{at: 55s, for: 25s, spine: 0}"), 10, 0.01) << forward;
    EXPECT_NEAR(lost_s("{at: 40s, for: 25s, spine: 0}"), 10, 0.01) << forward;
    EXPECT_NEAR(lost_s("{at: 52s, for: 3s, spine: 0}"), 0, 0.01) << forward;
  }
}

TEST(LinkFaults, StallAJobUntilTheFabricConvergesAndKillItAfterItsTimeout) {
  const auto simulated = [](const std::string& convergence, const std::string& set = "seed=1") {
    return simulate_yaml(across_leaves(),
                         {"fabric={kind: roce, roce: {routing: adaptive, recovery: {detection: 0s}}}",
                          "fabric.roce.recovery.convergence=" + convergence, events("{at: 10s, spine: 0}"), set});
  };
  EXPECT_NEAR(simulated("30s").end_s("a") - simulated("0s").end_s("a"), 30, kExact);
  EXPECT_EQ(simulated("30s").job("a").restarts, 0);
  EXPECT_EQ(second_start_s(simulated("31s")), 40);
  EXPECT_EQ(second_start_s(simulated("9s", "workload.jobs.0.transport_timeout=8s")), 18);
}

TEST(LinkFaults, OfANicCloseItsNodeAndMoveItsJobToASpare) {
  const std::string yaml = leaf_spine(1, 3, 1) + jobs({"id: a, gpus: 2, runtime: 100s"});
  EXPECT_THAT(simulate_yaml(yaml, {events("{at: 0s, nic: 0}")}).nodes("a"), ElementsAre(1, 2));
  const SimulatedRun moved = simulate_yaml(yaml, {"pools.main.spares=1", events("{at: 10s, nic: 0}")});
  EXPECT_EQ(second_start_s(moved), 40);
  EXPECT_TRUE(moved.outcome.interruptions.at(0).migrated);
  EXPECT_EQ(simulate_yaml(yaml, {"workload.jobs.0.gpus=3", events("{at: 10s, nic: 0}")}).job("a").state,
            JobState::kRejected);
}

// Each flow of 100 GB has a spine to itself for a second, and then both share one.
TEST(LinkFaults, RerouteListedFlowsWithWhatTheyHaveLeft) {
  const SimulatedRun simulated =
      simulate_flow_list(leaf_spine(2, 2, 2), "0,2,100e9,0\n1,3,100e9,0\n", {events("{at: 1s, spine: 1}")});
  EXPECT_NEAR(simulated.flow_s(0), 3, kExact);
  EXPECT_NEAR(simulated.flow_s(1), 3, kExact);
}

TEST(LinkFaults, ThatDegradeALinkAreFoundByTheJobThatAsks) {
  const SimulatedRun simulated = simulate_yaml(
      across_leaves(), {events("{at: 10s, leaf: 0, spine: 0, kind: degrade, speed: 0.1}"), "faults.link_repair=10s",
                        "faults.checks={asked_after: 5s, asked_above: 0.6, length: 1s, miss: 0}"});
  EXPECT_EQ(simulated.outcome.faults.at(0).found, kSecond * 16);
  EXPECT_NEAR(simulated.end_s("a"), 100 + 4.5 + 1 + 5, kExact);  // At a tenth, checked, and then at half.
}

std::vector<Time> fault_times(const std::vector<std::string>& set) {
  std::vector<Time> times;
  const SimulatedRun simulated =
      simulate_yaml(batch(2000) + "duration: 20d\nfaults: {node_mtbf: 10d, repair: 0s}\n" + jobs({"runtime: 1s"}), set);
  times.reserve(simulated.outcome.faults.size());
  for (const FaultRecord& fault : simulated.outcome.faults) times.push_back(fault.start);
  return times;
}

TEST(RandomFaults, KeepTheirMeanRateFromTheFirstDayWhateverTheirShape) {
  for (const std::string shape : {"0.5", "1", "3"}) {
    const std::vector<Time> times = fault_times({"faults.shape=" + shape});
    EXPECT_NEAR(static_cast<double>(times.size()), 4000, 350) << shape;
    EXPECT_NEAR(static_cast<double>(std::ranges::lower_bound(times, kDay * 2) - times.begin()), 400, 100) << shape;
  }
}

TEST(RandomFaults, AreTheSameWhateverRuns) {
  EXPECT_EQ(fault_times({}), fault_times({"workload.jobs.0={gpus: 512, runtime: 9d}", "scheduler.placement=random"}));
  EXPECT_NE(fault_times({}), fault_times({"seed=2"}));
}

// Daly (2006): each interval T with its checkpoint C takes M exp(R/M) (exp((T + C)/M) - 1), where R is the restart.
TEST(RandomFaults, LeaveALargeJobTheUsefulShareThatDalyPredicts) {
  for (const double every_s : {860, 3600}) {
    constexpr double kMtbf = 154 * 86'400.0 / 2048;
    const double expected = every_s / (kMtbf * std::exp((300 + 28.5) / kMtbf) * std::expm1((every_s + 57) / kMtbf));
    double total_s = 0;
    for (int seed = 1; seed <= 4; ++seed) {
      total_s += simulate_yaml(read_file("scenarios/failures.yaml"),
                               {fmt::format("seed={}", seed), "workload.jobs.0.runtime=90d",
                                fmt::format("workload.jobs.0.checkpoint.every={}s", every_s)})
                     .end_s("pretrain");
    }
    EXPECT_NEAR(4 * 90 * 86'400 / total_s, expected, 0.02 * expected) << every_s;
  }
}

TEST(RandomFaults, EndARunInWhichAJobCanNeverFinish) {
  EXPECT_THAT([] { simulate_yaml(whole_cluster(), {"faults.node_mtbf=1m", "faults.repair=1s"}); },
              ::testing::ThrowsMessage<RunError>(HasSubstr("1,000 times in a row")));
}

constexpr const char* kJsonTrace = R"([
  {"node_id": "x", "event_time": 1, "event_type": "fault_start", "fault_type": {"Level": "Software Failure"}},
  {"node_id": "y", "event_time": 1.5, "event_type": "fault_start", "fault_type": {"Level": "Other Failure"}},
  {"node_id": "y", "event_time": 4, "event_type": "fault_end"},
  {"node_id": "x", "event_time": 1.25, "event_type": "fault_end"}])";

TEST(FaultTraces, AreDealtOutAtTheirOwnRate) {
  const Scratch scratch;
  const std::string yaml = batch(1000) + "duration: 40d\n" + jobs({"runtime: 1s"});
  const SimulatedRun simulated =
      simulate_yaml(yaml, {"faults.trace.file=" + scratch.write("t.json", kJsonTrace), "faults.trace.nodes=10"});
  EXPECT_NEAR(static_cast<double>(simulated.summary.operations.faults->by_kind[to_index(Fault::Kind::kSoftware)]), 1000,
              1);
  EXPECT_NEAR(hours_of(simulated, GpuTime::kDown), 8 * 24 * 1000 * (0.25 + 2.5), 8 * 24 * 100);
  EXPECT_THAT(read_fault_trace({"t.json", kJsonTrace}, {}).notes,
              ElementsAre(HasSubstr("only the 2 nodes that failed")));
}

TEST(FaultTraces, WithNodeNumbersAreSimulatedAsTheyStand) {
  const Scratch scratch;
  const std::string file = scratch.write("t.csv", "Faults of May\n\nNode;Start_s;End_s;Kind\n1;100,5;200,5;Hardware\n");
  const SimulatedRun simulated = simulate_yaml(whole_cluster(), {"faults.trace.file=" + file});
  EXPECT_EQ(second_start_s(simulated), 200.5);
  EXPECT_EQ(simulated.outcome.faults.size(), 1);
}

TEST(Faults, ThatCannotBeAreRefusedWithTheFix) {
  const Scratch scratch;
  const auto traced = [&](const std::string& text) {
    return "faults.trace.file=" + scratch.write(std::to_string(text.size()), text);
  };
  for (const auto& [set, message] : std::vector<std::pair<std::string, std::string>>{
           {events("{at: 1s}"), "does not say what fails"},
           {events("{at: 1s, node: 2}"), "there is no node 2. Write 0 to 1."},
           {events("{at: 1s, node: 0, gpu: 8}"), "there is no gpu 8"},
           {events("{at: 1s, node: 0, rack: 0}"), "names its nodes twice"},
           {events("{at: 1s, node: 0, nic: 0}"), "both nodes and links"},
           {events("{at: 1s, node: 0, kind: flap}"), "applies to links"},
           {events("{at: 1s, nic: 0, kind: software}"), "does not apply to links"},
           {events("{at: 1s, kind: maintenance}"), "the event would never end"},
           {"faults.checks={every: 1m, length: 1m}", "no time between checks"},
           {"pools.main.spares=2", "no node is left"},
           {"faults={gpu_mtbf: 1s}", "past the limit of 10,000,000"},
           {traced("node,start_s,end_s\n0,9,8\n"), ":2: end_s: the fault ends before it starts"},
           {traced("node,start_s,end_s\n7,8,19\n"), "it names node 7"},
           {traced(R"([{"node_id": "x", "event_type": "fault_start"}])"), "event 1: key 'event_time' not found"},
           {traced("[[[[]]]]"), "not an object in a list"}}) {
    EXPECT_THAT(refusal(whole_cluster(), {"fabric.fidelity=flow", "duration=30d", set}), HasSubstr(message));
  }
}

}  // namespace
}  // namespace tenantsim::testing
