// Each mechanism of the packet engine, against arithmetic.

#include "tests/support/packets.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "models/network/flow/link_map.hpp"
#include "models/network/packet/buffers.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;

constexpr double kRoceWire = 4178.0 / 4096;

double last_s(const SimulatedRun& simulated) { return simulated.summary.flows->time_s.max; }
const NetworkReport& network(const SimulatedRun& simulated) { return *simulated.outcome.network; }
double delivered(const SimulatedRun& simulated, const std::string& tenant) {
  return static_cast<double>(
      std::ranges::find(network(simulated).tenants, tenant, &TenantPackets::name)->delivered_bytes);
}

TEST(Packets, ALoneFlowTakesItsWireTimeAndFourHops) {
  for (const auto& [kind, overhead] : {std::pair{"infiniband", 26}, {"roce", 82}, {"endpoint", 126}}) {
    const SimulatedRun simulated = simulate_packet_flows(kind, {2, 2, 2}, {{0, 2, 1000 * 4096}});
    // The last packet is stored and forwarded three times.
    EXPECT_NEAR(simulated.flow_s(0), 1003 * (4096 + overhead) / kLineRate + 4e-6, 3e-9) << kind;
    EXPECT_EQ(network(simulated).packet_hops, 4000) << kind;
    EXPECT_NEAR(network(simulated).all.latency_s.p50, 4 * (4096 + overhead) / kLineRate + 4e-6, 2e-8) << kind;
  }
}

TEST(Packets, SpectrumXIsAdaptiveRoceWithALargerBufferAndNothingElse) {
  std::vector<TestFlow> flows = permutation(16, 2e6, 1);
  for (const TestFlow& flow : incast(4, 12, 0, 2e6)) flows.push_back(flow);
  for (const std::string fidelity : {"fabric.fidelity=packet", "fabric.fidelity=flow"}) {
    const auto mean_s = [&](const std::string& kind, std::vector<std::string> set) {
      set.push_back(fidelity);
      return simulate_packet_flows(kind, {4, 4, 2}, flows, set).summary.flows->time_s.mean;
    };
    EXPECT_EQ(mean_s("spectrum-x", {}), mean_s("roce", {".routing=adaptive", ".buffer.size=158MB"})) << fidelity;
    EXPECT_NE(mean_s("spectrum-x", {}), mean_s("roce", {})) << fidelity;
  }
}

TEST(Packets, ACellFabricCostsARoundTripOfCreditAndItsHeaders) {
  const SimulatedRun simulated = simulate_packet_flows("cell", {2, 2, 1}, {{0, 2, 4096}}, {".speedup=2"});
  const int cells = 4158 + 17 * 16;
  EXPECT_NEAR(simulated.flow_s(0), 8e-6 + 2 * 4178 / kLineRate + 2 * cells / (2 * kLineRate), 2e-9);
  EXPECT_EQ(network(simulated).links[8].bytes, cells);  // Leaf 0 to the spine.
}

TEST(Packets, FramesRunFromTheShortestToJumbo) {
  for (const auto& [mtu, wire] : {std::pair{1, 84}, {2, 84}, {64, 146}, {1500, 1582}, {9000, 9082}}) {
    const SimulatedRun simulated = simulate_packet_flows(
        "roce", {1, 2, 1}, {{0, 1, 4000.0 * mtu}}, {".mtu=" + std::to_string(mtu) + "B", "fabric.fast_forward=false"});
    EXPECT_NEAR(simulated.flow_s(0), 4001 * wire / kLineRate + 2e-6, 6e-9) << mtu;
  }
  EXPECT_NEAR(simulate_packet_flows("roce", {1, 2, 1}, {{0, 1, 0}}).flow_s(0), 2 * 84 / kLineRate + 2e-6, 2e-9);
}

TEST(Packets, CreditsAndWindowsBoundALongLink) {
  const std::string long_link = "topology.link_latency=20us";
  // 64 KiB hold 15 packets of 65 credits.
  EXPECT_NEAR(
      simulate_packet_flows("infiniband", {1, 2, 1}, {{0, 1, 1500 * 4096}}, {long_link, ".buffer=64KiB"}).flow_s(0),
      100 * 40.08e-6, 20e-6);
  for (const std::string kind : {"roce", "endpoint"}) {
    const SimulatedRun simulated = simulate_packet_flows(kind, {1, 2, 1}, {{0, 1, 1600 * 4096}},
                                                         {long_link, ".window=64KiB", "fabric.roce.queue_pairs=1"});
    EXPECT_NEAR(simulated.flow_s(0), 99.5 * 80.4e-6, 30e-6) << kind;
  }
}

TEST(Packets, TakeTheRoutesOfFlows) {
  for (const auto& [kind, routing] : {std::pair{"roce", ".routing=ecmp"}, {"infiniband", ".routing=static"}}) {
    const std::vector<TestFlow> flows = permutation(48, 4 * 4096, 3);
    const SimulatedRun simulated =
        simulate_packet_flows(kind, {12, 4, 2}, flows, {routing, "topology.leaves_per_pod=3", "topology.cores=6"});
    LinkMap links(*simulated.setup->topology, simulated.setup->scenario.fabric.model(), 1);
    std::vector<double> expected(links.capacities().size());
    for (std::size_t i = 0; i < flows.size(); ++i) {
      const Transfer transfer{.key = mix(key_of("listed flow"), i),
                              .flows = {{EndpointId(flows[i].source), EndpointId(flows[i].destination), 1}},
                              .sender_bytes = 1};
      for (const Use& use : links.uses(transfer)) expected[use.resource.index()] += 4 * use.amount;
    }
    for (std::size_t link = 0; link < network(simulated).links.size(); ++link) {
      EXPECT_EQ(network(simulated).links[link].bytes / 4096, std::llround(expected[link])) << kind << ' ' << link;
    }
  }
}

TEST(Packets, ClassesShareALinkByWeightHoweverManyFlowsTheyHave) {
  std::vector<TestFlow> flows = incast(4, 3, 0, 1e9);
  flows.push_back({7, 0, 1e9, "gold"});
  for (const std::string& kind : kRealFabrics) {
    const SimulatedRun simulated = simulate_packet_flows(
        kind, {2, 4, 4}, flows, {"duration=3ms", "fabric.classes.gold.weight=3", "tenants.gold.network.class=gold"});
    EXPECT_NEAR(delivered(simulated, "gold") / (delivered(simulated, "a") + delivered(simulated, "gold")), 0.75, 0.04)
        << kind;
  }
}

TEST(Packets, AReceiverGrantsCreditsByClassWeight) {
  const SimulatedRun simulated = simulate_packet_flows(
      "endpoint", {2, 4, 4}, {{4, 0, 1e9}, {5, 0, 1e9, "gold"}},
      {".control=credit", "duration=2ms", "fabric.classes.gold.weight=4", "tenants.gold.network.class=gold"});
  EXPECT_NEAR(delivered(simulated, "gold") / delivered(simulated, "a"), 4, 0.1);
}

TEST(Packets, TrimmedHeadersLeaveRoomForData) {
  const SimulatedRun simulated =
      simulate_packet_flows("endpoint", {16, 32, 32}, incast(1, 511, 0, 40'960), {"pools.main.node.nic_rate=25Gbps"});
  // Ten headers of 84 bytes may go ahead of each packet.
  EXPECT_LT(last_s(simulated), 1.1 * 5110 * (4222 + 840) / gbps(25).bytes_per_s);
}

TEST(Packets, ARateLimitHoldsOverAllFlowsOfANic) {
  for (const std::string& kind : kRealFabrics) {
    const SimulatedRun simulated = simulate_packet_flows(kind, {2, 4, 4}, {{0, 4, 1e9}, {0, 5, 1e9}, {0, 6, 1e9, "b"}},
                                                         {"duration=2ms", "tenants.a.network.rate_limit=40Gbps"});
    const double efficiency = simulated.setup->scenario.fabric.model().host_efficiency;
    EXPECT_NEAR(delivered(simulated, "a") / (2e-3 * efficiency), 5e9, 0.05e9) << kind;
    EXPECT_NEAR(delivered(simulated, "b") / (2e-3 * efficiency), 45e9, 0.5e9) << kind;
  }
}

TEST(Packets, EveryFabricEndsAnIncastInTheReceiversTime) {
  for (const std::string& kind : kRealFabrics) {
    const SimulatedRun simulated = simulate_packet_flows(kind, {4, 8, 8}, incast(8, 24, 0, 2e6));
    EXPECT_THAT(last_s(simulated) * kLineRate / 48e6, AllOf(Ge(1), Le(1.08))) << kind;
    EXPECT_EQ(network(simulated).total.drops > 0, kind == "endpoint");
    EXPECT_EQ(network(simulated).total.drops, network(simulated).total.trims);
  }
  const SimulatedRun pulled = simulate_packet_flows("endpoint", {4, 8, 8}, incast(8, 24, 0, 2e6), {".control=credit"});
  EXPECT_LT(last_s(pulled) * kLineRate / (48e6 * 4222 / 4096), 1.03);
}

TEST(Packets, PausesAndCreditsSpreadToAVictimUnlessSomethingStopsThem) {
  std::vector<TestFlow> flows = incast(0, 6, 16, 40e6);
  flows.push_back({6, 17, 20e6, "victim"});
  const auto victim = [&](const std::string& kind, std::vector<std::string> set) {
    set.insert(set.begin(), {"topology.link_rate=1600Gbps", "fabric.roce.buffer.size=16MB"});
    return simulate_packet_flows(kind, {3, 8, 1}, flows, set).flow_s(6) * kLineRate / 20e6;
  };
  EXPECT_NEAR(victim("infiniband", {}), 6, 0.3);
  EXPECT_GT(victim("roce", {".ecn=false"}), 4);
  EXPECT_LT(victim("infiniband", {".congestion_control=true"}), 3);
  EXPECT_LT(victim("roce", {".buffer.size=119MB"}), 2) << "it is cut too, until the uplink has drained";
  EXPECT_LT(victim("endpoint", {}), 1.2);
  EXPECT_LT(victim("cell", {}), 1.2);
  const std::vector<std::string> own_lane{"fabric.classes.own={}", "tenants.victim.network.class=own",
                                          "fabric.roce.ecn=false"};
  EXPECT_LT(victim("infiniband", own_lane), 1.05);
  EXPECT_LT(victim("roce", own_lane), 1.05);
}

// The victim begins once the incast has filled the buffers between the leaves, and the control has had 1 ms to act.
TEST(Packets, InfiniBandsCongestionControlFreesTheVictimOfAWideIncast) {
  for (const int senders : {4, 12, 20, 32}) {
    std::vector<TestFlow> flows = incast(0, senders, 33, 100e6 / senders);
    flows.push_back({32, 34, 25e6, "victim", 1e-3});
    const SimulatedRun simulated =
        simulate_packet_flows("infiniband", {2, 33, 16}, flows, {".congestion_control=true"});
    EXPECT_LT(simulated.flow_s(flows.size() - 1) * kLineRate / 25e6, 1.1) << senders;
    EXPECT_LT(last_s(simulated) * kLineRate / 100e6, 1.3) << senders;
  }
}

// Paths of a mesh differ so much in their queues that packets overtake each other by more than a timeout.
TEST(Packets, ALosslessFabricThatLosesNothingResendsNothing) {
  const Scratch scratch;
  std::string cables = "from,nic,to,count\n";
  for (int i = 0; i < 4; ++i) cables += fmt::format("n{0},0,s{0},16\ns{0},,s{1},1\n", i, (i + 1) % 4);
  std::string rows;
  for (int nic = 0; nic < 16; ++nic) rows += fmt::format("{},{},2e6,0\n{},{},2e6,0\n", nic, 32 + nic, 16 + nic, 32);
  const SimulatedRun simulated =
      simulate_flow_list("pools: {main: {nodes: 4, node: {gpus: 16}}}\nfabric: {kind: infiniband, fidelity: packet}\n",
                         rows, {"topology.kind=file", "topology.file=" + scratch.write("ring.csv", cables)});
  EXPECT_EQ(network(simulated).total.drops, 0);
  EXPECT_GT(network(simulated).total.reordered, 0);
  EXPECT_EQ(network(simulated).all.resent, 0);
}

TEST(Packets, HeadroomFollowsTheCableAndTooLittleIsFlagged) {
  EXPECT_NEAR(packets::headroom_needed({gbps(400), 1'000'000}, 4178).value(), 100'000 + 905 * 64 + 2 * 4178, 51);
  const auto run = [](const std::string& setting) {
    return simulate_packet_flows("roce", {2, 8, 8}, incast(1, 15, 0, 4e6),
                                 {".ecn=false", ".buffer.size=16MB", setting});
  };
  const SimulatedRun long_cables = run("topology.link_latency=5us");
  EXPECT_GT(network(long_cables).total.pauses, 0);
  EXPECT_EQ(network(long_cables).total.drops, 0);
  EXPECT_THAT(network(run(".buffer.headroom=100KB")).warnings,
              ::testing::ElementsAre(HasSubstr("Raise buffer.headroom")));
  EXPECT_THAT(network(run("topology.link_latency=20us")).warnings,
              ::testing::ElementsAre(HasSubstr("Raise buffer.size")));
}

TEST(Packets, DcqcnsDefaultsFillASlowHopAtAnyRate) {
  for (const int rate : {25, 100, 400, 800}) {
    const double bytes = rate * 1e5;
    const SimulatedRun simulated = simulate_packet_flows("roce", {2, 2, 1}, {{0, 2, bytes}},
                                                         {"pools.main.node.nic_rate=" + std::to_string(rate) + "Gbps",
                                                          "topology.link_rate=" + std::to_string(rate / 4.0) + "Gbps"});
    EXPECT_THAT(simulated.flow_s(0) / (bytes * kRoceWire / gbps(rate / 4.0).bytes_per_s), AllOf(Ge(1), Le(1.1)))
        << rate;
    EXPECT_EQ(network(simulated).total.pauses, 0) << rate;
  }
}

TEST(Packets, DcqcnsDefaultsControlAnIncastOfSixtyQueuePairs) {
  const SimulatedRun simulated = simulate_packet_flows("roce", {2, 16, 8}, incast(0, 15, 16, 24e6));
  EXPECT_EQ(network(simulated).total.pauses, 0);
  EXPECT_LT(network(simulated).all.latency_s.p50, 50e-6);
  EXPECT_LT(last_s(simulated) * kLineRate / (360e6 * kRoceWire), 1.1);
}

TEST(Packets, SelectiveRetransmissionResendsOnlyWhatWasLost) {
  const auto run = [](const std::string& how) {
    return simulate_packet_flows(
        "roce", {2, 2, 1}, {{0, 2, 20e6}},
        {".retransmission=" + how, "faults.events=[{at: 0s, nic: 2, kind: corrupt, loss: 0.005}]"});
  };
  const SimulatedRun selective = run("selective");
  const SimulatedRun back = run("go-back-n");
  EXPECT_GT(network(selective).total.drops, 10);
  EXPECT_THAT(network(selective).all.resent - network(selective).total.drops,
              AllOf(Ge(0), Le(network(selective).timeouts)));
  // A round trip is 100 packets, a quarter of them of the same queue pair.
  EXPECT_GT(network(back).all.resent, 15 * network(back).total.drops);
}

TEST(Packets, FinerBalancingEndsAPermutationSooner) {
  const auto run = [](const std::vector<std::string>& set) {
    return simulate_packet_flows("roce", {4, 8, 8}, permutation(32, 4e6, 1), set);
  };
  const SimulatedRun one = run({".queue_pairs=1"});
  const SimulatedRun adaptive = run({".routing=adaptive"});
  EXPECT_GT(last_s(one) * kLineRate / 4e6, 1.9);
  EXPECT_LT(last_s(run({".queue_pairs=32"})), 0.9 * last_s(one));
  EXPECT_LT(run({".routing=flowlet", ".queue_pairs=1", ".flowlet_gap=200ns"}).summary.flows->time_s.mean,
            0.9 * one.summary.flows->time_s.mean);
  EXPECT_LT(last_s(adaptive) * kLineRate / 4e6, 1.2);
  EXPECT_EQ(network(one).total.reordered, 0);
  EXPECT_GT(network(adaptive).total.reordered, 0);
  EXPECT_EQ(network(adaptive).all.resent, 0);
}

TEST(Packets, TrainsOfCellsAgreeWithSingleCells) {
  std::vector<TestFlow> flows = permutation(16, 2e6, 2);
  for (const TestFlow& flow : incast(4, 4, 0, 1e6)) flows.push_back(flow);
  for (const int spines : {4, 2}) {
    const SimulatedRun trains = simulate_packet_flows("cell", {4, 4, spines}, flows);
    const SimulatedRun cells = simulate_packet_flows("cell", {4, 4, spines}, flows, {".train=1"});
    EXPECT_NEAR(trains.summary.flows->time_s.mean / cells.summary.flows->time_s.mean, 1, 0.02);
    EXPECT_NEAR(last_s(trains) / last_s(cells), 1, 0.02);
  }
}

TEST(Packets, TcpKeepsItsQueueShortAndItsShareBesideRdma) {
  const std::string tcp = "tenants.a.network.transport=tcp";
  for (const std::string kind : {"roce", "endpoint", "cell"}) {
    const SimulatedRun alone = simulate_packet_flows(kind, {2, 4, 4}, incast(4, 4, 0, 30e6), {tcp});
    EXPECT_LT(last_s(alone) * kLineRate / 120e6, 1.08) << kind;
    EXPECT_LT(network(alone).all.latency_s.p50, 30e-6) << kind;
    const SimulatedRun both =
        simulate_packet_flows(kind, {2, 4, 4}, {{4, 0, 1e9}, {5, 0, 1e9, "rdma"}}, {tcp, "duration=3ms"});
    EXPECT_NEAR(delivered(both, "a") / (3e-3 * kLineRate), 0.5, 0.06) << kind;
    EXPECT_NEAR(delivered(both, "rdma") / (3e-3 * kLineRate), 0.5, 0.06) << kind;
  }
}

TEST(Packets, FlowsAgreeOnLongFlows) {
  for (const std::string& kind : kRealFabrics) {
    const std::vector<TestFlow> flows = permutation(32, 16e6, 5);
    const double packets = simulate_packet_flows(kind, {4, 8, 4}, flows).summary.flows->time_s.mean;
    EXPECT_NEAR(
        simulate_packet_flows(kind, {4, 8, 4}, flows, {"fabric.fidelity=flow"}).summary.flows->time_s.mean / packets, 1,
        0.1)
        << kind;
  }
}

TEST(Packets, JobsSendTheirStepsAndACollectiveWaitsForItsSlowestFlow) {
  const std::string ring = leaf_spine(2, 2, 2) + jobs({"id: j, gpus: 4, runtime: 3ms, comm: {share: 0.5, step: 1ms}"});
  const std::vector<std::string> packets{"fabric={kind: infiniband, fidelity: packet}"};
  const SimulatedRun alone = simulate_yaml(ring, packets);
  EXPECT_EQ(network(alone).all.delivered_bytes, 4 * 75'000'000);
  EXPECT_NEAR(alone.end_s("j"), 1.5e-3 + 1.5e-3 * 4122 / 4096, 5e-6);

  const SimulatedRun held =
      simulate_yaml(ring, {packets[0], "duration=1.5ms", "workload.jitter=0", "fabric.packets.collective_buffer=1MB",
                           "faults.events=[{at: 0s, nic: 0, kind: degrade, speed: 0.1}]"});
  // In a millisecond two flows carry 5 MB at a tenth of the rate. The other two get at most 1 MB further.
  EXPECT_THAT(network(held).all.delivered_bytes, AllOf(Ge(21'400'000), Le(22'000'000)));

  const SimulatedRun mesh = simulate_yaml(ring, {packets[0], "workload.jobs.0.comm.pattern=all-to-all"});
  EXPECT_NEAR(static_cast<double>(network(mesh).all.delivered_bytes), 4 * 75e6, 36);
}

TEST(Packets, TheLinksSeriesAddsUpHoweverLongTheRun) {
  const SimulatedRun simulated =
      simulate_packet_flows("roce", {2, 8, 2}, incast(8, 8, 0, 30e6), {"fabric.packets.sample_every=1us"});
  std::vector<LinkCounts> sums(network(simulated).links.size());
  for (const LinkSample& sample : network(simulated).samples) sums[sample.channel.index()].add(sample.counts);
  EXPECT_TRUE(sums == network(simulated).links);
  EXPECT_GT(network(simulated).step, kMicrosecond);
  EXPECT_LE(network(simulated).samples.size(), 50'000);
  EXPECT_GT(network(simulated).use(ChannelId(1), sums[1], simulated.outcome.end), 0.9);
}

TEST(Packets, ARunThatIsFarTooLongIsRefusedAtOnce) {
  EXPECT_THAT(refusal(leaf_spine(2, 2, 2) + jobs({"gpus: 4, runtime: 1h, comm: {share: 0.5}"}),
                      {"fabric={kind: roce, fidelity: packet, fast_forward: false}"}),
              AllOf(HasSubstr("8.8e+10 packets"), HasSubstr("zoom")));
  // Messages of 50 us are too short to be skipped.
  EXPECT_THAT(refusal(leaf_spine(2, 2, 2) + jobs({"gpus: 4, runtime: 1h, comm: {share: 0.5, step: 100us}"}),
                      {"fabric={kind: roce, fidelity: packet}"}),
              HasSubstr("8.8e+10 packets"));
}

TEST(Packets, MarkingThatEndsBeforeItBeginsIsRefused) {
  EXPECT_THAT(refusal(leaf_spine(2, 2, 2) + jobs({"gpus: 1, runtime: 1ms"}),
                      {"fabric={kind: roce, fidelity: packet, roce: {dcqcn: {kmin: 1MB, kmax: 1KB}}}"}),
              HasSubstr("below kmin"));
}

TEST(Packets, FlowsMayStartLateAndFarApart) {
  const SimulatedRun simulated =
      simulate_packet_flows("endpoint", {2, 2, 2}, {{0, 2, 1e6, "a", 2e7}, {0, 2, 1e6, "a", 2e7 + 86400}});
  EXPECT_NEAR(simulated.flow_s(0), simulated.flow_s(1), 1e-8);
}

}  // namespace
}  // namespace tenantsim::testing
