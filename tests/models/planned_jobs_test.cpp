// Jobs whose steps follow from a model or a halo, in whole runs.

#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "studies/common/run_warnings.hpp"
#include "tests/support/collectives.hpp"
#include "tests/support/harness.hpp"

namespace tenantsim::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

constexpr std::string_view kDense = "training: {model: llama3-70b, steps: 20, tp: 4, pp: 4, interleave: 2}";
constexpr std::string_view kExperts = "training: {model: mixtral-8x7b, steps: 20, tp: 4, ep: 8, cp: 2, zero: 3}";
constexpr std::string_view kHalo = "halo: {steps: 2000}";

std::string planned_job(std::string_view id, int gpus, std::string_view rest) {
  return fmt::format("id: {}, gpus: {}, {}", id, gpus, rest);
}

Json steps_of(const std::string& yaml, const std::vector<std::string>& set = {}) {
  const Scratch scratch;
  std::vector<std::string> words{"step", scratch.write("s.yaml", yaml), "--json"};
  for (const std::string& setting : set) words.insert(words.end(), {"--set", setting});
  return Json::parse(call(words).out);
}

// Micro-batches compute for 10 s, and stages idle for a fifth as long as they work. Tensor traffic of 5 s is in the
// pipeline, 6 s in all, of which 3.6 are hidden. Data traffic of 1 s is all hidden.
TEST(StepTime, AddsUpComputeBubbleAndWhatIsNotHidden) {
  const StepWork work{.compute_s = 10,
                      .bubble = 0.2,
                      .optimizer_s = 0.5,
                      .traffic = {{.kind = TrafficKind::kTensor, .overlap_window_s = 3.6, .in_pipeline = true},
                                  {.overlap_window_s = 4}}};
  const StepTime time = time_step(work, std::vector{5.0, 1.0}, 0.1);
  EXPECT_DOUBLE_EQ(time.step_s(), 12 + 0.5 + 2.4 + 0.1 * 4.6);
  EXPECT_DOUBLE_EQ(time.communication_s(), 2);
  EXPECT_DOUBLE_EQ(time.compute_s, 10 + 0.1 * 4);
  EXPECT_DOUBLE_EQ(time.hidden_s, 4);
}

TEST(PlannedJobs, TakeTheirRuntimeOnTheReferenceFabric) {
  for (const std::string_view what : {kDense, kExperts, kHalo}) {
    const SimulatedRun simulated = simulate_yaml(
        "pools: {main: {nodes: 8, node: dgx-h100}}\nfabric: {kind: ideal}\ntopology: {nodes_per_leaf: 8, spines: 1}\n" +
        jobs({planned_job("a", 64, what)}));
    EXPECT_NEAR(simulated.end_s("a") / simulated.job("a").job->runtime.seconds(), 1, 1e-6) << what;
  }
}

// `step` adds the times up, fast-forward lays out a program, and the flow engine simulates each of its phases.
TEST(PlannedJobs, ThreeWaysToTimeAStepAgree) {
  const std::vector<std::vector<std::string>> designs{
      {"fabric.kind=roce", "topology.nodes_per_leaf=2", "topology.oversubscription=2"},
      {"pools.main.node.nics=2", "pools.main.node.nic_rate=50Gbps"},
      {"pools.main.node.nvlink_gpus=32", "collectives.algorithms=[halving-doubling]"},
      {"workload.jobs.0.nodes=[9,0,1,2,3,4,5,6,7,8]"}};
  for (const std::string_view what : {kDense, kExperts, kHalo}) {
    const std::string yaml = rails(10, "dgx-h100") + jobs({planned_job("a", 64, what)});
    for (const std::vector<std::string>& set : designs) {
      const Json step = steps_of(yaml, set).at(0);
      const double expected_s = step["step_s"].get<double>() * step["steps"].get<double>();
      EXPECT_NEAR(simulate_yaml(yaml, set).end_s("a") / expected_s, 1, 1e-5) << what << set[0];
      EXPECT_NEAR(simulate_yaml(yaml, with(set, {"fabric.fast_forward=false"})).end_s("a") / expected_s, 1, 1e-4)
          << what << set[0];
    }
  }
}

// Without overlap, half the NIC rate adds the gradients' all-reduce once more: 2 × 3/4 of 4 bytes a parameter.
TEST(PlannedJobs, SlowerNicsLengthenOnlyTheTraffic) {
  const std::string yaml =
      leaf_spine(1, 4, 1) +
      jobs({planned_job("a", 4, "training: {model: gpt-1.7b, steps: 1, zero: 0, overlap: {data: false}}")});
  const SimulatedRun fast = simulate_yaml(yaml, lossless_library());
  const SimulatedRun slow = simulate_yaml(yaml, with(lossless_library(), {"pools.main.node.nic_rate=200Gbps"}));
  EXPECT_EQ(slow.job("a").job->runtime, fast.job("a").job->runtime);
  const double sending_s = 1.5 * 4 * fast.job("a").job->spec->plan->work.parameters / 50e9;
  EXPECT_NEAR((slow.end_s("a") - fast.end_s("a")) / sending_s, 1, 0.02);
}

TEST(PlannedJobs, OnOneNodeUseTheSitesSettings) {
  const std::string yaml =
      rails(1, "dgx-h100") + jobs({planned_job("a", 8, "training: {model: llama3-8b, steps: 10, tp: 8}")});
  const std::vector<std::string> set{"collectives.protocols=[ll]"};
  EXPECT_NEAR(simulate_yaml(yaml, set).end_s("a"), 10 * steps_of(yaml, set)[0]["step_s"].get<double>(), 1e-6);
  EXPECT_GT(simulate_yaml(yaml, set).end_s("a"), 2 * simulate_yaml(yaml).end_s("a"));
}

TEST(PlannedJobs, InOneRackDoNotDependOnTheFabric) {
  const std::string yaml =
      rails(32, "gb300-nvl72") +
      jobs({planned_job("a", 64, "training: {model: qwen3-30b-a3b, steps: 9, ep: 64, dispatch: per-expert}")});
  EXPECT_NEAR(simulate_yaml(yaml).summary.all.gpu_slowdown, 1, 1e-6);
  EXPECT_GT(simulate_yaml(yaml, {"workload.jobs.0.nodes=[10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25]"})
                .summary.all.gpu_slowdown,
            1.2);
}

// Half the stages are on each of two leaves, with 1 GB/s between them. A chunk sends 2 × 8,192 × 4,096 bytes each way
// for each of 16 micro-batches, and the model crosses the cut once, or three times if each stage has two chunks.
TEST(PlannedJobs, APipelineCrossesACutAsOftenAsItsModelDoes) {
  for (const int stages : {2, 4, 8}) {
    for (const int chunks : {1, 2}) {
      const std::string yaml =
          leaf_spine(2, stages / 2, 1) +
          jobs({planned_job("a", stages,
                            fmt::format("training: {{model: llama3-8b, steps: 1, pp: {}, interleave: {}, "
                                        "micro_batches: 16, overlap: {{pipeline: false}}}}",
                                        stages, chunks))});
      const Json step = steps_of(yaml, with(lossless_library(), {"topology.link_rate=1GB/s"}))[0];
      EXPECT_NEAR(step["pipeline_s"].get<double>(), 16 * 0.0671 * (2 * chunks - 1), 0.01) << stages << ' ' << chunks;
    }
  }
}

TEST(PlannedJobs, NeighboursOnOneUplinkSlowEachOther) {
  const std::string model = "training: {model: gpt-1.7b, steps: 400, micro_batches: 1, overlap: {data: false}}";
  const std::string a = planned_job("a", 2, "nodes: [0, 2], " + model);
  const SimulatedRun alone = simulate_yaml(leaf_spine(2, 2, 1) + jobs({a}));
  const std::string crowd = leaf_spine(2, 2, 1) + jobs({a, planned_job("b", 2, "nodes: [1, 3], " + model)});
  const SimulatedRun together = simulate_yaml(crowd);
  EXPECT_GT(together.end_s("a"), 1.1 * alone.end_s("a"));
  EXPECT_EQ(together.outcome.interference.size(), 2);
  EXPECT_LT(together.summary.all.mfu, alone.summary.all.mfu / 1.1);
  EXPECT_NEAR(together.summary.all.tokens, 2 * 400 * 2 * 2048, 0.01);
  EXPECT_NEAR(together.summary.steps.front().step_s() * 400, together.end_s("a"), 0.01 * together.end_s("a"));
}

TEST(PlannedJobs, AHaloIsBoundByLatency) {
  const std::string yaml = rails(8, "dgx-h100") + jobs({planned_job("a", 64, kHalo)});
  const double base_s = simulate_yaml(yaml).end_s("a");
  EXPECT_EQ(steps_of(yaml)[0]["model"], "halo, 4 x 4 x 4");
  EXPECT_LT(simulate_yaml(yaml, {"pools.main.node.nic_rate=200Gbps"}).end_s("a"), 1.03 * base_s);
  // Two all-reduces go up and down 3 levels, and two axes that leave the node swap two faces: 16 hops of 2 cables.
  EXPECT_NEAR(simulate_yaml(yaml, with(lossless_library(), {"topology.link_latency=1us"})).end_s("a") -
                  simulate_yaml(yaml, lossless_library()).end_s("a"),
              2000 * 32e-6, 1e-5);
}

TEST(PlannedJobs, RunAtPacketFidelity) {
  const std::string yaml = rails(4, "{gpus: 2}") + jobs({planned_job("a", 8, "halo: {steps: 20, face: 1MB}")});
  const std::vector<std::string> set{"fabric.kind=infiniband", "topology.link_latency=500ns"};
  const SimulatedRun packets = simulate_yaml(yaml, with(set, {"fabric.fidelity=packet"}));
  EXPECT_GT(packets.outcome.network->packet_hops, 0);
  EXPECT_THAT(refusal(yaml, with(set, {"fabric.fidelity=packet", "workload.jobs.0.halo={steps: 1e9, face: 1B}"})),
              HasSubstr("fabric.packets.limit"));
  EXPECT_NEAR(packets.end_s("a") / simulate_yaml(yaml, set).end_s("a"), 1, 0.05);
}

TEST(PlannedJobs, GetAModelBySize) {
  const std::string yaml =
      rails(16, "dgx-h100") + R"(
tenants:
  own: {training: [{model: mixtral-8x7b, ep: 8}]}
  plain: {comm: {share: 0.1}}
)" +
      jobs({"id: small, gpus: 4, runtime: 1h", "id: mid, gpus: 24, runtime: 1h", "id: large, gpus: 64, runtime: 1h",
            "id: odd, gpus: 72, runtime: 1h", "id: stated, gpus: 64, runtime: 1h, comm: {share: 0.5}",
            "id: own, tenant: own, gpus: 64, runtime: 1h", "id: plain, tenant: plain, gpus: 64, runtime: 1h"}) +
      R"(  training:
    - {min_gpus: 64, model: llama3-70b, tp: 8, pp: 4}
    - {min_gpus: 8, model: llama3-8b}
)";
  const SimulatedRun simulated = simulate_yaml(yaml);
  const auto model = [&](const std::string& name) {
    const Job found = simulated.job(name).job->unpacked();
    EXPECT_EQ(found.runtime, kHour);
    return found.plan ? found.plan->description.substr(0, found.plan->description.find(',')) : "none";
  };
  EXPECT_EQ(model("small"), "none");
  EXPECT_EQ(model("mid"), "llama3-8b");
  EXPECT_EQ(model("large"), "llama3-70b");
  EXPECT_EQ(model("odd"), "llama3-8b");
  EXPECT_EQ(model("stated"), "none");
  EXPECT_EQ(model("own"), "mixtral-8x7b");
  EXPECT_EQ(model("plain"), "none");
}

TEST(PlannedJobs, MixesDrawModelsByWeight) {
  const SimulatedRun simulated = simulate_yaml(batch(64) + R"(duration: 20d
tenants:
  a:
    arrivals: {load: 0.5, sizes: [{gpus: 16, median: 1h}]}
    training: [{model: llama3-8b, weight: 3}, {model: qwen3-8b}]
)");
  ASSERT_EQ(simulated.summary.steps.size(), 2);
  EXPECT_NEAR(
      static_cast<double>(simulated.summary.steps[0].jobs) / static_cast<double>(simulated.summary.all.submitted), 0.75,
      0.03);
}

// Unsharded, 8.03 billion parameters take 18 bytes each: 134.6 GiB, whatever is done about the activations.
TEST(PlannedJobs, AreRejectedOnlyIfNoErrorOfTheMemoryEstimateWouldLetThemFit) {
  const std::string yaml =
      rails(1, "dgx-h100") + jobs({"id: a, gpus: 8, training: {model: llama3-8b, steps: 1, zero: 0}"});
  const Json step = steps_of(yaml).at(0);
  const double estimate = step.at("memory_bytes");
  const double least = step.at("least_memory_bytes");
  const double state = 18 * 8.03e9 + 2 * 0.218e9;  // With the buffers for one layer's gradients.
  EXPECT_NEAR(least, state + (estimate - state) / 3, 0.1e9);
  const auto with_memory = [&](double bytes) {
    return simulate_yaml(yaml, {fmt::format("gpus.h100.memory={:.0f}B", bytes)});
  };
  const auto warnings = [](const SimulatedRun& simulated) {
    return diagnostics_of(*simulated.setup, simulated.summary).warnings;
  };

  const SimulatedRun short_of_it = with_memory(0.99 * least);
  EXPECT_EQ(short_of_it.job("a").state, JobState::kRejected);
  EXPECT_THAT(*short_of_it.job("a").job->spec->refusal, HasSubstr("does not fit in memory"));
  const SimulatedRun in_doubt = with_memory(1.01 * least);
  EXPECT_EQ(in_doubt.job("a").state, JobState::kCompleted);
  EXPECT_THAT(warnings(in_doubt), ::testing::Contains(HasSubstr("does not fit in memory")));
  EXPECT_THAT(warnings(with_memory(1.01 * estimate)), ::testing::IsEmpty());

  const SimulatedRun assigned = simulate_yaml(rails(1, "dgx-h100") + jobs({"id: a, gpus: 8, runtime: 1h"}),
                                              {"workload.training=[{model: llama3-70b}]"});
  EXPECT_EQ(assigned.job("a").state, JobState::kRejected);
}

// An H200's "141 GB" are 140.4 GiB, and not 131.3.
TEST(PlannedJobs, HaveTheMemoryThatTheDriverReports) {
  const SimulatedRun simulated =
      simulate_yaml(rails(1, "dgx-h200") + jobs({"id: a, gpus: 8, training: {model: llama3-8b, steps: 1}"}));
  EXPECT_NEAR(simulated.job("a").job->spec->plan->gpu.memory.value() / (1 << 30), 140.4, 0.05);
}

TEST(PlannedJobs, StepHasARowForEachTenant) {
  const std::string yaml =
      rails(4, "dgx-h100") + "tenants: {free: {}, capped: {network: {rate_limit: 20Gbps}}}\n" +
      jobs({"id: a, tenant: free, gpus: 16, runtime: 1h", "id: b, tenant: capped, gpus: 16, runtime: 1h",
            "id: c, tenant: free, gpus: 16, runtime: 2h"});
  const std::vector<std::string> set{"workload.training=[{model: llama3-8b, zero: 3}]"};
  const Json steps = steps_of(yaml, set);
  ASSERT_EQ(steps.size(), 2);
  EXPECT_EQ(steps[1].at("tenant"), "capped");
  const double slower = steps[1].at("step_s").get<double>() / steps[0].at("step_s").get<double>();
  const SimulatedRun simulated = simulate_yaml(yaml, set);
  EXPECT_GT(slower, 1.2);
  EXPECT_NEAR(simulated.end_s("b") / simulated.end_s("a"), slower, 0.01 * slower);
}

// On consecutive nodes, racks of 72 cut groups of 32 as 8 + 24 and 16 + 16. The uneven ones send the most to each pair,
// and have few pairs.
TEST(PlannedJobs, GroupsThatRacksCutDifferentlyEachSendTheirOwnBytes) {
  const auto expert_s = [](int nvlink_gpus) {
    const std::string yaml = rails(72, fmt::format("{{model: gb300-nvl72, nvlink_gpus: {}}}", nvlink_gpus)) +
                             jobs({"gpus: 256, training: {model: deepseek-v3, steps: 1, ep: 32, pp: 2}"});
    std::string first_nodes = "workload.jobs.0.nodes=[0";
    for (int node = 1; node < 64; ++node) first_nodes += fmt::format(", {}", node);
    return steps_of(yaml, {first_nodes + ']'}).at(0).at("expert_s").get<double>();
  };
  EXPECT_LT(expert_s(72), expert_s(4));
  EXPECT_GT(expert_s(72), expert_s(32));
}

TEST(PlannedJobs, NvlinkBridgesLeavePcieAsFastAsItWas) {
  const std::string yaml = rails(1, "pcie-h100") + jobs({"gpus: 4, training: {model: llama3-8b, steps: 1, zero: 3}"});
  const auto step_s = [&](const std::vector<std::string>& set) {
    return steps_of(yaml, set).at(0).at("step_s").get<double>();
  };
  const std::vector<std::string> bridges{"pools.main.node.nvlink_gpus=2", "pools.main.node.gpu_link_rate=300GB/s"};
  EXPECT_DOUBLE_EQ(step_s(bridges), step_s({}));
  EXPECT_DOUBLE_EQ(step_s({"pools.main.node.pcie_rate=64GB/s"}), step_s({}));
  const std::string pairs = "workload.jobs.0.training.tp=2";
  EXPECT_LT(step_s(with(bridges, {pairs})), 0.95 * step_s({pairs}));
}

TEST(PlannedJobs, RefuseInvalidSettings) {
  const std::string cluster = rails(2, "dgx-h100");
  const auto refused = [&](const std::string& text, const std::vector<std::string>& set = {}) {
    return refusal(cluster + jobs({text}), set);
  };
  EXPECT_THAT(refused("gpus: 8, training: {model: llama3-8b}"), HasSubstr("workload.jobs.0.runtime: it is missing"));
  EXPECT_THAT(refused("gpus: 8, runtime: 1h, halo: {steps: 5}"),
              HasSubstr("the job's steps already determine its runtime"));
  EXPECT_THAT(refused("runtime: 1h, halo: {}, training: {model: llama3-8b}"), HasSubstr("Keep one"));
  EXPECT_THAT(refused("gpus: 12, training: {model: llama3-8b, steps: 1, tp: 8}"),
              HasSubstr("s.yaml:6: workload.jobs.0.training"));
  EXPECT_THAT(refused("training: {model: llama3-8b, steps: 1e12}"), HasSubstr("over 100 years"));
  EXPECT_THAT(refused("runtime: 1h", {"workload.training=[{model: llama3-8b, tp: 7}]"}),
              HasSubstr("workload.training.0.tp"));
  EXPECT_THAT(refused("runtime: 1h", {"workload.training=[{model: llama3-8b, steps: 7}]"}), HasSubstr("unknown key"));
  EXPECT_THAT(refused("halo: {steps: 1}", {"pools.main.node.gpu=v100"}),
              HasSubstr("pools.main.node.gpu: the catalog has no \"v100\""));
  EXPECT_EQ(refused("halo: {steps: 1}", {"pools.main.node.gpu=v100", "gpus.V100={like: a100, tflops: 125}"}),
            "accepted");
  EXPECT_EQ(refused("runtime: 1h", {"pools.main.node.gpu=v100"}), "accepted");
  EXPECT_THAT(refused("runtime: 1h", {"gpus.mine.tflops=9"}), HasSubstr("gpus.mine.sms: it is missing"));
}

TEST(PlannedJobs, ZoomNeedsNoneOfTheSideFiles) {
  const Scratch scratch;
  const std::vector<std::string> side{
      scratch.write("config.json",
                    R"({"num_hidden_layers": 8, "hidden_size": 2048, "num_attention_heads": 16, "vocab_size": 32000})"),
      scratch.write("nccl.conf", "NCCL_PROTO=Simple"),
      scratch.write("fitted.yaml", "{calibration_version: 1, gpus: {h100: {collectives.nic_efficiency: 0.5}}}")};
  const std::string yaml = leaf_spine(2, 2, 2) + "calibration: fitted.yaml\ncollectives: {nccl_conf: nccl.conf}\n" +
                           jobs({"gpus: 4, training: {model: {config: config.json}, steps: 5}"});
  const std::string out = scratch.path("out");
  const CommandResult run =
      call({"run", scratch.write("s.yaml", yaml), "--set", "fabric.kind=infiniband", "--out", out});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(call({"export", out, "steps"}).out, HasSubstr("mfu,tokens_per_s"));
  EXPECT_THAT(call({"explain", out, "job-0"}).out, ::testing::ContainsRegex("dp 4, it ran 5 steps of .* at an MFU of"));
  for (const std::string& file : side) std::filesystem::remove(file);
  // Half of InfiniBand's payload rate.
  EXPECT_THAT(call({"zoom", out, "--for", "200us"}).out,
              ::testing::ContainsRegex("training +[0-9.]+ +198\\.7 +198\\.7"));
}

TEST(PlannedJobs, SharesStayOnNvlinkWithinARack) {
  const std::string yaml = rails(4, "{gpus: 4, nvlink_gpus: 8, gpu_link_rate: 500GB/s}");
  const auto end_s = [&](const char* nodes) {
    return simulate_yaml(
               yaml + jobs({planned_job("a", 8, fmt::format("runtime: 100s, comm: {{share: 0.5}}, nodes: {}", nodes))}))
        .end_s("a");
  };
  EXPECT_NEAR(end_s("[0, 1]"), 50 + 5, 1e-6);
  EXPECT_NEAR(end_s("[1, 2]"), 100, 1e-6);
  // Over both racks, 4 of a GPU's 12 peers on other nodes share its NVLink. A ring still leaves each rack.
  const auto whole_s = [&](const char* pattern) {
    return simulate_yaml(yaml + jobs({planned_job(
                                    "a", 16,
                                    fmt::format("runtime: 100s, nodes: [0, 2, 1, 3], comm: {{share: 0.6, pattern: {}}}",
                                                pattern))}))
        .end_s("a");
  };
  EXPECT_NEAR(whole_s("all-to-all"), 40 + 60 * 8 / 12.0, 1e-6);
  EXPECT_NEAR(whole_s("ring"), 100, 1e-6);
}

}  // namespace
}  // namespace tenantsim::testing
