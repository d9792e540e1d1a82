#include "studies/common/estimate.hpp"

#include <array>
#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "sim/random.hpp"
#include "studies/common/figure_text.hpp"

namespace tenantsim::testing {
namespace {

using Values = std::vector<double>;

Sampler sampler_of(std::map<std::string, Values> metrics) {
  return [all = std::move(metrics)](std::string_view name) {
    return all.contains(std::string(name)) ? all.at(std::string(name)) : Values();
  };
}

Estimate estimate_of(const Values& samples) { return estimate("x", sampler_of({{"x", samples}})); }

/// The part of 2,000 studies of ten seeds whose interval holds the true mean.
template <class Draw, class Method>
double coverage(double truth, Draw draw, Method method) {
  constexpr int kStudies = 2000;
  Random random(7, "coverage", 0);
  int covered = 0;
  for (int study = 0; study < kStudies; ++study) {
    Values samples(10);
    for (double& sample : samples) sample = draw(random);
    const Estimate value = method(samples);
    covered += value.low() <= truth && truth <= value.high() ? 1 : 0;
  }
  return covered / static_cast<double>(kStudies);
}

// The sample's standard deviation is √2.5, and Student's t with 4 degrees of freedom is 2.776445.
TEST(Estimates, AreStudentsWhereThereIsNoSkew) {
  constexpr double kMargin = 2.776445 * 0.7071068;
  EXPECT_NEAR(student_estimate(std::array{1.0, 2.0, 3.0, 4.0, 5.0}).margin(), kMargin, 1e-5);
  const Estimate steady = estimate_of({1001, 1002, 1003, 1004, 1005});
  EXPECT_NEAR(steady.low(), 1003 - kMargin, 1e-5);
  EXPECT_NEAR(steady.high(), 1003 + kMargin, 0.01);
  EXPECT_FALSE(estimate_of({3}).interval.has_value());
  EXPECT_TRUE(estimate_of({std::nan("")}).empty);
  EXPECT_EQ(estimate_of({0.1, 0.1, 0.1}).margin(), 0);
}

TEST(Estimates, PairingCancelsWhatSeedsShare) {
  const std::array base{1.0, 2.0, 3.0, 4.0, 5.0};
  EXPECT_FALSE(paired_difference(std::array{1.1, 2.1, 3.2, 4.1, 5.1}, base).within_noise());
  EXPECT_TRUE(paired_difference(std::array{1.1, 1.9, 3.2, 3.9, 5.1}, base).within_noise());
  const std::array worse{1.1, 2.2, 3.1, 9.0, 5.3};
  EXPECT_DOUBLE_EQ(paired_difference(worse, base).high(), -paired_difference(base, worse).low());
}

TEST(Estimates, CoverSkewedMeansWhereStudentsDoNot) {
  const auto log_normal = [](Random& random) { return std::exp(1.5 * random.normal()); };
  const double truth = std::exp(1.5 * 1.5 / 2);
  EXPECT_LT(coverage(truth, log_normal, [](const Values& samples) { return student_estimate(samples); }), 0.8);
  EXPECT_GT(coverage(truth, log_normal, estimate_of), 0.9);
  EXPECT_NEAR(coverage(50, [](Random& random) { return 50 + random.normal(); }, estimate_of), 0.955, 0.015);
  const auto from_zero = [](const Values& samples) { return paired_difference(samples, Values(samples.size())); };
  EXPECT_GT(coverage(-truth, [&](Random& random) { return -log_normal(random); }, from_zero), 0.9);
  EXPECT_NEAR(coverage(0, [](Random& random) { return random.normal(); }, from_zero), 0.96, 0.02);
}

TEST(Estimates, APercentileOfZeroIsInDoubtOnlyIfTheMaximumVaries) {
  const auto p95 = [](const Values& longest) {
    return estimate("wait_s.p95", sampler_of({{"wait_s.p95", Values(5)}, {"wait_s.max", longest}}));
  };
  EXPECT_GT(p95({0, 10'000, 500, 90'000, 20'000}).high(), 3600);
  EXPECT_EQ(p95({0, 10'000, 500, 90'000, 20'000}).low(), 0);
  EXPECT_EQ(p95(Values(5, 90'000)).high(), 0);
}

TEST(Estimates, AttainmentReachesDownwards) {
  const Estimate value = estimate("attainment", sampler_of({{"attainment", {1, 0.999, 0.97, 1, 0.9995}}}));
  EXPECT_EQ(value.high(), 1);
  EXPECT_LT(value.low(), 0.95);
}

TEST(Estimates, AreWrittenWithTheDigitsThatTheyNeed) {
  EXPECT_EQ(value_text({0.5, Interval{0.49, 0.51}}, NumberFormat::kPercent), "50.0 ± 1.0 %");
  EXPECT_EQ(value_text({0.5, Interval{0.4, 0.9}}, NumberFormat::kPercent), "50.0 % (40.0 to 90.0)");
  EXPECT_EQ(difference_text({12.9, Interval{12.897, 12.903}}, 100, NumberFormat::kTime), "+12.900 ± 0.003 %");
  EXPECT_EQ(difference_text({12.9, Interval{12.9, 12.9}}, 100, NumberFormat::kTime), "+12.9 %");
  EXPECT_EQ(difference_text({2, Interval{-1, 20}}, 100, NumberFormat::kTime), "~ +2.0 % (-1.0 to +20.0)");
  EXPECT_EQ(difference_text({-85, Interval{-115, -61}}, 100, NumberFormat::kTime), "-85.0 % (-100.0 to -61.0)");
}

}  // namespace
}  // namespace tenantsim::testing
