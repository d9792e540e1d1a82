#include <gmock/gmock.h>

#include "tests/models/slurm_fixture.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

SimulatedRun on_hosts(int nodes, const std::vector<std::string>& each, const std::string& policy = "easy") {
  return simulate_yaml(batch(nodes) + jobs(each),
                       {"pools.main.node={gpus: 8, cpus: 64, memory: 512GiB}", "scheduler.policy=" + policy});
}

TEST(JobRequests, CpusMemoryAndExclusiveNodesHoldUnderAnyPolicy) {
  for (const char* policy : {"fifo", "easy", "conservative", "srtf", "fair-share"}) {
    for (const char* greedy : {"cpus: 60", "memory: 500GiB", "exclusive: true"}) {
      const SimulatedRun simulated =
          on_hosts(1, {listed_job("a", 1, 0, 100, greedy), listed_job("b", 1, 1, 200)}, policy);
      EXPECT_EQ(simulated.start_s("b"), 100) << policy << ' ' << greedy;
    }
  }
  EXPECT_EQ(on_hosts(1, {listed_job("a", 1, 0, 100), listed_job("b", 1, 1, 10, "exclusive: true")}).start_s("b"), 100);
}

TEST(JobRequests, ANodeCountSpreadsTheGpus) {
  EXPECT_THAT(on_hosts(4, {listed_job("a", 7, 0, 10, "node_count: 3")}).nodes("a"), ElementsAre(0, 1, 2));
  EXPECT_THAT(refusal(batch(4) + jobs({listed_job("a", 17, 0, 10, "node_count: 2")})),
              HasSubstr("cannot be split over 2 nodes"));
  EXPECT_THAT(refusal(batch(4) + jobs({listed_job("a", 0, 0, 10)})), HasSubstr("needs scheduler.slurm"));
}

TEST(JobRequests, DependenciesOfEachKind) {
  const SimulatedRun simulated = simulate_yaml(
      batch(4) + jobs({listed_job("ok", 1, 5, 100), listed_job("killed", 1, 0, 100, "limit: 50s"),
                       listed_job("a", 1, 0, 1, "after: [ok]"), listed_job("b", 1, 0, 1, "after: ['after:ok']"),
                       listed_job("c", 1, 0, 1, "after: ['afternotok:killed']"),
                       listed_job("d", 1, 0, 1, "after: ['afterany:killed', a]"),
                       listed_job("e", 1, 0, 1, "after: [killed]"), listed_job("f", 1, 0, 1, "after: [e]")}),
      {"scheduler.enforce_limits=true"});
  EXPECT_EQ(simulated.start_s("a"), 105);
  EXPECT_EQ(waited_s(simulated, "a", WaitCause::kHold), 105);
  EXPECT_EQ(simulated.start_s("b"), 5);
  EXPECT_EQ(simulated.start_s("c"), 50);
  EXPECT_EQ(simulated.start_s("d"), 106);
  EXPECT_EQ(simulated.job("e").reason(), "depends on the job killed, which did not complete");
  EXPECT_EQ(simulated.job("f").state, JobState::kRejected);
}

// One task is cancelled when it is preempted, and the other completes.
TEST(JobRequests, AnArrayHasFailedIfAnyTaskHas) {
  const SimulatedRun simulated =
      under_slurm(2, "preempt: qos, preempt_mode: cancel, qos: {normal: {}, high: {preempt: [normal]}}",
                  {listed_job("t", 8, 0, 100, "array: {tasks: 2}"), listed_job("high", 8, 5, 10, "qos: high"),
                   listed_job("mend", 1, 0, 1, "after: ['afternotok:t']"), listed_job("next", 1, 0, 1, "after: [t]")});
  EXPECT_EQ(simulated.start_s("mend"), 100);
  EXPECT_EQ(simulated.job("next").state, JobState::kRejected);
}

TEST(JobRequests, ImpossibleDependenciesAreErrors) {
  EXPECT_THAT(refusal(batch(1) + jobs({listed_job("a", 1, 0, 1, "after: [z]")})),
              HasSubstr("no job or array is called \"z\""));
  EXPECT_THAT(
      refusal(batch(1) + jobs({listed_job("a", 1, 0, 1, "after: [b]"), listed_job("b", 1, 0, 1, "after: [a]")})),
      HasSubstr("wait for each other"));
}

// Five tasks, two at a time, take three rounds. A held job blocks nobody.
TEST(JobRequests, ArraysKeepToTheirThrottleAndJobsToTheirBeginTime) {
  const SimulatedRun simulated =
      on_hosts(1,
               {listed_job("late", 8, 0, 10, "begin: 500s"),
                listed_job("t", 1, 0, 10, "array: {tasks: 5, throttle: 2}"), listed_job("last", 1, 0, 1, "after: [t]")},
               "fifo");
  EXPECT_EQ(simulated.start_s("t_1"), 0);
  EXPECT_EQ(simulated.start_s("t_4"), 20);
  EXPECT_EQ(simulated.start_s("last"), 30);
  EXPECT_EQ(simulated.start_s("late"), 500);
}

TEST(JobRequests, TheOverheadHoldsGpusAndDoesNotCountAgainstTheLimit) {
  const SimulatedRun simulated =
      simulate_yaml(batch(1) + jobs({listed_job("a", 8, 0, 100, "limit: 100s"), listed_job("b", 8, 0, 100)}),
                    {"scheduler.overhead=25s", "scheduler.enforce_limits=true"});
  EXPECT_EQ(simulated.job("a").state, JobState::kCompleted);
  EXPECT_EQ(simulated.start_s("b"), 125);
  EXPECT_EQ(simulated.job("b").attempts.front().lost(), kSecond * 25);
}

}  // namespace
}  // namespace tenantsim::testing
