// Floors and emergency jobs start jobs outside Slurm's passes, and must still keep to its partitions and limits.

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/models/slurm_fixture.hpp"

namespace tenantsim::testing {
namespace {

constexpr const char* kOneClosedPartition =
    "partitions: {closed: {nodes: [0], deny_accounts: [a]}, open: {nodes: [1]}}";

TEST(SlurmAndFloors, VictimsLeaveTheirCpusAndMemoryToo) {
  const std::string victim = "tenant: b, gpus: 8, runtime: 1h";
  const std::string job = "id: a, tenant: a, gpus: 8, submit: 9s, runtime: 9s";
  EXPECT_EQ(under_slurm(1, "", {victim, job}, {"tenants.a.quota.floor=8"}).start_s("a"), 609);
  EXPECT_EQ(under_slurm(1, "", {victim, job + ", class: emergency"}).start_s("a"), 9);
  EXPECT_EQ(under_slurm(1, "", {victim, job + ", priority: 1"}, {"scheduler.preemption.by_priority=true"}).start_s("a"),
            9);
}

TEST(SlurmAndFloors, AFloorGivesNoNodeOfAPartitionThatIsClosedToTheJob) {
  const SimulatedRun run = under_slurm(2, kOneClosedPartition,
                                       {"tenant: b, gpus: 8, partition: open, runtime: 1h",
                                        "id: a, tenant: a, gpus: 8, partition: 'closed,open', submit: 1s, runtime: 9s"},
                                       {"tenants.a.quota.floor=8", "scheduler.reclaim_after=1m"});
  EXPECT_EQ(run.nodes("a"), std::vector{1});
  EXPECT_EQ(run.start_s("a"), 61);
}

TEST(SlurmAndFloors, NorDoesAnEmergency) {
  const SimulatedRun run =
      under_slurm(2, kOneClosedPartition,
                  {"tenant: b, gpus: 8, partition: open, runtime: 1h", "tenant: b, gpus: 8, submit: 1s, runtime: 1h",
                   "id: a, tenant: a, gpus: 8, partition: 'closed,open', submit: 9s, runtime: 9s, class: emergency"});
  EXPECT_EQ(run.nodes("a"), std::vector{1});
  EXPECT_EQ(run.start_s("a"), 9);
}

// A node comes free for `second` while `first` waits out its victim's grace time.
TEST(SlurmAndFloors, AJobThatReclaimsGpusCountsAgainstItsLimitsDuringTheGraceTime) {
  const SimulatedRun run =
      under_slurm(2, "qos: {one: {total: {jobs: 1}}}",
                  {"tenant: b, gpus: 8, runtime: 100s", "tenant: b, gpus: 8, submit: 1s, runtime: 1h",
                   "id: first, tenant: a, qos: one, gpus: 8, submit: 2s, runtime: 50s",
                   "id: second, tenant: a, qos: one, gpus: 8, submit: 70s, runtime: 500s"},
                  {"tenants.a.quota.floor=8", "scheduler.reclaim_after=1m", "scheduler.preemption.grace=2m"});
  EXPECT_EQ(run.start_s("first"), 182);
  EXPECT_EQ(run.start_s("second"), 232);
}

// `head` closes node 0 to later jobs, so `urgent` could only start by preempting on a second node.
TEST(SlurmAndFloors, PreemptionByPriorityKeepsALimitOnNodes) {
  const SimulatedRun run =
      under_slurm(2, "partitions: {all: {}, top: {nodes: [0], tier: 2}}, qos: {one: {total: {nodes: 1}}}",
                  {"gpus: 4, qos: one, priority: 9, runtime: 100s", "id: victim, gpus: 8, submit: 1s, runtime: 1h",
                   "id: head, gpus: 8, partition: top, submit: 2s, runtime: 9s",
                   "id: urgent, gpus: 4, qos: one, priority: 5, submit: 3s, runtime: 500s"},
                  {"scheduler.preemption.by_priority=true", "scheduler.placement=spread"});
  EXPECT_GE(run.start_s("urgent"), 100);
}

// Only the closed partition has a whole rack.
TEST(SeveralPartitions, AJobWaitsOnlyForASegmentThatItsOpenPartitionCanHold) {
  const std::string partitions = "partitions: {closed: {deny_accounts: [a]}, open: {nodes: [1-2]}}";
  const std::string job = "id: a, tenant: a, gpus: 16, partition: 'closed,open', runtime: 9s";
  const std::vector<std::string> racks{"pools.main.node.nvlink_gpus=16"};
  EXPECT_EQ(under_slurm(4, partitions, {job}, racks).nodes("a"), (std::vector{1, 2}));
  EXPECT_EQ(under_slurm(4, partitions, {job + ", segment_gpus: 16"}, racks).job("a").state, JobState::kRejected);
}

TEST(SeveralPartitions, AJobIsRejectedOnceThoseThatAreOpenToItHaveLostTheirNodes) {
  for (const char* keys : {"partition: 'closed,open'", "partition: open, begin: 1h"}) {
    const SimulatedRun run = under_slurm(4, "partitions: {closed: {deny_accounts: [a]}, open: {nodes: [0-1]}}",
                                         {"gpus: 8, partition: open, nodes: [1], runtime: 100s",
                                          std::string("id: a, tenant: a, gpus: 16, runtime: 9s, ") + keys},
                                         {"fabric.fidelity=flow", "faults.events=[{at: 10s, nic: 0}]"});
    EXPECT_EQ(run.job("a").state, JobState::kRejected) << keys;
  }
}

// By the time that the job is requeued, no partition would admit it anew.
TEST(SeveralPartitions, AJobWhoseBudgetRanLowWaitsInTheOneThatAdmittedIt) {
  const SimulatedRun run = under_slurm(2, "partitions: {open: {nodes: [0]}, closed: {nodes: [1], deny_accounts: [a]}}",
                                       {"id: a, tenant: a, gpus: 8, partition: 'open,closed', runtime: 30m, limit: 30m",
                                        "gpus: 8, submit: 20m, runtime: 1m, class: emergency"},
                                       {"tenants.a.quota.budget={gpu_hours: 5, per: 1h, over: reject}"});
  EXPECT_EQ(run.job("a").attempts.at(1).allocation.first_node(), NodeId(0));
}

// The job needs one node of `main`, or two of `small`.
TEST(SeveralPartitions, EachKeepsItsOwnLeastNumberOfNodes) {
  const SimulatedRun run = under_slurm(2, "partitions: {first: {nodes: [0]}, wide: {min_nodes: 2}}",
                                       {"gpus: 8, runtime: 1h", "id: a, gpus: 8, partition: 'first,wide', runtime: 9s"},
                                       {"pools.small={nodes: 2, node: {gpus: 4}}"});
  EXPECT_EQ(run.nodes("a"), (std::vector{2, 3}));
}

TEST(SlurmAndFloors, AnEmergencyPreemptsInAnyPoolOfItsPartition) {
  const SimulatedRun run =
      under_slurm(1, "partitions: {all: {}}",
                  {"gpus: 8, runtime: 1h, class: emergency", "id: victim, gpus: 8, submit: 1s, runtime: 1h",
                   "id: a, gpus: 8, submit: 9s, runtime: 9s, class: emergency"},
                  {"pools.other={nodes: 1, node: {gpus: 8}}"});
  EXPECT_EQ(run.start_s("a"), 9);
  EXPECT_EQ(run.nodes("a"), std::vector{1});
  EXPECT_EQ(run.job("victim").preemptions, 1);
}

// The service is on node 0, which the job may not share. Only the partition that is closed to it has another.
TEST(SeveralPartitions, AJobIsRejectedIfServicesCloseTheNodesOfItsOpenPartition) {
  const SimulatedRun run = under_slurm(2, "partitions: {open: {nodes: [0]}, closed: {deny_accounts: [a]}}",
                                       {"id: a, tenant: a, gpus: 1, partition: 'open,closed', runtime: 9s"},
                                       {"tenants.a.isolation=node", "services.chat={tenant: b, gpus: 1}"});
  EXPECT_EQ(run.job("a").reason(), "needs more nodes of the partition open than the services leave it");
}

// Nodes 0 and 1 are the only block of two. Once the job can never have that, it takes any two nodes.
TEST(SlurmBlocks, AJobDoesNotWaitForABlockThatItCanNeverHave) {
  const std::string blocks = "blocks: [[0-1], [2], [3]], block_sizes: [2]";
  const std::vector<std::string> each{"tenant: b, gpus: 1, nodes: [0], runtime: 99s",
                                      "id: a, tenant: a, gpus: 16, submit: 1s, runtime: 9s"};
  EXPECT_EQ(under_slurm(4, blocks, each).start_s("a"), 99);
  EXPECT_EQ(under_slurm(4, blocks, each, {"faults.events=[{at: 70s, node: 1, for: 36499d23h59m}]"}).start_s("a"), 70);
}

// Slurm checks a limit of nodes only against those that a job adds (_get_unique_job_node_cnt in acct_policy.c).
TEST(SlurmLimits, AJobMayJoinACountedNodeWhenAQosHasTakenItsAccountPastTheLimit) {
  const SimulatedRun run = under_slurm(
      3, "qos: {wide: {total: {nodes: 2}}}",
      {"tenant: a, gpus: 12, qos: wide, runtime: 100s", "id: joins, tenant: a, gpus: 4, submit: 1s, runtime: 9s",
       "id: adds, tenant: a, gpus: 8, submit: 2s, runtime: 9s"},
      {"tenants.a.slurm.total.nodes=1"});
  EXPECT_EQ(run.start_s("joins"), 1);
  EXPECT_EQ(run.start_s("adds"), 100);
}

}  // namespace
}  // namespace tenantsim::testing
