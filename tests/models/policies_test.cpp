#include <array>
#include <map>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/scheduler/policies/fair_tree.hpp"
#include "tests/models/job_text.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

SimulatedRun under(const std::string& policy, const std::string& yaml, std::vector<std::string> set = {}) {
  set.push_back("scheduler.policy=" + policy);
  return simulate_yaml(yaml, set);
}

// Slurm's example: A (3 shares) has a1 with usage 500 and a2 with 100; B (1 share) has b1 with 400.
TEST(FairTree, GivesSlurmsFactors) {
  const Layout layout({{"main", {.nodes = 100}}});
  const std::vector<Named<AccountConfig>> configs{{"A", {.share = 3}}};
  Accounts accounts(configs, layout, std::array{800}, {}, kDay * 7);
  const std::array users{accounts.named("A", "", "a1"), accounts.named("A", "", "a2"), accounts.named("B", "", "b1")};
  FairTree tree(accounts, kDay * 7);
  for (std::size_t i = 0; i < users.size(); ++i) {
    accounts.hold(users[i], PoolId(0), std::array{5, 1, 4}[i], {});
    tree.note_change(users[i], {});
  }
  EXPECT_DOUBLE_EQ(tree.factor(users[1], kSecond * 100), 1);
  EXPECT_DOUBLE_EQ(tree.factor(users[0], kSecond * 100), 2.0 / 3);
  EXPECT_DOUBLE_EQ(tree.factor(users[2], kSecond * 100), 1.0 / 3);

  accounts.hold(users[0], PoolId(0), -5, kSecond * 100);
  accounts.settle_all(kSecond * 100 + kDay * 7);
  EXPECT_NEAR(accounts[users[0]].usage, 250, 0.1);
}

TEST(Policies, FairShareAndDrfDivideABacklogByShare) {
  for (const char* policy : {"fair-share", "drf", "multifactor"}) {
    std::vector<std::string> each;
    each.reserve(1200);
    for (int i = 0; i < 1200; ++i) each.push_back(tenant_job(fmt::format("{}{}", i < 600 ? 'b' : 'a', i), 1, 0, 3600));
    const Summary summary = under(policy, batch(1) + "duration: 3d\ntenants: {a: {share: 3}}\n" + jobs(each)).summary;
    EXPECT_NEAR(summary.tenants[0].value.gpu_hours / summary.tenants[1].value.gpu_hours, 3, 0.15) << policy;
  }
}

// Tenant a holds all of the small pool, so b has the smaller dominant share, though it holds more GPUs.
TEST(Policies, DrfComparesTheLargestPartOfAnyPool) {
  const std::string yaml =
      batch(4) + jobs({tenant_job("a1", 8, 0, 900, "pool: dev"), tenant_job("b1", 24, 0, 900),
                       tenant_job("c", 8, 0, 100), tenant_job("a2", 8, 1, 10), tenant_job("b2", 8, 2, 10)});
  EXPECT_EQ(under("drf", yaml, {"pools.dev={nodes: 1}"}).start_s("b2"), 100);
}

// At 1,000 s the old job has 1000 × 999/1000 for its age, and the new one 1000 × 100/1000 + 1000 × p/100.
TEST(Policies, MultifactorWeighsAgeAgainstPriority) {
  const auto start = [](int priority) {
    return under("multifactor",
                 batch(1) + jobs({tenant_job("a0", 8, 0, 1000), tenant_job("a1", 8, 1, 10),
                                  tenant_job("a2", 8, 900, 10, fmt::format("priority: {}", priority))}),
                 {"scheduler.multifactor.max_age=1000s"})
        .start_s("a2");
  };
  EXPECT_EQ(start(89), 1010);
  EXPECT_EQ(start(90), 1000);
}

TEST(Policies, APriorityJumpsTheQueueAndEvictsOnlyIfAllowed) {
  const std::string yaml = batch(1) + jobs({tenant_job("a", 8, 0, 100), tenant_job("b", 8, 1, 100),
                                            tenant_job("c", 8, 2, 100, "priority: 1")});
  EXPECT_EQ(simulate_yaml(yaml).start_s("c"), 100);
  EXPECT_EQ(simulate_yaml(yaml, {"scheduler.preemption.by_priority=true"}).start_s("c"), 2);
}

// d does not delay b, the first in the queue, but it would delay c.
TEST(Policies, BackfillsDifferInWhomTheyProtect) {
  const std::string yaml =
      batch(4) + jobs({tenant_job("a", 24, 0, 100), tenant_job("b", 16, 1, 100), tenant_job("c", 32, 2, 100),
                       tenant_job("d", 8, 3, 250), tenant_job("e", 8, 4, 90)});
  EXPECT_EQ(under("easy", yaml).start_s("d"), 3);
  EXPECT_EQ(under("best-effort-fifo", yaml).start_s("d"), 3);
  EXPECT_EQ(under("strict-fifo", yaml).start_s("e"), 300);
  const SimulatedRun conservative = under("conservative", yaml);
  EXPECT_EQ(conservative.start_s("c"), 200);
  EXPECT_EQ(conservative.start_s("d"), 300);
  EXPECT_EQ(conservative.start_s("e"), 4);
  EXPECT_EQ(under("conservative", yaml, {"scheduler.backfill_depth=3"}).start_s("e"), 100);
  EXPECT_EQ(under("sjf", yaml, {"scheduler.backfill=any"}).start_s("d"), 3);
}

TEST(Policies, ConservativeKeepsItsOrderThroughOverrunsAndFragments) {
  EXPECT_EQ(under("conservative", batch(1) + jobs({tenant_job("r", 8, 0, 101, "limit: 100s"),
                                                   tenant_job("a", 8, 1, 100), tenant_job("b", 8, 2, 100)}))
                .start_s("a"),
            101);
  EXPECT_EQ(under("conservative", batch(2) + jobs({tenant_job("r", 4, 0, 900), tenant_job("s", 6, 0, 100),
                                                   tenant_job("a", 8, 1, 100), tenant_job("b", 2, 2, 900)}))
                .start_s("a"),
            100);
}

TEST(Policies, SrtfEvictsALongerJobWhichKeepsItsProgress) {
  const SimulatedRun simulated = under(
      "srtf", batch(1) + jobs({tenant_job("a", 8, 0, 100), tenant_job("b", 8, 10, 20), tenant_job("c", 8, 90, 31)}));
  EXPECT_EQ(simulated.end_s("b"), 30);
  EXPECT_EQ(simulated.end_s("a"), 120);
  EXPECT_EQ(simulated.start_s("c"), 120);
}

TEST(Policies, LasTakesTurnsUnlessTheyWouldLoseAllWork) {
  const std::string yaml = batch(1) + jobs({tenant_job("a", 8, 0, 1000), tenant_job("b", 8, 10, 150)});
  EXPECT_EQ(under("las", yaml, {"scheduler.quantum=100s"}).end_s("b"), 250);
  EXPECT_EQ(under("las", yaml, {"scheduler.quantum=100s", "scheduler.preemption.progress=lost"}).end_s("b"), 1150);
}

TEST(Policies, AnIntervalDelaysPassesAndAFallbackUsesIdleGpus) {
  const std::string yaml = batch(1) + jobs({tenant_job("a", 8, 1, 100), tenant_job("b", 8, 2, 100)});
  EXPECT_EQ(simulate_yaml(yaml, {"scheduler.interval=30s"}).start_s("b"), 150);
  const SimulatedRun simulated = simulate_yaml(yaml, {"pools.spare={nodes: 1}", "scheduler.fallback.main=spare"});
  EXPECT_EQ(simulated.start_s("b"), 2);
  EXPECT_EQ(simulated.nodes("b").front(), 1);
}

// Leaves 0 and 1 carry a ring, and have a node free each. So do the quiet leaves 2 and 3.
TEST(Policies, CongestionAwarePlacementAvoidsBusyUplinks) {
  const std::string yaml =
      leaf_spine(4, 2, 1) +
      jobs({"id: ring, gpus: 2, nodes: [0, 2], runtime: 1h, comm: {share: 1}", "nodes: [4], runtime: 1h",
            "nodes: [6], runtime: 1h", "id: x, gpus: 2, submit: 1s, runtime: 100s, comm: {share: 1}"});
  EXPECT_NEAR(simulate_yaml(yaml, {"scheduler.placement=topology"}).end_s("x"), 201, 0.01);
  EXPECT_NEAR(simulate_yaml(yaml, {"scheduler.placement=congestion"}).end_s("x"), 101, 0.01);
}

/// A whole random site: policy, quotas, budgets, reservations, classes and preemption all mixed.
std::string random_site(std::uint64_t seed) {
  Random random(seed, "sites", 0);
  const auto any = [&](std::initializer_list<const char*> words) { return words.begin()[random.below(words.size())]; };
  const auto upto = [&](std::size_t most) { return random.below(most + 1); };
  const std::vector<Policy>& policies = Registry<Policy>::all();
  std::string yaml = fmt::format(
      "pools: {{main: {{nodes: 8, node: {{gpus: 4}}}}, dev: {{nodes: 2, node: {{gpus: 2}}}}}}\ntopology: "
      "{{nodes_per_leaf: 3, spines: 1}}\nfabric: {{fidelity: {}}}\n"
      "scheduler: {{policy: {}, backfill: {}, placement: {}, interval: {}, reclaim_after: {}, quantum: 60s, "
      "idle_timeout: 50s, enforce_limits: {}, fallback: {}, "
      "preemption: {{grace: {}, cost: {}, min_run: {}, progress: {}, victims: {}, by_priority: {}}}}}\n",
      any({"none", "none", "flow"}), policies[seed % policies.size()].name,
      any({"null", "null", "null", "none", "easy", "conservative", "any"}),
      any({"pack", "random", "spread", "topology", "congestion"}), any({"0s", "0s", "7s"}), any({"0s", "30s"}),
      any({"false", "true"}), any({"null", "{dev: main}"}), any({"0s", "20s"}), any({"0s", "10s"}), any({"0s", "40s"}),
      any({"null", "kept", "lost", "checkpoint"}), any({"youngest", "oldest", "largest"}), any({"false", "true"}));
  yaml += fmt::format(
      "services: {{s: {{tenant: c, gpus: 2}}}}\nreservations:\n  r: {{tenant: a, gpus: 8, start: {}s, length: 500s, "
      "provisioning: 9s, policy: {}}}\n"
      "  q: {{tenant: b, gpus: 12, asked_at: {}s, length: 300s}}\ntenants:\n  lab: {{quota: {{ceiling: 26}}}}\n"
      "  a: {{parent: lab, quota: {{floor: {}, ceiling: 18, lending_limit: {}}}}}\n  b: {{parent: lab, share: 2, "
      "quota: {{floor: {}, pools: {{dev: {{ceiling: 3}}}}}}}}\n"
      "  c: {{quota: {{floor: {}, budget: {{gpu_hours: 2, per: 10m, over: {}}}}}}}\n",
      upto(1000), any({"null", "srtf", "conservative"}), upto(1000), upto(12), any({"null", "2"}), upto(12), upto(8),
      any({"queue", "reject", "on-demand"}));
  std::vector<std::string> each;
  for (int now = 0; each.size() < 120; now += static_cast<int>(upto(30))) {
    const char* tenant = any({"a", "b", "c"});
    const auto runtime = static_cast<int>(upto(upto(400)));
    const char* place = tenant[0] == 'a' ? any({"", "", "reservation: r,"})
                                         : (tenant[0] == 'b' ? any({"", "", "pool: dev,", "reservation: q,"})
                                                             : any({"", "", "", "nodes: [7],"}));
    each.push_back(tenant_job(
        fmt::format("{}{}", tenant, each.size()), static_cast<int>(1 + upto(upto(upto(30)))), now, runtime,
        fmt::format("{} limit: {}s, user: {}, priority: {}, checkpoint: {{every: {}}}, {}", place,
                    runtime * static_cast<int>(1 + upto(5)) / 2, any({"u", "v"}), upto(upto(1)), any({"null", "25s"}),
                    any({"", "", "", "", "", "", "", "", "class: emergency", "class: interactive, idle_after: 20s"}))));
  }
  return yaml + jobs(each);
}

int peak(const std::map<Time, int>& changes) {
  int held = 0;
  int most = 0;
  for (const auto& [time, change] : changes) most = std::max(most, held += change);
  return most;
}

void check_policy_invariants(const SimulatedRun& simulated) {
  std::map<std::string, std::map<Time, int>> use;
  const auto hold = [&](const std::string& what, const Attempt& attempt, int gpus) {
    use[what][attempt.start] += gpus;
    use[what][attempt.end] -= gpus;
  };
  for (const JobRecord& record : simulated.outcome.jobs) {
    const Job job = record.job->unpacked();
    SCOPED_TRACE(job.name);
    if (record.state == JobState::kRejected) continue;
    ASSERT_TRUE(record.end.has_value());
    Duration running;
    for (const Attempt& attempt : record.attempts) {
      running += attempt.length();
      attempt.allocation.unpacked().for_each_node([&](const Holding& holding, std::span<const Device> devices) {
        for (const Device& device : devices)
          hold(fmt::format("gpu {} {}", holding.node.value(), device.gpu), attempt, 1);
        for (const Reservation& booking : simulated.outcome.bookings) {
          const bool inside =
              booking.overlaps(attempt.start, attempt.end - simulated.setup->scenario.scheduler.interval) &&
              std::ranges::count(booking.nodes, holding.node) > 0;
          const bool may =
              job.job_class == JobClass::kEmergency || job.reservation == &booking - simulated.outcome.bookings.data();
          EXPECT_FALSE(inside && !may && attempt.length() > simulated.setup->scenario.scheduler.interval)
              << "ran in " << booking.name;
        }
      });
      if (job.reservation >= 0) continue;
      hold(job.name.substr(0, 1), attempt, job.gpus);
      if (job.name[0] != 'c') hold("lab", attempt, job.gpus);
    }
    EXPECT_LT(record.preemptions, 200);
    EXPECT_EQ((record.queued() + running).ns, (*record.end - job.submit).ns);
    if (record.state == JobState::kCompleted && job.job_class != JobClass::kInteractive) {
      EXPECT_EQ(record.done, job.runtime);
    }
  }
  for (const auto& [what, changes] : use)
    EXPECT_LE(peak(changes), what.starts_with("gpu") ? 1 : (what == "a" ? 18 : (what == "lab" ? 26 : 36))) << what;
  double charged = 0;
  for (const LedgerRow& row : ledger_of(*simulated.setup, simulated.outcome))
    charged += row.parent.empty() ? row.gpu_hours : 0;
  const JobsSummary& all = simulated.summary.all;
  EXPECT_NEAR(charged, all.gpu_hours, 1e-9);
  EXPECT_NEAR(all.useful_gpu_hours + all.lost_gpu_hours + all.fabric_gpu_hours + all.contention_gpu_hours,
              all.gpu_hours, 1e-9);
}

TEST(Policies, OnRandomSitesEveryJobEndsNoCapIsPassedAndTheBooksBalance) {
  std::int64_t evictions = 0;
  for (std::uint64_t seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, random_site(seed).substr(0, 1000)));
    try {
      std::vector<std::string> set{"duration=30d"};
      Random random(seed, "rules", 0);
      for (const char* rule : {"tenants.lab.strict_order=true", "tenants.c.strict_order=true",
                               "tenants.a.preempt_own=true", "tenants.b.reclaim=lower-priority",
                               "tenants.c.reclaim=never", "scheduler.fallback={main: dev, dev: main}"}) {
        if (seed >= 400 && random.below(2) == 0) set.emplace_back(rule);
      }
      const SimulatedRun simulated = simulate_yaml(random_site(seed), set);
      check_policy_invariants(simulated);
      evictions += simulated.summary.all.preemptions;
    } catch (const std::exception& error) {
      FAIL() << error.what();
    }
  }
  EXPECT_GT(evictions, 1000);
}

}  // namespace
}  // namespace tenantsim::testing
