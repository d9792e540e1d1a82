// Fast-forward samples the pace of a job in a changing crowd.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

/// Twenty jobs each send for 100 s over one uplink, but for the last. 340 more come and go, each sending for 0.1 s.
std::string crowd(double last_runtime_s) {
  const auto job_on = [](int node, double submit_s, double runtime_s) {
    return fmt::format("gpus: 2, nodes: [{}, {}], submit: {}s, runtime: {}s, comm: {{share: 1}}", node, node + 21,
                       submit_s, runtime_s);
  };
  std::vector<std::string> all{"id: last, " + job_on(0, 0, last_runtime_s)};
  for (int node = 1; node < 20; ++node) all.push_back(job_on(node, 0, 100));
  for (int i = 0; i < 340; ++i) all.push_back(job_on(20, 0.31 * i, 0.1));
  return leaf_spine(2, 21, 1) + jobs(all);
}

/// The uplink carries so many NICs.
double last_end_s(double runtime_s, double nics, bool sampled = true) {
  return play(crowd(runtime_s),
              {fmt::format("topology.link_rate={}Gbps", 400 * nics), fmt::format("fabric.sample_crowds={}", sampled)})
      .end_s("last");
}

constexpr double kAllSending = 20 * 100 + 34;

// Missing the short jobs would give 105.3 s, and taking them to be always there 110.5.
TEST(Crowds, AreSampledWithoutBias) { EXPECT_NEAR(last_end_s(100, 19), kAllSending / 19, 1); }

// It notices at its next look, at most 1000 / 8 s later, having run at 19 / 21 at worst.
TEST(Crowds, StopSlowingAJobOnceTheyHaveGone) { EXPECT_NEAR(last_end_s(1000, 19), kAllSending / 19 + 900, 12); }

TEST(Crowds, AreFollowedExactlyByAJobThatTheySlowMuch) { EXPECT_NEAR(last_end_s(100, 10), kAllSending / 10, 0.1); }

TEST(Crowds, AreFollowedExactlyOnRequest) { EXPECT_NEAR(last_end_s(1000, 19, false), kAllSending / 19 + 900, 0.1); }

}  // namespace
}  // namespace tenantsim::testing
