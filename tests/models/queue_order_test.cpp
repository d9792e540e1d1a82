// Who goes first under a ceiling, under a tenant's own rules, along fallbacks and under a plug-in.

#include <cmath>
#include <functional>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim/error.hpp"
#include "tests/models/job_text.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// Its tenant is its first letter.
/// Overlapping jobs of 4 GPUs, among which one of 8 arrives.
std::string mixed_job_stream() {
  std::vector<std::string> all{tenant_job("a-big", 8, 10, 200), tenant_job("a-short", 2, 20, 30),
                               tenant_job("b", 8, 30, 10)};
  for (int i = 0; i < 6; ++i) all.push_back(tenant_job(fmt::format("a{}", i), 4, 100 * i, 200));
  return batch(4) + "tenants: {a: {quota: {ceiling: 8}}}\n" + jobs(all);
}

TEST(Ceilings, ALargeJobIsNotStarvedByItsTenantsSmallOnes) {
  for (const std::string policy : {"fifo", "easy", "conservative", "multifactor", "fair-share", "drf"}) {
    const SimulatedRun simulated = simulate_yaml(mixed_job_stream(), {"scheduler.policy=" + policy});
    EXPECT_EQ(simulated.start_s("a-big"), 200) << policy;
    EXPECT_EQ(simulated.start_s("b"), 30) << policy;
    const bool backfills = policy == "easy" || policy == "conservative" || policy == "multifactor";
    EXPECT_EQ(simulated.start_s("a-short"), backfills ? 20 : 400) << policy;
  }
  EXPECT_EQ(
      simulate_yaml(mixed_job_stream(), {"tenants.a.quota.floor=8", "scheduler.reclaim_after=0s"}).start_s("a-big"),
      200);
  EXPECT_EQ(simulate_yaml(mixed_job_stream(), {"scheduler.overtake_at_ceiling=true"}).start_s("a-big"), 700);
  EXPECT_EQ(simulate_yaml(mixed_job_stream(), {"scheduler.policy=best-effort-fifo"}).start_s("a-big"), 700);
}

TEST(Ceilings, AUsersCeilingHoldsBackOnlyThatUser) {
  const SimulatedRun simulated =
      simulate_yaml(batch(4) + "tenants: {a/u: {quota: {ceiling: 8}}}\n" +
                    jobs({tenant_job("a1", 4, 0, 100, "user: u"), tenant_job("a2", 8, 1, 100, "user: u"),
                          tenant_job("a3", 4, 2, 100, "user: u"), tenant_job("a4", 4, 3, 100, "user: v")}));
  EXPECT_EQ(simulated.start_s("a3"), 200);
  EXPECT_EQ(simulated.start_s("a4"), 3);
}

// a2 waits for nodes until 100. a3 would fit beside it then, but not under the ceiling.
TEST(Ceilings, BackfillLeavesTheFirstJobItsQuota) {
  const std::string yaml =
      batch(3) + "tenants: {a: {quota: {ceiling: 16}}}\n" +
      jobs({tenant_job("b", 16, 0, 100), tenant_job("a2", 16, 1, 100), tenant_job("a3", 8, 2, 900)});
  for (const std::string policy : {"easy", "conservative"}) {
    EXPECT_EQ(simulate_yaml(yaml, {"scheduler.policy=" + policy}).start_s("a2"), 100) << policy;
  }
}

TEST(Ceilings, ScheduleLikeAClusterOfThatSize) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed, "jobs", 0);
    const auto up_to = [&](std::size_t most) { return 1 + static_cast<int>(random.below(most)); };
    std::vector<std::string> all;
    for (int i = 0, submit_s = 0; i < 40; ++i) {
      const int gpus = up_to(10);
      submit_s += up_to(200);
      all.push_back(tenant_job(fmt::format("a{}", i), gpus, submit_s, up_to(600)));
    }
    const std::string yaml = "pools: {main: {nodes: 12, node: {gpus: 1}}}\nfabric: {fidelity: none}\n" + jobs(all);
    for (const std::string policy : {"scheduler.policy=fifo", "scheduler.policy=easy", "scheduler.policy=sjf"}) {
      const SimulatedRun small = simulate_yaml(yaml, {policy});
      const SimulatedRun capped = simulate_yaml(yaml, {policy, "pools.main.nodes=40", "tenants.a.quota.ceiling=12"});
      for (const JobRecord& record : small.outcome.jobs) {
        ASSERT_EQ(capped.start_s(record.job->name), small.start_s(record.job->name))
            << record.job->name << ", " << policy << ", seed " << seed;
      }
    }
  }
}

TEST(StrictOrder, BlocksOnlyItsOwnTenantWhateverTheBackfill) {
  for (const std::string policy : {"best-effort-fifo", "easy", "conservative"}) {
    const SimulatedRun simulated = simulate_yaml(
        mixed_job_stream(), {"scheduler.policy=" + policy, "tenants.lab.strict_order=true", "tenants.a.parent=lab"});
    EXPECT_EQ(simulated.start_s("a-big"), 200) << policy;
    EXPECT_EQ(simulated.start_s("a-short"), 400) << policy;
    EXPECT_EQ(simulated.start_s("a1"), 400) << policy;
    EXPECT_EQ(simulated.start_s("b"), 30) << policy;
  }
  const SimulatedRun full =
      simulate_yaml(mixed_job_stream(), {"scheduler.policy=best-effort-fifo", "pools.main.nodes=1",
                                         "tenants.a={strict_order: true, quota: {ceiling: 99}}"});
  EXPECT_EQ(full.start_s("a-big"), 200);
}

TEST(Priorities, EvictToMakeRoomUnderACeiling) {
  const std::string yaml = batch(1) + "tenants: {a: {quota: {ceiling: 5}}}\n" +
                           jobs({tenant_job("b", 2, 0, 900), tenant_job("a1", 2, 0, 900), tenant_job("a2", 2, 1, 900),
                                 tenant_job("a3", 3, 20, 50, "priority: 4")});
  EXPECT_EQ(simulate_yaml(yaml).start_s("a3"), 900);
  for (const char* rule : {"scheduler.preemption.by_priority=true", "tenants.a.preempt_own=true"}) {
    for (const std::string policy : {"fifo", "easy", "conservative", "best-effort-fifo"}) {
      const SimulatedRun simulated = simulate_yaml(yaml, {rule, "scheduler.policy=" + policy});
      EXPECT_EQ(simulated.start_s("a3"), 20) << rule << policy;
      EXPECT_EQ(simulated.job("a2").preemptions, 1) << rule << policy;
      EXPECT_EQ(simulated.summary.all.preemptions, 1) << rule << policy;
    }
    EXPECT_EQ(simulate_yaml(yaml, {rule, "scheduler.preemption.grace=5s"}).start_s("a3"), 25) << rule;
    EXPECT_EQ(simulate_yaml(yaml, {rule, "workload.jobs.1.priority=4", "workload.jobs.3.gpus=4"}).start_s("a3"), 900)
        << rule;
  }
  EXPECT_EQ(simulate_yaml(yaml, {"tenants.a.preempt_own=true", "workload.jobs.0.gpus=6"}).job("b").preemptions, 0);
}

TEST(Reclaim, EvictsOnlyAsTheTenantsRuleSays) {
  const std::string yaml = batch(1) + "tenants: {b: {quota: {floor: 8}}}\n" +
                           jobs({tenant_job("a", 8, 0, 5000), tenant_job("b", 8, 10, 10)});
  EXPECT_EQ(simulate_yaml(yaml, {"tenants.b.reclaim=any"}).start_s("b"), 610);
  EXPECT_EQ(simulate_yaml(yaml, {"tenants.b.reclaim=never", "workload.jobs.1.priority=1"}).start_s("b"), 5000);
  EXPECT_EQ(simulate_yaml(yaml, {"tenants.b.reclaim=lower-priority"}).start_s("b"), 5000);
  EXPECT_EQ(simulate_yaml(yaml, {"tenants.b.reclaim=lower-priority", "workload.jobs.1.priority=1"}).start_s("b"), 610);
}

TEST(Conservative, NoSlotHoldsAgainstAJobThatOutranksIt) {
  const std::string yaml = batch(1) + jobs({tenant_job("a1", 8, 0, 100), tenant_job("a2", 8, 0, 100),
                                            tenant_job("a3", 8, 0, 100), tenant_job("b", 8, 50, 100)});
  EXPECT_EQ(simulate_yaml(yaml, {"scheduler.policy=conservative"}).start_s("b"), 300);
  EXPECT_EQ(simulate_yaml(yaml, {"scheduler.policy=conservative", "workload.jobs.3.priority=1"}).start_s("b"), 100);
  EXPECT_EQ(simulate_yaml(yaml, {"scheduler.policy=fair-share", "scheduler.backfill=conservative"}).start_s("b"), 100);
}

TEST(Fallbacks, AreTriedInTurnAndTakeWhatIsTooLarge) {
  const std::string yaml =
      "pools: {x: {nodes: 1}, y: {nodes: 1}, z: {nodes: 2}}\nfabric: {fidelity: none}\n"
      "scheduler: {fallback: {x: y, y: z, z: x}}\n" +
      jobs({tenant_job("a1", 8, 0, 100), tenant_job("a2", 8, 0, 100), tenant_job("a3", 8, 0, 100),
            tenant_job("a4", 16, 10, 100), tenant_job("a5", 24, 0, 1)});
  const SimulatedRun simulated = simulate_yaml(yaml);
  EXPECT_EQ(simulated.nodes("a2"), std::vector{1});
  EXPECT_EQ(simulated.nodes("a3"), std::vector{2});
  EXPECT_EQ(simulated.start_s("a3"), 0);
  EXPECT_EQ(simulated.start_s("a4"), 100);
  EXPECT_EQ(simulated.job("a5").reason(), "needs 24 GPUs, and the pool x has 8");
}

/// The longest wait for its length first.
struct ByExpansion : QueueOrder {
  bool changes() const override { return true; }
  double current_rank(const JobStatus& status, double /*rank*/) override {
    return -(view->now() - status.queued_at).seconds() / status.limit.seconds();
  }
};

TEST(Parts, AnOrderThatChangesRanksEveryJob) {
  const auto install = [](SchedulerParts& parts) { parts.order = std::make_unique<ByExpansion>(); };
  const SimulatedRun simulated =
      simulate_yaml(batch(1) + jobs({tenant_job("a1", 8, 0, 500), tenant_job("a2", 8, 1, 9000),
                                     tenant_job("a3", 8, 2, 50), tenant_job("a4", 8, 3, 5)}),
                    {}, {.edit_scheduler = install});
  EXPECT_EQ(simulated.start_s("a4"), 500);
  EXPECT_EQ(simulated.start_s("a3"), 505);
  EXPECT_EQ(simulated.start_s("a2"), 555);
}

struct NanLater : QueueOrder {
  bool changes() const override { return true; }
  double current_rank(const JobStatus& /*job*/, double /*rank*/) override { return std::nan(""); }
};

struct NanWhileRunning : QueueOrder {
  std::optional<double> running_rank(const RunningJob& /*job*/) override { return std::nan(""); }
};

struct NanVictims : VictimChoice {
  double rank(const RunningJob& /*job*/) override { return std::nan(""); }
  bool may_evict(const JobStatus& /*blocked*/, const RunningJob& /*victim*/) override { return true; }
};

/// Holds the job a2 until a time, and looks again at intervals.
struct HoldUntil : Admission {
  HoldUntil(Time end, Duration interval) : until(end), every(interval) {}
  bool holds(const JobStatus& status) override {
    if (status.job->name != "a2" || view->now() >= until) return false;
    view->wake_at(view->now() + every);
    return true;
  }
  Time until;
  Duration every;
};

/// When a2 starts, or the error with which the run ends.
std::string schedule_under(const std::function<void(SchedulerParts&)>& edit) {
  const auto install = [&](SchedulerParts& parts) {
    parts.name = "mine";
    parts.order_preempts = parts.victims_preempt = true;
    edit(parts);
  };
  try {
    return fmt::format("{}", simulate_yaml(batch(1) + jobs({tenant_job("a1", 8, 0, 50), tenant_job("a2", 8, 1, 5)}), {},
                                           {.edit_scheduler = install})
                                 .start_s("a2"));
  } catch (const RunError& error) {
    return error.what();
  }
}

TEST(Parts, ARankThatIsNoNumberEndsTheRun) {
  const auto named = AllOf(HasSubstr("of \"mine\" gave the job \"a1\""), HasSubstr("not a number"));
  EXPECT_THAT(schedule_under([](SchedulerParts& parts) { parts.order = std::make_unique<NanLater>(); }), named);
  EXPECT_THAT(schedule_under([](SchedulerParts& parts) { parts.order = std::make_unique<NanWhileRunning>(); }), named);
  EXPECT_THAT(schedule_under([](SchedulerParts& parts) { parts.victims = std::make_unique<NanVictims>(); }), named);
}

TEST(Parts, AJobThatIsHeldForEverEndsTheRun) {
  const auto held = [](Time until, Duration every) {
    return schedule_under([&](SchedulerParts& parts) { parts.admission = std::make_unique<HoldUntil>(until, every); });
  };
  for (const Duration every : {kNever, kHour, kMicrosecond}) {
    EXPECT_THAT(held(kNever, every), HasSubstr("the admission rule of \"mine\" holds the job \"a2\" for ever"));
  }
  EXPECT_EQ(held(kDay * 2, kSecond), "172800");
}

TEST(Ceilings, AVictimInItsGraceTimeDoesNotMoveToASpareOnQuotaThatIsPromised) {
  const SimulatedRun run =
      simulate_yaml(batch(3) + "tenants: {a: {quota: {ceiling: 8}}}\nfaults: {events: [{at: 20s, node: 0}]}\n" +
                        jobs({"id: victim, tenant: a, gpus: 8, runtime: 1h",
                              "id: urgent, tenant: a, gpus: 8, submit: 9s, runtime: 100s, priority: 1"}),
                    {"pools.main.spares=1", "scheduler.preemption={by_priority: true, grace: 1m}"});
  EXPECT_EQ(run.job("victim").attempts.at(1).start.seconds(), run.end_s("urgent"));
}

// The services leave a GPU free on each of four nodes, and those are of no use to `head`.
TEST(Conservative, AJobOfWholeNodesDoesNotTakeOneThatTheFirstJobNeeds) {
  const SimulatedRun run =
      simulate_yaml(batch(4) + "services: {chat: {tenant: s, gpus: 3, replicas: 4}}\n" +
                        jobs({"gpus: 8, runtime: 100s", "id: head, gpus: 12, submit: 1s, runtime: 9s",
                              "id: long, gpus: 4, submit: 2s, runtime: 1h"}),
                    {"scheduler.policy=conservative", "pools.main.nodes=7", "pools.main.node.gpus=4"});
  EXPECT_EQ(run.start_s("head"), 100);
}

}  // namespace
}  // namespace tenantsim::testing
