// A drawn workload begins as it goes on. With room for all, that is the M/G/∞ queue, whose figures are known.

#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

std::string stream(const std::string& arrivals) {
  return batch(4096) + fmt::format("duration: 1h\ntenants: {{a: {{arrivals: {{{}}}}}}}", arrivals);
}

std::vector<Job> carried_over(const std::string& yaml) {
  InputCache cache;
  std::vector<Job> all = PreparedScenario(load_scenario({"s.yaml", yaml}), cache).workload(1).jobs.unpacked();
  std::erase_if(all, [](const Job& job) { return !job.carried_over(); });
  return all;
}

constexpr std::string_view kLong = "jobs_per_day: 6000, sizes: [{gpus: 1, median: 1d, sigma: 0.8}]";

// Little's law gives the count, and renewal theory the time left: E[S²] ÷ 2 E[S].
TEST(SteadyState, HasTheJobsAndTheWorkLeftOfTheQueuesFormulas) {
  const std::vector<Job> all = carried_over(stream(fmt::format("{}, daily_swing: 0, weekend: 1", kLong)));
  const double mean_days = std::exp(0.8 * 0.8 / 2);
  EXPECT_NEAR(static_cast<double>(all.size()), 6000 * mean_days, 300);
  double left_days = 0;
  for (const Job& job : all) left_days += job.runtime.seconds() / 86'400 / static_cast<double>(all.size());
  EXPECT_NEAR(left_days, std::exp(2 * 0.8 * 0.8) / (2 * mean_days), 0.06);
}

TEST(SteadyState, MatchesTheSameHourAfterALongWarmUp) {
  const std::string yaml = stream("jobs_per_day: 1500, sizes: [{gpus: 1, median: 12h, sigma: 0.8}], weekend: 0.3");
  const double warmed =
      simulate_yaml(yaml, {"workload.start=empty", "warmup=14d", "duration=337h"}).summary.all.utilization;
  EXPECT_NEAR(simulate_yaml(yaml).summary.all.utilization / warmed, 1, 0.2);
  EXPECT_LT(simulate_yaml(yaml, {"workload.start=empty"}).summary.all.utilization / warmed, 0.1);
}

TEST(SteadyState, LeavesTheRunsOwnJobsAndTheirCountsAlone) {
  const std::string yaml = stream(std::string(kLong));
  const SimulatedRun steady = simulate_yaml(yaml);
  const SimulatedRun empty = simulate_yaml(yaml, {"workload.start=empty"});
  EXPECT_GT(steady.outcome.jobs.size(), 10 * empty.outcome.jobs.size());
  EXPECT_EQ(steady.summary.all.submitted, empty.summary.all.submitted);
  EXPECT_EQ(steady.summary.all.jct_s.mean, empty.summary.all.jct_s.mean);
  EXPECT_EQ(steady.summary.offered_load, empty.summary.offered_load);
}

TEST(SteadyState, CarriesOverRandomBurstsAndNotScheduledOnes) {
  const std::string burst = "bursts: [{every: 1m, jobs: 4, gpus: 1, median: 30m";
  EXPECT_NEAR(static_cast<double>(carried_over(stream(burst + "}]")).size()), 120, 60);
  EXPECT_THAT(carried_over(stream(burst + ", at: 0s}]")), ::testing::IsEmpty());
}

}  // namespace
}  // namespace tenantsim::testing
