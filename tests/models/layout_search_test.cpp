#include <algorithm>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "models/workload/steps/step_plan.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::HasSubstr;

constexpr double kH100Bytes = 81559.0 * (1 << 20);

std::string ideal_cluster(std::string_view node) {
  return fmt::format("pools: {{main: {{nodes: 8, node: {}}}}}\nfabric: {{fidelity: none}}\n", node);
}

std::string llama_job(std::string_view keys, int gpus = 64) {
  return fmt::format("gpus: {}, training: {{model: llama3-70b, steps: 10, global_batch: 128, {}}}", gpus, keys);
}

nlohmann::json steps_in(const std::string& yaml) {
  const Scratch scratch;
  return nlohmann::json::parse(call({"step", scratch.write("s.yaml", yaml), "--json"}).out);
}

TEST(AutoLayout, IsAsFastAsTheBestOfAGridOfStatedLayoutsThatFit) {
  std::vector<std::string> all{llama_job("layout: auto")};
  for (const int tp : {1, 2, 4, 8}) {
    for (const int pp : {1, 2, 4, 8}) {
      for (const std::string_view rest : {"zero: 1", "interleave: 5", "recompute: full", "recompute_layers: 40"})
        all.push_back(llama_job(fmt::format("tp: {}, pp: {}, {}", tp, pp, rest)));
    }
    all.push_back(llama_job(fmt::format("tp: {}, zero: 3, recompute_layers: 60", tp)));
  }
  const nlohmann::json steps = steps_in(ideal_cluster("dgx-h100") + jobs(all));
  const nlohmann::json& chosen = steps.front();
  EXPECT_LE(chosen["memory_bytes"], 0.9 * kH100Bytes);
  EXPECT_EQ(chosen["layouts"].size(), 5U);
  EXPECT_EQ(chosen["layouts"][0]["step_s"], chosen["step_s"]);
  EXPECT_TRUE(std::ranges::is_sorted(chosen["layouts"], {}, [](const auto& each) { return double{each["step_s"]}; }));
  int fitting = 0;
  for (const nlohmann::json& step : steps) {
    if (step["memory_bytes"] > 0.9 * kH100Bytes) continue;
    ++fitting;
    EXPECT_LE(chosen["step_s"], step["step_s"]) << step["model"];
  }
  EXPECT_GT(fitting, 10);
}

TEST(AutoLayout, KeepsTheKeysThatAreStated) {
  const nlohmann::json steps = steps_in(ideal_cluster("dgx-h100") + jobs({llama_job("layout: auto, tp: 2, pp: 16")}));
  ASSERT_FALSE(steps[0]["layouts"].empty());
  for (const nlohmann::json& each : steps[0]["layouts"])
    EXPECT_THAT(each["layout"].get<std::string>(), ::testing::ContainsRegex("^tp 2 x (cp . x )?pp 16 "));
}

TEST(AutoLayout, OffersOnlyWhatFrameworksRun) {
  const auto layouts = [](const std::string& keys, int gpus) {
    const std::string job = fmt::format("gpus: {}, training: {{steps: 1, layout: auto, {}}}", gpus, keys);
    return steps_in(ideal_cluster("dgx-h100") + jobs({job})).at(0).at("layouts").dump();
  };
  using ::testing::Not;
  EXPECT_THAT(layouts("model: {name: llama3-8b, heads: 28, head_dim: 128, kv_heads: 4}", 7), Not(HasSubstr("tp 7")));
  EXPECT_THAT(layouts("model: llama3-70b, interleave: 5, global_batch: 6", 64), Not(HasSubstr("pp 4")));
  EXPECT_THAT(layouts("model: mixtral-8x7b, expert_tp: 2", 64), Not(::testing::ContainsRegex(R"("layout":"[cpd]p)")));
  EXPECT_THAT(refusal(ideal_cluster("dgx-h100") +
                      jobs({"gpus: 8, training: {model: llama3-8b, steps: 1, layout: auto, micro_batches: 8}"})),
              HasSubstr("Give global_batch instead"));
}

TEST(ModelLists, AnEntrySuitsOnlyTheJobsThatItsWholeLayoutDivides) {
  const std::string yaml = ideal_cluster("dgx-h100") + jobs({"id: a, gpus: 16, runtime: 1h"});
  const auto is_suited = [&](const std::string& keys) {
    return simulate_yaml(yaml, {"workload.training=[{model: mixtral-8x7b, ep: 8, " + keys + "}]"})
               .job("a")
               .job->spec->plan != nullptr;
  };
  EXPECT_FALSE(is_suited("tp: 8"));
  EXPECT_TRUE(is_suited("tp: 8, expert_tp: 1, global_batch: 4"));
  EXPECT_TRUE(is_suited("layout: auto, global_batch: 4"));
}

TEST(AutoLayout, StrandsTheGpusOfRacksOnlyForAClearGain) {
  const auto step = [](const std::string& keys) {
    return steps_in("pools: {main: {nodes: 72, node: gb300-nvl72}}\nfabric: {fidelity: none}\n" +
                    jobs({"gpus: 256, training: {model: qwen3-235b-a22b, precision: fp8, steps: 1, global_batch: 4096, "
                          "layout: auto" +
                          keys + "}"}))[0];
  };
  const nlohmann::json chosen = step("");
  const nlohmann::json wide = step(", ep: 128");
  EXPECT_THAT(chosen["model"].get<std::string>(), ::testing::ContainsRegex("ep [48],"));
  EXPECT_LT(wide["step_s"], chosen["step_s"]);
  EXPECT_GT(1.05 * double{wide["step_s"]}, double{chosen["step_s"]});
}

// A step must be the same work on every design, whatever its number of replicas.
TEST(AutoLayout, EachGpuGetsItsOwnLayoutForTheSameTokens) {
  const std::string job = jobs({"gpus: 64, training: {model: llama3-70b, steps: 10, layout: auto}"});
  const nlohmann::json small = steps_in(ideal_cluster("dgx-a100") + job)[0];
  const nlohmann::json large = steps_in(ideal_cluster("{gpu: b300}") + job)[0];
  EXPECT_NE(small["model"], large["model"]);
  for (const nlohmann::json& step : {small, large})
    EXPECT_NEAR(double{step["tokens_per_s"]} * double{step["step_s"]}, 4 * 64 * 8192, 1);
}

TEST(AutoLayout, ARuntimeIsScaledByTheBestLayoutOfEachMachine) {
  const std::string job = jobs({"id: a, gpus: 64, runtime: 1h, training: {model: llama3-70b, layout: auto}"});
  const double speed = double{steps_in(ideal_cluster("dgx-h100") + job)[0]["step_s"]} /
                       double{steps_in(ideal_cluster("dgx-b200") + job)[0]["step_s"]};
  EXPECT_NEAR(simulate_yaml(ideal_cluster("dgx-h100") + job, {"pools.main.node=dgx-b200"}).end_s("a"), 3600 / speed,
              1e-3);
}

TEST(AutoLayout, AJobThatFitsInNoLayoutIsRejected) {
  const Scratch scratch;
  const std::string yaml = ideal_cluster("dgx-h100") + jobs({llama_job("layout: auto", 4)});
  EXPECT_THAT(call({"step", scratch.write("s.yaml", yaml)}).err,
              HasSubstr("so a run rejects it. No layout that was tried needs less"));
  EXPECT_THAT(refusal(ideal_cluster("dgx-h100") + jobs({llama_job("layout: auto, tp: 8", 12)})),
              HasSubstr("training.tp: a replica takes tp 8"));
}

// A batch of 16 cannot be divided among 64 replicas, but another layout can run it.
TEST(AutoLayout, SuitsTracedJobsOfAnySize) {
  const SimulatedRun run =
      simulate_yaml(ideal_cluster("dgx-h100") + jobs({"id: a, gpus: 64, runtime: 1h", "id: b, gpus: 8, runtime: 1h"}),
                    {"workload.training=[{model: llama3-8b, layout: auto, global_batch: 16}]"});
  for (const char* const name : {"a", "b"}) {
    ASSERT_TRUE(run.job(name).job->spec->plan) << name;
    EXPECT_TRUE(run.job(name).job->spec->plan->fits_memory());
  }
}

}  // namespace
}  // namespace tenantsim::testing
