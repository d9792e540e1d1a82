#include <gmock/gmock.h>

#include "tests/models/slurm_fixture.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// `big` needs both nodes, and waits until 1,000 s. One node is idle meanwhile.
std::vector<std::string> behind_big_job(const std::vector<std::string>& later) {
  std::vector<std::string> all{listed_job("first", 8, 0, 1000), listed_job("big", 16, 1, 1000)};
  all.insert(all.end(), later.begin(), later.end());
  return all;
}

TEST(SlurmPasses, BackfillStartsOnlyWhatEndsInTimeAndOnlyAtItsInterval) {
  const auto each = behind_big_job({listed_job("long", 8, 2, 999), listed_job("short", 8, 3, 900)});
  const SimulatedRun simulated = under_slurm(2, "", each, {"scheduler.slurm.bf_interval=30s"});
  EXPECT_EQ(simulated.start_s("short"), 30);
  EXPECT_EQ(simulated.start_s("big"), 1000);
  EXPECT_EQ(simulated.start_s("long"), 2000);
  EXPECT_EQ(waited_s(simulated, "big", WaitCause::kCapacity), 999);
  EXPECT_EQ(under_slurm(2, "", each, {"scheduler.backfill=none"}).start_s("short"), 2000);
}

TEST(SlurmPasses, BackfillSeesOnlyItsDepthAndItsWindow) {
  const auto each = behind_big_job({listed_job("long", 8, 2, 5000), listed_job("short", 8, 3, 900)});
  EXPECT_EQ(under_slurm(2, "", each, {"scheduler.backfill_depth=3"}).start_s("short"), 3);
  EXPECT_EQ(under_slurm(2, "", each, {"scheduler.backfill_depth=2"}).start_s("short"), 2000);
  // No nodes are kept for a start beyond the window, so the long job takes one and delays the big job.
  EXPECT_EQ(under_slurm(2, "bf_window: 900s", each).start_s("big"), 5002);
}

// `four` will need only half of the node, and `small` would leave it that. Slurm keeps the whole node all the same.
TEST(SlurmPasses, BackfillKeepsWholeNodes) {
  const SimulatedRun simulated = under_slurm(
      1, "", {listed_job("six", 6, 0, 1000), listed_job("four", 4, 1, 100), listed_job("small", 1, 2, 5000)});
  EXPECT_EQ(simulated.start_s("small"), 1000);
}

// The second job in the queue has nodes kept for it too, which under EASY only the first has.
TEST(SlurmPasses, BackfillProtectsEveryJobAhead) {
  const std::vector each{listed_job("running", 16, 0, 1000), listed_job("one", 16, 1, 1000),
                         listed_job("two", 24, 2, 1000), listed_job("late", 8, 3, 9000)};
  EXPECT_EQ(under_slurm(3, "", each).start_s("two"), 2000);
  EXPECT_EQ(under_slurm(3, "", each, {"scheduler.backfill=easy"}).start_s("two"), 9003);
}

TEST(SlurmPasses, NewJobsWaitForTheBatchDelay) {
  const SimulatedRun simulated = under_slurm(4, "", {listed_job("a", 1, 10, 50), listed_job("b", 1, 11, 50)},
                                             {"scheduler.slurm.batch_sched_delay=3s", "scheduler.backfill=none"});
  EXPECT_EQ(simulated.start_s("a"), 10);
  EXPECT_EQ(simulated.start_s("b"), 13);
}

constexpr const char* kOverlap = "partitions: {all: {}, debug: {nodes: [0-1], tier: 2}}";

// A stream of small jobs in one partition does not starve a large job of another that shares its nodes.
TEST(SlurmPartitions, OverlapAndProtectEachOthersJobs) {
  std::vector each{listed_job("a", 8, 0, 100), listed_job("wide", 16, 10, 100, "partition: debug")};
  for (int i = 0; i < 8; ++i) each.push_back(listed_job(fmt::format("s{}", i), 8, 5 + 50 * i, 100));
  const SimulatedRun simulated = under_slurm(2, kOverlap, each);
  EXPECT_EQ(simulated.start_s("wide"), 105);
}

TEST(SlurmPartitions, AHigherTierGoesFirstOnItsOwnNodes) {
  const SimulatedRun simulated = under_slurm(3, kOverlap,
                                             {listed_job("full", 24, 0, 100), listed_job("early", 24, 1, 100),
                                              listed_job("debug", 16, 2, 100, "partition: debug")});
  EXPECT_EQ(simulated.start_s("debug"), 100);
  EXPECT_THAT(simulated.nodes("debug"), ElementsAre(0, 1));
  EXPECT_EQ(simulated.start_s("early"), 200);
}

TEST(SlurmPartitions, AJobOfSeveralStartsWhereThereIsRoom) {
  const SimulatedRun simulated =
      under_slurm(2, "partitions: {a: {nodes: [0]}, b: {nodes: [1]}}",
                  {listed_job("full", 8, 0, 100), listed_job("either", 8, 1, 10, "partition: 'a,b'")});
  EXPECT_EQ(simulated.start_s("either"), 1);
  EXPECT_THAT(simulated.nodes("either"), ElementsAre(1));
}

TEST(SlurmPartitions, SpanPoolsAndRespectTypesAndWeights) {
  const std::vector each{listed_job("any", 4, 0, 100), listed_job("typed", 4, 0, 100, "gpu_type: H100"),
                         listed_job("next", 4, 0, 100), listed_job("feature", 4, 0, 100, "constraint: 'ib&(big|old)'")};
  const SimulatedRun simulated =
      under_slurm(2,
                  "partitions: {all: {}}, node_groups: [{nodes: [main], weight: 9, features: [ib]}, {nodes: [1], "
                  "features: [big]}, {nodes: [old], features: [old]}]",
                  each, {"pools.old={nodes: 1, node: {gpu: a100, gpus: 4}}"});
  EXPECT_THAT(simulated.nodes("any"), ElementsAre(2));
  EXPECT_THAT(simulated.nodes("typed"), ElementsAre(0));
  EXPECT_THAT(simulated.nodes("next"), ElementsAre(0));
  EXPECT_THAT(simulated.nodes("feature"), ElementsAre(1));
}

TEST(SlurmPartitions, RejectWhatCanNeverRunAndSayWhy) {
  const SimulatedRun simulated =
      under_slurm(4, "drain: [3], partitions: {all: {max_time: 1h}, small: {nodes: [0-1], deny_accounts: [x]}}",
                  {listed_job("long", 1, 0, 10, "limit: 2h"), listed_job("wide", 24, 0, 10, "partition: small"),
                   tenant_job("x", 1, 0, 10, "partition: small"), listed_job("whole", 32, 0, 10),
                   listed_job("greedy", 1, 0, 10, "cpus: 65")});
  EXPECT_THAT(simulated.job("long").reason(), HasSubstr("max_time"));
  EXPECT_THAT(simulated.job("wide").reason(), HasSubstr("more nodes than the partition small"));
  EXPECT_THAT(simulated.job("x").reason(), HasSubstr("closed to its account"));
  EXPECT_THAT(simulated.job("whole").reason(), HasSubstr("drained"));
  EXPECT_THAT(simulated.job("greedy").reason(), HasSubstr("more CPUs or memory"));
}

TEST(SlurmPartitions, UnknownNamesAreErrors) {
  const auto refused = [](const std::string& slurm, const std::string& job) {
    return refusal(batch(2) + jobs({listed_job("a", 1, 0, 1, job)}), {"scheduler.slurm={" + slurm + '}'});
  };
  EXPECT_THAT(refused("partitions: {debug: {}}", "partition: debgu"), HasSubstr("\"debug\""));
  EXPECT_THAT(refused("", "qos: high"), HasSubstr("scheduler.slurm.qos has no \"high\""));
  EXPECT_THAT(refused("", "constraint: ib"), HasSubstr("no node has the feature"));
  EXPECT_THAT(refused("drain: [gpu7]", ""), HasSubstr("no pool or node is called \"gpu7\""));
  EXPECT_THAT(refused("preempt: qos, qos: {a: {preempt: [b]}, b: {preempt: [a]}}", ""), HasSubstr("in a loop"));
}

TEST(SlurmShapes, JobsWithoutGpusHoldUpThoseWithThem) {
  const SimulatedRun simulated =
      under_slurm(1, "",
                  {listed_job("cpu", 0, 0, 100, "cpus: 60"), listed_job("fits", 1, 1, 10, "cpus: 4"),
                   listed_job("waits", 1, 2, 10, "cpus: 5")});
  EXPECT_EQ(simulated.start_s("fits"), 1);
  EXPECT_EQ(simulated.start_s("waits"), 100);
  EXPECT_EQ(waited_s(simulated, "waits", WaitCause::kFragmentation), 98);
}

TEST(SlurmShapes, ComponentsStartTogether) {
  const SimulatedRun simulated = under_slurm(
      2, "",
      {listed_job("busy", 8, 0, 100), listed_job("a", 8, 1, 50, "together: t"),
       listed_job("b", 8, 1, 50, "together: t"), listed_job("long", 8, 2, 500), listed_job("short", 8, 3, 90)});
  EXPECT_EQ(simulated.start_s("a"), 100);
  EXPECT_EQ(simulated.start_s("b"), 100);
  EXPECT_EQ(simulated.start_s("short"), 3);
  EXPECT_EQ(simulated.start_s("long"), 150);
}

TEST(SlurmShapes, ComponentsThatCannotAllRunAreAllRejected) {
  const SimulatedRun simulated =
      under_slurm(4, "",
                  {listed_job("a", 24, 0, 1, "together: t"), listed_job("b", 24, 0, 1, "together: t"),
                   listed_job("c", 8, 0, 1, "together: u"), listed_job("d", 99, 0, 1, "together: u")});
  EXPECT_THAT(simulated.job("a").reason(), HasSubstr("with the jobs that start together with it"));
  EXPECT_EQ(simulated.job("b").state, JobState::kRejected);
  EXPECT_EQ(simulated.job("c").reason(), "must start together with d, which was rejected");
}

TEST(SlurmFaults, ASpareOutsideAPartitionDoesNotReplaceItsNode) {
  const SimulatedRun simulated = under_slurm(4, "partitions: {small: {nodes: [0-1]}}", {listed_job("a", 16, 200, 10)},
                                             {"pools.main.spares=1", "faults.events=[{at: 100s, node: 0, for: 1h}]"});
  EXPECT_THAT(simulated.nodes("a"), ElementsAre(0, 1));
}

TEST(SlurmFaults, AnOutageOfTheControllerIsTheCauseOnlyWhileItLasts) {
  const SimulatedRun simulated = under_slurm(1, "", {listed_job("a", 8, 0, 1000), listed_job("b", 8, 0, 10)},
                                             {"faults.events=[{at: 100s, kind: control-plane, for: 1m}]"});
  EXPECT_EQ(waited_s(simulated, "b", WaitCause::kOutage), 60);
}

// The job would end long before `big` is due, but Slurm cannot know that.
TEST(SlurmPasses, AnUnlimitedJobIsNotBackfilled) {
  const Scratch scratch;
  const std::string log =
      scratch.write("sacct.txt",
                    "JobID|Submit|Start|Elapsed|Timelimit|AllocTRES\n"
                    "1|2025-03-01T00:00:00|2025-03-01T00:00:00|01:00:00|01:00:00|gres/"
                    "gpu=8\n2|2025-03-01T00:00:01|2025-03-01T01:00:00|01:00:00|01:00:00|gres/gpu=16,node=2\n"
                    "3|2025-03-01T00:00:02|2025-03-01T02:00:00|00:01:00|UNLIMITED|gres/gpu=8\n");
  const auto start_s = [&](const std::string& keys) {
    return under_slurm(2, keys, {listed_job("j", 1, 9000, 1)}, {"workload.trace.file=" + log}).start_s("3");
  };
  EXPECT_EQ(start_s(""), 7200);
  EXPECT_EQ(start_s("partitions: {all: {max_time: 30m}}"), 2);
}

// After an end at 10 s, those at 2,000 s and 3,000 s are in one batch. If `big` may use the nodes of all three, Slurm
// plans it for 3,000 s, and `small` fits before that.
TEST(SlurmPasses, OnlyJobsOnUsableNodesAreEndedInBatches) {
  const auto start_s = [](const std::string& partition) {
    const auto on_node = [](const std::string& name, int gpus, int node, int seconds) {
      return listed_job(name, gpus, 0, seconds, fmt::format("partition: all, nodes: [{}]", node));
    };
    return under_slurm(3, "partitions: {all: {}, two: {nodes: [0-1]}}",
                       {on_node("a", 1, 2, 10), on_node("b", 8, 1, 2000), on_node("c", 7, 2, 3000),
                        listed_job("big", 16, 1, 100, "partition: " + partition),
                        listed_job("small", 8, 2, 2500, "partition: two")})
        .start_s("small");
  };
  EXPECT_EQ(start_s("all"), 2);
  EXPECT_EQ(start_s("two"), 2100);
}

// The job ran for two hours, under a limit of a day.
TEST(SlurmPasses, ALowerMaxTimeAppliesToTheJobsOfALog) {
  const Scratch scratch;
  const std::string log = scratch.write("sacct.txt",
                                        "JobID|Submit|Start|Elapsed|Timelimit|AllocTRES\n"
                                        "1|2025-03-01T00:00:00|2025-03-01T00:00:00|02:00:00|1-00:00:00|gres/gpu=8\n");
  const auto with = [&](const std::string& max_time, bool enforced) {
    return under_slurm(2, "partitions: {all: {max_time: " + max_time + "}}", {listed_job("j", 1, 9000, 1)},
                       {"workload.trace.file=" + log, fmt::format("scheduler.enforce_limits={}", enforced)});
  };
  EXPECT_EQ(with("3h", false).job("1").job->limit, kHour * 3);
  EXPECT_EQ(with("1h", true).end_s("1"), 3600);
  const SimulatedRun overrun = with("1h", false);
  EXPECT_EQ(overrun.end_s("1"), 7200);
  EXPECT_THAT(overrun.setup->input_notes(), ::testing::Contains(HasSubstr("1 job that ran for longer than max_time")));
}

// One job gets the old node, and the other the node that is twice as fast as the one that it replaces.
TEST(SlurmShapes, AJobRunsAtTheSpeedOfThePoolInWhichItStarts) {
  for (const std::string faster : {"first", "second"}) {
    const SimulatedRun simulated = simulate_yaml(
        "pools: {first: {nodes: 1, node: dgx-h100}, second: {nodes: 1, node: dgx-h100}}\n"
        "gpus: {b200: {speed: 2}}\nfabric: {fidelity: none}\n"
        "scheduler: {enforce_limits: true, slurm: {batch_sched_delay: 0s, partitions: {all: {}}}}\n" +
            jobs({listed_job("a", 8, 0, 100, "limit: 101s"), listed_job("b", 8, 0, 100, "limit: 101s")}),
        {fmt::format("pools.{}.node=dgx-b200", faster)});
    for (const std::string job : {"a", "b"}) {
      const bool is_faster = (simulated.nodes(job).front() == 0) == (faster == "first");
      EXPECT_EQ(simulated.end_s(job), is_faster ? 50 : 100) << faster << " " << job;
    }
  }
}

TEST(SlurmShapes, ALimitOnATypeHoldsForTheGpusThatReplaceIt) {
  const SimulatedRun simulated =
      under_slurm(1, "qos: {normal: {total: {gpu_types: {h100: 4}}}}",
                  {listed_job("a", 4, 0, 100, "gpu_type: h100"), listed_job("b", 4, 0, 100, "gpu_type: h100")},
                  {"pools.main.node=dgx-b200"});
  EXPECT_EQ(simulated.start_s("b"), simulated.end_s("a"));
}

TEST(SlurmShapes, AMisspeltQosInAnOverrideGetsANote) {
  const Scratch scratch;
  const std::string site = scratch.write("site.yaml", batch(1) + jobs({listed_job("a", 1, 0, 1, "qos: normal")}));
  const auto notes = [&](const std::string& qos) {
    return call({"run", site, "--set=scheduler.slurm.qos.normal.max_time=1d",
                 fmt::format("--set=scheduler.slurm.qos.{}.max_time=1h", qos)})
        .err;
  };
  EXPECT_THAT(notes("nromal"), HasSubstr("Did you mean \"normal\"?"));
  EXPECT_THAT(notes("normal"), ::testing::Not(HasSubstr("Did you mean")));
}

// With nodes 1 and 5 busy, the runs are 0, 2-4 and 6-7.
TEST(SlurmShapes, TakeTheSmallestRunOfNodesThatHoldsThem) {
  const auto nodes_of = [](int gpus) {
    return under_slurm(8, "", {listed_job("busy", 16, 0, 100, "nodes: [1, 5]"), listed_job("a", gpus, 1, 10)})
        .nodes("a");
  };
  EXPECT_THAT(nodes_of(16), ElementsAre(6, 7));
  EXPECT_THAT(nodes_of(24), ElementsAre(2, 3, 4));
  EXPECT_THAT(nodes_of(32), ElementsAre(0, 2, 3, 4));
}

// The leaves have nodes 0-3 and 4-7. With 4 and 5 busy, the second is the fuller, even though node 0 is in use.
TEST(SlurmShapes, UnderATreeTakeTheFullestLeafThatHoldsThem) {
  const auto nodes_of = [](int gpus) {
    return under_slurm(8, "",
                       {listed_job("busy", 16, 0, 100, "nodes: [4, 5]"), listed_job("half", 4, 0, 100, "nodes: [0]"),
                        listed_job("a", gpus, 1, 10)},
                       {"scheduler.placement=tree", "topology.nodes_per_leaf=4"})
        .nodes("a");
  };
  EXPECT_THAT(nodes_of(1), ElementsAre(6));
  EXPECT_THAT(nodes_of(24), ElementsAre(1, 2, 3));
  EXPECT_THAT(nodes_of(32), ElementsAre(1, 2, 3, 6));
}

}  // namespace
}  // namespace tenantsim::testing
