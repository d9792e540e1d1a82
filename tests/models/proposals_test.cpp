// The scheduler's checks of what backfill and preemption strategies propose, and the what-if on quotas.

#include "models/scheduler/pass/proposals.hpp"

#include <array>
#include <deque>

#include <gmock/gmock.h>

#include "models/scheduler/scheduler.hpp"
#include "sim/error.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Three nodes under fifo. `running` has node 0, and maintenance bars node 2 from 10 s on. Two jobs of 100 s wait:
/// `wide` for all three nodes, and `small` behind it for one.
class Proposals : public ::testing::Test, private SchedulerHost {
 protected:
  Proposals() {
    scheduler.announce({{NodeId(2)}, kSecond * 10, kSecond * 20});
    for (const auto& [name, gpus] : {std::pair("running", 8), {"wide", 24}, {"small", 8}}) {
      scheduler.submit(jobs.emplace_back(Job{{.id = JobId(jobs.size()),
                                              .tenant = TenantId(0),
                                              .pool = PoolId(0),
                                              .gpus = gpus,
                                              .limit = kSecond * 100,
                                              .name = name}}));
    }
    events.fire_next(Time{});
  }

  const JobQueue& queue() const { return scheduler.state().queues.all().front(); }
  const JobEntry& entry(int job) const { return scheduler.state().jobs[JobId(job)]; }

  const Layout layout{{{"main", {.nodes = 3}}}};
  const SchedulerConfig config{.policy = "fifo"};
  const Prices prices{};
  const std::array<std::string, 1> tenants{"t"};
  EventQueue events;
  std::deque<Job> jobs;
  Scheduler scheduler{
      events, {.config = config, .layout = layout, .prices = prices, .tenants = tenants}, config.make_parts(), *this};

 private:
  void start(const RunningJob& /*job*/, Duration /*delay*/) override {}
  Duration evict(const Job& /*job*/, const Eviction& /*eviction*/) override { return {}; }
  void reject(const Job& /*job*/, std::string /*reason*/) override {}
  bool refill() override { return false; }
  double uplink_load(int /*group*/) const override { return 0; }
  bool draining() const override { return false; }
};

TEST_F(Proposals, AStartNeedsAWaitingJobAndGpusThatItMayTake) {
  const auto propose = [&](int job, int node, int gpus) {
    return [=, this] { check_start(scheduler.state(), queue(), {&entry(job), {.holdings = {{NodeId(node), gpus}}}}); };
  };
  const auto wrong_gpus =
      ThrowsMessage<RunError>(HasSubstr("\"none\" proposed to start the job \"small\", and gave it"));
  EXPECT_NO_THROW(propose(2, 1, 8)());
  EXPECT_THAT(propose(2, 0, 8), wrong_gpus);
  EXPECT_THAT(propose(2, 2, 8), wrong_gpus);
  EXPECT_THAT(propose(2, 1, 4), wrong_gpus);
  const StartProposal twice{&entry(2), {.holdings = {{NodeId(1), 4}, {NodeId(1), 4}}}};
  EXPECT_THAT([&] { check_start(scheduler.state(), queue(), twice); }, ThrowsMessage<RunError>(HasSubstr("twice")));
  EXPECT_THAT(propose(0, 1, 8), ThrowsMessage<RunError>(HasSubstr("not waiting")));
}

TEST_F(Proposals, APreemptionMustMakeRoomAndIsTriedOnASnapshot) {
  const RunningJob* victim = &scheduler.state().jobs.running(PoolId(0)).begin()->second;
  const auto propose = [&](int job, const std::vector<const RunningJob*>& victims) {
    return [=, this] { return check_preemption(scheduler.state(), queue(), entry(job), {.victims = victims}, "mine"); };
  };
  EXPECT_EQ(propose(2, {victim})().nodes().total(), 24);
  EXPECT_EQ(scheduler.state().inventory.free_gpus().front(), 16);
  EXPECT_THAT(propose(1, {victim}), ThrowsMessage<RunError>(HasSubstr("does not fit")));
  EXPECT_THAT(propose(2, {victim, victim}), ThrowsMessage<RunError>(HasSubstr("twice")));
}

// Under a ceiling of 8, a user has 6 GPUs and three halves, which count as 8. Without one half they count as 7.
TEST(UsageChange, ShowsQuotasWithoutSomeJobsAndLeavesTheAccountsAlone) {
  const Layout layout({{"main", {.nodes = 2}}});
  std::vector<Named<AccountConfig>> configs{{"t", {}}};
  configs.front().value.quota.ceiling = 8;
  Accounts accounts(configs, layout, std::array{16}, {}, kDay);
  const AccountId user = accounts.named("t", "", "u");
  const PoolId pool(0);
  const GpuPart half{GpuPart::kWhole / 2};
  accounts.hold(user, pool, 6, {});
  for (int i = 0; i < 3; ++i) accounts.hold(user, pool, 1, {}, half);

  UsageChange change(pool);
  change.add(accounts, user, -1, half);
  EXPECT_TRUE(accounts.allows(user, pool, 1, {}, {}, &change));
  change.add(accounts, user, -1, half);
  EXPECT_FALSE(accounts.allows(user, pool, 2, {}, {}, &change));
  change.add(accounts, user, -6, {});
  EXPECT_TRUE(accounts.allows(user, pool, 7, {}, {}, &change));
  EXPECT_FALSE(accounts.allows(user, pool, 1, {}));
}

}  // namespace
}  // namespace tenantsim::testing
