#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kSharingTolerance = 1e-5;

std::string gpus(int count) {
  return fmt::format("pools: {{main: {{nodes: 1, node: {{gpus: {}}}}}}}\nfabric: {{fidelity: none}}\n", count);
}

bool fit_at_once(const std::vector<std::string>& slices, const std::string& gpu = "h100") {
  std::vector<std::string> each;
  each.reserve(slices.size());
  for (const std::string& slice : slices) each.push_back("runtime: 1h, slice: " + slice);
  return simulate_yaml(gpus(1) + jobs(each), {"pools.main.node.gpu=" + gpu}).summary.all.wait_s.max == 0;
}

TEST(Mig, FollowsThePlacementRules) {
  EXPECT_TRUE(fit_at_once({"3g.40gb", "4g.40gb"}));
  EXPECT_TRUE(fit_at_once({"1g.10gb", "2g.20gb", "4g.40gb"}));
  EXPECT_TRUE(fit_at_once({"1g.20gb", "2g.20gb", "2g.20gb", "2g.20gb"}));
  EXPECT_TRUE(fit_at_once({"1g.18gb", "2g.35gb", "3g.71gb"}, "h200"));
  EXPECT_TRUE(fit_at_once({"MIG-1g.5gb", "1g.10gb", "3g.20gb"}, "a100-40gb"));
  EXPECT_FALSE(fit_at_once({"4g.40gb", "2g.20gb", "2g.20gb"}));  // None may begin at slice 6.
  EXPECT_FALSE(fit_at_once({"3g.40gb", "3g.40gb", "1g.10gb"}));
  EXPECT_FALSE(fit_at_once({"7g.80gb", "1g.10gb"}));
}

TEST(Mig, TakesTimeOnlyToMakeWhatIsNotThere) {
  const SimulatedRun simulated =
      simulate_yaml(gpus(1) + jobs({"id: a, slice: 4g.40gb, runtime: 100s", "id: b, slice: 4g.40gb, runtime: 100s",
                                    "id: c, runtime: 100s", "id: d, runtime: 100s"}),
                    {"gpu_sharing.reconfigure=20s"});
  EXPECT_THAT((std::array{simulated.end_s("a"), simulated.end_s("b"), simulated.end_s("c"), simulated.end_s("d")}),
              ElementsAre(120, 220, 340, 440));
}

std::string two_fractions() {
  return jobs({"id: a, tenant: a, fraction: 0.5, runtime: 1000s", "id: b, tenant: b, fraction: 0.25, runtime: 9000s"});
}

TEST(Fractions, SlowEachOtherAsTheModeSays) {
  const auto end_s = [](const std::string& sharing) {
    return simulate_yaml(gpus(1) + two_fractions(), {"gpu_sharing=" + sharing}).end_s("a");
  };
  EXPECT_NEAR(end_s("{mode: mps, interference: 0.4}"), 1000 * (1 + 0.4 * 0.25), kSharingTolerance);
  // Half of its time is on the GPU, where it meets the other a quarter of the time.
  EXPECT_NEAR(end_s("{mode: time-slicing, switch_cost: 0}"), 1000 * (0.5 + 0.5 * 1.25), kSharingTolerance);
  EXPECT_NEAR(end_s("{mode: mig, reconfigure: 0s}"), 1000, kSharingTolerance);
  EXPECT_EQ(simulate_yaml(gpus(1) + two_fractions(), {"gpu_sharing.mode=none"}).start_s("b"), 1000);
}

// Each job is away for a random time and then needs the GPU for one, and all that need it share it equally.
TEST(Fractions, UnderTimeSlicingAgreeWithARunOfTheirKernels) {
  const std::vector<double> fractions{0.4, 0.3, 0.2, 0.1};
  Random random(1, "kernels", 0);
  std::vector<double> left(fractions.size());
  std::vector<bool> busy(fractions.size());
  double now = 0;
  double first_done = 0;
  for (int event = 0; event < 400'000; ++event) {
    const auto sharing = static_cast<double>(std::ranges::count(busy, true));
    std::size_t next = 0;
    const auto time_to_go = [&](std::size_t job) { return left[job] * (busy[job] ? sharing : 1); };
    for (std::size_t job = 1; job < left.size(); ++job) next = time_to_go(job) < time_to_go(next) ? job : next;
    const double step = time_to_go(next);
    for (std::size_t job = 0; job < left.size(); ++job) left[job] -= step / (busy[job] ? sharing : 1);
    now += step;
    first_done += step / (busy[0] ? sharing : 1);
    busy[next] = !busy[next];
    left[next] = random.exponential(busy[next] ? fractions[next] : 1 - fractions[next]);
  }
  const GpuSharingConfig config{.mode = "time-slicing", .switch_cost = 0};
  EXPECT_NEAR(config.stretch(fractions[0], std::span(fractions).subspan(1)), now / first_done, 0.01);
}

TEST(Fractions, GoToTheFullestGpuAndCountTogetherAgainstAQuota) {
  const std::string yaml = gpus(4) + jobs({"id: a, fraction: 0.5, runtime: 1h", "id: b, fraction: 0.7, runtime: 1h",
                                           "id: c, fraction: 0.3, runtime: 1h", "id: d, fraction: 0.6, runtime: 1h"});
  EXPECT_EQ(simulate_yaml(yaml).job("c").attempts[0].allocation.unpacked().devices[0].gpu, 1);
  const SimulatedRun capped = simulate_yaml(yaml, {"tenants.default.quota.ceiling=2"});
  EXPECT_EQ(capped.start_s("c"), 0);
  EXPECT_GE(capped.start_s("d"), 3600);
}

// The job of a quarter gets two sevenths, and that of a half four.
TEST(Fractions, AreAccountedByWhatTheyUseAndWhatTheyKeepFromOthers) {
  const SimulatedRun simulated = simulate_yaml(gpus(1) + two_fractions(), {"gpu_sharing={mode: mig, reconfigure: 0s}"});
  const GpuTime& time = simulated.summary.operations.gpu_time.all;
  EXPECT_NEAR(time.hours[GpuTime::kUsefulCompute] * 3600, 500 + 2250, kSharingTolerance);
  EXPECT_NEAR(time.hours[GpuTime::kReservedIdle] * 3600, 22'000 / 7.0 - 2750, kSharingTolerance);
  EXPECT_NEAR(time.total() * 3600, 9000, kSharingTolerance);
}

TEST(Fractions, AreEvictedTogetherForAWholeGpuAndOneByOneForAPart) {
  const auto evictions = [](const std::string& wanted) {
    return simulate_yaml(gpus(1) + two_fractions() + "    - {submit: 1s, runtime: 1s, class: emergency, " + wanted +
                         "}\n")
        .summary.all.preemptions;
  };
  EXPECT_EQ(evictions("gpus: 1"), 2);
  EXPECT_EQ(evictions("fraction: 0.5"), 1);
  EXPECT_EQ(evictions("fraction: 0.25"), 0);
}

TEST(Fractions, DoNotBackfillIntoTheWayOfAWholeGpu) {
  const std::string yaml =
      gpus(1) + jobs({"id: a, fraction: 0.5, runtime: 100s", "id: whole, runtime: 10s",
                      "id: long, fraction: 0.2, runtime: 200s", "id: short, fraction: 0.2, runtime: 90s"});
  for (const std::string policy : {"easy", "conservative"}) {
    const SimulatedRun simulated = simulate_yaml(yaml, {"scheduler.policy=" + policy, "gpu_sharing.interference=0"});
    EXPECT_THAT((std::array{simulated.start_s("short"), simulated.start_s("whole"), simulated.start_s("long")}),
                ElementsAre(0, 100, 110))
        << policy;
  }
}

/// Two leaves of two nodes, whose two GPUs share a NIC.
SimulatedRun isolated(const std::string& isolation, const std::string& tenant) {
  return simulate_yaml(
      "pools: {main: {nodes: 4, node: {gpus: 2, nics: 1}}}\ntopology: {nodes_per_leaf: 2}\nexposure: true\n" +
          jobs({"id: a, tenant: a, fraction: 0.5, runtime: 1h", "id: b, tenant: b, fraction: 0.5, runtime: 1h"}),
      {"gpu_sharing.interference=0", fmt::format("tenants.{}.isolation={}", tenant, isolation)});
}

TEST(Isolation, KeepsOthersAwayWhoeverCameFirstAndCostsWhatItKeepsIdle) {
  for (const std::string tenant : {"a", "b"}) {
    for (const auto& [isolation, node, exposed, idle] : std::vector<std::tuple<std::string, int, ExposedHours, double>>{
             {"none", 0, {1, 1, 1, 0}, 0}, {"gpu", 0, {0, 1, 1, 0}, 0.5}, {"node", 1, {}, 1.5}, {"leaf", 2, {}, 3.5}}) {
      const SimulatedRun simulated = isolated(isolation, tenant);
      const Operations& operations = simulated.summary.operations;
      EXPECT_THAT(simulated.nodes("b"), ElementsAre(node)) << isolation;
      EXPECT_EQ(operations.exposure->all, exposed) << isolation;
      EXPECT_NEAR(operations.gpu_time.tenants[0].hours[GpuTime::kReservedIdle], idle, kSharingTolerance) << isolation;
    }
  }
}

TEST(Isolation, IsProtectedByBackfillAndRejectsWhatServicesShutOut) {
  const std::string yaml = gpus(8) + "tenants: {x: {isolation: node}}\n" +
                           jobs({"id: a, runtime: 100s", "id: own, tenant: x, runtime: 10s", "id: long, runtime: 200s",
                                 "id: short, runtime: 90s"});
  const SimulatedRun simulated = simulate_yaml(yaml);
  EXPECT_THAT((std::array{simulated.start_s("short"), simulated.start_s("own"), simulated.start_s("long")}),
              ElementsAre(0, 100, 110));
  EXPECT_EQ(simulate_yaml(yaml, {"services.s={tenant: y, gpus: 1}"}).job("own").state, JobState::kRejected);
}

TEST(Isolation, HoldsWhileTheVictimsOfAReclaimAreInTheirGraceTime) {
  for (const std::string isolation : {"node", "leaf"}) {
    const SimulatedRun simulated = simulate_yaml(
        gpus(8) + "scheduler: {reclaim_after: 0s, preemption: {grace: 60s}}\n" +
            jobs({"id: a, runtime: 1h", "id: own, tenant: x, runtime: 10s, submit: 10s",
                  "id: late, runtime: 1h, submit: 20s"}),
        {"tenants.x={quota: {floor: 1}, isolation: " + isolation + "}", "fabric.fidelity=flow", "duration=2h"});
    EXPECT_EQ(simulated.start_s("own"), 70) << isolation;
    EXPECT_EQ(simulated.start_s("late"), 80) << isolation;
  }
}

// Both rings cross both leaves' links to the one spine, while the shorter lasts.
TEST(Exposure, CountsTheLinksThatTwoTenantsCross) {
  const std::string yaml = leaf_spine(2, 2, 1) + "exposure: true\n" +
                           jobs({"id: a, tenant: a, gpus: 2, nodes: [0, 2], runtime: 1h",
                                 "id: b, tenant: b, gpus: 2, nodes: [1, 3], runtime: 2h"});
  const SimulatedRun simulated = simulate_yaml(yaml);
  EXPECT_NEAR(simulated.summary.operations.exposure->all[3], 2 * simulated.end_s("a") / 3600, kSharingTolerance);
  EXPECT_EQ(simulate_yaml(yaml, {"workload.jobs.1.tenant=a"}).summary.operations.exposure->all[3], 0);
}

TEST(Parts, ThatCannotBeAreRefused) {
  const std::string yaml = gpus(8) + jobs({"slice: 1g.10gb, runtime: 1h"});
  EXPECT_THAT(refusal(yaml, {"workload.jobs.0.slice=2g.10gb"}),
              HasSubstr("Choose from 1g.10gb, 1g.20gb, 2g.20gb, 3g.40gb, 4g.40gb, 7g.80gb."));
  EXPECT_THAT(refusal(yaml, {"pools.main.node.gpu=l40s"}), HasSubstr("not known to have MIG"));
  EXPECT_THAT(refusal(yaml, {"workload.jobs.0.gpus=2"}),
              HasSubstr("workload.jobs.0.slice: a slice or a fraction is a part of one GPU"));
  EXPECT_THAT(refusal(yaml, {"workload.jobs.0.fraction=0.5"}), HasSubstr("Keep one"));
}

}  // namespace
}  // namespace tenantsim::testing
