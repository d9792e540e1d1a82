// Skipping is tested against arithmetic, and against playing every packet of the same input.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/network/packet/skip/course.hpp"
#include "sim/error.hpp"
#include "sim/random.hpp"
#include "tests/support/packets.hpp"

namespace tenantsim::testing {
namespace {

const std::string kPlayAll = "fabric.fast_forward=false";

double skipped_share(const SimulatedRun& run) {
  return static_cast<double>(run.outcome.network->skipped) / static_cast<double>(run.outcome.network->all.sent);
}

/// The same flows with skipping, and without.
std::pair<SimulatedRun, SimulatedRun> skipped_and_played(const std::string& kind, Shape shape,
                                                         const std::vector<TestFlow>& flows,
                                                         std::vector<std::string> set = {}) {
  SimulatedRun skipped = simulate_packet_flows(kind, shape, flows, set);
  set.push_back(kPlayAll);
  return {std::move(skipped), simulate_packet_flows(kind, shape, flows, set)};
}

TEST(PacketSkipping, AnHourOfOneFlowTakesItsWireTimeAndEveryByteIsCounted) {
  constexpr std::int64_t kPackets = 44'000'000'000;
  for (const auto& [kind, overhead] : {std::pair{"infiniband", 26}, {"roce", 82}, {"endpoint", 126}, {"cell", 82}}) {
    const SimulatedRun run = simulate_packet_flows(kind, {2, 2, 2}, {{0, 2, 4096.0 * kPackets - 96}});
    const NetworkReport& network = *run.outcome.network;
    const double wire_bytes = static_cast<double>(kPackets) * (4096 + overhead);
    EXPECT_NEAR(run.flow_s(0) / (wire_bytes / kLineRate), 1, 1e-3) << kind;
    EXPECT_EQ(network.all.sent, kPackets) << kind;
    EXPECT_EQ(network.all.delivered_bytes, 4096 * kPackets - 96) << kind;
    EXPECT_EQ(network.packet_hops, 4 * kPackets) << kind;
    EXPECT_NEAR(static_cast<double>(network.links[0].bytes) / wire_bytes, 1, 1e-3) << kind;
    EXPECT_LT(kPackets - network.skipped, 1'000'000) << kind;
  }
}

TEST(PacketSkipping, TheLinksSeriesHasNoGapWherePacketsWereSkipped) {
  const SimulatedRun run = simulate_packet_flows("infiniband", {2, 2, 2}, {{0, 2, 50e9}});
  const NetworkReport& network = *run.outcome.network;
  std::int64_t full_steps = 0;
  for (const LinkSample& sample : network.samples) {
    full_steps += sample.channel.index() == 0 && network.use(sample.channel, sample.counts, network.step) > 0.95;
  }
  EXPECT_NEAR(static_cast<double>(full_steps) * network.step.seconds(), run.flow_s(0), 0.01);
}

TEST(PacketSkipping, AnIncastKeepsItsTimesQueuesAndCounts) {
  for (const auto& [kind, set] : {std::pair<std::string, std::vector<std::string>>{"infiniband", {}},
                                  {"roce", {".ecn=false", ".queue_pairs=1", ".buffer.alpha=0.002"}}}) {
    const auto [skipped, played] = skipped_and_played(kind, {1, 4, 1}, {{1, 0, 1e9}, {2, 0, 2e9}}, set);
    const NetworkReport& ours = *skipped.outcome.network;
    const NetworkReport& reference = *played.outcome.network;
    EXPECT_GT(skipped_share(skipped), 0.7) << kind;
    EXPECT_EQ(reference.skipped, 0);
    for (const std::size_t flow : {0U, 1U}) EXPECT_NEAR(skipped.flow_s(flow) / played.flow_s(flow), 1, 0.01) << kind;
    EXPECT_NEAR(ours.all.latency_s.mean / reference.all.latency_s.mean, 1, 0.1) << kind;
    EXPECT_NEAR(ours.total.stopped.seconds() / reference.total.stopped.seconds(), 1, 0.1) << kind;
    EXPECT_NEAR(ours.total.pauses, reference.total.pauses, 0.15 * reference.total.pauses) << kind;
    EXPECT_EQ(ours.packet_hops, reference.packet_hops) << kind;
  }
}

TEST(PacketSkipping, AShortFlowMeetsTheQueuesOfThoseThatWereSkipped) {
  const std::vector<TestFlow> flows{{1, 0, 1e9}, {2, 0, 1e9}, {3, 0, 4096, "b", 0.02}};
  const auto [skipped, played] = skipped_and_played("infiniband", {1, 4, 1}, flows);
  EXPECT_GT(skipped_share(skipped), 0.9);
  EXPECT_GT(played.flow_s(2), 8e-6);  // It would take 2.2 us alone.
  EXPECT_NEAR(skipped.flow_s(2) / played.flow_s(2), 1, 0.05);
}

TEST(PacketSkipping, AReceiversCreditsKeepTheirQueueThroughARest) {
  const std::vector<TestFlow> flows{{1, 0, 5e8}, {2, 0, 5e8}, {3, 0, 4096, "b", 0.005}, {3, 0, 4096, "b", 0.01}};
  const auto [skipped, played] = skipped_and_played("endpoint", {1, 4, 1}, flows, {".control=credit"});
  EXPECT_GT(skipped_share(skipped), 0.7);
  EXPECT_NEAR(skipped.outcome.network->all.latency_s.mean / played.outcome.network->all.latency_s.mean, 1, 0.1);
}

TEST(PacketSkipping, WindowsThatStillMoveTowardsFairSharesAreNotTakenAsSteady) {
  const std::vector<TestFlow> flows{{0, 4, 1e9}, {2, 4, 5e8, "a", 0.005}};
  for (const std::string seed : {"seed=1", "seed=3"}) {
    const auto [skipped, played] = skipped_and_played("endpoint", {4, 2, 2}, flows, {seed});
    EXPECT_NEAR(skipped.flow_s(1) / played.flow_s(1), 1, 0.025) << seed;
  }
}

TEST(PacketSkipping, TheRecoveryFromOneDisturbanceIsNotReusedAfterAnother) {
  std::vector<TestFlow> flows{{1, 0, 1e9}};
  for (int nic = 2; nic < 8; ++nic) flows.push_back({nic, 0, 1e6, "b", 1e-3});
  for (int i = 3; i < 19; ++i) flows.push_back({2, 0, 100, "b", i * 1e-3});
  const auto [skipped, played] = skipped_and_played("infiniband", {1, 8, 1}, flows, {".congestion_control=true"});
  EXPECT_GT(skipped_share(skipped), 0.5);
  EXPECT_NEAR(skipped.flow_s(0) / played.flow_s(0), 1, 0.005);
}

TEST(PacketSkipping, MoreBytesThanCanBeCountedStopTheRun) {
  const std::string yaml = leaf_spine(1, 8, 1) + jobs({"gpus: 8, runtime: 40d, comm: {share: 1, step: 40d}"});
  EXPECT_THAT([&] { simulate_yaml(yaml, {"fabric={kind: infiniband, fidelity: packet}"}); },
              ::testing::ThrowsMessage<RunError>(::testing::HasSubstr("1 EB")));
}

TEST(PacketSkipping, ShortFlowsElsewhereDoNotKeepALongOneFromBeingSkipped) {
  std::vector<TestFlow> flows{{0, 1, 5e9}};
  for (int i = 0; i < 1000; ++i) flows.push_back({2, 3, 4096, "b", i * 1e-4});
  EXPECT_GT(skipped_share(simulate_packet_flows("infiniband", {1, 4, 1}, flows)), 0.98);
}

TEST(PacketSkipping, AGrowingQueueIsPlayedUntilItIsFull) {
  // Two senders exceed the link by 1%, so the first pause comes after milliseconds in which the rates are constant.
  const std::vector<std::string> set{".ecn=false", ".queue_pairs=1", ".buffer.alpha=0.01",
                                     "tenants.a.network.rate_limit=202Gbps"};
  const auto [skipped, played] = skipped_and_played("roce", {1, 4, 1}, incast(1, 2, 0, 4e8), set);
  EXPECT_GT(played.outcome.network->total.pauses, 0);
  EXPECT_GT(skipped.outcome.network->total.pauses, 0);
  EXPECT_NEAR(skipped.outcome.network->total.peak_queue, played.outcome.network->total.peak_queue, 20'000);
}

TEST(PacketSkipping, AFaultInASteadyStateIsPlayed) {
  for (const std::string fault :
       {"nic: 2, for: 3ms", "nic: 2, kind: degrade, speed: 0.5, for: 9ms", "nic: 2, kind: storm, for: 3ms",
        "nic: 0, kind: corrupt, loss: 0.001, for: 4ms", "leaf: 0, spine: 0"}) {
    const auto [skipped, played] = skipped_and_played("infiniband", {2, 2, 2}, {{0, 2, 1.5e9}},
                                                      {fmt::format("faults.events=[{{at: 7ms, {}}}]", fault)});
    EXPECT_GT(skipped_share(skipped), 0.5) << fault;
    EXPECT_NEAR(skipped.flow_s(0) / played.flow_s(0), 1, 0.02) << fault;
    const std::int64_t drops = played.outcome.network->total.drops;
    EXPECT_NEAR(skipped.outcome.network->total.drops, drops, 0.3 * drops) << fault;
    EXPECT_EQ(skipped.outcome.network->all.delivered_bytes, 1'500'000'000) << fault;
  }
}

TEST(PacketSkipping, AStormThatNeverEndsStopsTheRunAfterASkippedSecond) {
  EXPECT_THAT(failure("roce", {2, 2, 2}, {{0, 2, 1e12}}, {"faults.events=[{at: 1s, nic: 2, kind: storm}]"}),
              ::testing::AllOf(::testing::HasSubstr("at 1.0"), ::testing::HasSubstr("storm")));
}

TEST(PacketSkipping, StepsThatRepeatAreReused) {
  const std::string yaml =
      leaf_spine(2, 2, 2) + jobs({"id: a, gpus: 4, runtime: 2s, comm: {pattern: ring, share: 0.5, step: 2ms}"});
  for (const std::string& kind : kRealFabrics) {
    const std::vector<std::string> set{"fabric={fidelity: packet, kind: " + kind + "}", "topology.link_latency=1us"};
    std::vector<std::string> ten_steps = set;
    ten_steps.insert(ten_steps.end(), {kPlayAll, "workload.jobs.0.runtime=20ms"});
    const SimulatedRun run = simulate_yaml(yaml, set);
    EXPECT_NEAR(run.end_s("a") / (100 * simulate_yaml(yaml, ten_steps).end_s("a")), 1, 0.02) << kind;
    // Watching each message anew would play a sixth of it.
    EXPECT_GT(skipped_share(run), 0.95) << kind;
  }
}

TEST(PacketSkipping, RatesThatKeepSwingingAreSkippedOnlyWithinTheTolerance) {
  const auto run = [](const std::string& tolerance) {
    return simulate_packet_flows("roce", {1, 4, 1}, incast(1, 2, 0, 1e10), {"fabric.packets.tolerance=" + tolerance});
  };
  const SimulatedRun coarse = run("0.2");
  const SimulatedRun fine = run("0.02");
  EXPECT_GT(skipped_share(coarse), skipped_share(fine));
  EXPECT_GT(coarse.outcome.network->skip_error, fine.outcome.network->skip_error);
  EXPECT_LE(fine.outcome.network->skip_error, 0.02);
}

// Under DCQCN and NSCC, starting one of these flows 37 ns later can change another's time by 9%.
TEST(PacketSkipping, RandomFlowsEndAsWhenEveryPacketIsPlayed) {
  double skipped_shares = 0;
  double errors = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed, "skipped flows", 0);
    std::vector<TestFlow> flows;
    for (int i = 0; i < 4; ++i) {
      const auto source = static_cast<int>(random.below(8));
      flows.push_back({source, (source + 1 + static_cast<int>(random.below(7))) % 8,
                       std::round(1e7 + 2e8 * random.uniform()), "a", 1e-3 * i * (1 + random.uniform() / 2)});
    }
    const auto [skipped, played] = skipped_and_played(kRealFabrics[seed % 4], {2, 4, 4}, flows);
    const bool is_chaotic = kRealFabrics[seed % 4] == "roce" || kRealFabrics[seed % 4] == "endpoint";
    for (std::size_t i = 0; i < flows.size(); ++i) {
      const double error = std::abs(skipped.flow_s(i) / played.flow_s(i) - 1);
      EXPECT_LT(error, is_chaotic ? 0.2 : 0.01) << seed;
      errors += error;
    }
    EXPECT_EQ(skipped.outcome.network->all.delivered_bytes, played.outcome.network->all.delivered_bytes) << seed;
    skipped_shares += skipped_share(skipped);
  }
  EXPECT_GT(skipped_shares / 12, 0.3);
  EXPECT_LT(errors / 48, 0.01);
}

TEST(PacketSkipping, ACourseFollowsItsTransientAndThenItsRate) {
  const packets::Course course{.batch = 10, .played = 30, .tracks = {{.progress = {0, 0, 0.1, 0.15}, .rate = 0.01}}};
  for (const auto& [time, progress] : {std::pair{15.0, 0.05}, {25.0, 0.125}, {30.0, 0.15}, {115.0, 1.0}}) {
    EXPECT_NEAR(course.progress(0, time), progress, 1e-12);
    EXPECT_NEAR(course.time_of(0, progress), time, 1e-9);
  }
}

}  // namespace
}  // namespace tenantsim::testing
