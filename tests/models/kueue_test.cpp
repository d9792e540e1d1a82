// Kueue's rules, on situations like those of its documentation and its own tests. Unless a test says otherwise, each
// node has one GPU, so that only quotas matter.

#include <array>
#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/models/slurm_fixture.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

/// `tenants` is the inside of that section. Each job is "ID TENANT GPUS SUBMIT" and any other keys, and runs for 1000 s
/// unless they say otherwise.
SimulatedRun under_kueue(const std::string& tenants, const std::vector<std::string>& listed,
                         const std::vector<std::string>& set = {}) {
  std::vector<std::string> each;
  each.reserve(listed.size());
  for (const std::string& job : listed) {
    std::istringstream words(job);
    std::array<std::string, 5> part;
    words >> part[0] >> part[1] >> part[2] >> part[3];
    std::getline(words, part[4]);
    each.push_back(fmt::format("id: {}, tenant: {}, gpus: {}, submit: {}s, {}{}", part[0], part[1], part[2], part[3],
                               job.find("runtime") == std::string::npos ? "runtime: 1000s, " : "", part[4]));
  }
  return simulate_yaml(fmt::format("pools: {{main: {{nodes: 32, node: {{gpus: 1}}}}}}\nfabric: {{fidelity: none}}\n"
                                   "scheduler: {{kueue: {{}}}}\ntenants: {{{}}}\n{}",
                                   tenants, jobs(each)),
                       set);
}

std::string member(const std::string& name, int floor, const std::string& more = "",
                   const std::string& cohort = "lab") {
  return fmt::format(", {}: {{parent: {}, quota: {{floor: {}}}, {}}}", name, cohort, floor, more);
}

std::string root_cohort(int quota) { return fmt::format("lab: {{quota: {{floor: {0}, ceiling: {0}}}}}", quota); }

std::vector<std::string> evicted_jobs(const SimulatedRun& run) {
  std::vector<std::string> names;
  names.reserve(run.outcome.evictions.size());
  for (const EvictionRecord& eviction : run.outcome.evictions)
    names.push_back(run.outcome.jobs[eviction.job.index()].job->name);
  return names;
}

TEST(Kueue, AQueueBorrowsWhatItsLimitAndTheLendersAllow) {
  const auto largest = [](const std::string& of_a, const std::string& of_b) {
    const std::string tenants = root_cohort(21) + fmt::format(
                                                      ", a: {{parent: lab, quota: {{floor: 9, {}}}}}, b: "
                                                      "{{parent: lab, quota: {{floor: 12, {}}}}}",
                                                      of_a, of_b);
    std::vector<std::string> listed;
    listed.reserve(25);
    for (int i = 0; i < 25; ++i) listed.push_back(fmt::format("j{} a 1 0", i));
    return std::ranges::count(under_kueue(tenants, listed).outcome.jobs, Time{}, &JobRecord::first_start);
  };
  EXPECT_EQ(largest("", ""), 21);
  EXPECT_EQ(largest("borrowing_limit: 1", ""), 10);
  EXPECT_EQ(largest("", "lending_limit: 3"), 12);
}

// The branch has its queue's 2 and 4 of its own, and lends 1 of the 6. The root has 2 more.
TEST(Kueue, ACohortHasQuotaAndLimitsOfItsOwn) {
  const std::string tenants = root_cohort(8) +
                              ", branch: {parent: lab, quota: {floor: 6, borrowing_limit: 1, lending_limit: 1}}" +
                              member("in", 2, "", "branch") + member("out", 0);
  const SimulatedRun run = under_kueue(tenants, {"a in 7 0", "b in 8 0", "c out 3 0", "d out 4 0"});
  EXPECT_EQ(run.start_s("a") + run.start_s("c"), 1000);
  EXPECT_EQ(run.job("b").state, JobState::kRejected);
  EXPECT_EQ(run.job("d").state, JobState::kRejected);
}

TEST(Kueue, StrictFifoBlocksItsQueueInEveryFlavorAndBestEffortDoesNot) {
  const std::vector<std::string> listed{"first a 3 0", "big a 4 1", "small a 1 2",
                                        "urgent a 1 3 priority: 1, runtime: 5s"};
  const SimulatedRun strict = under_kueue("a: {quota: {floor: 4, ceiling: 4}, strict_order: true}", listed);
  EXPECT_EQ(strict.start_s("urgent"), 3);
  EXPECT_EQ(strict.start_s("big"), 1000);
  EXPECT_EQ(strict.start_s("small"), 2000);
  EXPECT_EQ(waited_s(strict, "big", WaitCause::kCeiling), 999);
  EXPECT_EQ(waited_s(strict, "small", WaitCause::kQueueOrder), 998 - 5);
  EXPECT_EQ(under_kueue("a: {quota: {floor: 4, ceiling: 4}}", listed).start_s("small"), 2);
}

TEST(Kueue, AHeadThatNeedNotBorrowGoesBeforeAnOlderAndHigherOne) {
  const SimulatedRun run = under_kueue(root_cohort(8) + member("a", 2) + member("b", 6, "reclaim: never"),
                                       {"all a 8 0", "borrows a 4 1 priority: 9", "own b 6 2"});
  EXPECT_EQ(run.start_s("own"), 1000);
  EXPECT_EQ(run.start_s("borrows"), 2000);
}

// While b waits for the 2 that a has borrowed, nobody may borrow b's idle 4, unless b could take them back.
TEST(Kueue, ABlockedStrictHeadKeepsItsQuotaFromBorrowers) {
  const auto second_start = [](const std::string& reclaim) {
    return under_kueue(root_cohort(8) + member("a", 2) + member("b", 6, "strict_order: true, reclaim: " + reclaim),
                       {"first a 4 0", "own b 6 1", "second a 2 2"}, {"scheduler.preemption.min_run=1h"})
        .start_s("second");
  };
  EXPECT_EQ(second_start("never"), 1000);
  EXPECT_EQ(second_start("any"), 2);
}

TEST(Kueue, WithinAQueueTheLowestAndLatestGoAndNoMoreThanNeeded) {
  const auto victims = [](const std::string& rules, const std::string& last) {
    return evicted_jobs(
        under_kueue(fmt::format("a: {{quota: {{floor: 8, ceiling: 8}}, {}}}", rules),
                    {"low a 1 0 priority: -1", "old a 2 1", "new a 2 2", "big a 3 3 priority: 1", last}));
  };
  EXPECT_THAT(victims("", "x a 1 9 priority: 5"), IsEmpty());
  EXPECT_THAT(victims("preempt_own: true", "x a 1 9 priority: 5"), ElementsAre("low"));
  EXPECT_THAT(victims("preempt_own: true", "x a 2 9 priority: 5"), ElementsAre("new"));  // `low` is put back.
  EXPECT_THAT(victims("preempt_own: true", "x a 3 9 priority: 5"), UnorderedElementsAre("low", "new"));
  EXPECT_THAT(victims("preempt_own: true", "x a 6 9 priority: 1"), IsEmpty());
}

// `small` has overtaken `big`, and is in its way once `first` ends. It then goes before `later` again.
TEST(Kueue, AnOlderJobMayPreemptNewerOnesWhichKeepTheirPlace) {
  const std::vector<std::string> listed{"first a 2 0 runtime: 100s", "big a 4 1", "small a 2 2", "later a 3 3"};
  const std::string queue = "a: {quota: {floor: 4, ceiling: 4}, preempt_own: true}";
  EXPECT_EQ(under_kueue(queue, listed).start_s("big"), 1002);
  const SimulatedRun run = under_kueue(queue, listed, {"tenants.a.kueue.preempt_newer=true"});
  EXPECT_EQ(run.start_s("big"), 100);
  EXPECT_EQ(run.job("small").attempts.at(1).start.seconds(), 1100);
  EXPECT_EQ(run.start_s("later"), 2100);
}

TEST(Kueue, ReclaimTakesOnlyBorrowersAndOnlyAsThePolicySays) {
  const auto run = [](const std::string& reclaim, const std::string& last) {
    return under_kueue(root_cohort(8) + member("a", 2) + member("b", 2) + member("c", 4, "reclaim: " + reclaim),
                       {"a1 a 2 0", "a2 a 2 1 priority: 1", "a3 a 2 2 priority: 2", "b1 b 2 3 priority: -5", last});
  };
  EXPECT_THAT(evicted_jobs(run("any", "x c 4 9")), UnorderedElementsAre("a1", "a2"));
  EXPECT_EQ(run("any", "x c 4 9").outcome.evictions.at(0).cause, EvictionCause::kReclaim);
  EXPECT_THAT(evicted_jobs(run("any", "x c 5 9")), IsEmpty());
  EXPECT_THAT(evicted_jobs(run("never", "x c 2 9 priority: 9")), IsEmpty());
  EXPECT_THAT(evicted_jobs(run("lower-priority", "x c 2 9 priority: 1")), ElementsAre("a1"));
  EXPECT_THAT(evicted_jobs(run("lower-priority", "x c 4 9 priority: 1")), IsEmpty());
}

TEST(Kueue, ABorrowerPreemptsOnlyUpToTheThreshold) {
  const auto victims = [](const std::string& kueue) {
    return evicted_jobs(under_kueue(root_cohort(6) + member("a", 0) + member("b", 1, "kueue: {" + kueue + "}"),
                                    {"low a 2 0 priority: 1", "mid a 4 1 priority: 2", "x b 4 9 priority: 3"}));
  };
  EXPECT_THAT(victims(""), IsEmpty());
  EXPECT_THAT(victims("preempt_to_borrow: true"), ElementsAre("mid"));
  EXPECT_THAT(victims("preempt_to_borrow: true, max_priority_threshold: 1"), IsEmpty());
}

TEST(Kueue, AQueueReclaimsItsCohortsQuotaFromOutsideThatCohortOnly) {
  const std::string tenants = root_cohort(4) + ", branch: {parent: lab, quota: {floor: 4}}" +
                              member("in", 0, "", "branch") + member("sibling", 0, "", "branch") + member("out", 0);
  EXPECT_THAT(evicted_jobs(under_kueue(tenants, {"o out 4 0 priority: 9", "x in 4 1"})), ElementsAre("o"));
  EXPECT_THAT(evicted_jobs(under_kueue(tenants, {"s sibling 4 0", "x in 4 1"})), IsEmpty());
}

TEST(Kueue, FlavorsFollowEachQueuesOrderAndFungibility) {
  // In `main`, the job can borrow b's quota if `b1` is absent, and otherwise preempt. `spot` is nodes 32 to 39.
  const auto pool_of_x = [](const std::string& kueue, bool b_is_busy, int own_spot) {
    const std::string tenants = fmt::format(
        "lab: {{quota: {{pools: {{main: {{ceiling: 4}}, spot: {{ceiling: 2}}}}}}}}, "
        "a: {{parent: lab, preempt_own: true, quota: {{pools: {{main: {{floor: 2}}, spot: {{floor: {}}}}}}}, kueue: "
        "{{{}}}}}, "
        "b: {{parent: lab, quota: {{pools: {{main: {{floor: 2}}}}}}}}",
        own_spot, kueue);
    const SimulatedRun run =
        under_kueue(tenants, {"a1 a 2 0 pool: main", b_is_busy ? "b1 b 2 0" : "b1 b 2 9000", "x a 2 5 priority: 1"},
                    {"pools.spot={nodes: 8, node: {gpus: 1}}", "scheduler.fallback.main=spot"});
    EXPECT_EQ(run.start_s("x"), 5);
    return run.nodes("x").front() < 32 ? "main" : "spot";
  };
  EXPECT_STREQ(pool_of_x("", false, 2), "main");
  EXPECT_STREQ(pool_of_x("flavors: [spot, main]", false, 2), "spot");
  EXPECT_STREQ(pool_of_x("when_can_borrow: try-next", false, 2), "spot");
  EXPECT_STREQ(pool_of_x("when_can_borrow: try-next", false, 0), "main");  // It would borrow in both.
  EXPECT_STREQ(pool_of_x("", true, 2), "spot");
  EXPECT_STREQ(pool_of_x("when_can_preempt: stop", true, 2), "main");
  EXPECT_STREQ(pool_of_x("when_can_borrow: try-next", true, 0), "spot");
  EXPECT_STREQ(pool_of_x("when_can_borrow: try-next, prefer: preemption", true, 0), "main");
}

TEST(Kueue, AJobThatNamesAPoolStaysInIt) {
  const SimulatedRun run = under_kueue("a: {}", {"all a 32 0", "any a 1 1", "named a 1 2 pool: main"},
                                       {"pools.spot={nodes: 8, node: {gpus: 1}}", "scheduler.fallback.main=spot"});
  EXPECT_EQ(run.start_s("any"), 1);
  EXPECT_EQ(run.start_s("named"), 1000);
}

/// How many of the 12 GPUs each of a and b has at 100 s. Both submit 12 jobs of one, a at 0 s and b at `b_submit_s`.
std::vector<int> fair_split(int b_submit_s, const std::vector<std::string>& set) {
  std::vector<std::string> listed;
  listed.reserve(24);
  for (int i = 0; i < 24; ++i)
    listed.push_back(i < 12 ? fmt::format("a{} a 1 0", i) : fmt::format("b{} b 1 {}", i, b_submit_s));
  const SimulatedRun run = under_kueue(root_cohort(12) + member("a", 0) + member("b", 0, "share: 3"), listed, set);
  std::vector<int> held(2);
  for (const JobRecord& record : run.outcome.jobs) {
    for (const Attempt& attempt : record.attempts)
      held[record.job->name[0] == 'a' ? 0 : 1] += attempt.start < kSecond * 100 && attempt.end > kSecond * 100 ? 1 : 0;
  }
  return held;
}

TEST(Kueue, FairSharingAdmitsAndPreemptsByWeight) {
  const std::string on = "scheduler.kueue.fair_sharing=true";
  EXPECT_THAT(fair_split(0, {}), ElementsAre(6, 6));  // Each cycle admits the head of each queue.
  EXPECT_THAT(fair_split(0, {on}), ElementsAre(3, 9));
  EXPECT_THAT(fair_split(10, {}), ElementsAre(12, 0));
  EXPECT_THAT(fair_split(10, {on}), ElementsAre(3, 9));
  EXPECT_THAT(fair_split(10, {on, "tenants.b.reclaim=never"}), ElementsAre(12, 0));
}

// With 3 GPUs, b's share is below the 4 that a has, and above the 0 that a would be left with.
TEST(Kueue, TheTwoStrategiesOfFairSharingDiffer) {
  const auto victims = [](const std::string& strategy) {
    return evicted_jobs(under_kueue(root_cohort(4) + member("a", 0) + member("b", 0), {"old a 4 0", "x b 3 1"},
                                    {"scheduler.kueue={fair_sharing: true, fair_preemption: " + strategy + "}"}));
  };
  EXPECT_THAT(victims("final-share"), IsEmpty());
  EXPECT_THAT(victims("initial-share"), ElementsAre("old"));
  EXPECT_THAT(victims("both"), ElementsAre("old"));
}

TEST(Kueue, CpusAndMemoryHaveQuotasToo) {
  const std::string queue = "a: {quota: {floor: 8, ceiling: 8}, kueue: {cpus: {nominal: 10}, memory: {nominal: 1TB}}}";
  const SimulatedRun run = under_kueue(queue, {"a a 1 0 cpus: 6", "b a 1 1 cpus: 6", "c a 2 2 memory: 700GB",
                                               "d a 1 3 memory: 700GB", "e a 1 4", "f a 1 5 cpus: 11"});
  EXPECT_EQ(run.start_s("b"), 1000);
  EXPECT_EQ(run.start_s("d"), 1002);
  EXPECT_EQ(run.start_s("e"), 4);
  EXPECT_THAT(run.job("f").reason(), HasSubstr("more CPUs"));
}

// Each of two nodes is left with 4 of its 8 GPUs free.
TEST(Kueue, UnderATopologyAJobIsAdmittedOnlyWhenTheNodesHoldIt) {
  const auto run = [](const std::string& rules) {
    return under_kueue(
        "a: {quota: {floor: 16, ceiling: 16}, " + rules + "}",
        {"l a 4 0 nodes: [0]", "r a 4 1 nodes: [1]", "whole a 8 2 priority: 1", "small a 4 3 runtime: 9s"},
        {"pools.main={nodes: 2, node: {gpus: 8}}", "scheduler.kueue.topology_aware=true"});
  };
  EXPECT_EQ(run("").start_s("whole"), 1000);
  EXPECT_EQ(run("").start_s("small"), 3);
  EXPECT_EQ(waited_s(run(""), "whole", WaitCause::kFragmentation), 998 - 9);
  EXPECT_THAT(evicted_jobs(run("preempt_own: true")), ElementsAre("r"));
}

TEST(Kueue, WithoutATopologyAJobHoldsItsQuotaWhileItWaitsForNodes) {
  const auto run = [](const std::string& last) {
    return under_kueue(
        "a: {quota: {floor: 16, ceiling: 16}, preempt_own: true}",
        {"l a 4 0 nodes: [0], priority: 1", "r a 4 1 nodes: [1], priority: 1", "whole a 8 2 priority: 1", last},
        {"pools.main={nodes: 2, node: {gpus: 8}}"});
  };
  const SimulatedRun behind = run("small a 4 3");
  EXPECT_EQ(waited_s(behind, "whole", WaitCause::kFragmentation), 998);
  EXPECT_EQ(waited_s(behind, "small", WaitCause::kCeiling), 997);
  // The last to be admitted loses its quota, and no running job is evicted.
  const SimulatedRun ahead = run("small a 4 3 priority: 2");
  EXPECT_EQ(ahead.start_s("small"), 3);
  EXPECT_THAT(evicted_jobs(ahead), IsEmpty());
}

// The two latest jobs are on different nodes.
TEST(Kueue, OnlyUnderATopologyDoVictimsHaveToFreeWholeNodes) {
  const auto run = [](const std::string& is_aware) {
    return under_kueue("a: {quota: {floor: 16, ceiling: 16}, preempt_own: true}",
                       {"l1 a 4 0 nodes: [0]", "r1 a 4 1 nodes: [1]", "l2 a 4 2 nodes: [0]", "r2 a 4 3 nodes: [1]",
                        "x a 8 9 priority: 1"},
                       {"pools.main={nodes: 2, node: {gpus: 8}}", "scheduler.kueue.topology_aware=" + is_aware});
  };
  EXPECT_THAT(evicted_jobs(run("true")), UnorderedElementsAre("r1", "r2"));
  EXPECT_EQ(run("true").start_s("x"), 9);
  EXPECT_THAT(evicted_jobs(run("false")), UnorderedElementsAre("l2", "r2"));
  EXPECT_EQ(run("false").start_s("x"), 1000);
}

// The first victim frees enough for both jobs.
TEST(Kueue, VictimsHaveTheirGraceAndNobodyPreemptsTwiceForTheSameRoom) {
  const SimulatedRun run =
      under_kueue(root_cohort(8) + member("a", 0) + member("b", 8), {"old a 4 0", "new a 4 1", "x b 2 10", "y b 2 20"},
                  {"pools.main.nodes=8", "scheduler.preemption.grace=30s"});
  EXPECT_THAT(evicted_jobs(run), ElementsAre("new"));
  EXPECT_EQ(run.start_s("x"), 40);
  EXPECT_EQ(run.start_s("y"), 40);
  EXPECT_EQ(under_kueue(root_cohort(8) + member("a", 0) + member("b", 8), {"old a 8 0", "x b 2 10"},
                        {"scheduler.preemption.min_run=5m"})
                .start_s("x"),
            300);
}

TEST(Kueue, TopLevelFloorsShareTheCluster) {
  const SimulatedRun run = under_kueue("a: {quota: {floor: 8}}", {"guest other 32 0", "x a 8 5", "late other 32 6"});
  EXPECT_EQ(run.start_s("x"), 5);
  EXPECT_EQ(waited_s(run, "late", WaitCause::kCeiling), 0);
}

TEST(Kueue, EmergenciesAndReservationsBypassIt) {
  const std::string queue = "a: {quota: {floor: 8, ceiling: 8}}";
  const SimulatedRun urgent = under_kueue(queue, {"all a 8 0", "fix a 8 5 class: emergency"}, {"pools.main.nodes=8"});
  EXPECT_EQ(urgent.start_s("fix"), 5);
  EXPECT_EQ(urgent.end_s("all"), 2005);

  // `booked` counts against the quota once its reservation ends, at 500 s.
  const SimulatedRun run = under_kueue(
      queue, {"long a 8 0 runtime: 200s", "short a 8 0 runtime: 50s", "booked a 8 0 reservation: r", "after a 8 600"},
      {"pools.main.nodes=16", "scheduler.kueue.topology_aware=true",
       "reservations.r={tenant: a, gpus: 16, start: 100s, length: 400s}"});
  EXPECT_EQ(run.start_s("short"), 0);
  EXPECT_EQ(run.start_s("booked"), 100);
  EXPECT_EQ(waited_s(run, "long", WaitCause::kReservation), 450);
  EXPECT_EQ(run.start_s("long"), 1100);
}

TEST(Kueue, PartsOfGpusAddUpAndUsersCeilingsAndBudgetsHold) {
  const SimulatedRun parts = under_kueue("a: {quota: {floor: 1, ceiling: 1}}",
                                         {"p a 1 0 fraction: 0.5", "q a 1 1 fraction: 0.5", "r a 1 2 fraction: 0.5"});
  EXPECT_EQ(parts.start_s("q"), 1);
  EXPECT_GE(parts.start_s("r"), 1000);
  const SimulatedRun user =
      under_kueue("a: {}, a/ana: {quota: {ceiling: 2}}", {"p a 2 0 user: ana", "q a 2 1 user: ana", "r a 2 2"});
  EXPECT_EQ(user.start_s("r"), 2);
  EXPECT_EQ(waited_s(user, "q", WaitCause::kCeiling), 999);
  const SimulatedRun paid =
      under_kueue("a: {quota: {budget: {gpu_hours: 1, per: 1h}}}", {"p a 3 0", "q a 3 1", "r a 3 2 runtime: 9s"});
  EXPECT_EQ(paid.start_s("q"), 3600);
  EXPECT_EQ(paid.start_s("r"), 2);
}

TEST(Kueue, AJobWaitsForARepair) {
  const SimulatedRun run = under_kueue("a: {quota: {floor: 32, ceiling: 32}}", {"x a 32 10"},
                                       {"faults.events=[{at: 5s, node: 0, for: 95s}]"});
  EXPECT_EQ(run.start_s("x"), 100);
  EXPECT_EQ(waited_s(run, "x", WaitCause::kOutage), 90);
}

TEST(Kueue, AnAutoscaledServiceReclaimsItsQuota) {
  const auto most_replicas = [](const std::string& reclaim) {
    return under_kueue(root_cohort(4) + member("a", 0) + member("web", 4, "reclaim: " + reclaim),
                       {"x a 4 0 runtime: 2d"},
                       {"duration=1d",
                        "services.chat={tenant: web, gpus: 1, replicas: 1, autoscale: {max_replicas: 9}, "
                        "requests: {per_second: 200, peak_hour: 12, daily_swing: 1}}"})
        .summary.operations.services.at(0)
        .value.most_replicas;
  };
  EXPECT_EQ(most_replicas("any"), 1 + 4);
  EXPECT_EQ(most_replicas("never"), 1);
}

TEST(Kueue, ContradictionsAreRefusedAndIdleSettingsNoted) {
  const std::string yaml = batch(2) + "tenants: {a: {}}\n" + jobs({"tenant: a, gpus: 1, runtime: 1h"});
  EXPECT_THAT(refusal(yaml, {"scheduler.kueue={}", "scheduler.slurm={}"}), HasSubstr("one scheduler"));
  EXPECT_THAT(refusal(yaml, {"scheduler.kueue={}", "tenants.a.kueue.flavors=[mian]"}), HasSubstr("mian"));
  EXPECT_THAT(refusal(yaml, {"scheduler.kueue={}", "workload.jobs.0.qos=high"}), HasSubstr("priority_classes has no"));
  EXPECT_THAT(refusal(yaml, {"scheduler.kueue={}", "pools.b={nodes: 1}", "tenants.a.quota.floor=1",
                             "tenants.c.quota.pools.b.floor=1"}),
              HasSubstr("cannot have both"));
  const auto noted = [&](const std::vector<std::string>& set) {
    std::vector<std::string> keys;
    for (const SimulatedRun run = simulate_yaml(yaml, set); const UnusedSetting& note : run.setup->unused())
      keys.push_back(note.key);
    return keys;
  };
  EXPECT_THAT(noted({"tenants.a.kueue.stopped=true"}), ::testing::Contains("tenants.a.kueue"));
  EXPECT_THAT(
      noted({"scheduler.kueue={}", "scheduler.preemption.by_priority=true", "tenants.a.kueue.preempt_newer=true"}),
      ::testing::IsSupersetOf({"scheduler.preemption.by_priority", "tenants.a.kueue.preempt_newer"}));
}

TEST(Kueue, AVictimInAnotherFlavorMakesNoRoomUnderAPoolsCeiling) {
  const SimulatedRun run = under_kueue(
      "a: {quota: {floor: 8, ceiling: 8, pools: {other: {ceiling: 4}}}, preempt_own: true, kueue: {flavors: [main, "
      "other]}}",
      {"first a 4 0 pool: other, priority: 9", "low a 4 0", "second a 4 10 pool: other, priority: 9"},
      {"pools.other={nodes: 8, node: {gpus: 1}}"});
  EXPECT_EQ(run.start_s("second"), 1000);
  EXPECT_EQ(run.job("low").preemptions, 0);
}

}  // namespace
}  // namespace tenantsim::testing
