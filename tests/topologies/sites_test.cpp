#include <gmock/gmock.h>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

// 1 MB takes 20 µs. Inside either site a flow crosses four links of 1 µs; between them five, and one of 500 µs.
TEST(Sites, OnlyFlowsBetweenThemCrossALongLink) {
  for (const std::string routing : {"spray", "static", "ecmp"}) {
    const SimulatedRun simulated =
        simulate_flow_list(leaf_spine(4, 2, 2), "0,2,1e6,0\n4,6,1e6,1\n0,4,1e6,2\n7,1,1e6,3\n",
                           {"topology.sites=2", "topology.site_latency=500us", "topology.link_latency=1us",
                            "fabric.ideal.routing=" + routing});
    EXPECT_NEAR(simulated.flow_s(0), 24e-6, 2e-9);
    EXPECT_NEAR(simulated.flow_s(1), 24e-6, 2e-9);
    EXPECT_NEAR(simulated.flow_s(2), 525e-6, 2e-9);
    EXPECT_NEAR(simulated.flow_s(3), 525e-6, 2e-9);
  }
}

// Three groups of eight rails: the first site takes two.
TEST(Sites, KeepGroupsWholeAndHaveALongLinkForEachCore) {
  const Topology topology = build_topology({.kind = "rail", .nodes_per_leaf = 2, .spines = 2, .cores = 6, .sites = 2},
                                           std::vector(6, NodePorts{8, gbps(400)}));
  EXPECT_EQ(topology[topology.vertex(kEndpointTier, 31)].site, 0);
  EXPECT_EQ(topology[topology.vertex(kEndpointTier, 32)].site, 1);
  EXPECT_EQ(std::ranges::count(topology.links(), kMicrosecond * 50, &Link::latency), 6);
}

// The ring's one connection each way has 100 Gb/s rather than 400, and each of its 100 steps waits for a round trip.
TEST(Sites, MakeAJobThatSpansThemPayForTheRateAndTheLatency) {
  const std::string yaml =
      leaf_spine(3, 2, 1) + jobs({"id: a, gpus: 2, nodes: [2, 4], runtime: 100s, comm: {share: 0.5}"});
  const std::vector<std::string> sites{"topology={sites: 3, cores: 1, site_rate: 100Gbps, site_latency: 10ms}"};
  EXPECT_NEAR(simulate_yaml(yaml, sites).end_s("a"), 50 + 4 * 50 + 100 * 2 * 0.02, 1e-6);
  EXPECT_NEAR(simulate_yaml(yaml, {sites[0], "workload.jobs.0.nodes=[2, 3]"}).end_s("a"), 100, 1e-6);
}

TEST(Sites, ConstrainPlacementAsConfigured) {
  const std::string yaml =
      leaf_spine(2, 3, 1) + jobs({"gpus: 2, runtime: 100s", "id: b, gpus: 2, runtime: 200s",
                                  "id: c, gpus: 2, runtime: 9s", "id: huge, gpus: 4, submit: 1h, runtime: 9s"});
  const auto simulated = [&](const std::string& sites) {
    return simulate_yaml(yaml, {"topology.sites=2", "scheduler.sites=" + sites});
  };
  EXPECT_EQ(simulated("any").nodes("b"), (std::vector{2, 3}));
  EXPECT_EQ(simulated("prefer").nodes("b"), (std::vector{3, 4}));
  EXPECT_EQ(simulated("prefer").nodes("c"), (std::vector{2, 5}));
  EXPECT_NEAR(simulated("one").start_s("c"), 100, 1e-6);
  EXPECT_EQ(simulated("one").start_s("huge"), 3600);
}

TEST(Sites, ThatCannotBeCabledAreRefused) {
  EXPECT_THAT(refusal(leaf_spine(1, 4, 1), {"topology.sites=2"}), HasSubstr("none is left for a second site"));
  EXPECT_THAT(refusal(leaf_spine(2, 4, 0), {"topology.sites=2"}), HasSubstr("several sites need spines"));
  EXPECT_THAT(refusal(leaf_spine(6, 1, 1), {"topology.sites=2", "topology.leaves_per_pod=2"}),
              HasSubstr("the 6 leaves cannot be split into 2 sites"));
  EXPECT_THAT(refusal("pools: {main: {nodes: 512}}\ntopology: {sites: 2}"), HasSubstr("a site is one pod"));
}

// The first site would have room for the job but for its isolation from the service, and the second has a spare.
TEST(Sites, AJobThatIsolationKeepsFromEverySingleSiteSpansThem) {
  const SimulatedRun run = simulate_yaml(
      "pools: {main: {nodes: 4}}\ntopology: {sites: 2, nodes_per_leaf: 2}\nscheduler: {sites: one}\n"
      "tenants: {a: {isolation: node}}\nservices: {chat: {tenant: b, gpus: 1}}\n" +
          jobs({"id: a, tenant: a, gpus: 12, runtime: 9s"}),
      {"pools.main.spares=1"});
  EXPECT_EQ(run.nodes("a"), (std::vector{1, 2}));
}

}  // namespace
}  // namespace tenantsim::testing
