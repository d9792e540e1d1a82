#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/models/job_text.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Scheduler, AnOversizedJobIsRejectedAndBlocksNobody) {
  const SimulatedRun simulated =
      simulate_yaml(batch(1) + jobs({listed_job("huge", 9, 0, 10), listed_job("next", 8, 0, 10)}));
  EXPECT_EQ(simulated.job("huge").reason(), "needs 9 GPUs, and the pool main has 8");
  EXPECT_EQ(simulated.start_s("next"), 0);
  const Summary alone = simulate_yaml(batch(1) + jobs({listed_job("huge", 9, 0, 10)})).summary;
  EXPECT_EQ(alone.all.rejected, 1);
  EXPECT_EQ(alone.all.utilization + alone.all.wait_s.mean + alone.all.gpu_slowdown + alone.offered_load, 0);
  EXPECT_EQ(simulate_yaml(batch(2) + jobs({listed_job("a", 9, 0, 1, "nodes: [1]")})).job("a").state,
            JobState::kRejected);
}

TEST(Scheduler, AnEndComesBeforeAStartAtTheSameInstant) {
  const SimulatedRun simulated = simulate_yaml(
      batch(1) + jobs({listed_job("a", 8, 0, 100), listed_job("b", 8, 0, 100), listed_job("c", 8, 0, 0)}));
  EXPECT_EQ(simulated.start_s("b"), 100);
  EXPECT_EQ(simulated.end_s("c"), 200);
  EXPECT_EQ(simulated.summary.all.utilization, 1);
}

TEST(Scheduler, PoliciesDifferInWhoGoesNext) {
  const std::string yaml = batch(1) + jobs({listed_job("a", 4, 0, 100), listed_job("big", 8, 1, 50),
                                            listed_job("long", 4, 2, 80), listed_job("short", 4, 3, 10)});
  const auto starts = [&](const std::string& policy) {
    const SimulatedRun simulated = simulate_yaml(yaml, {"scheduler.policy=" + policy});
    return std::array{simulated.start_s("big"), simulated.start_s("long"), simulated.start_s("short")};
  };
  EXPECT_THAT(starts("fifo"), ElementsAre(100, 150, 150));
  EXPECT_THAT(starts("sjf"), ElementsAre(100, 150, 3));
  EXPECT_THAT(starts("easy"), ElementsAre(100, 2, 82));
}

TEST(Scheduler, BackfillDoesNotStarveALargeJob) {
  std::vector<std::string> each{listed_job("big", 8, 10, 100)};
  for (int i = 0; i < 20; ++i) each.push_back(listed_job(fmt::format("s{}", i), 4, 50 * i, 100));
  EXPECT_EQ(simulate_yaml(batch(1) + jobs(each), {"scheduler.policy=easy"}).start_s("big"), 100);
}

// Node 0 is fuller, but it is the one that the waiting job counts on. Node 1 stays busy anyway.
TEST(Scheduler, BackfillStepsAroundTheNodesThatItPromised) {
  const SimulatedRun simulated =
      simulate_yaml(batch(2) + jobs({listed_job("a", 6, 0, 100), listed_job("b", 4, 0, 900),
                                     listed_job("big", 8, 1, 10), listed_job("long", 2, 2, 900)}),
                    {"scheduler.policy=easy"});
  EXPECT_EQ(simulated.start_s("long"), 2);
  EXPECT_THAT(simulated.nodes("long"), ElementsAre(1));
  EXPECT_EQ(simulated.start_s("big"), 100);
}

TEST(Scheduler, EachPoolHasItsOwnQueue) {
  const SimulatedRun simulated =
      simulate_yaml(batch(1) + jobs({listed_job("a", 8, 0, 10), listed_job("b", 8, 0, 10),
                                     listed_job("c", 4, 1, 10, "pool: dev"), listed_job("d", 1, 2, 1, "nodes: [2]")}),
                    {"pools.dev={nodes: 2, node: pcie-h100}"});
  EXPECT_EQ(simulated.start_s("c"), 1);
  EXPECT_THAT(simulated.nodes("c"), ElementsAre(1));
  EXPECT_EQ(simulated.start_s("d"), 2);
}

TEST(Scheduler, ALimitKillsOnlyWhenEnforced) {
  const std::string yaml =
      batch(2) + jobs({listed_job("over", 8, 0, 100, "limit: 60s"), listed_job("exact", 8, 0, 60, "limit: 60s")});
  EXPECT_EQ(simulate_yaml(yaml).end_s("over"), 100);
  const SimulatedRun enforced = simulate_yaml(yaml, {"scheduler.enforce_limits=true"});
  EXPECT_EQ(enforced.job("over").state, JobState::kTimeout);
  EXPECT_EQ(enforced.end_s("over"), 60);
  EXPECT_EQ(enforced.job("exact").state, JobState::kCompleted);
  EXPECT_DOUBLE_EQ(enforced.summary.all.goodput, 0.5);
}

TEST(Scheduler, UnfinishedJobsCountWithTheirTimeSoFar) {
  const std::string yaml =
      batch(1) + jobs({listed_job("a", 8, 0, 500), listed_job("b", 8, 20, 10), listed_job("late", 1, 100, 1)}) +
      "duration: 100s\n";
  const Summary cut = simulate_yaml(yaml).summary;
  EXPECT_EQ(cut.all.unfinished(), 2);
  EXPECT_EQ(cut.all.wait_s.max, 80);
  EXPECT_EQ(cut.all.jct_s.mean, 90);
  EXPECT_EQ(cut.never_submitted, 1);
  const Summary drained = simulate_yaml(yaml, {"drain=true"}).summary;
  EXPECT_EQ(drained.all.completed, 2);
  EXPECT_EQ(drained.duration_s, 510);
}

// Three jobs of 8 GPUs and 100 s fit at once, so an hour holds 108 of them, whatever the trace's own times.
TEST(Scheduler, ABacklogKeepsTheClusterFull) {
  const std::string yaml =
      batch(3) + jobs({listed_job("a", 8, 9000, 100), listed_job("huge", 99, 0, 1)}) + "duration: 1h\n";
  const SimulatedRun simulated = simulate_yaml(yaml, {"workload.backlog=true", "workload.backlog_depth=5"});
  EXPECT_EQ(simulated.summary.all.completed, 108);
  EXPECT_EQ(simulated.summary.all.unfinished(), 5);
  EXPECT_NEAR(simulated.summary.all.goodput, 1, 1e-12);
  EXPECT_THAT(refusal(yaml, {"workload.backlog=true", "workload.jobs.0.runtime=0s"}), HasSubstr("takes any time"));
  EXPECT_EQ(simulate_yaml(yaml, {"workload.backlog=true", "workload.jobs.0.gpus=50"}).summary.all.rejected, 2);
}

struct Plain {
  int gpus;
  int submit;
  int runtime;
  int limit;
  int start = -1;
};

std::vector<Plain> random_jobs(std::uint64_t seed, std::size_t most_gpus) {
  Random random(seed, "queue", 0);
  std::vector<Plain> all;
  for (int now = 0; all.size() < 150; now += static_cast<int>(random.below(8))) {
    const int runtime = 1 + static_cast<int>(random.below(40));
    all.push_back({1 + static_cast<int>(random.below(1 + random.below(most_gpus))), now, runtime,
                   runtime * static_cast<int>(1 + random.below(3))});
  }
  return all;
}

std::string to_yaml(const std::vector<Plain>& all) {
  std::vector<std::string> each;
  each.reserve(all.size());
  for (const Plain& j : all) {
    each.push_back(
        listed_job(fmt::format("j{}", each.size()), j.gpus, j.submit, j.runtime, fmt::format("limit: {}s", j.limit)));
  }
  return jobs(each);
}

/// The textbook policies on interchangeable GPUs, a second at a time.
void schedule_plainly(std::vector<Plain>& all, int gpus, const std::string& policy) {
  for (int now = 0; std::ranges::count(all, -1, &Plain::start) > 0; ++now) {
    const auto free_at = [&](int time) {
      int count = gpus;
      for (const Plain& j : all)
        count -= j.start >= 0 && j.start + j.runtime > now && j.start + j.limit > time ? j.gpus : 0;
      return count;
    };
    std::vector<Plain*> queue;
    for (Plain& j : all) {
      if (j.start < 0 && j.submit <= now) queue.push_back(&j);
    }
    if (policy == "sjf") std::ranges::stable_sort(queue, {}, &Plain::limit);
    auto next = queue.begin();
    for (; next != queue.end() && (*next)->gpus <= free_at(now); ++next) (*next)->start = now;
    if (policy != "easy" || next == queue.end()) continue;
    const int needed = (*next)->gpus;
    int shadow = now;
    while (free_at(shadow) < needed) ++shadow;
    for (++next; next != queue.end(); ++next) {
      Plain& j = **next;
      if (j.gpus <= free_at(now) && (now + j.limit <= shadow || free_at(shadow) - j.gpus >= needed)) j.start = now;
    }
  }
}

TEST(Scheduler, AgreesWithTheTextbookPolicies) {
  for (std::uint64_t seed = 0; seed < 18; ++seed) {
    const std::string policy = std::array{"fifo", "sjf", "easy"}[seed % 3];
    std::vector<Plain> all = random_jobs(seed, 16);
    const SimulatedRun simulated =
        simulate_yaml(batch(16) + to_yaml(all), {"pools.main.node.gpus=1", "scheduler.policy=" + policy});
    schedule_plainly(all, 16, policy);
    for (std::size_t i = 0; i < all.size(); ++i) {
      ASSERT_EQ(simulated.start_s(fmt::format("j{}", i)), all[i].start) << policy << ", seed " << seed << ", job " << i;
    }
  }
}

TEST(Scheduler, NeverBooksAGpuTwiceAndItsHoursAddUp) {
  for (std::uint64_t seed = 0; seed < 36; ++seed) {
    SCOPED_TRACE(seed);
    const SimulatedRun simulated = simulate_yaml(
        "pools: {main: {nodes: 10, node: {gpus: 4}}}\ntopology: {nodes_per_leaf: 3, spines: 2}\n" +
            to_yaml(random_jobs(seed, 40)),
        {fmt::format("scheduler.policy={}", std::array{"fifo", "sjf", "easy"}[seed % 3]),
         fmt::format("scheduler.placement={}", std::array{"pack", "spread", "random", "topology"}[seed % 4])});
    std::map<std::pair<NodeId, int>, std::set<std::pair<Time, Time>>> held;
    for (const JobRecord& record : simulated.outcome.jobs) {
      ASSERT_EQ(record.state, JobState::kCompleted);
      const Attempt& attempt = record.attempts.front();
      ASSERT_EQ(std::ssize(attempt.allocation.unpacked().devices), record.job->gpus);
      ASSERT_EQ(std::ssize(attempt.allocation.unpacked().holdings), (record.job->gpus + 3) / 4);
      ASSERT_GE(attempt.start, record.job->submit);
      attempt.allocation.unpacked().for_each_node([&](const Holding& holding, std::span<const Device> devices) {
        for (const Device& device : devices)
          EXPECT_TRUE((held[{holding.node, device.gpu}].emplace(attempt.start, attempt.end).second));
      });
    }
    for (const auto& [gpu, spans] : held) {
      EXPECT_EQ(std::ranges::adjacent_find(spans, [](const auto& a, const auto& b) { return a.second > b.first; }),
                spans.end());
    }
    const JobsSummary& all = simulated.summary.all;
    EXPECT_NEAR(all.useful_gpu_hours + all.fabric_gpu_hours + all.contention_gpu_hours, all.gpu_hours, 1e-9);
  }
}

// Leaves of four nodes, with 1, 3 and 2 free: node 3; nodes 5, 6 and 7; nodes 10 and 11. Node 9 has half its GPUs free.
TEST(Placement, EachKindPicksItsNodes) {
  const auto nodes = [](const std::string& placement, int gpus) {
    return simulate_yaml(batch(12) + "topology: {nodes_per_leaf: 4}\n" +
                             jobs({listed_job("busy", 40, 0, 9, "nodes: [0, 1, 2, 4, 8]"),
                                   listed_job("half", 4, 0, 9, "nodes: [9]"), listed_job("x", gpus, 1, 1)}),
                         {"scheduler.placement=" + placement})
        .nodes("x");
  };
  EXPECT_THAT(nodes("pack", 16), ElementsAre(3, 5));
  EXPECT_THAT(nodes("pack", 10), ElementsAre(3, 9));
  EXPECT_THAT(nodes("pack", 5), ElementsAre(3));
  EXPECT_THAT(nodes("spread", 24), ElementsAre(3, 5, 10));
  EXPECT_THAT(nodes("spread", 1), ElementsAre(5));
  EXPECT_THAT(nodes("topology", 16), ElementsAre(10, 11));
  EXPECT_THAT(nodes("topology", 20), ElementsAre(9, 10, 11));
  EXPECT_THAT(nodes("topology", 32), ElementsAre(3, 5, 6, 7));
}

TEST(Placement, TopologyUsesAsFewLeavesAsAnyChoice) {
  const auto placement = Registry<PlacementKind>::get("topology").make();
  const Layout layout({{"main", {.nodes = 24, .node = {.gpus = 4}}}});
  std::vector<Locality> localities(24);
  for (std::size_t node = 0; node < 24; ++node)
    localities[node] = {static_cast<int>(node / 4), static_cast<int>(node / 12)};
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed, "vacancies", 0);
    FreeNodes free(layout[PoolId(0)]);
    for (int node = 0; node < 24; ++node)
      free.change(NodeId(node), -static_cast<int>(random.below(2) * random.below(5)));
    const Job wanted{{.gpus = static_cast<int>(1 + random.below(50))}};
    if (!wanted.fits(free)) continue;
    int fewest = 6;
    for (unsigned leaves = 1; leaves < 64; ++leaves) {
      FreeNodes within = free;
      for (int node = 0; node < 24; ++node) {
        if ((leaves >> (node / 4) & 1U) == 0) within.change(NodeId(node), -within.free_gpus(NodeId(node)));
      }
      if (wanted.fits(within)) fewest = std::min(fewest, std::popcount(leaves));
    }
    std::set<int> used;
    for (const NodeShare& share : placement->place(wanted, {free, localities})) used.insert(share.node.value() / 4);
    ASSERT_EQ(std::ssize(used), fewest) << "seed " << seed;
  }
}

struct FixedPlacement : Placement {
  std::vector<NodeShare> shares;
  std::vector<NodeShare> place(const Job& /*job*/, Vacancies /*vacancies*/) override { return shares; }
};

TEST(Parts, AWrongPlacementIsNamedWithItsJob) {
  const NodeId node(0);
  for (const auto& proposal :
       std::vector<std::vector<NodeShare>>{{{node, 3}}, {{node, 5}}, {{node, 2}, {node, 2}}, {{NodeId(7), 4}}, {}}) {
    const auto install = [&](SchedulerParts& parts) {
      auto fixed = std::make_unique<FixedPlacement>();
      fixed->shares = proposal;
      parts.placement = std::move(fixed);
      parts.name = "mine";
    };
    try {
      simulate_yaml(batch(1) + jobs({listed_job("x", 4, 0, 1)}), {}, {.edit_scheduler = install});
      ADD_FAILURE();
    } catch (const RunError& error) {
      EXPECT_THAT(error.what(), HasSubstr("the placement \"mine\" gave the job \"x\""));
    }
  }
}

struct NoLongJobs : Admission {
  std::optional<std::string> refusal(const Job& job) override {
    return job.limit > kHour ? std::optional("too long") : std::nullopt;
  }
};

struct EvictLonger : VictimChoice {
  double rank(const RunningJob& /*job*/) override { return 0; }
  bool may_evict(const JobStatus& blocked, const RunningJob& victim) override { return victim.limit > blocked.limit; }
};

TEST(Parts, AnEvictedJobStartsOverInItsOldPlaceInTheQueue) {
  const auto install = [](SchedulerParts& parts) {
    parts.admission = std::make_unique<NoLongJobs>();
    parts.victims = std::make_unique<EvictLonger>();
    parts.victims_preempt = true;
  };
  const SimulatedRun simulated =
      simulate_yaml(batch(1) + jobs({listed_job("a", 8, 0, 100), listed_job("b", 8, 1, 100),
                                     listed_job("urgent", 8, 40, 10), listed_job("long", 1, 0, 9999)}),
                    {"scheduler.policy=sjf"}, {.edit_scheduler = install});
  EXPECT_EQ(simulated.start_s("urgent"), 40);
  EXPECT_EQ(simulated.end_s("a"), 150);
  EXPECT_EQ(simulated.job("a").preemptions, 1);
  EXPECT_EQ(simulated.job("long").reason(), "too long");
  EXPECT_NEAR(simulated.summary.all.lost_gpu_hours, 8 * 40.0 / 3600, 1e-12);
}

// A job costs 2 of each hour's 5 GPU-hours, so two run in each of the ten hours.
TEST(Backlog, ResumesWhenABudgetIsRenewed) {
  const SimulatedRun simulated = simulate_yaml(R"(duration: 10h
pools: {main: {nodes: 1}}
fabric: {fidelity: none}
tenants: {a: {quota: {budget: {gpu_hours: 5, per: 1h, over: reject}}}}
workload: {backlog: true, jobs: [{tenant: a, gpus: 8, runtime: 15m, limit: 15m}]})");
  EXPECT_EQ(simulated.summary.all.completed, 20);
}

TEST(Backlog, ResumesWhenAJobMakesRoomUnderASubmitLimit) {
  const SimulatedRun simulated = simulate_yaml(R"(duration: 65m
pools: {main: {nodes: 1}}
fabric: {fidelity: none}
scheduler: {slurm: {}}
tenants: {a: {slurm: {total: {submitted: 1}}}}
workload: {backlog: true, jobs: [{tenant: a, gpus: 8, runtime: 10m}]})");
  EXPECT_EQ(simulated.summary.all.completed, 6);
}

// Three jobs that can never run lie between one turn of the first and the next.
TEST(Backlog, LooksBeyondItsDepthWhenNothingRuns) {
  const SimulatedRun simulated = simulate_yaml(R"(duration: 65m
pools: {main: {nodes: 1}}
fabric: {fidelity: none}
scheduler: {slurm: {}}
tenants: {a: {slurm: {total: {submitted: 1}}}}
workload:
  backlog: true
  backlog_depth: 1
  jobs: [{tenant: a, gpus: 8, runtime: 10m}, &large {tenant: a, gpus: 16, runtime: 1m}, *large, *large])");
  EXPECT_EQ(simulated.summary.all.completed, 6);
}

TEST(Backlog, KeepsAFallbackFullOfJobsThatTheirOwnPoolCannotRun) {
  const SimulatedRun simulated = simulate_yaml(R"(duration: 1h
pools: {small: {nodes: 1}, large: {nodes: 2}}
fabric: {fidelity: none}
scheduler: {fallback: {small: large}}
workload: {backlog: true, jobs: [{gpus: 16, runtime: 10m, pool: small}]})");
  EXPECT_EQ(simulated.summary.all.completed, 6);
}

}  // namespace
}  // namespace tenantsim::testing
