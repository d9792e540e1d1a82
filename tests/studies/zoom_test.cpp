#include <cmath>
#include <filesystem>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Json = nlohmann::json;

constexpr double kInfiniBandGbps = 400.0 * 4096 / 4122;
constexpr double kRoceGbps = 400.0 * 4096 / 4178;

class ZoomTest : public ::testing::Test {
 protected:
  void store(const std::string& yaml, const std::vector<std::string>& set = {}) {
    std::vector<std::string> words{"run", scratch.write("s.yaml", yaml),  "--out",
                                   run,   "--set=fabric.kind=infiniband", "--set=topology.link_latency=1us"};
    for (const std::string& setting : set) words.push_back("--set=" + setting);
    const CommandResult called = call(words);
    ASSERT_EQ(called.status, 0) << called.err;
  }

  CommandResult zoom(std::vector<std::string> words) const {
    words.insert(words.begin(), {"zoom", run});
    return call(words);
  }

  Json summary(std::vector<std::string> words, const std::string& length = "1ms") const {
    if (!length.empty()) words.insert(words.end(), {"--for", length});
    words.emplace_back("--json");
    const CommandResult called = zoom(words);
    EXPECT_EQ(called.status, 0) << called.err;
    return Json::parse(called.out);
  }

  std::string refused(const std::vector<std::string>& words) const {
    const CommandResult called = zoom(words);
    return called.status == 2 ? called.err : "accepted";
  }

  Scratch scratch;
  std::string run = scratch.path("run");
  /// Two rings that cross the one spine. The second comes and goes while the first runs.
  std::string rivals =
      leaf_spine(2, 2, 1) + jobs({"id: a, gpus: 2, nodes: [0, 2], submit: 10m, runtime: 2h",
                                  "id: b, tenant: t, gpus: 2, nodes: [1, 3], submit: 1h, runtime: 10m"});
};

TEST_F(ZoomTest, FindsTheMomentAtWhichTwoJobsHalveALink) {
  store(rivals);
  const Json shared = summary({"--out", scratch.path("zoom")});
  EXPECT_EQ(shared["at_s"], 3600);
  ASSERT_EQ(shared["job_rates"].size(), 2U);
  for (const Json& job : shared["job_rates"]) {
    EXPECT_NEAR(job["flow_gbps"], kInfiniBandGbps / 2, 0.01);
    EXPECT_NEAR(job["packet_gbps"], kInfiniBandGbps / 2, 2);
  }
  // Each way, 50 MB are 12,130 packets, which cross four links.
  EXPECT_NEAR(shared["network"]["packet_hops"], 2 * 12'130 * 4, 1500);
  EXPECT_THAT(call({"export", scratch.path("zoom"), "job_rates"}).out, HasSubstr("\nb,t,2,ring,0.3,19"));
  EXPECT_THAT(call({"export", scratch.path("zoom"), "links"}).out, HasSubstr("leaf 0,spine 0"));

  const Json alone = summary({"--at", "30m", "--fabric", "roce"})["job_rates"];
  ASSERT_EQ(alone.size(), 1U);
  EXPECT_NEAR(alone[0]["flow_gbps"], kRoceGbps, 0.01);
  EXPECT_NEAR(alone[0]["packet_gbps"], kRoceGbps, 2);
}

// Alone, a step computes for 7 ms, and sends 3 ms of 400 Gb/s at InfiniBand's payload rate.
TEST_F(ZoomTest, ShowsAJobComputingAndCommunicatingInTurn) {
  store(leaf_spine(2, 2, 1) + jobs({"id: a, gpus: 2, nodes: [0, 2], runtime: 1h, comm: {share: 0.3, step: 10ms}"}),
        {"workload.jitter=0"});
  const double sending_s = 0.003 * 400 / kInfiniBandGbps;
  const Json zoomed = summary({"--at", "1m", "--out", scratch.path("zoom")}, "");
  EXPECT_EQ(zoomed["phases"], "real");
  EXPECT_EQ(zoomed["for_s"], 0.031);  // Three steps, rounded up.
  const Json& job = zoomed["job_rates"].at(0);
  EXPECT_NEAR(job["flow_step_s"], 0.007 + sending_s, 1e-8);
  EXPECT_NEAR(job["packet_step_s"], 0.007 + sending_s, 7e-5);
  EXPECT_NEAR(job["communicating"], 0.31, 0.025);
  EXPECT_NEAR(job["flow_gbps"], kInfiniBandGbps, 0.01);
  EXPECT_NEAR(job["packet_gbps"], kInfiniBandGbps, 8);
  // Two NICs send 4,096 bytes a packet over four links, but only while the job communicates.
  const double hops = 2 * 4 * job["communicating"].get<double>() * 0.031 * kInfiniBandGbps * 125e6 / 4096;
  EXPECT_NEAR(zoomed["network"]["packet_hops"], hops, 0.02 * hops);
  EXPECT_THAT(call({"export", scratch.path("zoom"), "phases"}).out,
              AllOf(HasSubstr("\na,packet,computing,60."), HasSubstr("\na,flow,communicating,60.")));
  EXPECT_THAT(call({"report", scratch.path("zoom"), "--markdown"}).out, HasSubstr("--phases real"));

  const Json worst = summary({"--at", "1m", "--phases", "sending"}, "10ms")["job_rates"].at(0);
  EXPECT_EQ(worst["communicating"], 1);
  EXPECT_TRUE(worst["packet_step_s"].is_null());
}

// b begins 5 ms after a, so each sends in the half of its step in which the other computes. It ends after two steps.
TEST_F(ZoomTest, JobsThatTakeTurnsDoNotSlowEachOther) {
  const std::string comm = ", comm: {share: 0.4, step: 10ms}";
  store(leaf_spine(2, 2, 1) + jobs({"id: a, gpus: 2, nodes: [0, 2], runtime: 1s" + comm,
                                    "id: b, gpus: 2, nodes: [1, 3], submit: 5ms, runtime: 20ms" + comm}),
        {"workload.jitter=0", "fabric.fast_forward=false"});
  const Json in_turn = summary({"--at", "0s"}, "30ms")["job_rates"];
  ASSERT_EQ(in_turn.size(), 2U);
  for (const Json& job : in_turn) {
    EXPECT_NEAR(job["packet_gbps"], kInfiniBandGbps, 8);
    EXPECT_NEAR(job["communicating"], 0.4, 0.01);
  }
  for (const Json& job :
       summary({"--at", "6ms", "--phases", "sending"}, "2ms").at("job_rates").get<std::vector<Json>>())
    EXPECT_NEAR(job["packet_gbps"], kInfiniBandGbps / 2, 4);
  EXPECT_THAT(zoom({"--at", "0s", "--for", "30ms"}).out,
              ::testing::ContainsRegex("\na +\\|\\.{7,8}\\+?#{4,5}[.+]{7,10}#{4,6}[.+]{7,10}#{4,5}\\+?\\|"));
  EXPECT_THAT(zoom({"--at", "0s", "--for", "1ms", "--phases", "real"}).out, HasSubstr("No packet was sent"));
}

// 20 minutes of one-second steps are 8.8 billion packets, far above the limit on those that are played.
TEST_F(ZoomTest, SkipsThroughALongWindow) {
  store(rivals, {"workload.jitter=0"});
  const Json zoomed = summary({"--at", "1.5h"}, "20m");
  const double sending_s = 0.3 * 400 / kInfiniBandGbps;
  EXPECT_NEAR(zoomed["job_rates"].at(0)["packet_step_s"], 0.7 + sending_s, 0.005);
  const double packets = 2 * 1200 / (0.7 + sending_s) * 0.3 * 50e9 / 4096;
  EXPECT_NEAR(zoomed["network"]["packets"], packets, 0.01 * packets);
  EXPECT_GT(zoomed["network"]["skipped_packets"], 0.99 * packets);
}

TEST_F(ZoomTest, DrawsWhereEachJobIsInItsStep) {
  store(rivals);
  int communicating = 0;
  for (int seed = 1; seed <= 60; ++seed) {
    const Json job = summary({"--at", "30m", "--phases", "real", "--set", "seed=" + std::to_string(seed)}, "10us");
    communicating += job["job_rates"].at(0)["communicating"] > 0.5 ? 1 : 0;
  }
  EXPECT_NEAR(communicating, 0.3 * 60, 10);  // Three standard deviations.
}

// Four rings share one uplink, so a step takes four times as long as it would alone.
TEST_F(ZoomTest, TheDefaultWindowHoldsThreeStepsOfJobsThatSlowEachOther) {
  std::vector<std::string> rings;
  rings.reserve(4);
  for (int i = 0; i < 4; ++i)
    rings.push_back(fmt::format("gpus: 2, nodes: [{}, {}], runtime: 1h, comm: {{share: 1, step: 4ms}}", i, i + 4));
  store(leaf_spine(2, 4, 1) + jobs(rings));
  const Json zoomed = summary({"--at", "1m"}, "");
  EXPECT_EQ(zoomed["ended_early"], false);
  ASSERT_EQ(zoomed["job_rates"].size(), 4U);
  for (const Json& job : zoomed["job_rates"]) {
    EXPECT_NEAR(job["packet_step_s"], 0.016, 0.001);
    EXPECT_NEAR(zoomed["for_s"].get<double>() / job["packet_step_s"].get<double>(), 3.5, 0.7);
  }
}

TEST_F(ZoomTest, TheDefaultWindowEndsWhenItsPacketsAreUsedUp) {
  store(leaf_spine(2, 2, 1) + jobs({"gpus: 2, nodes: [0, 2], runtime: 1h, comm: {share: 1, step: 10ms}"}));
  // Half the limit is 100,000 packets, which two NICs send in 4.1 ms.
  const Json cut = summary({"--set", "fabric.packets.limit=200000", "--set", "fabric.fast_forward=false"}, "");
  EXPECT_EQ(cut["for_s"], 0.005);
  EXPECT_EQ(cut["ended_early"], true);
  EXPECT_NEAR(cut["job_rates"].at(0)["flow_gbps"], kInfiniBandGbps, 0.01);
  EXPECT_NEAR(cut["job_rates"].at(0)["packet_gbps"], kInfiniBandGbps, 2);
}

// Four flows each way hash onto four spines. The run's slowdown tells the worst collision, which the packets must meet.
TEST_F(ZoomTest, KeepsTheRunsHashes) {
  std::set<long> collisions;
  for (const std::string seed : {"1", "2", "3", "4", "5", "6"}) {
    store(leaf_spine(2, 1, 4) + jobs({"gpus: 8, runtime: 100s, comm: {share: 1}"}),
          {"seed=" + seed, "pools.main.node.gpus=4", "fabric.kind=roce", "fabric.roce={queue_pairs: 1, ecn: false}"});
    const double slowdown = Json::parse(read_file(run + "/summary.json"))["slowdown"]["mean"];
    const Json job = summary({}, "4ms")["job_rates"][0];
    EXPECT_NEAR(job["flow_gbps"], 400 / slowdown, 0.01);
    EXPECT_NEAR(job["packet_gbps"], 400 / slowdown, 0.08 * 400 / slowdown);
    collisions.insert(std::lround(slowdown));
  }
  EXPECT_GT(collisions.size(), 1U);
}

// The flow takes 20.1 ms, so 5 MB are left of it at 20.03 ms. The next starts inside the window, and the last after it.
TEST_F(ZoomTest, SimulatesWhatIsLeftOfFlowsWithoutTheirFile) {
  const std::string list = scratch.write("f.csv", "src,dst,bytes,start_s\n0,2,1e9,0\n3,1,1e6,0.0205\n0,1,1e6,1\n");
  store(leaf_spine(2, 2, 1), {"workload.flows.file=" + list});
  std::filesystem::remove(list);
  const Json rates = summary({"--at", "20.03ms", "--out", scratch.path("zoom")})["flow_rates"]["default"];
  EXPECT_EQ(rates["flows"], 2);
  EXPECT_NEAR(rates["packet_gbps"], rates["flow_gbps"], 8);
  EXPECT_THAT(call({"export", scratch.path("zoom"), "flow_rates"}).out,
              ::testing::ContainsRegex("\n0,0,2,default,501[0-9]{4},0.02003,0.02013[0-9]*,0.02013"));
}

TEST_F(ZoomTest, OpensTheFirstFormat) {
  std::filesystem::create_directory(run);
  std::filesystem::copy_file("tests/data/results-v1.h5", run + "/results.h5");
  const Json job = summary({"--at", "1h"})["job_rates"].at(0);
  EXPECT_EQ(job["job"], "train");
  EXPECT_EQ(job["gpus"], 16);
  // Its 0.3 of 3,600 s took 4,681.9 s in that release, which did not charge for congestion control.
  const double efficiency = (1 + FlowFit().dcqcn.efficiency) / 2;  // With four queue pairs.
  const double uplinks_over_nics = 1080 / 4681.89 * 4178 / 4096;
  EXPECT_NEAR(job["flow_gbps"], 400 * 1080 / 4681.89 * (efficiency + (1 - efficiency) * uplinks_over_nics), 0.01);
}

TEST_F(ZoomTest, SaysWhyItCannot) {
  store(rivals);
  EXPECT_THAT(refused({"--at", "1m"}), HasSubstr("nothing crosses the network at 1m. Try 10m"));
  EXPECT_THAT(refused({"--at", "3d"}), HasSubstr("ends at 2."));
  EXPECT_THAT(refused({"--at", "5"}), StartsWith("command line: --at: \"5\" has no unit"));
  EXPECT_THAT(refused({"--for", "1h", "--phases", "sending", "--set", "fabric.fast_forward=false"}),
              HasSubstr("fabric.packets.limit is 1,000,000,000. Keep it under 20.5 s"));
  EXPECT_THAT(refused({"--phases", "all"}), HasSubstr("neither real nor sending"));
  EXPECT_THAT(refused({"--fabric", "ideal"}), HasSubstr("has no packet model"));
  EXPECT_THAT(refused({"--set", "scheduler.policy=sjf"}), HasSubstr("Set only fabric"));
  EXPECT_THAT(refused({"--out", run + "/."}), HasSubstr("would replace the run"));

  store(rivals, {"fabric.fidelity=none"});
  EXPECT_THAT(refused({}), HasSubstr("was run with fabric.fidelity none"));
  store(rivals, {"workload.comm.share=0"});
  EXPECT_THAT(refused({}), HasSubstr("has no traffic"));
  ASSERT_EQ(call({"compare", scratch.path("s.yaml"), "--seeds", "1", "--out", run}).status, 0);
  EXPECT_THAT(refused({}), HasSubstr("holds a comparison"));
}

// The burst has the 100 Gb/s of its storage, which leaves the ring the rest of the uplink.
TEST(Zoom, SimulatesTheCheckpointsOnAConvergedPlaneAndNotTheJobsThatTheyBlock) {
  const Scratch scratch;
  const std::string yaml = leaf_spine(2, 2, 1) + "storage: {write_rate: 100Gbps}\nplanes: {ports: 1}\n" +
                           jobs({"id: w, gpus: 2, nodes: [0, 2], runtime: 20s, comm: {share: 0.01}, checkpoint: "
                                 "{every: 10s, size: 100GB, writers: one}",
                                 "id: n, gpus: 2, nodes: [1, 3], runtime: 60s, comm: {share: 1}"});
  call({"run", scratch.write("s.yaml", yaml), "--out", scratch.path("out")});
  const auto rates = [&](const std::string& plane) {
    const CommandResult called = call({"zoom", scratch.path("out"), "--at", "15s", "--for", "2ms", "--fabric",
                                       "infiniband", "--set", "planes.storage.on=" + plane, "--json"});
    return nlohmann::json::parse(called.out)["job_rates"];
  };
  const nlohmann::json apart = rates("in_band");
  ASSERT_EQ(apart.size(), 1);
  EXPECT_NEAR(apart[0]["packet_gbps"].get<double>(), 397, 8);
  const nlohmann::json converged = rates("compute");
  ASSERT_EQ(converged.size(), 2);
  for (const std::string engine : {"packet_gbps", "flow_gbps"}) {
    EXPECT_NEAR(converged[0][engine].get<double>(), 297, 8) << engine;
    EXPECT_NEAR(converged[1][engine].get<double>(), 100, 3) << engine;
  }
}

}  // namespace
}  // namespace tenantsim::testing
