// A pass looks only at what has changed. These tests compare it with plain versions that look at everything.

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/scheduler/policies/fair_tree.hpp"
#include "sim/random.hpp"
#include "tests/models/job_text.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/plain_fair_tree.hpp"

namespace tenantsim::testing {
namespace {

int draw_below(Random& random, int count) { return static_cast<int>(random.below(to_index(count))); }

// Accounts appear as time passes. Several change at one instant, so there are ties, and leaves lie at every depth.
TEST(FairTree, AgreesWithSortingTheWholeTree) {
  const Layout layout({{"main", {.nodes = 100}}});
  const std::vector<Named<AccountConfig>> configs{
      {"t0", {.parent = "lab"}}, {"t1", {.parent = "lab", .share = 2}}, {"t2", {.share = 2}}, {"lab", {}}};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed, "accounts", 0);
    const auto name = [&](const char* prefix, int count) {
      const int number = draw_below(random, count + 1);
      return number == count ? std::string() : fmt::format("{}{}", prefix, number);
    };
    Accounts accounts(configs, layout, std::array{800}, {}, kDay);
    FairTree tree(accounts, kDay);
    Time now;
    for (int step = 0; step < 150; ++step) {
      if (draw_below(random, 4) == 0) now += kSecond * (1 + draw_below(random, 5000));
      const std::string tenant = fmt::format("t{}", draw_below(random, 12));
      const std::string project = name("p", 1);
      const AccountId id = accounts.named(tenant, project, name("u", 3));
      accounts.settle_all(now);
      if (draw_below(random, 3) > 0) {
        accounts.hold(id, PoolId(0), accounts[id].own_used > 0 ? -4 : 4, now);
        tree.note_change(id, now);
      }
      const std::vector<double> plain = plain_fair_tree_factors(accounts);
      for (std::size_t i = 0; i < plain.size(); ++i)
        ASSERT_EQ(tree.factor(AccountId(i), now), plain[i])
            << "seed " << seed << ", step " << step << ", account " << i;
    }
  }
}

// Both have held 4 GPUs since 0, but a in three jobs and b in one. They are tied at 1,000 s, so the earlier job starts.
TEST(FairTree, TiesTenantsThatHaveAlwaysHeldTheSameGpus) {
  for (const bool a_is_earlier : {true, false}) {
    const std::string yaml =
        batch(1) + jobs({tenant_job("a1", 4, 0, 137), tenant_job("b1", 4, 0, 1000), tenant_job("a2", 4, 1, 412),
                         tenant_job("a3", 4, 2, 451), tenant_job("a4", 8, a_is_earlier ? 900 : 901, 10),
                         tenant_job("b2", 8, a_is_earlier ? 901 : 900, 10)});
    EXPECT_EQ(simulate_yaml(yaml, {"scheduler.policy=fair-share"}).start_s("a4"), a_is_earlier ? 1000 : 1010);
  }
}

/// Twenty tenants, some of them in departments, with users, ceilings, floors, budgets and priorities. The pool `apart`
/// and its tenant have no jobs.
std::string crowded_scenario(std::uint64_t seed) {
  Random random(seed, "crowd", 0);
  const auto below = [&](int count) { return draw_below(random, count); };
  std::string yaml =
      "pools: {main: {nodes: 5}, apart: {nodes: 1}}\nfabric: {fidelity: none}\ntenants:\n"
      "  idle: {quota: {pools: {apart: {floor: 2}}}}\n  d0: {quota: {ceiling: 24}}\n  d1: {share: 2}\n";
  for (int i = 0; i < 20; ++i) {
    const std::array quotas{"", "ceiling: 12", "ceiling: 16, floor: 1", "budget: {gpu_hours: 9, per: 2h}"};
    yaml += fmt::format("  t{}: {{{}quota: {{{}}}}}\n", i, i < 10 ? fmt::format("parent: d{}, ", i % 2) : "",
                        quotas.at(random.below(quotas.size())));
  }
  if (seed % 2 == 1) yaml += "reservations: {kept: {tenant: t0, gpus: 16, start: 1h, length: 1h}}\n";
  if (seed % 4 == 2) yaml += "  t20: {isolation: node}\n";
  std::vector<std::string> all;
  for (int i = 0; i < 80; ++i) {
    const std::array drawn{below(21), below(3), 1 + below(12), below(4000), 50 + below(900), below(900), below(5) / 4};
    const auto [tenant, user, gpus, submit_s, runtime_s, slack_s, priority] = drawn;
    all.push_back(fmt::format("tenant: t{}, user: u{}, gpus: {}, submit: {}s, runtime: {}s, limit: {}s, priority: {}",
                              tenant, user, gpus, submit_s, runtime_s, runtime_s + slack_s, priority));
  }
  return yaml + jobs(all);
}

void expect_same_starts_and_waits(const SimulatedRun& fast, const SimulatedRun& plain) {
  ASSERT_EQ(fast.outcome.jobs.size(), plain.outcome.jobs.size());
  for (const JobRecord& record : plain.outcome.jobs) {
    const JobRecord& other = fast.job(record.job->name);
    ASSERT_EQ(other.end, record.end) << record.job->name;
    ASSERT_EQ(other.waited.all(), record.waited.all()) << record.job->name;
  }
}

// With a lending limit anywhere, each pass looks at every group, and works out the cause of every group's wait.
TEST(GroupIndex, GivesWhatLookingAtEveryGroupGives) {
  std::uint64_t seed = 0;
  for (const char* policy : {"fair-share", "multifactor", "drf", "fifo", "sjf"}) {
    for (const char* backfill : {"none", "easy", "conservative", "any"}) {
      for (const char* preempts : {"false", "false", "true"}) {
        SCOPED_TRACE(fmt::format("{}, {}, seed {}", policy, backfill, ++seed));
        const std::string yaml = crowded_scenario(seed);
        std::vector set{fmt::format("scheduler.policy={}", policy), fmt::format("scheduler.backfill={}", backfill),
                        fmt::format("scheduler.preemption.by_priority={}", preempts)};
        const SimulatedRun fast = simulate_yaml(yaml, set);
        set.emplace_back("tenants.idle.quota.pools.apart.lending_limit=1");
        expect_same_starts_and_waits(fast, simulate_yaml(yaml, set));
      }
    }
  }
}

/// Multifactor priority as a plug-in would write it, with as much weight on age as on fair share.
struct PlainMultifactor : QueueOrder {
  bool changes() const override { return true; }
  bool weighs_priority() const override { return true; }
  void before_pass() override { factors = plain_fair_tree_factors(view->accounts()); }
  double current_rank(const JobStatus& status, double /*rank*/) override {
    return -(10'000 * std::min(1.0, (view->now() - status.job->submit).seconds() / kHour.seconds()) +
             10'000 * factors[status.account.index()] + 1000.0 * status.job->priority / 100);
  }
  std::vector<double> factors;
};

TEST(GroupIndex, FindsTheJobsThatRankingEveryJobFinds) {
  const auto install = [](SchedulerParts& parts) { parts.order = std::make_unique<PlainMultifactor>(); };
  const std::vector<std::string> set{"scheduler.policy=multifactor", "scheduler.multifactor={age: 10000, max_age: 1h}"};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    const std::string yaml = crowded_scenario(seed);
    expect_same_starts_and_waits(simulate_yaml(yaml, set), simulate_yaml(yaml, set, {.edit_scheduler = install}));
  }
}

// a2 and b2 need the same. Until 100 s the ceiling holds a2 back, while b2 lacks GPUs. Then both lack GPUs until 300 s.
TEST(GroupIndex, AGroupJoinsTheClockOfItsClassWhenItsCeilingLetsItGo) {
  const SimulatedRun simulated =
      simulate_yaml(batch(2) + "tenants: {a: {quota: {ceiling: 8}}, b: {quota: {ceiling: 16}}}\n" +
                    jobs({tenant_job("a1", 2, 0, 100), tenant_job("c", 12, 0, 300), tenant_job("a2", 8, 10, 50),
                          tenant_job("b2", 8, 20, 50)}));
  const auto waited_s = [&](const char* job, WaitCause cause) {
    return simulated.job(job).waited[to_index(cause)].seconds();
  };
  EXPECT_EQ(waited_s("a2", WaitCause::kCeiling), 90);
  EXPECT_EQ(waited_s("a2", WaitCause::kCapacity), 200);
  EXPECT_EQ(waited_s("b2", WaitCause::kCeiling), 0);
  EXPECT_EQ(waited_s("b2", WaitCause::kCapacity), 280);
}

struct PlainJob {
  int gpus, submit_s, runtime_s, limit_s;
  int slot_s = -1;
  int start_s = -1;

  bool runs_at(int time_s) const { return start_s >= 0 && time_s < start_s + runtime_s; }
};

/// One pass of conservative backfill, which searches for every job's slot in a count of free GPUs for each second.
void plan_plainly(std::vector<PlainJob>& all, int gpus, int now_s) {
  std::vector<int> free(4000, gpus);
  const auto add = [&](int from_s, const PlainJob& job, int sign) {
    for (int second = from_s; from_s >= 0 && second < from_s + job.limit_s; ++second)
      free.at(to_index(second)) += sign * job.gpus;
  };
  const auto waits = [&](const PlainJob& job) { return job.submit_s <= now_s && job.start_s < 0; };
  const bool missed = std::ranges::any_of(
      all, [&](const PlainJob& job) { return waits(job) && job.slot_s >= 0 && job.slot_s < now_s; });
  for (PlainJob& job : all) {
    if (missed) job.slot_s = -1;
    if (job.runs_at(now_s)) add(job.start_s, job, -1);
    if (waits(job)) add(job.slot_s, job, -1);
  }
  for (PlainJob& job : all) {
    if (!waits(job)) continue;
    add(job.slot_s, job, 1);
    job.slot_s = now_s;
    for (int second = now_s; second < job.slot_s + job.limit_s; ++second) {
      if (free.at(to_index(second)) < job.gpus) job.slot_s = second + 1;
    }
    add(job.slot_s, job, -1);
    if (job.slot_s == now_s) job.start_s = now_s;
  }
}

TEST(Conservative, AgreesWithSearchingForEverySlotInEveryPass) {
  constexpr int kGpus = 12;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed, "jobs", 0);
    std::vector<PlainJob> all;
    std::vector<std::string> texts;
    for (int i = 0, submit_s = 0; i < 40; ++i) {
      submit_s += draw_below(random, 8);
      PlainJob& job = all.emplace_back(PlainJob{1 + draw_below(random, 9), submit_s, 1 + draw_below(random, 40)});
      job.limit_s = job.runtime_s + (draw_below(random, 3) == 0 ? draw_below(random, 40) : 0);
      texts.push_back(
          tenant_job(fmt::format("a{}", i), job.gpus, submit_s, job.runtime_s, fmt::format("limit: {}s", job.limit_s)));
    }
    for (int now_s = 0; now_s < 2000; ++now_s) {
      const auto changes = [&](const PlainJob& job) {
        return job.submit_s == now_s || (job.start_s >= 0 && job.start_s + job.runtime_s == now_s);
      };
      const bool is_due = std::ranges::none_of(all, [&](const PlainJob& job) { return job.runs_at(now_s); }) &&
                          std::ranges::count(all, now_s, &PlainJob::slot_s) > 0;
      if (is_due || std::ranges::any_of(all, changes)) plan_plainly(all, kGpus, now_s);
    }
    const SimulatedRun simulated =
        simulate_yaml(batch(kGpus) + jobs(texts), {"pools.main.node={gpus: 1}", "scheduler.policy=conservative"});
    for (std::size_t i = 0; i < all.size(); ++i)
      ASSERT_EQ(simulated.start_s(fmt::format("a{}", i)), all[i].start_s) << "seed " << seed << ", job " << i;
  }
}

}  // namespace
}  // namespace tenantsim::testing
