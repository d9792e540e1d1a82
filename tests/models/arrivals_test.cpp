#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

std::vector<Job> drawn(const std::string& rest, std::uint64_t seed = 1) {
  InputCache cache;
  return PreparedScenario(load_scenario({"s.yaml", batch(128) + rest}), cache).workload(seed).jobs.unpacked();
}

double load_of(const std::vector<Job>& all, double days) {
  double work = 0;
  for (const Job& job : all) work += job.gpu_seconds();
  return work / (1024 * days * 86'400);
}

TEST(Arrivals, OfferTheLoadAskedFor) {
  EXPECT_NEAR(load_of(drawn("duration: 280d\ntenants: {a: {arrivals: {load: 0.6, max_gpus: 16}}}"), 280), 0.6, 0.02);
  EXPECT_NEAR(load_of(drawn("duration: 280d\nworkload: {load: 0.7}"), 280), 0.7, 0.05);
  const std::vector<Job> mixed = drawn(R"(duration: 70d
workload: {load: 0.8}
tenants:
  a: {arrivals: {load: 3, sizes: [{gpus: 8, median: 1h, sigma: 1}]}}
  b: {arrivals: {load: 1, sizes: [{gpus: 8, median: 1h, sigma: 1}]}}
  c: {arrivals: {bursts: [{at: 0s, every: 1d, jobs: 512, gpus: 4, median: 2h}]}})");
  EXPECT_NEAR(load_of(mixed, 70), 0.8, 0.012);
  const auto count = [&](int tenant) {
    return static_cast<double>(std::ranges::count(mixed, TenantId(tenant), &Job::tenant));
  };
  EXPECT_NEAR(count(0) / count(1), 3, 0.08);
  EXPECT_EQ(count(2), 70 * 512);
}

// A Poisson count's variance is its mean.
TEST(Arrivals, ArePoisson) {
  std::vector<double> hours(2400);
  for (const Job& job :
       drawn("duration: 100d\ntenants: {a: {arrivals: {jobs_per_day: 240, daily_swing: 0, weekend: 1}}}")) {
    ++hours[static_cast<std::size_t>(job.submit.ns / kHour.ns)];
  }
  double variance = 0;
  for (const double count : hours) variance += (count - 10) * (count - 10) / 2400;
  EXPECT_NEAR(describe(hours).mean, 10, 0.2);
  EXPECT_NEAR(variance, 10, 1);
}

TEST(Arrivals, FollowTheDayAndTheWeek) {
  const std::vector<Job> all = drawn(
      "duration: 70d\ntenants: {a: {arrivals: {jobs_per_day: 1000, daily_swing: 0.6, peak_hour: 9, weekend: 0.25}}}");
  double harmonic = 0;
  std::array<double, 2> by_kind_of_day{};
  for (const Job& job : all) {
    harmonic += 2 * std::cos(2 * std::numbers::pi * (job.submit - kHour * 9).seconds() / 86'400);
    ++by_kind_of_day[job.submit.ns / kDay.ns % 7 >= 5 ? 1 : 0];
  }
  EXPECT_NEAR(static_cast<double>(all.size()), 70'000, 800);
  EXPECT_NEAR(harmonic / static_cast<double>(all.size()), 0.6, 0.02);
  EXPECT_NEAR((by_kind_of_day[1] / 2) / (by_kind_of_day[0] / 5), 0.25, 0.01);
}

// Of the 125,303 jobs of Helios Venus, 51.8% use one GPU, and the mean job takes 19.3 GPU-hours.
TEST(Arrivals, TheBuiltInMixResemblesItsTrace) {
  const std::vector<Job> all = drawn("duration: 140d\ntenants: {a: {arrivals: {jobs_per_day: 2000}}}");
  const auto count = static_cast<double>(all.size());
  EXPECT_NEAR(static_cast<double>(std::ranges::count(all, 1, &Job::gpus)) / count, 0.518, 0.005);
  EXPECT_NEAR(load_of(all, 140) * 1024 * 140 * 24 / count, 19.3, 1);
  EXPECT_EQ(std::ranges::max(all, {}, &Job::runtime).runtime, kDay * 2);
}

TEST(Arrivals, OfOneTenantDoNotDependOnAnotherOrOnTheRate) {
  const auto shapes = [](std::vector<Job> all) {
    std::erase_if(all, [](const Job& job) { return !job.name.starts_with("a-") || job.carried_over(); });
    std::vector<std::pair<int, std::int64_t>> first(100);
    for (std::size_t i = 0; i < first.size(); ++i) first[i] = {all.at(i).gpus, all.at(i).runtime.ns};
    return first;
  };
  const std::string alone = "duration: 7d\ntenants: {a: {arrivals: {load: 0.3}}}";
  EXPECT_EQ(shapes(drawn(alone)),
            shapes(drawn("duration: 7d\ntenants: {b: {arrivals: {load: 0.2}}, a: {arrivals: {load: 0.5}}}")));
  EXPECT_NE(shapes(drawn(alone)), shapes(drawn(alone, 2)));
}

TEST(Arrivals, KeepTheSizesAndRuntimesThatTheUserWrote) {
  const std::vector<Job> all =
      drawn("duration: 9d\ntenants: {a: {arrivals: {jobs_per_day: 9, sizes: [{gpus: 2048, median: 7d}]}}}");
  EXPECT_EQ(all.at(0).gpus, 2048);
  EXPECT_EQ(all.at(0).age + all.at(0).runtime, kDay * 7);
}

TEST(Arrivals, ThatCannotBeDrawnAreRefused) {
  const auto refused = [](const std::string& arrivals, const std::string& rest = "duration: 1d\n") {
    return refusal(batch(1) + "tenants: {a: {arrivals: {" + arrivals + "}}}\n" + rest);
  };
  EXPECT_THAT(refused("load: 0.5", ""), HasSubstr("s.yaml:4: tenants.a.arrivals: the arrivals would never stop"));
  EXPECT_THAT(refused("max_gpus: 4"), HasSubstr("the stream has no rate"));
  EXPECT_THAT(refused("load: 0.5, min_gpus: 16"), HasSubstr("no size lies between 16 and 8 GPUs"));
  EXPECT_THAT(refused("load: 0.5, mix: venos"), HasSubstr("Did you mean \"venus\"?"));
  EXPECT_THAT(refused("jobs_per_day: 1e9"), HasSubstr("past the limit"));
  EXPECT_THAT(refused("bursts: [{median: 1h}]"), HasSubstr("it never comes"));
  EXPECT_THAT(refused("load: 1, bursts: [{at: 0s, median: 9h}]", "duration: 1d\nworkload: {load: 0.5}"),
              HasSubstr("the bursts alone"));
}

}  // namespace
}  // namespace tenantsim::testing
