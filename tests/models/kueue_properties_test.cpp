// Random trees of cohorts under random policies. The limits are checked with plain sums, and not with Kueue's
// arithmetic.

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

class RandomKueueSite {
 public:
  struct Entry {
    int parent = -1;
    int own = 0;
    int floor = 0;  ///< With the entries below it.
    std::optional<int> borrowing;
    std::optional<int> lending;
    bool is_strict = false;
    bool preempts_own = false;
    int reclaim = 0;  ///< Never, lower priority or any.
  };

  static constexpr int kCohorts = 3;
  static constexpr int kEntries = 8;

  std::vector<Entry> entries;

  explicit RandomKueueSite(unsigned seed) : entries(kEntries), random_(seed) {
    for (int i = 1; i < kEntries; ++i) entries[to_index(i)].parent = i < 2 * kCohorts ? (i - 1) / 2 : below(kCohorts);
    for (int i = kEntries - 1; i >= 0; --i) {
      Entry& entry = entries[to_index(i)];
      entry.floor += entry.own = below(5) + (i == 0 ? 1 : 0);
      if (i == 0) break;
      entries[to_index(entry.parent)].floor += entry.floor;
      if (below(3) == 0) entry.borrowing = below(6);
      if (below(3) == 0 && entry.floor > 0) entry.lending = below(entry.floor);
      entry.is_strict = below(4) == 0;
      entry.preempts_own = below(2) == 0;
      entry.reclaim = below(3);
    }
  }

  /// With `is_rough`, the nodes have 4 GPUs and fail, and victims get grace time.
  std::string yaml(bool is_rough) {
    const int total = entries[0].floor;
    const bool is_fair = below(2) == 0;
    const bool is_aware = below(2) == 0;
    const int grace_s = is_rough ? 20 * below(2) : 0;
    std::string text = fmt::format(
        "pools: {{main: {{nodes: {}, node: {{gpus: {}}}}}}}\nfabric: {{fidelity: none}}\nscheduler: {{kueue: "
        "{{fair_sharing: {}, topology_aware: {}}}, preemption: {{grace: {}s}}}}\n{}tenants:\n  n0: {{quota: {{floor: "
        "{}, ceiling: {}}}}}\n",
        is_rough ? total / 4 + 1 : total, is_rough ? 4 : 1, is_fair, is_aware, grace_s,
        is_rough ? "faults: {node_mtbf: 2h, repair: 5m}\n" : "", total, total);
    for (std::size_t i = 1; i < entries.size(); ++i) text += entry_text(i);
    std::vector<std::string> each;
    each.reserve(120);
    for (int job = 0; job < 120; ++job) {
      each.push_back(fmt::format("tenant: n{}, gpus: {}, submit: {}s, runtime: {}s, priority: {}",
                                 kCohorts + below(kEntries - kCohorts), 1 + below(4), 10 * job, 20 + below(300),
                                 below(3)));
    }
    return text + jobs(each);
  }

  /// What the entry takes from its parent beyond what it lends. Fails the test if it breaks a limit.
  int check_draw(std::size_t i, const std::vector<int>& used) const {
    int draw = used[i] - entries[i].own;
    for (std::size_t child = 0; child < entries.size(); ++child)
      draw += entries[child].parent == static_cast<int>(i) ? check_draw(child, used) : 0;
    EXPECT_LE(draw, i == 0 ? 0 : entries[i].borrowing.value_or(draw)) << "n" << i;
    return std::max(draw, -entries[i].lending.value_or(-draw));
  }

 private:
  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  std::string entry_text(std::size_t i) {
    constexpr std::array kReclaim{"never", "lower-priority", "any"};
    const Entry& entry = entries[i];
    const auto limit = [](std::optional<int> gpus) { return gpus ? std::to_string(*gpus) : "null"; };
    return fmt::format(
        "  n{}: {{parent: n{}, share: {}, quota: {{floor: {}, borrowing_limit: {}, lending_limit: {}}}, strict_order: "
        "{}, "
        "preempt_own: {}, reclaim: {}, kueue: {{preempt_newer: {}, preempt_to_borrow: {}}}}}\n",
        i, entry.parent, 1 + below(3), entry.floor, limit(entry.borrowing), limit(entry.lending), entry.is_strict,
        entry.preempts_own, kReclaim[to_index(entry.reclaim)], below(2) == 0, entry.reclaim > 0 && below(2) == 0);
  }

  std::mt19937 random_;
};

std::size_t queue_number(const SimulatedRun& run, const JobRecord& record) {
  return std::stoul(run.outcome.tenants[record.job->tenant.index()].substr(1));
}

void check_kueue_evictions(const RandomKueueSite& site, const SimulatedRun& run) {
  for (const EvictionRecord& eviction : run.outcome.evictions) {
    const JobRecord& victim = run.outcome.jobs[eviction.job.index()];
    const JobRecord& by = run.job(eviction.by);
    const RandomKueueSite::Entry& rules = site.entries[queue_number(run, by)];
    if (victim.job->tenant == by.job->tenant) {
      EXPECT_TRUE(rules.preempts_own);
      EXPECT_LT(std::pair(victim.job->spec->priority, by.job->submit),
                std::pair(by.job->spec->priority, victim.job->submit));
    } else {
      EXPECT_GE(rules.reclaim, victim.job->spec->priority < by.job->spec->priority ? 1 : 2);
    }
  }
}

TEST(KueueProperties, NoLimitIsBrokenNoPolicyIsExceededAndEveryJobEnds) {
  std::size_t evictions = 0;
  for (unsigned seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    RandomKueueSite site(seed);
    const SimulatedRun run = simulate_yaml(site.yaml(seed % 2 == 1));
    std::map<Time, std::vector<std::pair<std::size_t, int>>> changes;
    for (const JobRecord& record : run.outcome.jobs) {
      ASSERT_TRUE(record.state == JobState::kCompleted || record.attempts.empty());
      ASSERT_NE(record.state, JobState::kWaiting);
      Duration accounted = record.queued();
      for (const Attempt& attempt : record.attempts) {
        changes[attempt.start].emplace_back(queue_number(run, record), record.job->gpus);
        changes[attempt.end].emplace_back(queue_number(run, record), -record.job->gpus);
        accounted += attempt.length();
      }
      EXPECT_EQ(record.job->submit + accounted, record.end.value_or(record.job->submit));
    }
    std::vector<int> used(site.entries.size());
    for (const auto& [time, at_once] : changes) {
      for (const auto& [queue, gpus] : at_once) used[queue] += gpus;
      site.check_draw(0, used);
    }
    check_kueue_evictions(site, run);
    evictions += run.outcome.evictions.size();
  }
  EXPECT_GT(evictions, 500U);
}

}  // namespace
}  // namespace tenantsim::testing
