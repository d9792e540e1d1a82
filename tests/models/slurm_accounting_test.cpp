#include <cmath>

#include <gmock/gmock.h>

#include "models/scheduler/slurm/fair_share.hpp"
#include "tests/models/slurm_fixture.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

/// The account A has 3 shares and the users a1, a2 and whoever else is listed. B has 1 share and the user b1.
struct FairShareTree {
  explicit FairShareTree(const std::vector<std::string>& set = {})
      : run(under_slurm(1, "", {listed_job("j", 1, 0, 1)}, [&] {
          std::vector<std::string> all{"tenants={A: {share: 3}, A/a1: {}, A/a2: {}, B: {}, B/b1: {}}",
                                       "scheduler.half_life=1h"};
          all.insert(all.end(), set.begin(), set.end());
          return all;
        }())) {}

  /// The factors of a1, a2 and b1 when they have used 500, 100 and 400 in the first period.
  std::vector<double> factors() const {
    const Scenario& scenario = run.setup->scenario;
    const std::array capacity{8};
    Accounts accounts(run.setup->accounts, run.setup->layout, capacity, scenario.prices, kDay);
    SlurmFairShare shares({.config = scenario.scheduler,
                           .layout = run.setup->layout,
                           .accounts = run.setup->accounts,
                           .prices = scenario.prices},
                          accounts);
    const std::array users{std::pair(accounts.named("A", "", "a1"), 5.0), std::pair(accounts.named("A", "", "a2"), 1.0),
                           std::pair(accounts.named("B", "", "b1"), 4.0)};
    for (const auto& [user, rate] : users) shares.add_rate(user, rate, {});
    for (const auto& [user, rate] : users) shares.add_rate(user, -rate, kSecond * 100);
    shares.advance(kMinute * 4);
    EXPECT_EQ(shares.updated(), Time{});
    shares.advance(kHour);
    return {shares.factor(users[0].first), shares.factor(users[1].first), shares.factor(users[2].first)};
  }

  SimulatedRun run;
};

auto are_near(const std::vector<double>& values) { return ::testing::Pointwise(::testing::DoubleNear(1e-12), values); }

// A has 3/4 of the shares and 6/10 of the usage, so both its users come before b1.
TEST(SlurmFairShare, RanksUsersDepthFirst) { EXPECT_THAT(FairShareTree().factors(), are_near({2.0 / 3, 1, 1.0 / 3})); }

TEST(SlurmFairShare, IdleUsersTakeRanksAndEmptyAccountsDoNot) {
  EXPECT_THAT(FairShareTree({"tenants.A/idle={}", "tenants.empty={share: 0.001}"}).factors(),
              are_near({0.5, 0.75, 0.25}));
}

// Without A in between, a1, a2 and B are siblings with one share each.
TEST(SlurmFairShare, AnAccountThatSharesWithItsParentIsPassedOver) {
  EXPECT_THAT(FairShareTree({"tenants.A.slurm.shares_with_parent=true"}).factors(), are_near({1.0 / 3, 1, 2.0 / 3}));
}

// a1 has 3/8 of the shares, and an effective usage of 0.5 + (0.6 - 0.5) / 2.
TEST(SlurmFairShare, TheClassicFormula) {
  EXPECT_THAT(FairShareTree({"scheduler.slurm.priority.fair_tree=false"}).factors(),
              are_near({std::exp2(-0.55 / 0.375), std::exp2(-0.35 / 0.375), std::exp2(-0.4 / 0.25)}));
}

// Usage counts only from the first update, at 300 s. A waiting job holds no slot against one that then outranks it.
TEST(SlurmPriority, ChangesOnlyAtEachUpdate) {
  std::vector<std::string> each{tenant_job("light", 8, 50, 100)};
  for (int i = 0; i < 9; ++i) each.push_back(tenant_job(fmt::format("h{}", i), 8, 0, 80));
  EXPECT_EQ(under_slurm(1, "", each, {"scheduler.policy=multifactor"}).start_s("light"), 320);
}

TEST(SlurmPriority, AddsTheQosAndSubtractsNice) {
  const SimulatedRun simulated = under_slurm(
      1, "priority: {qos: 1000}, qos: {normal: {priority: 1}, high: {priority: 4}}",
      {listed_job("a", 8, 0, 10), listed_job("normal", 8, 1, 10), listed_job("nicer", 8, 2, 10, "qos: high, nice: 751"),
       listed_job("nice", 8, 3, 10, "qos: high, nice: 749")},
      {"scheduler.policy=multifactor"});
  EXPECT_EQ(simulated.start_s("nice"), 10);
  EXPECT_EQ(simulated.start_s("normal"), 20);
  EXPECT_EQ(simulated.start_s("nicer"), 30);
}

TEST(SlurmLimits, HoldOneUserBackAcrossAccountsAndBlockNobody) {
  const SimulatedRun simulated =
      under_slurm(4, "qos: {normal: {per_user: {gpus: 16}}}",
                  {tenant_job("a1", 16, 0, 100, "user: u"), tenant_job("b1", 8, 1, 10, "user: u"),
                   tenant_job("a2", 8, 2, 10, "user: v"), tenant_job("a3", 24, 3, 10, "user: v")});
  EXPECT_EQ(simulated.start_s("b1"), 100);
  EXPECT_EQ(waited_s(simulated, "b1", WaitCause::kCeiling), 99);
  EXPECT_EQ(simulated.start_s("a2"), 2);
  EXPECT_EQ(simulated.job("a3").reason(), "needs more than the per_user.gpus of the QOS normal");
}

TEST(SlurmLimits, ThePartitionsQosComesFirstThenTheJobsThenTheAssociation) {
  const auto started_at_once = [](const std::vector<std::string>& set) {
    const SimulatedRun simulated = under_slurm(1, "qos: {normal: {}, part: {}}, partitions: {p: {qos: part}}",
                                               {"tenant: a, runtime: 9s, array: {tasks: 8}"}, set);
    return std::ranges::count(simulated.outcome.jobs, Time{}, &JobRecord::first_start);
  };
  std::vector<std::string> set{"tenants.a.slurm.per_user.jobs=1"};
  EXPECT_EQ(started_at_once(set), 1);
  set.emplace_back("scheduler.slurm.qos.normal.per_user.jobs=2");
  EXPECT_EQ(started_at_once(set), 2);
  set.emplace_back("scheduler.slurm.qos.part.per_user.jobs=3");
  EXPECT_EQ(started_at_once(set), 3);
  set.emplace_back("scheduler.slurm.qos.normal.over_partition=true");
  EXPECT_EQ(started_at_once(set), 2);
}

// Each job has 8 GPU-hours to run, and 12 are allowed, so the second starts when the first has half an hour left.
TEST(SlurmLimits, RunningGpuHoursShrinkAsJobsRun) {
  const SimulatedRun simulated = under_slurm(2, "qos: {normal: {total: {running_gpu_hours: 12}}}",
                                             {listed_job("a", 8, 0, 3600), listed_job("b", 8, 0, 3600)});
  EXPECT_EQ(simulated.start_s("b"), 1800);
}

TEST(SlurmLimits, AJobPastItsTimeLimitLeavesNoExtraRunningGpuHours) {
  const SimulatedRun simulated = under_slurm(
      3, "qos: {normal: {total: {running_gpu_hours: 12}}}",
      {"gpus: 8, runtime: 9h, limit: 1h", listed_job("a", 8, 20'000, 3600), listed_job("b", 8, 20'000, 3600)});
  EXPECT_EQ(simulated.start_s("b"), 21'800);
}

TEST(SlurmLimits, AnExclusiveJobCountsItsOwnCpusOnNodesThatStateNone) {
  const SimulatedRun simulated = under_slurm(
      2, "qos: {normal: {total: {cpus: 20}}}",
      {listed_job("t", 2, 0, 100, "cpus: 14, exclusive: true, array: {tasks: 2}")}, {"pools.main.node.cpus=null"});
  EXPECT_EQ(simulated.start_s("t_1"), 100);
}

TEST(SlurmLimits, ASharedNodeCountsOnce) {
  const SimulatedRun simulated =
      under_slurm(3, "qos: {normal: {per_user: {nodes: 1}}}",
                  {listed_job("t", 2, 0, 100, "user: u, array: {tasks: 5}"), listed_job("other", 8, 1, 10, "user: v")});
  EXPECT_EQ(simulated.start_s("t_3"), 0);
  EXPECT_EQ(simulated.start_s("t_4"), 100);
  EXPECT_EQ(waited_s(simulated, "t_4", WaitCause::kCeiling), 100);
  EXPECT_EQ(simulated.start_s("other"), 1);
}

TEST(SlurmLimits, HoldInEveryPoolOfAPartition) {
  const SimulatedRun simulated = under_slurm(
      1, "partitions: {all: {}}, qos: {normal: {per_job: {gpu_types: {h100: 1}}}}",
      {listed_job("a", 4, 0, 100), listed_job("b", 4, 0, 100)}, {"pools.old={nodes: 1, node: {gpu: a100, gpus: 4}}"});
  EXPECT_EQ(simulated.nodes("a"), std::vector{1});
  EXPECT_EQ(simulated.start_s("b"), simulated.end_s("a"));
}

TEST(SlurmLimits, CountAllComponentsOfAJob) {
  const std::vector each{listed_job("first", 8, 0, 100), listed_job("a", 8, 1, 10, "together: t"),
                         listed_job("b", 8, 1, 10, "together: t")};
  for (const std::string key : {"scheduler.slurm.qos.normal.total.gpus=", "tenants.default.quota.ceiling="}) {
    EXPECT_EQ(under_slurm(4, "", each, {key + "16"}).start_s("a"), 100) << key;
    EXPECT_EQ(under_slurm(4, "", each, {key + "8"}).job("b").state, JobState::kRejected) << key;
  }
}

TEST(SlurmLimits, TooManySubmittedJobsAreRejected) {
  const SimulatedRun simulated =
      under_slurm(1, "qos: {normal: {per_user: {submitted: 1}}}",
                  {listed_job("a", 1, 0, 10), listed_job("b", 1, 5, 10), listed_job("c", 1, 11, 10)});
  EXPECT_THAT(simulated.job("b").reason(), HasSubstr("per_user.submitted"));
  EXPECT_EQ(simulated.start_s("c"), 11);
}

SimulatedRun with_preemption(const std::vector<std::string>& set = {}) {
  return under_slurm(2, "preempt: qos, qos: {low: {}, normal: {priority: 5}, high: {priority: 9, preempt: [low]}}",
                     {listed_job("low", 8, 0, 100, "qos: low"), listed_job("normal", 8, 0, 100),
                      listed_job("other", 8, 5, 100), listed_job("high", 8, 20, 10, "qos: high")},
                     set);
}

TEST(SlurmPreemption, OnlyAListedQosIsPreempted) {
  const SimulatedRun simulated = with_preemption();
  EXPECT_EQ(simulated.start_s("high"), 20);
  EXPECT_EQ(simulated.job("normal").preemptions, 0);
  EXPECT_EQ(simulated.job("low").preemptions, 1);
  EXPECT_EQ(simulated.end_s("low"), 130);
  EXPECT_EQ(with_preemption({"scheduler.slurm.qos.high.preempt=[]"}).start_s("high"), 100);
}

TEST(SlurmPreemption, FollowsTheVictimsQos) {
  EXPECT_EQ(with_preemption({"scheduler.slurm.qos.low.grace=30s"}).start_s("high"), 50);
  EXPECT_EQ(with_preemption({"scheduler.slurm.qos.low.min_run=45s"}).start_s("high"), 45);
  const SimulatedRun cancelled = with_preemption({"scheduler.slurm.qos.low.preempt_mode=cancel"});
  EXPECT_EQ(cancelled.job("low").state, JobState::kPreempted);
  EXPECT_EQ(cancelled.end_s("low"), 20);
  // While the victim is held, the job behind it takes its node.
  const SimulatedRun delayed = with_preemption({"scheduler.preemption.requeue_delay=121s"});
  EXPECT_EQ(delayed.start_s("other"), 30);
  EXPECT_EQ(waited_s(delayed, "low", WaitCause::kHold), 121);
}

TEST(SlurmPreemption, WorksForNodesPinnedInAnyOrder) {
  const SimulatedRun simulated = under_slurm(
      4, "preempt: qos, qos: {normal: {}, high: {preempt: [normal]}}",
      {listed_job("t", 8, 0, 100, "array: {tasks: 4}"), listed_job("high", 16, 5, 10, "qos: high, nodes: [3, 1]")});
  EXPECT_EQ(simulated.start_s("high"), 5);
}

TEST(SlurmPreemption, AClaimDoesNotOutliveItsNode) {
  const SimulatedRun simulated =
      under_slurm(1, "preempt: qos, qos: {normal: {grace: 60s}, high: {preempt: [normal]}}",
                  {listed_job("low", 8, 0, 100), listed_job("cpu", 0, 5, 10, "qos: high, cpus: 8")},
                  {"faults={reprovision: 0s, events: [{at: 30s, node: 0, for: 500s}]}"});
  EXPECT_GE(simulated.start_s("cpu"), 530);
}

// Both small jobs on the first node come first in Slurm's order, but only the job on the second node is in the way.
TEST(SlurmPreemption, SparesJobsThatAreNotOnTheChosenNodes) {
  const SimulatedRun simulated = under_slurm(
      2, "preempt: partition, partitions: {low: {}, high: {tier: 2}, fixed: {preempt_mode: 'off'}}",
      {listed_job("fixed", 4, 0, 100, "partition: fixed"), listed_job("a", 2, 1, 100), listed_job("b", 2, 1, 100),
       listed_job("c", 8, 2, 100), listed_job("high", 8, 5, 10, "partition: high")});
  EXPECT_EQ(simulated.start_s("high"), 5);
  EXPECT_EQ(simulated.job("c").preemptions, 1);
  EXPECT_EQ(simulated.summary.all.preemptions, 1);
}

}  // namespace
}  // namespace tenantsim::testing
