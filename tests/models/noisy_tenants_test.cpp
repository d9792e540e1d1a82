// The ways in which a tenant sends incasts: parameter servers, skewed experts, checkpoint gathers and collectives.

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/collectives/pattern.hpp"
#include "models/collectives/plan.hpp"
#include "models/workload/machines.hpp"
#include "models/workload/steps/step_plan.hpp"
#include "sim/registry.hpp"
#include "tests/support/collectives.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

/// What each NIC sends and receives.
struct NicLoads {
  explicit NicLoads(const Transfer& transfer) {
    transfer.for_each_sender([&](EndpointId nic, double bytes) { sent[nic.value()] += bytes; });
    for (const Flow& flow : transfer.flows) received[flow.destination.value()] += flow.bytes;
    const Transfer only_mesh{.mesh = transfer.mesh};
    only_mesh.for_each_sender([&](EndpointId nic, double bytes) { received[nic.value()] += bytes; });
  }

  std::map<int, double> sent;
  std::map<int, double> received;
};

double most_of(const std::map<int, double>& loads) {
  return std::ranges::max_element(loads, {}, [](const auto& load) { return load.second; })->second;
}

/// Nodes with these numbers of GPUs. The NICs of node n are numbered from 8n.
RankGroup nodes_with(const std::vector<int>& gpus) {
  RankGroup group;
  for (const int count : gpus) {
    const std::size_t first = 8 * group.nodes.size();
    std::vector<EndpointId>& nics = group.nodes.emplace_back(to_index(count));
    for (std::size_t gpu = 0; gpu < nics.size(); ++gpu) nics[gpu] = EndpointId(first + gpu);
  }
  return group;
}

TEST(NoisyPatterns, AParameterServerReceivesOnEachNicAndSendsNothing) {
  const NicLoads loads(Registry<Pattern>::get("parameter-server").plan(nodes_with({2, 2, 2, 2}), 6));
  EXPECT_EQ(loads.received, (std::map<int, double>{{0, 6}, {1, 6}}));
  EXPECT_EQ(loads.sent, (std::map<int, double>{{8, 2}, {9, 2}, {16, 2}, {17, 2}, {24, 2}, {25, 2}}));
}

TEST(NoisyPatterns, TheHotExpertReceivesTwiceAsMuch) {
  NicLoads loads(Registry<Pattern>::get("skewed-experts").plan(nodes_with({2, 2, 2, 2}), 12));
  EXPECT_DOUBLE_EQ(loads.received[0], 12);
  EXPECT_DOUBLE_EQ(loads.received[1], 6);
  EXPECT_DOUBLE_EQ(loads.sent[8], 7);
}

// That is what gives comm.share its meaning.
TEST(NoisyPatterns, TheBusiestNicCarriesTheStatedBytesOnAnyNodes) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed, "nodes", 0);
    std::vector<int> gpus(2 + random.below(5));
    for (int& count : gpus) count = 1 + static_cast<int>(random.below(8));
    for (const Pattern& pattern : Registry<Pattern>::all()) {
      const Transfer transfer = pattern.plan(nodes_with(gpus), 1000);
      const NicLoads loads(transfer);
      EXPECT_NEAR(std::max(most_of(loads.sent), most_of(loads.received)), 1000, 1e-9) << pattern.name << ' ' << seed;
      EXPECT_NEAR(most_of(loads.sent), transfer.sender_bytes, 1e-9) << pattern.name << ' ' << seed;
    }
  }
}

TEST(NoisyPatterns, TakeTheirRuntimeAloneAndLongerOnSlowerNics) {
  for (const std::string_view pattern : {"parameter-server", "skewed-experts"}) {
    const std::string yaml =
        rails(4, "dgx-h100") +
        jobs({fmt::format("id: a, gpus: 28, runtime: 100s, comm: {{pattern: {}, share: 0.4}}", pattern)});
    EXPECT_NEAR(simulate_yaml(yaml, {"topology.kind=leaf-spine", "topology.nodes_per_leaf=4"}).end_s("a"), 100, 1e-3)
        << pattern;
    EXPECT_NEAR(simulate_yaml(
                    yaml, {"topology.kind=leaf-spine", "topology.nodes_per_leaf=4", "workload.reference_rate=800Gbps"})
                    .end_s("a"),
                140, 1e-3)
        << pattern;
  }
}

// With a skew of 3 among 8 ranks, the first gets 3/8 of each buffer and the others 5/56. Half of the exchanges go back.
TEST(ExpertSkew, MovesBytesToTheFirstRankAndKeepsTheirTotal) {
  const SimulatedRun run = simulate_yaml(rails(8, "{gpus: 1, nics: 1}") + jobs({"id: a, gpus: 2, collective: {}"}));
  const Layout layout(run.setup->scenario.pools);
  const Pool& pool = layout[PoolId(0)];
  const Machine machine = reference_machine(pool, run.job("a").job->spec->plan->gpu, gbps(400));
  const std::vector<Group> groups = groups_along(machine, packed_ranks(pool, 8, 1), {8});
  const auto planned = [&](double skew) {
    return plan_collectives(machine, groups, std::vector<Exchange>{{Op::kAllToAll, 56e8, 1, skew}});
  };
  NicLoads loads(planned(3).transfer);
  EXPECT_NEAR(loads.received[0], 7 * (21e8 + 5e8) / 2, 1);
  EXPECT_NEAR(loads.sent[0], loads.received[0], 1);
  EXPECT_NEAR(loads.received[0] + 7 * loads.received[1], 8 * 49e8, 1);
  EXPECT_NEAR(planned(3).transfer.least_s / planned(1).transfer.least_s, 3, 1e-9);
}

TEST(ExpertSkew, LengthensTheExpertTrafficAndIsAtMostEp) {
  const std::string yaml =
      rails(4, "dgx-h100") + jobs({"id: a, gpus: 32, training: {model: mixtral-8x7b, steps: 2, tp: 4, ep: 8}"});
  const auto expert_s = [&](const std::string& skew) {
    const SimulatedRun run = simulate_yaml(yaml, {"workload.jobs.0.training.expert_skew=" + skew});
    EXPECT_EQ(run.job("a").state, JobState::kCompleted);
    return run.job("a").job->spec->plan->reference.exposed_s[to_index(TrafficKind::kExpert)];
  };
  EXPECT_NEAR(expert_s("2") / expert_s("1"), 2, 0.2);  // The latency stays.
  EXPECT_THAT(refusal(yaml, {"workload.jobs.0.training.expert_skew=9"}), HasSubstr("Lower expert_skew"));
}

// Three of four GPUs send their 100 GB into one NIC of 50 GB/s, which takes 6 s. Writing 400 GB then takes 10 s.
TEST(CheckpointGather, SendsTheShardsToTheFirstGpuBeforeItWrites) {
  const std::string yaml = leaf_spine(2, 4, 1) + "storage: {write_rate: 40GB/s}\n" +
                           jobs({"id: a, gpus: 4, nodes: [0, 4, 5, 6], runtime: 2m, comm: {share: 0}, checkpoint: "
                                 "{size: 400GB, every: 1m, writers: gather}"});
  const auto lost_s = [&](const std::vector<std::string>& set) { return simulate_yaml(yaml, set).end_s("a") - 120; };
  EXPECT_NEAR(lost_s({}), 16, 1e-3);
  EXPECT_NEAR(lost_s({"fabric.fidelity=none"}), 16, 1e-3);
  EXPECT_NEAR(lost_s({"workload.jobs.0.checkpoint.writers=one"}), 10, 1e-3);
  EXPECT_NEAR(lost_s({"topology.link_rate=200Gbps"}), 22, 1e-3);
  EXPECT_NEAR(lost_s({"fabric={kind: infiniband, fidelity: packet}", "workload.jobs.0.checkpoint.size=40MB"}), 16e-4,
              1e-4);
}

TEST(CheckpointGather, DelaysANeighbourOnTheSameUplink) {
  const std::string yaml = leaf_spine(2, 4, 1) + "storage: {write_rate: 40GB/s}\n" +
                           jobs({"id: a, gpus: 4, nodes: [0, 4, 5, 6], runtime: 2m, comm: {share: 0}, checkpoint: "
                                 "{size: 400GB, every: 1m, writers: gather}",
                                 "id: b, gpus: 2, nodes: [1, 7], runtime: 2m, comm: {share: 1}"});
  EXPECT_NEAR(simulate_yaml(yaml).end_s("b"), 126, 0.1);  // The link also has to carry the 300 GB.
}

TEST(TenantCollectives, FillTheRuntimeOfEachJobOfSeveralGpus) {
  const std::string yaml = rails(4, "dgx-h100") + "tenants: {noisy: {collective: {op: incast, bytes: 2MiB}}}\n" +
                           jobs({"id: a, tenant: noisy, gpus: 16, runtime: 1h", "id: b, tenant: noisy, runtime: 1h",
                                 "id: c, tenant: noisy, gpus: 8, runtime: 1h, comm: {share: 0.1}"});
  const SimulatedRun run = simulate_yaml(yaml);
  EXPECT_EQ(run.job("a").job->spec->plan->description, "incast of 2MiB");
  EXPECT_NEAR(run.end_s("a"), 3600, 100);
  EXPECT_EQ(run.job("b").job->spec->plan, nullptr);
  EXPECT_EQ(run.job("c").job->spec->plan, nullptr);
  EXPECT_THAT(refusal(yaml, {"tenants.noisy.training=[{model: mpt-1b}]"}), HasSubstr("Keep one"));
}

}  // namespace
}  // namespace tenantsim::testing
