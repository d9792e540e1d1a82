#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/models/job_text.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// `count` like jobs of the tenant with this letter, a second apart.
std::vector<std::string> many(char tenant, int count, int gpus, int from_s, std::vector<std::string> before = {}) {
  for (int i = 0; i < count; ++i)
    before.push_back(tenant_job(fmt::format("{}{}", tenant, i), gpus, from_s + i, 10'000));
  return before;
}

double waited(const SimulatedRun& simulated, const std::string& name, WaitCause cause) {
  return simulated.job(name).waited[static_cast<std::size_t>(cause)].seconds();
}

LedgerRow ledger(const SimulatedRun& simulated, const std::string& account) {
  const std::vector<LedgerRow> rows = ledger_of(*simulated.setup, simulated.outcome);
  return *std::ranges::find(rows, account, &LedgerRow::account);
}

TEST(Quotas, ACeilingHoldsBackOnlyItsOwnTenant) {
  const SimulatedRun simulated = simulate_yaml(batch(4) + "tenants: {a: {quota: {ceiling: 16}}}\n" +
                                               jobs({tenant_job("a1", 16, 0, 100), tenant_job("a2", 8, 1, 100),
                                                     tenant_job("a3", 24, 2, 100), tenant_job("b1", 8, 3, 100)}));
  EXPECT_EQ(waited(simulated, "a2", WaitCause::kCeiling), 99);
  EXPECT_EQ(simulated.start_s("b1"), 3);
  EXPECT_EQ(simulated.job("a3").reason(), "needs 24 GPUs, and the ceiling of a is 16");
}

TEST(Quotas, ApplyAtEveryLevelOfTheTree) {
  const SimulatedRun simulated = simulate_yaml(
      batch(8) +
      "tenants: {lab: {quota: {ceiling: 24}}, a: {parent: lab}, b: {parent: lab}, a/p/u: {quota: {ceiling: 8}}}\n" +
      jobs({tenant_job("a1", 8, 0, 100, "project: p, user: u"), tenant_job("a2", 8, 0, 100, "project: p, user: u"),
            tenant_job("a3", 8, 0, 200, "project: p, user: v"), tenant_job("b1", 8, 0, 300),
            tenant_job("b2", 8, 0, 100)}));
  EXPECT_EQ(simulated.start_s("a2"), 100);
  EXPECT_EQ(simulated.start_s("a3") + simulated.start_s("b1"), 0);
  EXPECT_EQ(simulated.start_s("b2"), 200);
  EXPECT_DOUBLE_EQ(ledger(simulated, "a/p").gpu_hours, 8 * 400.0 / 3600);
  EXPECT_DOUBLE_EQ(ledger(simulated, "lab").gpu_hours, 8 * 800.0 / 3600);
}

// Kueue's example: A has 8 and may borrow 4; an idle B has 12 and lends 3. A reaches 11.
TEST(Quotas, BorrowingAndLendingLimitsBothBind) {
  const std::string yaml =
      "pools: {main: {nodes: 20, node: {gpus: 1}}}\nduration: 1h\n"
      "tenants: {a: {quota: {floor: 8, borrowing_limit: 4}}, b: {quota: {floor: 12, lending_limit: 3}}}\n" +
      jobs(many('a', 20, 1, 0));
  const auto running = [&](const std::vector<std::string>& set) {
    return std::ranges::count(simulate_yaml(yaml, set).outcome.jobs, JobState::kRunning, &JobRecord::state);
  };
  EXPECT_EQ(running({}), 11);
  EXPECT_EQ(running({"tenants.b.quota.lending_limit=null"}), 12);
  EXPECT_THAT(simulate_yaml(yaml, {"workload.jobs.0.gpus=12"}).job("a0").reason(), HasSubstr("do not lend"));
}

TEST(Quotas, WhatIsNotLentStaysFreeInsideTheParentsCeiling) {
  const SimulatedRun simulated = simulate_yaml(
      "pools: {main: {nodes: 20, node: {gpus: 1}}}\nduration: 1h\ntenants: {c: {quota: {ceiling: 16}}, a: {parent: c}, "
      "b: {parent: c, quota: {floor: 8, lending_limit: 2}}}\n" +
      jobs(many('a', 20, 1, 0)));
  EXPECT_EQ(std::ranges::count(simulated.outcome.jobs, JobState::kRunning, &JobRecord::state), 16 - (8 - 2));
}

TEST(Quotas, ThatCannotHoldAreRefused) {
  const auto refused = [](const std::string& more) {
    return refusal(batch(2) + jobs({tenant_job("a", 1, 0, 1)}) + more);
  };
  EXPECT_THAT(refused("tenants: {a: {quota: {floor: 9}}}\nservices: {chat: {tenant: p, gpus: 8}}"),
              HasSubstr("s.yaml:7: tenants: the floors add up to 9"));
  EXPECT_THAT(refused("tenants: {a: {quota: {floor: 9, ceiling: 8}}}"), HasSubstr("above the ceiling"));
  EXPECT_THAT(refused("tenants: {a: {quota: {floor: 4}}, a/p: {quota: {floor: 5}}}"), HasSubstr("the floors below it"));
  EXPECT_THAT(refused("tenants: {a: {parent: b}, b: {parent: a}}"), HasSubstr("form a cycle"));
  EXPECT_THAT(refused("tenants: {a: {quota: {pools: {mian: {ceiling: 1}}}}}"), HasSubstr("Did you mean \"main\"?"));
  EXPECT_THAT(refused("tenants: {a: {quota: {budget: {per: 1d}}}}"), HasSubstr("one amount"));
}

std::string lender() {
  return batch(4) + "tenants: {a: {quota: {floor: 16}}, b: {quota: {floor: 16}}}\n" +
         jobs(many('a', 4, 8, 0, {tenant_job("b", 8, 1000, 500)}));
}

TEST(Reclaim, TakesTheYoungestBorrowerAfterTheTimer) {
  const SimulatedRun simulated = simulate_yaml(lender());
  EXPECT_EQ(simulated.start_s("b"), 1600);
  EXPECT_EQ(simulated.summary.all.preemptions, 1);
  EXPECT_EQ(simulated.end_s("a3"), 2100 + 10'000);
  EXPECT_EQ(simulated.summary.all.reclaim_s.max, 600);
  EXPECT_EQ(simulated.job("a3").queued().seconds(), 500);
  EXPECT_EQ(ledger(simulated, "b").below_floor_s, 600);
  EXPECT_DOUBLE_EQ(ledger(simulated, "a").lost_gpu_hours, 8 * 1597.0 / 3600);
}

// The victim has run 1,597 s when it is told, and 1,627 s when it goes. It resumes at 2,130.
TEST(Reclaim, HasAGraceTimeACostAndAChoiceOfWhatIsKept) {
  const auto end = [](const std::string& setting) {
    return simulate_yaml(lender(), {"scheduler.preemption={grace: 30s, cost: 20s}", setting}).end_s("a3");
  };
  EXPECT_EQ(end("scheduler.preemption.progress=lost"), 2150 + 10'000);
  EXPECT_EQ(end("scheduler.preemption.progress=kept"), 2150 + 10'000 - 1627);
  EXPECT_EQ(end("workload.checkpoint.every=500s"), 2150 + 10'000 - 1500);
  EXPECT_EQ(simulate_yaml(lender(), {"scheduler.preemption.min_run=1h"}).start_s("b"), 3600);
  EXPECT_EQ(simulate_yaml(lender(), {"scheduler.preemption.victims=oldest"}).job("a0").preemptions, 1);
}

TEST(Reclaim, TenantsDoNotEvictEachOtherForEver) {
  const SimulatedRun simulated = simulate_yaml(
      "pools: {main: {nodes: 11, node: {gpus: 1}}}\nfabric: {fidelity: none}\ntenants: {a: {quota: {floor: 5}}, b: "
      "{quota: {floor: 5}}}\n" +
      jobs(many('b', 5, 2, 100, many('a', 5, 2, 0))));
  EXPECT_EQ(simulated.summary.all.preemptions, 2);
  EXPECT_EQ(simulated.summary.all.completed, 10);
}

// The youngest borrower is on the wrong node: the floor's own job pins the other half of it.
TEST(Reclaim, EvictsOnlyWhatIsInTheWayAndOnlyIfThatHelps) {
  const std::string yaml = batch(2) + "tenants: {b: {quota: {floor: 12}}}\n" +
                           jobs({tenant_job("a1", 8, 0, 9000), tenant_job("b1", 4, 1, 9000),
                                 tenant_job("a2", 4, 2, 9000), tenant_job("b2", 8, 3, 10)});
  const SimulatedRun simulated = simulate_yaml(yaml);
  EXPECT_EQ(simulated.job("a1").preemptions, 1);
  EXPECT_EQ(simulated.job("a2").preemptions, 0);
  EXPECT_EQ(simulate_yaml(yaml, {"workload.jobs.0.tenant=c", "workload.jobs.0.gpus=4", "workload.jobs.0.nodes=[0]",
                                 "workload.jobs.1.nodes=[1]", "tenants.c.quota.floor=4", "duration=1h"})
                .summary.all.preemptions,
            0);
}

TEST(Reclaim, GetsPastASharedCeilingALendingLimitAndACostlyJobAhead) {
  const std::string work = jobs({tenant_job("a1", 8, 0, 36'000), tenant_job("a2", 8, 0, 36'000),
                                 tenant_job("b1", 8, 60, 32'400), tenant_job("b2", 8, 60, 100)});
  EXPECT_EQ(simulate_yaml(batch(4) + work +
                          "tenants: {d: {quota: {ceiling: 16}}, a: {parent: d}, b: {parent: d, quota: {floor: 8}}}")
                .start_s("b1"),
            660);
  const std::string unlent =
      batch(3) + work + "tenants: {c: {quota: {floor: 8, lending_limit: 0}}, b: {quota: {floor: 8}}}";
  EXPECT_EQ(simulate_yaml(unlent).start_s("b1"), 660);
  EXPECT_EQ(simulate_yaml(unlent, {"workload.jobs.2.class=emergency"}).start_s("b1"), 60);
  EXPECT_EQ(simulate_yaml(batch(2) + work + "tenants: {b: {quota: {floor: 8, budget: {gpu_hours: 72}}}}",
                          {"workload.jobs.1.tenant=b", "workload.jobs.1.runtime=30s", "workload.jobs.1.limit=30s",
                           "workload.jobs.0.gpus=16", "workload.jobs.0.submit=30s"})
                .start_s("b2"),
            660);
}

TEST(Reclaim, APolicyNeverTakesATenantBelowItsFloor) {
  const SimulatedRun simulated = simulate_yaml(batch(2) + "tenants: {a: {quota: {floor: 8}}}\n" +
                                                   jobs({tenant_job("a1", 8, 0, 3600), tenant_job("a2", 8, 0, 3600),
                                                         tenant_job("b", 16, 9, 1800, "priority: 5")}),
                                               {"scheduler.preemption.by_priority=true", "scheduler.reclaim_after=0s"});
  EXPECT_EQ(simulated.summary.all.preemptions, 0);
}

// Two jobs of 80 GPU-hours, against 100 a week. On demand, the last 60 cost 3.5 instead of 2.
TEST(Budgets, QueueRejectOrBurst) {
  const std::string yaml = batch(2) + "prices: {gpu_hour: 2, on_demand_gpu_hour: 3.5}\n" +
                           jobs({tenant_job("a1", 8, 0, 36'000), tenant_job("a2", 8, 0, 36'000)});
  const auto with = [&](const std::string& budget) {
    return simulate_yaml(yaml, {"tenants.a.quota.budget={per: 7d, " + budget + "}"});
  };
  for (const char* amount : {"gpu_hours: 100", "node_hours: 12.5", "usd: 200"})
    EXPECT_EQ(waited(with(amount), "a2", WaitCause::kBudget), 7 * 86'400) << amount;
  EXPECT_EQ(with("gpu_hours: 160").start_s("a2"), 0);
  EXPECT_THAT(with("gpu_hours: 100, over: reject").job("a2").reason(), HasSubstr("left of the budget"));
  EXPECT_THAT(with("gpu_hours: 79").job("a1").reason(), HasSubstr("whole budget"));
  EXPECT_NEAR(ledger(with("gpu_hours: 100, over: on-demand"), "a").bill_usd, 200 + 3.5 * 60, 1e-6);
  // 16 GPUs use up 10 GPU-hours in 37.5 minutes of each of the ten hours.
  EXPECT_NEAR(ledger(simulate_yaml(yaml, {"tenants.a.quota.budget={per: 1h, gpu_hours: 10, over: on-demand}"}), "a")
                  .on_demand_gpu_hours,
              60, 1e-6);
}

TEST(Services, AreSetAsideAndBilled) {
  const SimulatedRun simulated = simulate_yaml(
      batch(2) + "duration: 1h\nprices: {gpu_hour: 2}\nservices: {chat: {tenant: p, gpus: 8}}\n" +
      jobs({tenant_job("a1", 8, 0, 100), tenant_job("a2", 8, 0, 100, "class: emergency"), tenant_job("a3", 16, 0, 1)}));
  EXPECT_EQ(simulated.start_s("a1"), 100);
  EXPECT_THAT(simulated.job("a3").reason(), HasSubstr("beside its services"));
  EXPECT_DOUBLE_EQ(ledger(simulated, "p").bill_usd, 16);
}

TEST(Classes, AnIdleNotebookExpiresAndAnEmergencyEvictsAtOnce) {
  const SimulatedRun idle = simulate_yaml(
      batch(1) + jobs({tenant_job("n", 8, 0, 99'999, "class: interactive, idle_after: 10m"), tenant_job("a", 8, 1, 1)}),
      {"scheduler.idle_timeout=1h"});
  EXPECT_EQ(idle.job("n").state, JobState::kExpired);
  EXPECT_EQ(idle.start_s("a"), 4200);
  EXPECT_DOUBLE_EQ(idle.summary.all.lost_gpu_hours, 8);
  const SimulatedRun urgent = simulate_yaml(batch(1) + jobs({tenant_job("a", 8, 0, 100), tenant_job("b", 8, 1, 100),
                                                             tenant_job("e1", 8, 50, 10, "class: emergency"),
                                                             tenant_job("e2", 8, 51, 10, "class: emergency")}),
                                            {"scheduler.preemption={grace: 1h, min_run: 1h}"});
  EXPECT_EQ(urgent.start_s("e1"), 50);
  EXPECT_EQ(urgent.start_s("e2"), 60);
  EXPECT_EQ(urgent.end_s("a"), 170);
}

std::string booked() { return batch(2) + "reservations: {r: {tenant: a, gpus: 16, start: 1000s, length: 1000s}}\n"; }

// The job would run into the reservation, so it waits until that ends. Node 2 is in another pool.
TEST(Reservations, AreBlamedForAWaitDespiteMaintenanceElsewhere) {
  const SimulatedRun simulated = simulate_yaml(
      "pools: {main: {nodes: 2}, other: {nodes: 1}}\nfabric: {fidelity: none}\nscheduler: {policy: fifo}\n"
      "reservations: {r: {tenant: a, pool: main, gpus: 16, start: 1000s, length: 1000s}}\n"
      "faults: {events: [{at: 500s, for: 2000s, kind: maintenance, notice: 500s, nodes: [2]}]}\n" +
      jobs({tenant_job("a", 16, 0, 400, "pool: main, reservation: r"), tenant_job("b", 8, 1, 1500, "pool: main")}));
  EXPECT_EQ(simulated.start_s("b"), 2000);
  EXPECT_EQ(waited(simulated, "b", WaitCause::kOutage), 0);
  EXPECT_EQ(waited(simulated, "b", WaitCause::kReservation), 1599);
}

TEST(Reservations, KeepTheirNodesClear) {
  const SimulatedRun simulated =
      simulate_yaml(booked() + jobs({tenant_job("b1", 8, 0, 1000), tenant_job("b2", 8, 1, 1000),
                                     tenant_job("a", 16, 0, 400, "reservation: r")}),
                    {"reservations.r.provisioning=60s", "reservations.r.acceptance_test=40s"});
  EXPECT_EQ(simulated.start_s("b1"), 0);
  EXPECT_EQ(simulated.start_s("a"), 1100);
  EXPECT_EQ(simulated.start_s("b2"), 2000);
  EXPECT_EQ(waited(simulated, "b2", WaitCause::kReservation), 1599);
  EXPECT_NEAR(ledger(simulated, "a").reserved_idle_gpu_hours, 16 * 600.0 / 3600, 1e-9);
}

TEST(Reservations, EvictAJobPastItsLimitAndLetShortOnesBackfill) {
  const SimulatedRun simulated =
      simulate_yaml(booked() + jobs({tenant_job("b1", 8, 0, 1500, "limit: 900s"), tenant_job("b2", 8, 1, 5000),
                                     tenant_job("b3", 8, 2, 500)}),
                    {"scheduler.policy=easy"});
  EXPECT_EQ(simulated.end_s("b1"), 3500);
  EXPECT_EQ(simulated.start_s("b3"), 2);
  EXPECT_EQ(simulated.outcome.evictions.at(0).by, "r");
}

TEST(Reservations, LeaveTheirJobsToTheQuotaWhenTheyEnd) {
  const std::string yaml =
      booked() + jobs({tenant_job("a1", 16, 0, 5000, "reservation: r"), tenant_job("a2", 16, 0, 10, "reservation: r")});
  EXPECT_EQ(simulate_yaml(yaml).end_s("a1"), 6000);
  const SimulatedRun capped = simulate_yaml(yaml, {"tenants.a.quota.ceiling=8"});
  EXPECT_EQ(capped.job("a1").attempts.at(0).end, kSecond * 2000);
  EXPECT_THAT(capped.job("a2").reason(), HasSubstr("ceiling"));
}

TEST(Reservations, AreBilledOnlyUntilTheRunEnds) {
  const auto billed_s = [](int last_end_s, std::vector<std::string> set = {}) {
    set.emplace_back("pools.main.nodes=3");
    const std::string yaml = booked() + jobs({tenant_job("b", 1, last_end_s - 1, 1)});
    return ledger(simulate_yaml(yaml, set), "a").reserved_idle_gpu_hours * 3600 / 16;
  };
  EXPECT_EQ(billed_s(1), 0);
  EXPECT_NEAR(billed_s(1400), 400, 1e-6);
  EXPECT_NEAR(billed_s(1, {"duration=1h"}), 1000, 1e-6);
}

TEST(Reservations, LeaveOutTheHotSparesThatTheyList) {
  const std::string yaml = batch(4) + "duration: 1h\nreservations: {r: {tenant: a, nodes: [2-3], length: 1h}}\n" +
                           jobs({tenant_job("b", 1, 0, 1)});
  const SimulatedRun simulated = simulate_yaml(yaml, {"pools.main.spares=1"});
  EXPECT_NEAR(simulated.summary.operations.gpu_time.tenants.at(0).total(), 8, 1e-9);
  EXPECT_EQ(simulated.summary.operations.gpu_time.unowned.hours[GpuTime::kDown], 0);
  EXPECT_THAT(refusal(yaml, {"pools.main.spares=2"}), HasSubstr("all hot spares"));
}

TEST(Reservations, AreGivenTheFirstFreeWindowOrRefused) {
  const std::string yaml = booked() + jobs({tenant_job("b", 16, 0, 600)});
  const auto ask = [&](const std::string& more) {
    return simulate_yaml(yaml, {"reservations.q={tenant: c, gpus: 8, asked_at: 100s, " + more + "}"})
        .outcome.bookings.at(1);
  };
  EXPECT_EQ(ask("length: 400s").start, kSecond * 600);
  EXPECT_EQ(ask("length: 401s").start, kSecond * 2000);
  EXPECT_THAT(ask("length: 401s, latest_start: 1999s").refusal, HasSubstr("no window"));
  EXPECT_THAT(refusal(yaml, {"reservations.q={tenant: c, gpus: 1, start: 1999s, length: 1h}"}),
              AllOf(HasSubstr("reservations.q"), HasSubstr("\"r\"")));
  EXPECT_THAT(refusal(yaml, {"tenants.a.quota.max_reservation=10m"}), HasSubstr("max_reservation"));
}

TEST(Waits, EachSecondHasOneCause) {
  const SimulatedRun simulated = simulate_yaml(
      batch(2) + jobs({tenant_job("a1", 6, 0, 100), tenant_job("a2", 6, 0, 200), tenant_job("a3", 4, 10, 50),
                       tenant_job("a4", 1, 20, 50), tenant_job("a5", 16, 30, 1)}));
  EXPECT_EQ(waited(simulated, "a3", WaitCause::kFragmentation), 90);
  EXPECT_EQ(waited(simulated, "a4", WaitCause::kQueueOrder), 80);
  EXPECT_EQ(waited(simulated, "a5", WaitCause::kCapacity), 170);
  EXPECT_NEAR(simulated.summary.fairness.idle_while_waiting_gpu_hours * 3600, 4 * 90 + 5 * 50 + 10 * 50, 1e-6);
}

// Shares of 3 and 1 with equal GPU time give (1/3 + 1)² ÷ (2 × (1/9 + 1)). The second job takes twice what it would
// alone, but with 1.5 jobs present on average, it is entitled to only two thirds of the GPUs.
TEST(Fairness, FollowsItsDefinitions) {
  const std::string yaml =
      batch(1) + "tenants: {a: {share: 3}}\n" + jobs({tenant_job("a", 8, 0, 100), tenant_job("b", 8, 0, 100)});
  const Summary summary = simulate_yaml(yaml).summary;
  EXPECT_DOUBLE_EQ(summary.fairness.jain, 0.8);
  EXPECT_DOUBLE_EQ(summary.fairness.finish_time.max, 2 / 1.5);
  EXPECT_DOUBLE_EQ(summary.all.bounded_slowdown.mean, 1.5);
  const Summary warm = simulate_yaml(yaml, {"warmup=50s", "workload.jobs.1.submit=60s"}).summary;
  EXPECT_THAT((std::vector{warm.all.wait_s.mean, warm.all.gpu_hours * 3600, warm.all.utilization}),
              ElementsAre(40, ::testing::DoubleEq(1200), 1));
}

// Of the three nodes, b keeps one free, so the job needs both others.
TEST(Quotas, AJobIsRejectedOnceTheNodesThatAreLeftAreNotLent) {
  const std::string yaml = batch(3) + "tenants: {b: {quota: {floor: 8, lending_limit: 0}}}\n" +
                           "faults: {events: [{at: 70s, node: 0, for: 36499d23h59m}]}\n" +
                           jobs({tenant_job("a1", 16, 0, 100), tenant_job("a2", 16, 1, 100),
                                 tenant_job("a3", 16, 80, 100), tenant_job("a4", 8, 80, 100)});
  const SimulatedRun simulated = simulate_yaml(yaml);
  for (const char* job : {"a1", "a2", "a3"}) EXPECT_EQ(simulated.job(job).state, JobState::kRejected) << job;
  EXPECT_EQ(simulated.start_s("a4"), 80);
}

// The tenants cannot share the one node. Each has a job inside its floor and a larger one that borrows and
// is evicted last.
TEST(Reclaim, TenantsDoNotReclaimFromEachOtherForEver) {
  const SimulatedRun simulated =
      simulate_yaml(batch(1) +
                        "duration: 1d\n"
                        "tenants: {a: {isolation: node, quota: {floor: 2}}, b: {quota: {floor: 2}}}\n" +
                        jobs({tenant_job("a1", 1, 0, 1000), tenant_job("a2", 7, 0, 1000, "priority: 1"),
                              tenant_job("b1", 1, 1, 1000), tenant_job("b2", 7, 1, 1000, "priority: 1")}),
                    {"scheduler.reclaim_after=1m", "scheduler.preemption.victims=lowest-priority",
                     "scheduler.policy=best-effort-fifo"});
  EXPECT_EQ(simulated.start_s("b1"), 61);
  EXPECT_EQ(simulated.end_s("b1"), 1061);
  EXPECT_EQ(simulated.job("a1").preemptions, 1);
  EXPECT_EQ(simulated.summary.all.completed, 4);
}

}  // namespace
}  // namespace tenantsim::testing
