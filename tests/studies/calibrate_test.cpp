// The logs are those of a simulated cluster with known constants, which the fit has to find again.

#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "models/compute/kernels.hpp"
#include "tests/support/collectives.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kTruth =
    "gpus.a100.collectives={launch: 12us, link_hop: 0.9us, network_hop: 9us, ramp: 0.7, link_efficiency: 0.6, "
    "nic_efficiency: 0.5, tree_rate: 20GB/s}";

class Calibrate : public ::testing::Test {
 protected:
  std::string log(int nodes, const std::string& name, const std::string& also = "seed=1") const {
    const CommandResult printed =
        call({"collective", scenario, "--nodes", std::to_string(nodes), "--set", std::string(kTruth), "--set", also});
    return scratch.write(name, printed.out);
  }
  CommandResult calibrate(const std::vector<std::string>& words) const {
    return call(with({"calibrate", scenario}, words));
  }
  std::string profile_with(const std::string& measurements, const std::string& omissions = "") const {
    return scratch.write("probe.json", fmt::format(R"({{"format": "tenantsim-probe", "version": 1,
        "gpu": {{"name": "NVIDIA A100-SXM4"}}, "measurements": [{}], "not_measured": [{}]}})",
                                                   measurements, omissions));
  }
  static double fitted(const Json& json, const std::string& key) {
    return std::stod(json["constants"][key]["fitted"].get<std::string>());
  }

  Scratch scratch;
  std::string scenario = scratch.write("cluster.yaml", rails(16, "dgx-a100"));
};

TEST_F(Calibrate, FindsTheConstantsOnFewNodesAndPredictsMany) {
  const std::string file = scratch.path("fitted.yaml");
  const CommandResult done =
      calibrate({log(1, "1"), log(2, "2"), log(4, "4"), log(16, "16"), "--up-to", "4", "--out", file, "--json"});
  ASSERT_EQ(done.status, 0) << done.err;
  const Json json = Json::parse(done.out);
  EXPECT_NEAR(fitted(json, "collectives.nic_efficiency"), 0.5, 0.01);
  EXPECT_NEAR(fitted(json, "collectives.link_efficiency"), 0.6, 0.01);
  EXPECT_NEAR(fitted(json, "collectives.network_hop"), 9, 0.3);
  EXPECT_EQ(json["held_out"]["rows"], 32);
  EXPECT_LT(json["held_out"]["p90"], 0.02);
  EXPECT_EQ(json["left_out"].size(), 3);
  EXPECT_EQ(json["constants"]["collectives.pair_efficiency"]["determined"], false);
  EXPECT_EQ(json["constants"]["collectives.nic_efficiency"]["determined"], true);
  EXPECT_THAT(done.err, Not(HasSubstr("warning")));

  const std::string yaml = read_file(scenario);
  const double true_s = timed(yaml, Op::kAllGather, 128, 1e9, {std::string(kTruth)}).seconds;
  EXPECT_NEAR(timed(yaml, Op::kAllGather, 128, 1e9, {"calibration=" + file}).seconds / true_s, 1, 0.02);
  EXPECT_LT(
      timed(yaml, Op::kAllGather, 128, 1e9, {"calibration=" + file, "gpus.a100.collectives.nic_efficiency=1"}).seconds,
      0.8 * true_s);
  EXPECT_THAT(call({"collective", scenario, "--set", "calibration=" + file}).err,
              HasSubstr("calibrated on 96 timings of all_reduce on 1 to 4 nodes"));
}

TEST_F(Calibrate, SaysWhichConstantsOneNodeCannotDetermine) {
  const CommandResult done = calibrate({log(1, "1")});
  EXPECT_THAT(done.out, ::testing::ContainsRegex("collectives.nic_efficiency +[0-9.]+ +[0-9.]+ +not determined"));
  EXPECT_THAT(done.out, HasSubstr("No node count could be left out"));
}

// On two nodes, these NICs make the tree the quickest, and its own cap then hides how slow they are.
TEST_F(Calibrate, DoesNotTakeABoundForAValue) {
  const CommandResult printed =
      call({"collective", scenario, "--nodes", "2", "--set", "gpus.a100.collectives.nic_efficiency=0.5"});
  const Json json = Json::parse(calibrate({scratch.write("2", printed.out), "--json"}).out);
  EXPECT_EQ(json["constants"]["collectives.nic_efficiency"]["determined"], false);
}

TEST_F(Calibrate, TakesNoLatencyFromLargeMessages) {
  const CommandResult printed = call(
      {"collective", scenario, "--nodes", "1", "--bytes", "32MiB..1GiB", "--set", "gpus.a100.collectives.launch=99us"});
  const Json json = Json::parse(calibrate({scratch.write("1", printed.out), "--json"}).out);
  EXPECT_EQ(fitted(json, "collectives.launch"), 6.6);
  EXPECT_EQ(json["constants"]["collectives.launch"]["determined"], false);
}

TEST_F(Calibrate, LeavesAloneWhatTheScenarioSets) {
  const Json json = Json::parse(calibrate({log(1, "1"), "--set", "gpus.a100.collectives.ramp=0.7", "--json"}).out);
  EXPECT_FALSE(json["constants"].contains("collectives.ramp"));
  EXPECT_NEAR(fitted(json, "collectives.link_efficiency"), 0.6, 0.01);
}

TEST_F(Calibrate, FlagsALogWithABadRail) {
  const std::string slow = "gpus.a100.collectives.nic_efficiency=0.25";
  const CommandResult beside_fit =
      calibrate({log(1, "1"), log(2, "2"), log(4, "4"), log(8, "bad", slow), log(16, "16"), "--json"});
  EXPECT_THAT(beside_fit.err, ::testing::ContainsRegex("warning: [^ ]*/bad is far slower than the other logs"));
  EXPECT_NEAR(fitted(Json::parse(beside_fit.out), "collectives.nic_efficiency"), 0.5, 0.01);
  EXPECT_THAT(calibrate({log(2, "good"), log(2, "bad", slow)}).err,
              ::testing::ContainsRegex("/bad is far slower.* 5[0-9]% .*/good"));
}

TEST_F(Calibrate, SlowLogsDoNotCoverForEachOther) {
  std::vector<std::string> logs;
  for (const std::string op : {"all_reduce", "all_gather"}) {
    for (const std::string nodes : {"2", "4", "8", "16"}) {
      const std::string also = nodes == "8" ? "gpus.a100.collectives.nic_efficiency=0.25" : "seed=1";
      logs.push_back(scratch.write(op + nodes, call({"collective", scenario, "--op", op, "--nodes", nodes, "--set",
                                                     std::string(kTruth), "--set", also})
                                                   .out));
    }
  }
  const CommandResult done = calibrate(with(logs, {"--json"}));
  EXPECT_THAT(done.err, HasSubstr("/all_reduce8 is far slower"));
  EXPECT_THAT(done.err, HasSubstr("/all_gather8 is far slower"));
  EXPECT_NEAR(fitted(Json::parse(done.out), "collectives.nic_efficiency"), 0.5, 0.01);
}

TEST_F(Calibrate, FlagsALogThatBeatsTheScenariosLinks) {
  const CommandResult done =
      calibrate({log(1, "1"), log(4, "4"), "--set", "pools.main.node.nic_rate=50Gbps", "--json"});
  EXPECT_THAT(done.err,
              ::testing::ContainsRegex("/4: its all_reduce is 2.0 times as fast as the scenario's links allow"));
  EXPECT_NEAR(fitted(Json::parse(done.out), "collectives.link_efficiency"), 0.6, 0.01);
}

TEST_F(Calibrate, FitsAProbesKernels) {
  GpuSpec gpu = load_scenario({"s.yaml", read_file(scenario)}).scenario.gpus.front().value;
  gpu.compute.matmul_efficiency = 0.6;
  gpu.compute.memory_efficiency = 0.7;
  gpu.compute.launch = kMicrosecond * 3;
  Json all = {{{"test", "launch"}, {"median_us", 3}},
              {{"test", "memory_copy"}, {"bytes", 1e6}, {"median_us", 1}},
              {{"test", "memory_copy"}, {"bytes", 4e9}, {"median_us", 3 + 4e15 / 2039e9 / 0.7}},
              {{"test", "gemm_beside_collective"}, {"alone_us", 750}, {"median_us", 1000}},
              {{"test", "flag_round_trip"}, {"devices", 2}, {"median_us", 17}},
              {{"test", "peer_copy"}, {"bytes", 30e9}, {"median_us", 2e5}},
              {{"test", "host_to_device"}, {"bytes", 1e9}, {"median_us", 4e4}}};
  for (const double side : {1024, 4096, 16384}) {
    all.push_back({{"test", "gemm"},
                   {"type", "half"},
                   {"m", side},
                   {"n", side},
                   {"k", side},
                   {"median_us", 1e6 * gemm_s(side, side, side, gpu)}});
  }
  Json profile{
      {"format", "tenantsim-probe"}, {"version", 1}, {"gpu", {{"name", "NVIDIA H100"}}}, {"measurements", all}};
  const CommandResult done = calibrate({scratch.write("probe.json", profile.dump()), "--json"});
  const Json json = Json::parse(done.out);
  EXPECT_NEAR(fitted(json, "compute.matmul_efficiency"), 0.6, 0.01);
  EXPECT_NEAR(fitted(json, "compute.memory_efficiency"), 0.7, 0.01);
  EXPECT_NEAR(fitted(json, "compute.overlap_cost"), 0.25, 0.02);
  // One way is 8.5 us under Simple, whose hop is 3.4 / 0.6 of LL's.
  EXPECT_NEAR(fitted(json, "collectives.link_hop"), 1.5, 0.02);
  EXPECT_NEAR(fitted(json, "collectives.link_efficiency"), 0.5, 0.01);
  EXPECT_THAT(done.err, HasSubstr("corresponds to them: host_to_device"));
  EXPECT_THAT(done.err, HasSubstr("was measured on \"nvidia h100\", but the pool's GPU is \"a100\""));

  profile["measurements"][1].erase("bytes");
  EXPECT_THAT(calibrate({scratch.write("probe.json", profile.dump())}).err, HasSubstr("damaged at measurement 2"));
  EXPECT_THAT(calibrate({scratch.write("probe.json", "{\n\"format\": ")}).err,
              HasSubstr("probe.json:2: this is not valid JSON"));
}

// Measured on an H200, whose host needed 10 to 14 us for each call. The copy reached 82% of the memory's 4,800 GB/s.
TEST_F(Calibrate, TakesNoHostsDelayForTheGpus) {
  std::string rows =
      R"({"test": "launch", "median_us": 5.26}, {"test": "memory_copy", "bytes": 2147483648, "median_us": 543.9})";
  for (const auto& [side, us] : std::vector<std::pair<int, double>>{
           {128, 14.49}, {256, 12.18}, {512, 9.71}, {1024, 13.99}, {4096, 165.09}, {8192, 1416.96}}) {
    rows += fmt::format(R"(, {{"test": "gemm", "type": "bfloat16", "m": {0}, "n": {0}, "k": {0}, "median_us": {1}}})",
                        side, us);
  }
  const Json json = Json::parse(calibrate({profile_with(rows), "--json", "--set", "pools.main.node=dgx-h200"}).out);
  EXPECT_NEAR(fitted(json, "compute.launch"), 5.26, 0.3);
  EXPECT_NEAR(fitted(json, "compute.memory_efficiency"), 0.83, 0.01);
  EXPECT_NEAR(fitted(json, "compute.matmul_efficiency"), 0.84, 0.05);
}

// Its own figures: 4,282 GB/s of 4,800 in a copy, 686 to 738 TFLOPS of 989 in large GEMMs, and 3.2 us for the smallest.
TEST_F(Calibrate, FitsARealProfile) {
  const CommandResult done =
      calibrate({"bench/measured/h200/profile.json", "--json", "--set", "pools.main.node=dgx-h200"});
  const Json json = Json::parse(done.out);
  EXPECT_NEAR(fitted(json, "compute.memory_efficiency"), 0.89, 0.04);
  EXPECT_NEAR(fitted(json, "compute.matmul_efficiency"), 0.75, 0.04);
  EXPECT_NEAR(fitted(json, "compute.launch"), 3, 0.3);
  EXPECT_LT(json["unseen_gemms"]["median"], 0.1);
  EXPECT_THAT(done.err, Not(HasSubstr("warning")));
}

// Of five shapes, one takes twice as long as the others' constants say. A fit without it predicts half of its time.
TEST_F(Calibrate, PredictsEachShapeOfGemmWithoutIt) {
  const GpuSpec gpu = load_scenario({"s.yaml", read_file(scenario)}).scenario.gpus.front().value;
  std::string rows = R"({"test": "launch", "median_us": 4})";
  for (const int side : {2048, 4096, 6144, 8192, 16384}) {
    for (const char* type : {"half", "bfloat16"}) {
      rows += fmt::format(R"(, {{"test": "gemm", "type": "{0}", "m": {1}, "n": {1}, "k": {1}, "median_us": {2}}})",
                          type, side, 1e6 * gemm_s(side, side, side, gpu) * (side == 16384 ? 2 : 1));
    }
  }
  const Json errors = Json::parse(calibrate({profile_with(rows), "--json"}).out)["unseen_gemms"];
  EXPECT_EQ(errors["rows"], 10);
  EXPECT_NEAR(errors["p90"].get<double>(), 0.5, 0.001);
  EXPECT_THAT(calibrate({profile_with(rows), "--residuals"}).out, HasSubstr("6144 × 6144 × 6144"));
}

// NCCL's own figures for a Simple ring are 3.4 us a hop over NVLink and 5.7 over PCIe, where LL's over NVLink is 0.6.
TEST_F(Calibrate, TakesAFlagsRoundTripForTwoHopsOfSimple) {
  const auto hop_us = [&](double round_trip_us, const std::string& node) {
    const std::string file = profile_with(fmt::format(R"({{"test": "flag_round_trip", "devices": 2, "median_us": {}}},
                                    {{"test": "flag_round_trip", "devices": 1, "median_us": 1}})",
                                                      round_trip_us));
    const Json json = Json::parse(calibrate({file, "--json", "--set", "pools.main.node." + node}).out);
    EXPECT_FALSE(json["constants"].contains("compute.launch"));
    return fitted(json, "collectives.link_hop");
  };
  EXPECT_NEAR(hop_us(6.8, "nvlink_gpus=8"), 0.6, 0.005);
  EXPECT_NEAR(hop_us(3.4, "nvlink_gpus=8"), 0.3, 0.005);
  EXPECT_NEAR(hop_us(11.4, "nvlink_gpus=1"), 0.6, 0.005);
}

// A ring's all-reduce on 8 ranks sends 14/8 of 30 GB from each. In 0.35 s that is 150 GB/s, half of the link's 300.
TEST_F(Calibrate, TheProbesRingsStandInForNcclAlone) {
  const std::string file = profile_with(R"(
      {"test": "launch", "median_us": 3},
      {"test": "all_reduce", "algorithm": "one-shot", "ranks": 8, "devices": 8, "bytes": 30e9, "median_us": 1.4e6},
      {"test": "all_reduce", "algorithm": "ring", "ranks": 8, "devices": 8, "bytes": 30e9, "median_us": 3.5e5},
      {"test": "all_reduce", "algorithm": "ring", "ranks": 8, "devices": 8, "bytes": 1024, "median_us": 900},
      {"test": "all_gather", "algorithm": "ring", "ranks": 4, "devices": 1, "bytes": 30e9, "median_us": 1e4})");
  const Json alone = Json::parse(calibrate({file, "--json"}).out);
  EXPECT_NEAR(fitted(alone, "collectives.link_efficiency"), 0.5, 0.01);
  for (const char* key : {"collectives.launch", "collectives.link_hop", "collectives.ramp"})
    EXPECT_EQ(alone["constants"][key]["fitted"], alone["constants"][key]["before"]) << key;
  const CommandResult beside = calibrate({file, log(1, "1"), "--json"});
  EXPECT_NEAR(fitted(Json::parse(beside.out), "collectives.link_efficiency"), 0.6, 0.005);
  EXPECT_THAT(beside.err, Not(HasSubstr("warning")));
}

TEST_F(Calibrate, HonoursWhatTheProbeDidNotMeasure) {
  const std::string omissions = R"({"test": "memory_copy", "reason": "bytes 8192: wrong result: element 3 is 0"},
      {"test": "nccl", "reason": "there is one GPU"}, {"test": "peer_copy", "reason": "there is one GPU"})";
  const std::string copy = R"({"test": "memory_copy", "bytes": 4e9, "median_us": 9000})";
  const CommandResult done =
      calibrate({profile_with(copy + R"(, {"test": "launch", "median_us": 3})", omissions), "--json"});
  const Json constant = Json::parse(done.out)["constants"]["compute.memory_efficiency"];
  EXPECT_EQ(constant["fitted"], constant["before"]);
  EXPECT_THAT(
      done.err,
      HasSubstr("all of memory_copy is left out, since the GPU's result differed from the CPU's (bytes 8192: wrong"));
  EXPECT_THAT(done.err, HasSubstr("not measured, and so not fitted: nccl, peer_copy (there is one GPU)"));
  const CommandResult nothing = calibrate({profile_with(copy, omissions)});
  EXPECT_EQ(nothing.status, 2);
  EXPECT_THAT(nothing.err, HasSubstr("there is one GPU"));
}

TEST_F(Calibrate, LeavesOutRunsThatFailed) {
  const std::vector<std::string> failed{scratch.write("a.log", "srun: error: no such file\n"),
                                        scratch.write("b.log", ""),
                                        scratch.write("c.json", R"({"version":3,"start_time":"today","args":["all)")};
  const CommandResult done = calibrate(with(failed, {log(1, "1"), "--json"}));
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_NEAR(fitted(Json::parse(done.out), "collectives.link_efficiency"), 0.6, 0.01);
  for (const std::string& file : failed) EXPECT_THAT(done.err, HasSubstr(file + ":1: left out"));
  EXPECT_EQ(calibrate(failed).status, 2);
}

TEST_F(Calibrate, NeverWritesOverAnotherFile) {
  const std::string first = log(1, "1");
  const std::string before = read_file(first);
  EXPECT_EQ(calibrate({log(2, "2"), "--out", first}).status, 2);
  EXPECT_EQ(read_file(first), before);
  const std::string file = scratch.path("fitted.yaml");
  EXPECT_EQ(calibrate({first, "--out", file, "--set", "calibration=" + file}).status, 0);
  EXPECT_EQ(calibrate({first, "--out", file}).status, 0);
  EXPECT_THAT(calibrate({log(16, "16"), "--set", "pools.main.nodes=4"}).err,
              HasSubstr("test ran on 16 nodes of 8 GPUs"));
}

// The file's NICs reach half their rate: 15/16 of 16 GB over 8 rails of 12.5 GB/s is 150 ms.
TEST_F(Calibrate, OpensTheFirstFormat) {
  const std::string yaml = read_file(scenario);
  const std::vector<std::string> set{"calibration=tests/data/calibration-v1.yaml"};
  EXPECT_NEAR(timed(yaml, Op::kAllGather, 16, 16e9, set).seconds, 0.15, 0.005);
  EXPECT_THAT(refusal(yaml, {"calibration=" + scratch.write("new.yaml", "calibration_version: 2\n")}),
              HasSubstr("new.yaml:1: calibration_version"));
  EXPECT_THAT(refusal(yaml, {"calibration=" + log(1, "1")}), HasSubstr("this is not a calibration"));
  EXPECT_THAT(
      call({"validate", scenario, "--set", set[0], "--set", "pools.main={node: dgx-h100, reference_node: dgx-h100}"})
          .err,
      HasSubstr("no pool has the GPU \"a100\""));
}

}  // namespace
}  // namespace tenantsim::testing
