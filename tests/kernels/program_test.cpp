#include "measure/program.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "measure/tests.hpp"
#include "tests/kernels/outcome.hpp"
#include "tests/kernels/thread_machine.hpp"

namespace tenantsim::probe {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

Outcome probe(const MachineTraits& traits, const std::vector<std::string>& only = {}, const Plan& plan = small_plan()) {
  return outcome_of(*thread_machine(traits), only, plan);
}

TEST(ProbeProgram, MeasuresEverythingOnThreeGpus) {
  using Keys = std::set<std::string>;
  const Keys collective{"algorithm", "type", "ranks", "devices", "bytes", "sms"};
  const std::map<std::string, Keys> expected{{"launch", {}},
                                             {"memory_copy", {"bytes"}},
                                             {"peer_copy", {"bytes"}},
                                             {"flag_round_trip", {"devices"}},
                                             {"all_reduce", collective},
                                             {"all_gather", collective},
                                             {"reduce_scatter", collective},
                                             {"gemm", {"type", "m", "n", "k"}},
                                             {"gemm_beside_collective", {"type", "m", "n", "k", "sms", "alone_us"}},
                                             {"nccl", {"op", "ranks", "bytes"}}};
  const Outcome outcome = probe({.gpus = 3});
  EXPECT_EQ(outcome.status, kDone);
  EXPECT_THAT(outcome.profile["not_measured"], IsEmpty());
  std::map<std::string, Keys> found;
  for (json measurement : outcome.profile["measurements"]) {
    EXPECT_GT(measurement["p10_us"], 0);
    EXPECT_LE(measurement["p10_us"], measurement["median_us"]);
    EXPECT_LE(measurement["median_us"], measurement["p90_us"]);
    EXPECT_EQ(measurement["repeats"], 2);
    Keys& keys = found[measurement["test"]];
    for (const char* common : {"test", "median_us", "p10_us", "p90_us", "repeats"}) measurement.erase(common);
    for (const auto& field : measurement.items()) keys.insert(field.key());
  }
  EXPECT_EQ(found, expected);

  EXPECT_THAT(outcome.values("memory_copy", "bytes"), ElementsAre(24, 1'200'008));
  EXPECT_EQ(outcome.values("all_gather", "devices"), outcome.values("all_gather", "ranks"));
  EXPECT_THAT(outcome.values("nccl", "ranks"), ElementsAre(2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3));
  EXPECT_THAT(outcome.table, AllOf(HasSubstr("3 x threads"), HasSubstr("send_recv"), Not(HasSubstr("Not measured"))));
}

TEST(ProbeProgram, OnOneGpuRanksShareItAndTheRestIsListed) {
  const Outcome outcome = probe({});
  EXPECT_EQ(outcome.status, kDone);
  EXPECT_THAT(outcome.values("all_reduce", "ranks"), ElementsAre(3, 3, 3, 3, 3, 3));
  EXPECT_THAT(outcome.values("all_reduce", "devices"), Each(1));
  EXPECT_THAT(outcome.values("flag_round_trip", "devices"), ElementsAre(1));
  for (const char* test : {"peer_copy", "flag_round_trip", "all_reduce", "nccl"})
    EXPECT_THAT(outcome.reasons(test), ElementsAre(HasSubstr("this machine has only one GPU")));
  EXPECT_THAT(outcome.table, HasSubstr("peer_copy: this machine has only one GPU"));
}

// The vector would fill 12 lanes of each rank, but 3 ranks leave each only 2 of the 7 SMs, and 8 ranks not even one.
TEST(ProbeProgram, NeverLaunchesMoreWaitingBlocksThanSms) {
  Plan plan = small_plan();
  plan.types = {Type::kFloat};
  plan.collective_sizes = {600'004};
  plan.ranks_on_one_device = {3, 8};
  const Outcome outcome = probe({.sms = 7}, {"all_gather"}, plan);
  EXPECT_EQ(outcome.status, kDone);
  EXPECT_THAT(outcome.values("all_gather", "sms"), ElementsAre(2, 2));
  EXPECT_THAT(outcome.reasons("all_gather"), testing::Contains(AllOf(HasSubstr("ranks 8"), HasSubstr("too few SMs"))));
}

TEST(ProbeProgram, MakesDoWithoutPeerAccessOrNccl) {
  const Outcome none = probe({.gpus = 2, .peers = 1, .has_nccl = false}, {"peer_copy", "all_gather", "nccl"});
  EXPECT_EQ(none.status, kDone);
  EXPECT_THAT(none.values("all_gather", "devices"), ElementsAre(1, 1, 1, 1, 1, 1));
  EXPECT_THAT(none.reasons("peer_copy"), ElementsAre(HasSubstr("no peer access")));
  EXPECT_THAT(none.reasons("nccl"), ElementsAre(HasSubstr("built without NCCL")));
  EXPECT_THAT(none.reasons("gemm"), ElementsAre("not selected by --only"));
  EXPECT_FALSE(none.profile["software"].contains("nccl"));

  const Outcome some = probe({.gpus = 4, .peers = 2}, {"all_gather"});
  EXPECT_THAT(some.values("all_gather", "devices"), ElementsAre(2, 2, 2, 2, 2, 2));
  EXPECT_THAT(some.reasons("all_gather"), ElementsAre(HasSubstr("across all 4 GPUs")));
}

TEST(ProbeProgram, ListsTheSizesThatDoNotFit) {
  const Outcome outcome = probe({.largest_allocation = 1000}, {"memory_copy"});
  EXPECT_EQ(outcome.status, kDone);
  EXPECT_THAT(outcome.values("memory_copy", "bytes"), ElementsAre(24));
  EXPECT_THAT(outcome.reasons("memory_copy"), ElementsAre("bytes 1200008: out of memory"));
}

TEST(ProbeProgram, AWrongResultIsNeverAMeasurement) {
  const Outcome outcome = probe({.gpus = 2, .has_nccl = false, .stops_short = true});
  EXPECT_EQ(outcome.status, kWrongResult);
  for (const NamedTest& test : all_tests()) {
    if (test.name == "launch" || test.name == "nccl") continue;
    EXPECT_THAT(outcome.values(test.name, "median_us"), IsEmpty()) << test.name;
    EXPECT_THAT(outcome.reasons(test.name), AllOf(Not(IsEmpty()), Each(HasSubstr("wrong result")))) << test.name;
  }
}

TEST(ProbeProgram, ASilentPeerIsAnErrorAndLaterTestsStillRun) {
  Plan plan = small_plan();
  plan.patience_ns = 1'000'000;
  const Outcome outcome = probe({.gpus = 2, .deaf_device = 1}, {"all_reduce", "nccl"}, plan);
  EXPECT_EQ(outcome.status, kUnfinished);
  EXPECT_THAT(outcome.values("all_reduce", "median_us"), IsEmpty());
  EXPECT_THAT(outcome.reasons("all_reduce"), ElementsAre(AllOf(HasSubstr("ranks 2"), HasSubstr("timed out waiting"))));
  EXPECT_EQ(outcome.values("nccl", "op").size(), 6);
}

/// A probe of three GPUs, which is to end its process with this message.
Outcome abandoned_probe(MachineTraits::Report report, std::chrono::seconds longest, const char* message) {
  Plan plan = small_plan();
  plan.longest_measurement = longest;
  const Options options{.out = scratch_path(), .only = {"launch", "nccl"}};
  std::ostringstream out;
  EXPECT_EXIT(
      run_tests(*thread_machine({.gpus = 3, .failing_rank = 2, .report = report}), plan, options, out, std::cerr),
      testing::ExitedWithCode(kUnfinished), message);
  const json profile = json::parse(std::ifstream(options.out));
  std::filesystem::remove(options.out);
  return {kUnfinished, "", profile};
}

// Rank 2 joins only the second communicator. The watchdog would give another message.
TEST(ProbeProgram, OneRanksNcclErrorEndsTheOthersAndKeepsWhatWasMeasured) {
  using Report = MachineTraits::Report;
  for (const auto& [report, message] : {std::pair(Report::kFromTheCall, "rank 2 failed: NCCL: unhandled error"),
                                        std::pair(Report::kLater, "a rank failed: NCCL: remote error")}) {
    const Outcome outcome = abandoned_probe(report, std::chrono::seconds(60), message);
    EXPECT_EQ(outcome.values("launch", "median_us").size(), 1);
    EXPECT_THAT(outcome.values("nccl", "ranks"), ElementsAre(2, 2, 2, 2, 2, 2, 3));
    EXPECT_THAT(outcome.reasons("nccl"), ElementsAre(AllOf(HasSubstr("op all_gather, ranks 3"), HasSubstr(message))));
  }
}

TEST(ProbeProgram, AHangIsNamedInTheProfile) {
  const Outcome outcome = abandoned_probe(MachineTraits::Report::kNever, std::chrono::seconds(3), "it hung for 3 s");
  EXPECT_THAT(outcome.reasons("nccl"), ElementsAre(AllOf(HasSubstr("op all_gather, ranks 3"), HasSubstr("hung"))));
}

TEST(ProbeProgram, LosesNoFile) {
  const std::string path = scratch_path();
  const auto run = [&](const char* test) {
    std::ostringstream out;
    return run_program({"--quick", "--only", test, "--out", path}, [] { return thread_machine({}); }, out, out);
  };
  std::ofstream(path) << "[1]";
  EXPECT_EQ(run("launch"), kBadUsage);
  EXPECT_EQ(json::parse(std::ifstream(path)), json::array({1}));
  std::filesystem::remove(path);

  EXPECT_EQ(run("launch"), kDone);
  EXPECT_EQ(run("nccl"), kDone);
  EXPECT_THAT(json::parse(std::ifstream(path))["measurements"], IsEmpty());
  EXPECT_EQ(json::parse(std::ifstream(path + ".earlier-1"))["measurements"].size(), 1);
  for (const std::string& each : {path, path + ".earlier-1"}) std::filesystem::remove(each);
}

TEST(ProbeProgram, GivesNoSlowdownIfTheGemmNeverRanBesideTheCollective) {
  Plan plan = small_plan();
  plan.patience_ns = 1'000'000'000;
  const Outcome outcome = probe({.launches_block = true}, {"gemm_beside_collective"}, plan);
  EXPECT_THAT(outcome.profile["measurements"], IsEmpty());
  EXPECT_THAT(outcome.reasons("gemm_beside_collective"), ElementsAre(HasSubstr("did not overlap the GEMM")));
}

TEST(ProbeProgram, ExitStatusSaysWhatHappened) {
  const std::string path = scratch_path();
  const auto expect = [](const std::vector<std::string>& arguments, bool has_gpu, int status, const char* words) {
    std::ostringstream out;
    std::ostringstream err;
    const auto open = [&] { return has_gpu ? thread_machine({}) : throw std::runtime_error("there is no GPU"); };
    EXPECT_EQ(run_program(arguments, open, out, err), status);
    EXPECT_THAT((status == 0 ? out : err).str(), HasSubstr(words));
  };
  expect({"--help"}, false, 0, "gemm_beside_collective");
  expect({"--quick", "--only", "launch"}, true, 0, "median_us");
  expect({"--only", "lunch"}, false, 2, "there is no test");
  expect({"--out", path + "/absent/profile.json"}, true, 2, "cannot write");
  expect({"--out", path}, false, 3, "there is no GPU");
  EXPECT_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace tenantsim::probe
