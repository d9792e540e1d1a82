#include <cmath>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "engine/service_models.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/plain_serving.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ServingSettings = std::vector<std::string>;

const std::string kServedLlama = R"(duration: 1h
pools: {main: {nodes: 4, node: dgx-h100}}
fabric: {kind: ideal}
services:
  chat: {tenant: p, gpus: 1, model: llama3-8b, requests: {per_second: 1, input_tokens: 1000, output_tokens: 100}}
)";

/// Keys that begin with a dot are the service's.
ServingSettings of_chat(ServingSettings set) {
  for (std::string& setting : set) setting.insert(0, setting.front() == '.' ? "services.chat" : "");
  return set;
}

std::shared_ptr<const ServingPlan> serving_plan(const ServingSettings& set) {
  Overrides overrides;
  for (const std::string& setting : of_chat(set)) overrides.push_back(parse_override(setting));
  InputCache cache;
  return PreparedScenario(load_scenario({"s.yaml", kServedLlama}, overrides), cache).service_setups.at(0).plan;
}

SimulatedRun serve(const ServingSettings& set) { return simulate_yaml(kServedLlama, of_chat(set)); }
const ServiceSummary& chat_of(const SimulatedRun& run) { return run.summary.operations.services.at(0).value; }
TokensSummary tokens_of(const SimulatedRun& run) { return chat_of(run).tokens.value_or(TokensSummary{}); }
double met_part(const SimulatedRun& run) { return chat_of(run).met / chat_of(run).requests; }
double usd_per_token(const SimulatedRun& run) { return tokens_of(run).usd.value_or(0) / tokens_of(run).output_tokens; }

/// A GPU whose arithmetic, launches and host cost nothing, and which reads memory at 1 TB/s.
const std::string kOnlyMemory =
    "gpus.h100={tflops: 1000000, fp8_tflops: 1000000, memory_rate: 1TB/s, compute: {memory_efficiency: 1, "
    "elementwise_speed: 1}, serving: {weight_efficiency: 1, cache_efficiency: 1, launch: 0s, dispatch: 0s, sampling: "
    "0s}}";

// Llama 3 8B has 7.505 billion weights besides its embedding, and 32 layers × 8 heads × 2 × 128 values for each token.
TEST(ServedModels, ATokenReadsTheWeightsOnceAndEachRequestsCache) {
  const auto plan = serving_plan({kOnlyMemory, ".requests.output_tokens=2000"});
  const double cache_s = 65'536 * 2 * (1000 + 2000 / 2.0) / 1e12;
  EXPECT_NEAR(plan->benchmark(1).tpot_s, 15.01e-3 + cache_s, 0.03e-3);
  EXPECT_NEAR(plan->benchmark(8).tpot_s, 15.01e-3 + 8 * cache_s, 0.15e-3);
  EXPECT_NEAR(plan->replicas().engine().model.weight_bytes(), 2 * 8.03e9, 2e6);
  // In 8 bits, all but the 525 million weights of the output layer take half, and so does the cache.
  const auto narrow = serving_plan({kOnlyMemory, ".requests.output_tokens=2000", ".precision=fp8"});
  EXPECT_NEAR(narrow->benchmark(1).tpot_s, 6.98e-3 + 1.05e-3 + cache_s / 2, 0.03e-3);
}

// 8,192 tokens × 2 × 6.98 billion weights, and 32 layers × 4 × 4,096 × 8,192² ÷ 2 for attention, at 500 TFLOPS.
TEST(ServedModels, APromptTakesItsArithmetic) {
  const auto plan = serving_plan(
      {"gpus.h100={tflops: 500, sms: 1, memory_rate: 9000TB/s, compute: {matmul_efficiency: 1, matmul_ramp: 0, "
       "flash3_efficiency: 1}, serving: {matmul_speed: 1, launch: 0s, dispatch: 0s}}",
       ".requests.input_tokens=8192"});
  EXPECT_NEAR(plan->benchmark(1).ttft_s, (114.4e12 + 17.6e12) / 500e12, 1e-3);
}

TEST(ServedModels, ASaturatedReplicaHasNoMoreThanItsLargestBatch) {
  const auto plan = serving_plan({".max_batch=4", ".prefill={}"});
  for (int per_second = 4; per_second < 40; ++per_second)
    EXPECT_LE(plan->level_at({.rate = static_cast<double>(per_second), .replicas = 1, .prefill_replicas = 9}).batch, 4);
}

TEST(ServedModels, CachesFollowTheKindOfAttention) {
  const auto bytes = [](const ServingSettings& set) {
    return serving_plan(set)->replicas().engine().cache_bytes(900, 100);
  };
  EXPECT_EQ(bytes({".gpus=8"}), 1000 * 32 * 2 * 128 * 2);  // One of the eight key and value heads.
  EXPECT_EQ(bytes({".gpus=16", ".tp=16"}), bytes({".gpus=8"}));
  // Every GPU holds the whole of 512 + 64 latent values.
  EXPECT_EQ(bytes({".model=deepseek-v3", ".gpus=16", ".tp=16", ".precision=fp8"}), 1000 * 61 * 576);
  // Half of the 36 layers keep only 128 tokens.
  EXPECT_EQ(bytes({".model=gpt-oss-120b", ".gpus=8"}), (1000 + 128) * 18 * 2 * 64 * 2);
}

TEST(ServedModels, ABatchReadsOnlyTheExpertsThatItVisits) {
  const ServingSettings set{kOnlyMemory, ".model=qwen3-30b-a3b", ".requests.input_tokens=1",
                            "gpus.h100.serving.expert_spread=0"};
  const auto plan = serving_plan(set);
  const ServedModel& model = plan->replicas().engine().model;
  Random random(1, "routing", 0);
  double visited = 0;
  for (int batch = 0; batch < 300; ++batch) {
    std::set<std::size_t> all;
    for (int token = 0; token < 16; ++token) {
      std::set<std::size_t> own;
      while (own.size() < 8) own.insert(random.below(128));
      all.insert(own.begin(), own.end());
    }
    visited += static_cast<double>(all.size()) / 300;
  }
  EXPECT_NEAR(experts_visited(model, 16, 0), visited, 0.5);
  EXPECT_NEAR(experts_visited(model, 1, 2), 8, 1e-9);
  EXPECT_LT(experts_visited(model, 16, 2), visited);
  // 3.04 billion weights are active, and each further expert has 48 layers × 4.72 million.
  EXPECT_NEAR(plan->benchmark(1).tpot_s, 2 * 3.04e-3, 0.1e-3);
  EXPECT_NEAR(plan->benchmark(16).tpot_s, 2 * (3.04e-3 + (visited - 8) * 0.2265e-3), 0.8e-3);
}

TEST(ServedModels, FourBitsWithoutTheirUnitsSaveMemoryButNoArithmetic) {
  const auto at = [](const std::string& gpu, const std::string& precision) {
    return serving_plan({"pools.main.node={gpu: " + gpu + "}", ".precision=" + precision, ".model=llama3-70b",
                         ".gpus=2", ".requests.input_tokens=8192"})
        ->benchmark(1);
  };
  EXPECT_NEAR(at("h200", "fp4").ttft_s / at("h200", "bf16").ttft_s, 1, 0.01);
  EXPECT_LT(at("h200", "fp4").tpot_s, 0.8 * at("h200", "bf16").tpot_s);
  EXPECT_LT(at("b200", "fp4").ttft_s, at("b200", "fp8").ttft_s);
}

TEST(ServedModels, KvMemoryBoundsTheBatchAndTheRestWait) {
  const auto plan = serving_plan({".requests.input_tokens=30000", ".requests.output_tokens=2000"});
  EXPECT_EQ(plan->replicas().room(), 14);  // 60 GB are left, and a request takes 4.2 GB.
  EXPECT_NEAR(plan->benchmark(56).tpot_s / plan->benchmark(14).tpot_s, 1, 0.06);
  EXPECT_NEAR(plan->benchmark(56).tokens_per_s / plan->benchmark(14).tokens_per_s, 1, 0.1);
  EXPECT_GT(plan->benchmark(56).ttft_s, 10 * plan->benchmark(14).ttft_s);
  EXPECT_NEAR(plan->replicas().capacity() * 2000 / plan->benchmark(14).tokens_per_s, 1, 0.02);
}

TEST(ServedModels, CollectivesCostMoreOverTheFabricAndLessInARack) {
  const auto tpot_s = [](const std::string& node, const std::string& split) {
    return serving_plan({"pools.main.node={gpu: h200, " + node + "}", ".model=deepseek-v3", ".precision=fp8",
                         ".gpus=16", ".ep=16", split})
        ->benchmark(256)
        .tpot_s;
  };
  for (const std::string split : {".tp=1", ".tp=16"}) {
    EXPECT_LT(tpot_s("nvlink_gpus: 16", split), tpot_s("nic_rate: 400Gbps", split)) << split;
    EXPECT_LT(tpot_s("nic_rate: 400Gbps", split), tpot_s("nic_rate: 25Gbps", split)) << split;
  }
}

TEST(ServedModels, AReplicaRunsAnEngineForEachGroupOfGpus) {
  const auto one = serving_plan({});
  const auto four = serving_plan({".gpus=4", ".tp=1"});
  EXPECT_DOUBLE_EQ(four->benchmark(32).tpot_s, one->benchmark(8).tpot_s);
  EXPECT_DOUBLE_EQ(four->benchmark(6).tokens_per_s,
                   2 * (one->benchmark(1).tokens_per_s + one->benchmark(2).tokens_per_s));
  EXPECT_DOUBLE_EQ(four->replicas().capacity(), 4 * one->replicas().capacity());
}

TEST(ServedModels, MoreClientsOrASlowerGpuNeverSpeedATokenUp) {
  Random random(1, "services", 0);
  const auto any = [&](const ServingSettings& values) { return values[random.below(values.size())]; };
  for (int trial = 0; trial < 25; ++trial) {
    const bool has_experts = trial % 2 == 0;
    ServingSettings set{".gpus=8",
                        ".model=" + (has_experts ? any({"mixtral-8x7b", "gpt-oss-20b", "qwen3-30b-a3b"}) : "qwen3-8b"),
                        ".precision=" + any({"fp8", "fp4"}),
                        ".tp=" + any({"1", "2", "8"}),
                        ".ep=" + (has_experts ? any({"1", "2", "8"}) : "1"),
                        ".batch_tokens=" + any({"512", "8192"}),
                        ".requests.input_tokens=" + any({"1", "300", "9000"}),
                        ".requests.output_tokens=" + any({"200", "4000"})};
    SCOPED_TRACE(::testing::PrintToString(set));
    const auto plan = serving_plan(set);
    EXPECT_LE(plan->benchmark(1).tpot_s, plan->benchmark(16).tpot_s);
    EXPECT_LE(plan->benchmark(16).tpot_s, plan->benchmark(128).tpot_s);
    EXPECT_LT(plan->benchmark(16).tokens_per_s, plan->benchmark(128).tokens_per_s);
    set.emplace_back("pools.main.node={gpu: h200}");
    EXPECT_LT(serving_plan(set)->benchmark(16).tpot_s, plan->benchmark(16).tpot_s);
  }
}

// With a batch of one and no later tokens, it is an M/D/1 queue, whose mean wait is ρ ÷ (2 (1 - ρ)) service times.
TEST(ServedModels, OneRequestAtATimeWaitsAsPollaczekAndKhinchineSay) {
  const auto plan = serving_plan({".max_batch=1", ".requests.output_tokens=1", ".requests.objective=1h"});
  const double service_s = plan->benchmark(1).ttft_s;
  EXPECT_NEAR(plan->replicas().capacity() * service_s, 1, 1e-6);
  for (const double load : {0.1, 0.5, 0.8}) {
    const double expected = 1 + load / 2 / (1 - load);
    EXPECT_NEAR(plan->level_at({load / service_s, 1}).ttft_s / service_s, expected, 0.05 * expected) << load;
  }
  for (const double load : {1.5, 1000.0}) {
    const ServiceLevel overloaded = plan->level_at({load / service_s, 1});
    EXPECT_NEAR(overloaded.served * load, 1, 0.01);
    EXPECT_EQ(overloaded.attainment, 0);
  }
}

struct PlainFigures {
  double requests = 0;
  double met = 0;
  double served = 0;
  double ttft_s = 0;
  double tpot_s = 0;
};

/// The run's service again, request by request, with Poisson arrivals that are thinned to its daily cycle.
PlainFigures serve_one_by_one(const SimulatedRun& run) {
  const ServingConfig& service = run.setup->scenario.services.at(0).value;
  const RequestsConfig config = service.requests.value_or(RequestsConfig{});
  const ServingPlan& plan = *run.setup->service_setups.at(0).plan;
  Random random(3, "arrivals", 0);
  const double peak = 2 * config.per_second.value_or(0);
  std::deque<PlainRequest> requests;
  std::vector<PlainRequest*> going;
  double now = random.exponential(1 / peak);
  while (now < run.summary.duration_s) {
    if (random.uniform() * peak < config.rate_at(from_seconds(now)))
      going.push_back(
          &requests.emplace_back(PlainRequest{now, plan.mix().sample[random.below(plan.mix().sample.size())]}));
    now += random.exponential(1 / peak);
  }
  const double objective_s = config.objective.seconds();
  if (service.prefill) {
    play_on_engines(plan.replicas(/*prefill=*/true).engine(), service.prefill->replicas, going, objective_s);
    std::erase_if(going, [](const PlainRequest* request) { return request->tokens == 0; });
    for (PlainRequest* request : going) request->queued_s = request->first_token_s + chat_of(run).transfer_s;
  }
  play_on_engines(plan.replicas().engine(), service.replicas, going, objective_s);
  PlainFigures all{static_cast<double>(requests.size())};
  for (const PlainRequest& request : requests) {
    if (request.end_s < 0) continue;
    const double ttft_s = request.first_token_s - request.arrival_s;
    const double tpot_s = (request.end_s - request.first_token_s) / std::max(1, request.lengths.output - 1);
    all.met += ttft_s <= objective_s && tpot_s <= config.token_objective.value_or(kNever).seconds() ? 1 : 0;
    all.ttft_s += ttft_s;
    all.tpot_s += tpot_s;
    ++all.served;
  }
  return {all.requests, all.met / all.requests, all.served / all.requests, all.ttft_s / all.served,
          all.tpot_s / all.served};
}

class SolvedIntervals : public ::testing::TestWithParam<ServingSettings> {};

// From midnight the rate falls from 1.5 times its mean, through loads at which many requests miss the objectives.
TEST_P(SolvedIntervals, AgreeWithARunOfSingleRequests) {
  ServingSettings set{"duration=12h",
                      ".requests={daily_swing: 0.5, peak_hour: 0, input_tokens: 6000, output_tokens: 30}",
                      ".model=qwen3-32b", ".precision=fp8", ".requests.objective=2s"};
  set.insert(set.end(), GetParam().begin(), GetParam().end());
  const SimulatedRun run = serve(set);
  const PlainFigures plain = serve_one_by_one(run);
  const TokensSummary tokens = tokens_of(run);
  EXPECT_GT(plain.met, 0.2);
  EXPECT_LT(plain.met, 0.97);
  // The requests of a large batch meet or miss the token objective together, so both figures vary more by chance.
  EXPECT_NEAR(met_part(run), plain.met, tokens.mean_batch > 50 ? 0.04 : 0.015);
  EXPECT_NEAR(tokens.served / chat_of(run).requests, plain.served, 0.01);
  EXPECT_NEAR(tokens.ttft_s / plain.ttft_s, 1, 0.04);
  EXPECT_NEAR(tokens.tpot_s / plain.tpot_s, 1, 0.04);
}

INSTANTIATE_TEST_SUITE_P(
    ServedModels, SolvedIntervals,
    ::testing::Values(
        ServingSettings{"duration=1h", ".model=gpt-oss-20b",
                        ".requests={per_second: 12, input_tokens: 300, output_tokens: 400, length_spread: 0.3, "
                        "token_objective: 14ms}"},    // About a hundred in a batch.
        ServingSettings{".requests.per_second=1.5"},  // Prompts queue, and overload it at the peak.
        ServingSettings{".requests.per_second=2", ".replicas=2", ".requests.length_spread=1", ".batch_tokens=2048"},
        ServingSettings{".requests={per_second: 1, output_tokens: 100, token_objective: 40ms}"},
        ServingSettings{".requests={per_second: 0.8, output_tokens: 150, length_spread: 0.5}", ".memory_share=0.46"},
        ServingSettings{".requests={per_second: 2, length_spread: 0.5}", ".prefill.replicas=2", ".max_batch=2"}));

TEST(ServedModels, AFasterGpuServesTheSameWorkBetter) {
  const ServingSettings set{".model=llama3-70b", ".gpus=4", ".requests={per_second: 5, token_objective: 30ms}",
                            "pools.main.reference_node=dgx-h100"};
  const auto with = [&](const std::string& change) {
    ServingSettings all = set;
    all.push_back(change);
    return serve(all);
  };
  const SimulatedRun slow = serve(set);
  for (const std::string change : {"pools.main.node={gpu: b200}", ".precision=fp8", ".gpus=8"}) {
    const SimulatedRun fast = with(change);
    EXPECT_GT(met_part(fast), met_part(slow)) << change;
    EXPECT_LT(tokens_of(fast).tpot_s, tokens_of(slow).tpot_s) << change;
    EXPECT_LT(tokens_of(fast).ttft_s, tokens_of(slow).ttft_s) << change;
    EXPECT_NEAR(fast.summary.all.useful_gpu_hours / slow.summary.all.useful_gpu_hours, 1, 0.01) << change;
  }
}

TEST(ServedModels, TokensBearTheirPartOfTheCost) {
  const SimulatedRun alone = serve({});
  const double cluster_usd = alone.summary.cost.value_or(CostSummary{}).at_demand.spending.total_usd();
  EXPECT_NEAR(tokens_of(alone).output_tokens, 3600 * 100, 1e-3);
  EXPECT_NEAR(usd_per_token(alone), cluster_usd / 360'000, 1e-12);
  EXPECT_GT(usd_per_token(serve({"costs.years=1"})), 2 * usd_per_token(alone));
  // Another service holds three of the four GPUs in use.
  EXPECT_NEAR(usd_per_token(serve({"services.other={tenant: p, gpus: 3}"})) / usd_per_token(alone), 0.25, 0.01);
  // It does not pay for another pool.
  EXPECT_NEAR(usd_per_token(serve({"pools.other={nodes: 4, node: dgx-h100}"})) / usd_per_token(alone), 1, 0.15);
}

TEST(ServedModels, ScaleToKeepTheirObjectives) {
  const ServingSettings set{"duration=1d", ".requests={per_second: 60, daily_swing: 0.9}",
                            ".autoscale.max_replicas=30"};
  const SimulatedRun loose = serve(set);
  ServingSettings tight_set = set;
  tight_set.emplace_back(".requests.token_objective=12ms");
  const SimulatedRun tight = serve(tight_set);
  EXPECT_GT(met_part(loose), 0.98);
  EXPECT_GT(met_part(tight), 0.95);
  EXPECT_GT(chat_of(tight).mean_replicas, 1.3 * chat_of(loose).mean_replicas);
  EXPECT_NEAR(tokens_of(tight).gpu_hours, tight.summary.all.gpu_hours, 1e-6);
}

// A prompt of 1,000 tokens leaves 131 MB. One GPU on another node receives it at 50 GB/s.
TEST(ServedModels, PrefillReplicasSendTheirCachesOverTheFabric) {
  const ServingSettings set{"pools.main.node={gpus: 1, nics: 1}", ".prefill={}", ".requests.per_second=10"};
  const auto with = [&](const ServingSettings& more) {
    ServingSettings all = set;
    all.insert(all.end(), more.begin(), more.end());
    return serve(all);
  };
  const SimulatedRun apart = serve(set);
  EXPECT_NEAR(chat_of(apart).transfer_s, 131.072e6 / 50e9, 2e-5);
  EXPECT_NEAR(apart.summary.all.gpu_hours, 2, 1e-9);
  EXPECT_NEAR(chat_of(with({".replicas=3"})).transfer_s, 131.072e6 / 50e9, 2e-5);
  EXPECT_NEAR(chat_of(with({"pools.main.node={gpus: 8, nics: 8}"})).transfer_s, 131.072e6 / 450e9, 1e-7);
  EXPECT_LT(tokens_of(apart).tpot_s, 0.8 * tokens_of(with({".prefill=null"})).tpot_s);  // No prompt stalls the batch.
  // At 5 Gb/s, the link moves 4.77 of the 10 caches a second.
  EXPECT_NEAR(met_part(with({"pools.main.node.nic_rate=5Gbps"})), 0.477, 0.005);
  // Without its prefill replica, it serves nothing.
  EXPECT_NEAR(met_part(with({"pools.main.nodes=2", "faults.events=[{at: 10m, node: 1, for: 15m}]"})), 0.75, 1e-3);
  const SimulatedRun scaled = with({".requests.per_second=40", ".prefill.max_replicas=3"});
  EXPECT_GT(tokens_of(scaled).mean_prefill_replicas.value_or(0), 1.9);
  EXPECT_EQ(chat_of(scaled).most_replicas, 1);
}

TEST(ServedModels, CachesFromPrefillAndTrainingSlowEachOther) {
  const std::string yaml = leaf_spine(3, 2, 1) +
                           "duration: 200s\nservices: {chat: {tenant: p, gpus: 1, replicas: 2, model: llama3-8b, "
                           "prefill: {}, requests: {per_second: 1, input_tokens: 8000}}}\n" +
                           jobs({"id: a, gpus: 2, nodes: [3, 4], runtime: 1000s, comm: {share: 1}"});
  const double alone_s = 8000 * 131'072 / 50e9;
  EXPECT_NEAR(chat_of(simulate_yaml(yaml, {"workload.jobs.0.comm.share=0"})).transfer_s, alone_s, 1e-4);
  const SimulatedRun busy = simulate_yaml(yaml);
  EXPECT_GT(chat_of(busy).transfer_s, 1.4 * alone_s);
  EXPECT_EQ(busy.outcome.interference.at(0).by, service_owner(0));
}

TEST(ServedModels, ThatCannotRunAreRefused) {
  const auto refused = [](const ServingSettings& set) { return refusal(kServedLlama, of_chat(set)); };
  EXPECT_THAT(refused({".model=llama3-70b"}),
              AllOf(HasSubstr("s.yaml:5: services.chat.gpus: the model does not fit"),
                    HasSubstr("131.4 GiB for weights"), HasSubstr("Raise `gpus` and tp")));
  EXPECT_THAT(refused({".requests.input_tokens=900000"}), HasSubstr("shorten the requests"));
  EXPECT_THAT(refused({".model=llama3-70b", ".gpus=4", ".prefill.gpus=1"}),
              HasSubstr("prefill.gpus: the model does not"));
  EXPECT_THAT(refused({".gpus=3", ".tp=3"}), HasSubstr("cannot split 32 heads"));
  EXPECT_THAT(refused({".gpus=6", ".tp=4"}), HasSubstr("does not divide the replica's 6 GPUs"));
  EXPECT_THAT(refused({".gpus=2", ".ep=2"}), HasSubstr("the model has no experts"));
  EXPECT_THAT(refused({".gpus=6", ".model=mixtral-8x7b", ".tp=2", ".ep=3"}), HasSubstr("neither a multiple nor"));
  EXPECT_THAT(refused({".gpus=64"}), HasSubstr("no room for it"));
  EXPECT_THAT(refused({".prefill.replicas=32"}), HasSubstr("services.chat.prefill: its pool has no room"));
  EXPECT_THAT(refused({".prefill.pool=mian"}), HasSubstr("services.chat.prefill.pool: there is no pool"));
  EXPECT_THAT(refused({".model={name: null}"}), HasSubstr("services.chat.model.layers: it is missing"));
  EXPECT_THAT(refused({"pools.main.node={gpu: v100}"}), HasSubstr("pools.main.node.gpu: the catalog has no"));
}

TEST(ServedModels, StepHasARowForEachConcurrency) {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", kServedLlama);
  const nlohmann::json rows = ask({"step", file, "--concurrency", "1,32", "--set", "duration=null"});
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[1]["service"], "chat");
  EXPECT_EQ(rows[1]["concurrency"], 32);
  const double request_s = rows[1]["ttft_s"].get<double>() + 99 * rows[1]["tpot_s"].get<double>();
  EXPECT_NEAR(rows[1]["tokens_per_s"].get<double>(), 32 * 100 / request_s, 1e-6);
  EXPECT_THAT(call({"step", file}).out, HasSubstr("chat: llama3-8b in bf16 on 1 GPU (tp 1)"));
  for (const std::string bad : {"0", "1,x", "1.5", "99999999999"})
    EXPECT_THAT(call({"step", file, "--concurrency", bad}).err, HasSubstr("is not a number of clients")) << bad;
}

TEST(ServedModels, TheReportChartsThemAndNotesWhatHasNoEffect) {
  const Scratch scratch;
  const std::string file = scratch.write("s.yaml", kServedLlama);
  const CommandResult run =
      call({"run", file, "--out", scratch.path("out"), "--set", "services.chat.requests.concurrency=4", "--set",
            "services.chat.requests.objective=1ms"});
  EXPECT_THAT(run.err, AllOf(HasSubstr("concurrency: has no effect"), HasSubstr("even an idle replica")));
  EXPECT_THAT(run.out, HasSubstr("each token"));
  EXPECT_THAT(read_file(scratch.path("out/report.html")), HasSubstr("chat: time per output token"));
}

class RequestTraces : public ::testing::Test {
 protected:
  SimulatedRun replay(const std::string& text, ServingSettings set = {}) const {
    set.insert(set.begin(), {".requests.per_second=null", ".requests.trace.file=" + scratch_.write("r.csv", text)});
    return serve(set);
  }
  std::string refused(const std::string& text) const {
    return refusal(kServedLlama, of_chat({".requests.trace.file=" + scratch_.write("r.csv", text)}));
  }

  Scratch scratch_;
  /// Three requests in the first five minutes and one in the next. With one more mean gap, it lasts ten minutes.
  const std::string four_ = "arrival_s,input_tokens,output_tokens\n0,100,10\n10,300,30\n20,500,50\n450,700,70\n";
};

TEST_F(RequestTraces, GiveTheRateOverTimeAndTheLengths) {
  const SimulatedRun once = replay(four_);
  EXPECT_NEAR(chat_of(once).requests, 4, 1e-9);
  EXPECT_NEAR(tokens_of(once).input_tokens, 1600, 1e-6);
  EXPECT_NEAR(tokens_of(once).output_tokens, 160, 1e-6);
  EXPECT_NEAR(once.outcome.services[0].intervals.at(0).rate, 3 / 300.0, 1e-12);
  EXPECT_NEAR(once.outcome.services[0].intervals.at(1).rate, 1 / 300.0, 1e-12);
  EXPECT_NEAR(chat_of(replay(four_, {"duration=15s"})).requests, 2, 1e-9);
  EXPECT_NEAR(chat_of(replay(four_, {".autoscale.every=7m"})).requests, 4, 1e-9);
  EXPECT_NEAR(chat_of(replay(four_, {".requests.trace.repeat=true"})).requests, 24, 1e-9);
  EXPECT_NEAR(chat_of(replay(four_, {".requests.trace.repeat=true", ".requests.per_second=2"})).requests, 7200, 1e-6);
  EXPECT_NEAR(chat_of(replay(four_, {".model=null"})).met, 4, 1e-6);
}

// Each two minutes, 1,500 requests come in the first, which is more than the replica serves, and 150 in the second.
TEST_F(RequestTraces, KeepBurstsThatAreShorterThanTheAutoscalersStep) {
  Random random(1, "bursts", 0);
  std::string text = "arrival_s,input_tokens,output_tokens\n";
  std::deque<PlainRequest> requests;
  std::vector<PlainRequest*> going;
  for (double now = 0; now < 1200;) {
    text += fmt::format("{:.6f},2000,20\n", now);
    going.push_back(&requests.emplace_back(PlainRequest{now, {2000, 20}}));
    now += random.exponential(std::fmod(now, 120) < 60 ? 1 / 25.0 : 1 / 2.5);
  }
  const SimulatedRun run = replay(text, {".requests.objective=2s"});
  play_on_engines(run.setup->service_setups.at(0).plan->replicas().engine(), 1, going, 2);
  const auto served = std::ranges::count_if(requests, [](const PlainRequest& request) { return request.end_s >= 0; });
  EXPECT_LT(served, 0.8 * chat_of(run).requests);
  EXPECT_NEAR(tokens_of(run).served / static_cast<double>(served), 1, 0.06);
}

TEST_F(RequestTraces, AreReadAsTheirPublishersWriteThem) {
  const TokensSummary clean = tokens_of(replay(four_));
  for (const std::string text :
       {"TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46.6805900,100,10\n2023-11-16 "
        "18:15:56.6805900,300,30\n"
        "2023-11-16 18:16:06.6805900,500,50\n2023-11-16 18:23:16.6805900,700,70\n",
        "Timestamp,Model,Request tokens,Response "
        "tokens\n455,a,700,70\n5,a,100,10\n9,a,50,0\n15,a,300,30\n25,a,500,50\n",
        "arrival_ms;input_tokens;output_tokens\r\n0;100;10\r\n10000;300;30\r\n20000;500;50\r\n450000;700;70\r\n"}) {
    EXPECT_EQ(tokens_of(replay(text)).output_tokens, clean.output_tokens) << text;
    EXPECT_EQ(tokens_of(replay(text)).ttft_s, clean.ttft_s) << text;
  }
}

TEST_F(RequestTraces, ThatAreWrongAreRefused) {
  EXPECT_THAT(refused("arrival_s,input_tokens\n0,1\n"),
              HasSubstr("has the columns arrival_s,input_tokens,output_tokens"));
  EXPECT_THAT(refused(four_ + "460,-5,1\n"), HasSubstr("r.csv:6"));
  EXPECT_THAT(refused(four_ + "460,99999999,1\n"), HasSubstr("r.csv:6"));
  EXPECT_THAT(refused("arrival_s,input_tokens,output_tokens\n5,1,1\n5,1,1\n"), HasSubstr("gives no rate"));
}

TEST_F(RequestTraces, LoseARequestThatIsTooLongForTheMemory) {
  EXPECT_NEAR(met_part(replay(four_ + "460,900000,1\n")), 0.8, 0.01);
}

// Four racks have 8 GPUs left each, so the replica's experts are as far apart as on nodes of eight.
TEST(ServedModels, AReplicaThatIsSplitOverRacksIsTimedSo) {
  const auto token_s = [](const std::string& node, int others) {
    const std::string yaml = fmt::format(
        "duration: 1h\npools: {{main: {{nodes: 72, node: {}}}}}\nfabric: {{fidelity: none}}\nservices:\n"
        "  other: {{tenant: p, gpus: {}, replicas: 4}}\n"
        "  chat: {{tenant: p, gpus: 32, model: qwen3-30b-a3b, tp: 1, ep: 32, requests: {{per_second: 1}}}}\n",
        node, others);
    const Scratch scratch;
    return ask({"step", scratch.write("s.yaml", yaml), "--concurrency", "2048"})[0]["tpot_s"].get<double>();
  };
  const double split_s = token_s("gb300-nvl72", 64);
  EXPECT_GT(split_s, 1.05 * token_s("gb300-nvl72", 8));
  EXPECT_NEAR(split_s / token_s("{model: gb300-nvl72, nvlink_gpus: 8}", 64), 1, 0.01);
}

TEST(ServedModels, ACacheCrossesOneLinkOfAMeshOrElsePcie) {
  for (const auto& [node, rate] : {std::pair("dgx-h100", 450e9), {"oam-mi300x", 448e9 / 7}, {"pcie-a100", 32e9}}) {
    const auto plan = serving_plan({fmt::format("pools.main.node={}", node), ".prefill={gpus: 1}"});
    EXPECT_NEAR(plan->moved_cache_bytes() / plan->least_transfer_s() / rate, 1, 1e-9) << node;
  }
}

TEST(ServedModels, NarrowWeightsSaveBandwidthOnAGpuThatWidensThem) {
  const auto token_s = [](const std::string& precision) {
    const Scratch scratch;
    return ask({"step", scratch.write("s.yaml", kServedLlama), "--concurrency", "1", "--set",
                "pools.main.node=dgx-h200", "--set", "services.chat.precision=" + precision})[0]["tpot_s"]
        .get<double>();
  };
  EXPECT_LT(token_s("fp4"), token_s("fp8"));
}

TEST(ServedModels, AStoredVariantFindsItsRequests) {
  const Scratch scratch;
  scratch.write("requests.csv", "arrival_s,input_tokens,output_tokens\n0,9,9\n7,9,9\n");
  const std::string file = scratch.write("s.yaml", kServedLlama + jobs({"id: a, gpus: 1, runtime: 1m"}));
  ASSERT_EQ(call({"compare", file, "--vary", "pools.main.nodes=4,5", "--seeds", "1", "--out", scratch.path("out"),
                  "--set", "services.chat.requests.trace={file: " + scratch.path("requests.csv") + ", repeat: true}"})
                .status,
            0);
  const CommandResult again = call({"explain", scratch.path("out"), "a", "--variant", "nodes=5"});
  EXPECT_EQ(again.status, 0) << again.err;
}

}  // namespace
}  // namespace tenantsim::testing
