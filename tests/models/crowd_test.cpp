// Fast-forward samples the pace of a job in a changing crowd.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

/// Jobs that all send over one uplink. The first is the one that is timed.
class Crowd {
 public:
  /// Each on a pair of nodes of its own, from `first` on.
  Crowd& add(int first, int count, double submit_s, double runtime_s, double share = 1) {
    for (int node = first; node < first + count; ++node) {
      jobs_.push_back(fmt::format("id: j{}, gpus: 2, nodes: [{}, {}], submit: {}s, runtime: {}s, comm: {{share: {}}}",
                                  jobs_.size(), node, node + kNodes, submit_s, runtime_s, share));
    }
    return *this;
  }

  /// The uplink carries so many NICs.
  double end_s(double nics, bool sampled = true) const {
    return play(leaf_spine(2, kNodes, 1) + jobs(jobs_),
                {fmt::format("topology.link_rate={}Gbps", 400 * nics), fmt::format("fabric.sample_crowds={}", sampled)})
        .end_s("j0");
  }
  double error(double nics) const { return std::abs(end_s(nics) / end_s(nics, false) - 1); }

 private:
  static constexpr int kNodes = 100;
  std::vector<std::string> jobs_;
};

/// Forty jobs each send for 100 s, and 340 that come and go for 0.1 s.
Crowd with_visitors() {
  Crowd crowd;
  crowd.add(0, 40, 0, 100);
  for (int i = 0; i < 340; ++i) crowd.add(40, 1, 0.31 * i, 0.1);
  return crowd;
}
constexpr double kAllSendingS = 40 * 100 + 34;

// Missing the visitors would give 114.3 s, and taking them to be always there 117.1.
TEST(Crowds, AreSampledWithoutBias) {
  EXPECT_NEAR(with_visitors().end_s(35), kAllSendingS / 35, 0.7);
  EXPECT_GT(with_visitors().error(35), 1e-4);
}

TEST(Crowds, AreFollowedExactlyOnRequest) { EXPECT_NEAR(with_visitors().end_s(35, false), kAllSendingS / 35, 0.01); }

TEST(Crowds, AreFollowedExactlyByAJobThatTheySlowMuch) {
  EXPECT_NEAR(with_visitors().end_s(20), kAllSendingS / 20, 0.01);
}

TEST(Crowds, StopSlowingAJobOnceTheyHaveGone) {
  EXPECT_NEAR(Crowd().add(0, 1, 0, 86'400).add(1, 35, 0, 10).end_s(35.4), 86'400 + 10 * 0.6 / 35.4, 0.01);
}

TEST(Crowds, ThatGrowOnceSlowAJobThatHadNoDelay) {
  EXPECT_NEAR(Crowd().add(0, 36, 0, 86'400).add(36, 20, 60, 400'000).end_s(35.9), 60 + 86'340 * 56 / 35.9, 1);
  EXPECT_LT(Crowd().add(0, 36, 0, 86'400, 0.2).add(36, 20, 60, 400'000).error(14), 0.01);
}

TEST(Crowds, AreNoticedWhileTheyFill) {
  Crowd crowd;
  for (int i = 0; i < 100; ++i) crowd.add(i, 1, i, 3600);
  EXPECT_LT(crowd.error(33), 0.01);
}

// As many jobs are there before as after, but the new ones never stop sending. It takes a look, an hour at most, to
// tell.
TEST(Crowds, AreNoticedWhenBusierJobsTakeTheirPlaces) {
  Crowd crowd;
  crowd.add(0, 20, 0, 86'400, 0.2);
  for (int i = 20; i < 36; ++i) crowd.add(i, 1, 0, 10 * i, 0.01).add(i, 1, 10 * i + 1, 400'000);
  EXPECT_GT(crowd.end_s(12, false), 1.1 * 86'400);
  EXPECT_LT(crowd.error(12), 0.02);
}

}  // namespace
}  // namespace tenantsim::testing
