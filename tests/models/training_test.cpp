#include <cmath>
#include <functional>
#include <tuple>

#include <gmock/gmock.h>

#include "models/compute/kernels.hpp"
#include "models/compute/work.hpp"
#include "sim/error.hpp"
#include "sim/random.hpp"
#include "tests/models/training_fixture.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Lt;

TEST(TrainingModel, HasItsPublishedParameters) {
  EXPECT_THAT(work_of(gpt3(), 1).parameters, about(174.6e9, 1e-3));
  EXPECT_THAT(work_of(llama8b(), 1).parameters, about(8.030e9, 1e-3));
  EXPECT_THAT(work_of(llama(80, 8192, 28672), 1).parameters, about(70.55e9, 1e-3));
  EXPECT_THAT(work_of(llama(126, 16384, 53248), 1).parameters, about(405.85e9, 1e-3));
  EXPECT_THAT(work_of(mixtral(), 1).parameters, about(46.70e9, 1e-3));
  EXPECT_THAT(work_of(deepseek(), 1).parameters, about(671.0e9, 1e-3));
}

// MLPerf Storage gives 105 GiB.
TEST(TrainingModel, CheckpointsWeightsAndAdamsState) {
  EXPECT_THAT(work_of(llama8b(), 64).checkpoint_bytes, about(105 * 0x1p30, 0.01));
}

// Korthikanti et al. 2022, appendix A: 72 B L s h² (1 + s/6h + V/12hL).
TEST(TrainingModel, CountsFlopsAsMegatronDoes) {
  const StepWork work = work_of(gpt3(8, 8), 128);
  const double tokens = 2 * 16 * kSeq;
  EXPECT_EQ(work.tokens, tokens);
  const double flops = 72 * tokens * 96 * kHidden * kHidden * (1 + kSeq / (6 * kHidden) + 51200 / (12 * kHidden * 96));
  EXPECT_THAT(work.model_flops, about(flops, 1e-4));
}

// DeepSeek-V3 has 37 billion active parameters, of which the embedding's 0.9 take no arithmetic.
TEST(TrainingModel, CountsOnlyTheExpertsThatATokenVisits) {
  TrainingConfig config = deepseek();
  config.model.seq = 1;
  const StepWork work = work_of(config, 1);
  EXPECT_THAT(work.model_flops / work.tokens / 6, about(36.6e9, 0.01));
}

TEST(TrainingKernels, ALargeProductNearsItsEfficiency) {
  const GpuSpec gpu = plain_gpu();
  const double part = 2 * std::pow(16384, 3) / gemm_s(16384, 16384, 16384, gpu) / 300e12;
  EXPECT_THAT(part / gpu.compute.matmul_efficiency, AllOf(Gt(0.98), Lt(1)));
}

// 100 tiles of 256 × 128 fill the SMs once. Ten per cent more rows need further waves, whichever the tile.
TEST(TrainingKernels, APartWaveCostsMoreThanItsWork) {
  const GpuSpec gpu = plain_gpu();
  EXPECT_GT(gemm_s(2816, 1280, 4096, gpu), 1.15 * gemm_s(2560, 1280, 4096, gpu));
}

TEST(TrainingKernels, AThinProductWaitsForMemory) {
  GpuSpec gpu = plain_gpu();
  gpu.compute.memory_efficiency = 0.5;
  EXPECT_THAT(gemm_s(1, 16384, 16384, gpu), about(2 * 16384.0 * 16384 / 1e12 + gpu.compute.launch.seconds(), 1e-3));
}

TEST(TrainingKernels, OddRowsAreSlow) {
  const GpuSpec gpu = plain_gpu();
  EXPECT_THAT(gemm_s(8192, 8191, 8192, gpu), about(2 * gemm_s(8192, 8190, 8192, gpu), 0.01));
  EXPECT_THAT(gemm_s(8192, 8190, 8192, gpu) * gpu.compute.unaligned_speed, about(gemm_s(8192, 8192, 8192, gpu), 0.01));
}

TEST(TrainingCompute, OnAnIdealGpuIsTheModelsArithmetic) {
  const StepWork work = training_work(gpt3(8), 16, ideal_gpu());
  EXPECT_THAT(work.compute_s, about(work.model_flops / 16 / 300e12, 1e-4));
}

// A layer's forward pass is 24 s h² + 4 s² h, of which the scores are the second term.
TEST(TrainingCompute, RecomputationRepeatsTheForwardPassOrItsScores) {
  const auto added_flops = [](const std::string& recompute) {
    TrainingConfig config = gpt3();
    const double before_s = training_work(config, 1, ideal_gpu()).compute_s;
    config.recompute = recompute;
    return (training_work(config, 1, ideal_gpu()).compute_s - before_s) * 300e12 / (16 * 96);
  };
  EXPECT_THAT(added_flops("selective"), about(4 * kSeq * kSeq * kHidden, 1e-6));
  EXPECT_THAT(added_flops("full"), about(24 * kSeq * kHidden * kHidden + 4 * kSeq * kSeq * kHidden, 1e-6));
}

TEST(TrainingCompute, EachGenerationOfAttentionIsFaster) {
  double slower_s = INFINITY;
  for (const Choice& choice : attention_choices()) {
    TrainingConfig config = llama8b();
    config.attention = choice.name;
    EXPECT_LT(work_of(config, 1).compute_s, slower_s) << choice.name;
    slower_s = work_of(config, 1).compute_s;
  }
}

TEST(TrainingCompute, ATinyModelIsHostBoundAndOverlapsItsTraffic) {
  TrainingConfig config{.model = {.layers = 12, .hidden = 256, .seq = 128, .vocab = 1024}, .tp = 2};
  config.overlap.tensor = false;
  const StepWork one = work_of(config, 2);
  config.micro_batch = 2;
  EXPECT_THAT(work_of(config, 2).compute_s, about(one.compute_s));
  EXPECT_GT(overlap_window_s(one, TrafficKind::kTensor), 0.8 * one.compute_s);
}

TEST(TrainingCompute, WaitsForTheSlowestOfItsGpus) {
  GpuSpec gpu = ideal_gpu();
  gpu.compute.speed_spread = 0.1;
  EXPECT_THAT(training_work(gpt3(), 1000, gpu).compute_s / training_work(gpt3(), 1, gpu).compute_s,
              about(1 + 0.1 * std::sqrt(2 * std::log(1000))));
}

TEST(TrainingCompute, FusionsSaveTime) {
  const double plain_s = work_of(gpt3(8), 8).compute_s;
  TrainingConfig config = gpt3(8);
  config.fused_accumulation = false;
  EXPECT_GT(work_of(config, 8).compute_s, plain_s);
  config = gpt3(8);
  config.sequence_parallel = true;
  EXPECT_LT(work_of(config, 8).compute_s, plain_s);
  config = gpt3(8);
  config.model.dropout = false;
  EXPECT_LT(work_of(config, 8).compute_s, plain_s);
}

TEST(TrainingPipeline, HasNarayanansBubble) {
  TrainingConfig config = gpt3(1, 8);
  config.model.vocab = 1;  // So that the stages are equal.
  EXPECT_THAT(training_work(config, 8, ideal_gpu()).bubble, about(7.0 / 16, 1e-3));
  config.interleave = 3;
  EXPECT_THAT(training_work(config, 8, ideal_gpu()).bubble, about(7.0 / 48, 1e-3));
  config.micro_batches = 1;  // It passes the stages one by one, however they are cut.
  EXPECT_THAT(training_work(config, 8, ideal_gpu()).bubble, about(7, 1e-3));
  EXPECT_EQ(work_of(gpt3(), 8).bubble, 0);
}

// 30 layers lie as 7, 8, 8, 7, where the logits, worth less than a layer, cost nothing. Of 32, the last stage has 8.
TEST(TrainingPipeline, GivesLeftoverLayersToTheMiddleStages) {
  const auto compute_s = [](int layers, int vocab) {
    TrainingConfig config = gpt3(1, 4);
    config.model.layers = layers;
    config.model.vocab = vocab;
    return training_work(config, 4, ideal_gpu()).compute_s;
  };
  EXPECT_THAT(compute_s(30, 51200), about(compute_s(32, 1), 1e-3));
  EXPECT_THAT(compute_s(32, 51200) - compute_s(30, 51200), about(16 * 6 * kSeq * kHidden * 51200 / 300e12, 1e-6));
}

// Two all-reduces for each pass of a layer, and one each for the embedding and the logits.
TEST(TrainingTraffic, TensorGroupsReduceTwiceAPass) {
  TrainingConfig config = gpt3(8);
  EXPECT_THAT(sent(work_of(config, 8), TrafficKind::kTensor, Op::kAllReduce), about(16 * (4 * 96 + 2) * kStream));
  config.recompute = "full";
  EXPECT_THAT(sent(work_of(config, 8), TrafficKind::kTensor, Op::kAllReduce), about(16 * (6 * 96 + 2) * kStream));
}

// Each all-reduce becomes its two halves, and the backward pass gathers each block's input again.
TEST(TrainingTraffic, SequenceParallelismGathersAndScatters) {
  TrainingConfig config = gpt3(8);
  config.sequence_parallel = true;
  const StepWork work = work_of(config, 8);
  EXPECT_EQ(sent(work, TrafficKind::kTensor, Op::kAllReduce), 0);
  EXPECT_THAT(sent(work, TrafficKind::kTensor, Op::kReduceScatter), about(16 * (4 * 96 + 2) * kStream));
  EXPECT_THAT(sent(work, TrafficKind::kTensor, Op::kAllGather), about(16 * (6 * 96 + 3) * kStream));
}

TEST(TrainingTraffic, StagesSendEachChunksShareBothWays) {
  TrainingConfig config = gpt3(8, 8);
  config.interleave = 3;
  const double activations = 16 * 2 * 3 * kStream / 8;
  const double table = 2 * 51200 * kHidden / 8;
  EXPECT_THAT(sent(work_of(config, 64), TrafficKind::kPipeline, Op::kSendRecv), about(activations + table));
  config.model.tied_embeddings = false;
  EXPECT_THAT(sent(work_of(config, 64), TrafficKind::kPipeline, Op::kSendRecv), about(activations));
}

TEST(TrainingTraffic, ReplicasSendByTheirZeroStage) {
  struct Expected {
    double reduced, scattered, gathered;
  };
  // In 16-bit copies of the model, over 16 micro-batches.
  const std::vector<Expected> by_stage{{1, 0, 0}, {0, 1, 1}, {0, 16, 1}, {0, 16, 32}};
  TrainingConfig config = gpt3();
  for (int zero = 0; zero <= 3; ++zero) {
    config.zero = zero;
    const StepWork work = work_of(config, 4);
    const double copy = 2 * work.parameters;
    EXPECT_THAT(sent(work, TrafficKind::kData, Op::kAllReduce), about(by_stage[zero].reduced * copy));
    EXPECT_THAT(sent(work, TrafficKind::kData, Op::kReduceScatter), about(by_stage[zero].scattered * copy));
    EXPECT_THAT(sent(work, TrafficKind::kData, Op::kAllGather), about(by_stage[zero].gathered * copy));
  }
  config.zero = 0;
  config.fp32_gradients = true;
  EXPECT_THAT(sent(work_of(config, 4), TrafficKind::kData, Op::kAllReduce), about(4 * work_of(config, 4).parameters));
}

// Keys and values are 2 × 8 heads of 128, gathered going forward and back.
TEST(TrainingTraffic, ContextGroupsShareKeysAndValues) {
  TrainingConfig config = llama8b();
  config.cp = 4;
  const StepWork work = work_of(config, 4);
  const double bytes = 4 * 32 * (2 * 8192.0 * 2 * 8 * 128);
  EXPECT_THAT(sent(work, TrafficKind::kContext, Op::kAllGather), about(2 * bytes));
  EXPECT_THAT(sent(work, TrafficKind::kContext, Op::kReduceScatter), about(bytes));
  EXPECT_EQ(work.tokens, 4 * 8192);
}

// Each token goes to two experts and returns, going forward and back. A GPU then holds one expert of eight.
TEST(TrainingTraffic, ExpertGroupsSwapTokensAndReduceOnlyTheirOwnExperts) {
  TrainingConfig config = mixtral();
  config.ep = 8;
  config.zero = 0;
  const double experts = 32 * 8 * 3 * 4096.0 * 14336;
  const StepWork one_group = work_of(config, 8);
  EXPECT_THAT(sent(one_group, TrafficKind::kExpert, Op::kAllToAll), about(4 * 32 * 4 * (2 * 8192.0 * 2 * 4096)));
  EXPECT_THAT(sent(one_group, TrafficKind::kData, Op::kAllReduce), about(4 * (one_group.parameters - experts)));
  EXPECT_THAT(sent(work_of(config, 16), TrafficKind::kData, Op::kAllReduce),
              about(4 * (one_group.parameters - experts * 7 / 8)));
}

TEST(TrainingTraffic, RanksGoTensorFirstAndPipelineLast) {
  TrainingConfig config = mixtral();
  config.tp = config.cp = 2;
  config.ep = config.pp = 4;
  const StepWork work = work_of(config, 2 * 2 * 6 * 4);
  EXPECT_EQ(axes(work, TrafficKind::kTensor), (Axes{{2, 1}}));
  EXPECT_EQ(axes(work, TrafficKind::kContext), (Axes{{2, 2}}));
  EXPECT_EQ(axes(work, TrafficKind::kExpert), (Axes{{4, 2}}));
  EXPECT_EQ(axes(work, TrafficKind::kData), (Axes{{12, 2}, {3, 8}}));
  EXPECT_EQ(axes(work, TrafficKind::kPipeline), (Axes{{4, 24}}));
  EXPECT_THAT(describe(config, 96, {}), "llama, tp 2 x cp 2 x pp 4 x dp 6, ep 4");
  EXPECT_THAT(describe(gpt3(8, 8), 64, {}), "175B parameters, tp 8 x pp 8 x dp 1");
}

TEST(TrainingTraffic, HidesOnlyWhatTheSoftwareOverlaps) {
  TrainingConfig config = mixtral();
  config.tp = config.cp = config.ep = config.pp = 2;
  config.micro_batch = 8;
  for (const TrafficKind on : {TrafficKind::kTensor, TrafficKind::kContext, TrafficKind::kExpert,
                               TrafficKind::kPipeline, TrafficKind::kData}) {
    config.overlap = {on == TrafficKind::kTensor, on == TrafficKind::kContext, on == TrafficKind::kExpert,
                      on == TrafficKind::kPipeline, on == TrafficKind::kData};
    const StepWork work = work_of(config, 16);
    EXPECT_GT(overlap_window_s(work, on), 0);
    for (const Traffic& traffic : work.traffic) EXPECT_TRUE(traffic.kind == on || traffic.overlap_window_s == 0);
  }
}

// Rajbhandari et al. 2020, figure 1: 7.5 billion parameters on 64 GPUs take 120, 31.4, 16.6 and 1.9 GB.
TEST(TrainingMemory, FollowsZerosFigure) {
  TrainingConfig config{.model = {.layers = 596, .hidden = 1024, .seq = 1, .vocab = 128}};
  const std::vector<double> published{120e9, 31.4e9, 16.6e9, 1.9e9};
  for (int zero = 0; zero <= 3; ++zero) {
    config.zero = zero;
    EXPECT_NEAR(work_of(config, 64).memory_bytes, published[zero], 0.15e9);  // It omits a layer's buffers.
  }
}

// Korthikanti et al. 2022, table 2, in units of s b h. The first stage keeps as much as all 96 layers would.
TEST(TrainingMemory, KeepsKorthikantisActivations) {
  const auto a_layer = [](const std::string& recompute, bool sequence_parallel, int interleave = 1) {
    TrainingConfig config = gpt3(8, 8);
    config.recompute = recompute;
    config.sequence_parallel = sequence_parallel;
    config.interleave = interleave;
    const double one = work_of(config, 64).memory_bytes;
    config.micro_batch = 2;
    return (work_of(config, 64).memory_bytes - one) / (96 * kSeq * kHidden);
  };
  const double scores = 5 * 96 * kSeq / kHidden / 8;
  EXPECT_THAT(a_layer("none", false), about(10 + 24.0 / 8 + scores));
  EXPECT_THAT(a_layer("none", true), about(34.0 / 8 + scores));
  EXPECT_THAT(a_layer("none", true, 3), about((34.0 / 8 + scores) * (1 + 7.0 / 24)));
  // What is recomputed exists for one layer at a time.
  EXPECT_THAT(a_layer("selective", true), about(34.0 / 8 + scores / 96));
  EXPECT_THAT(a_layer("full", false), about(2 + (13 + scores) / 96));
}

TEST(TrainingDefaults, ANamedModelRunsTodaysSoftware) {
  TrainingConfig named = gpt3(8, 8);
  named.interleave = 2;
  TrainingConfig spelled = named;
  named.model.name = "gpt3";
  spelled.zero = 1;
  spelled.attention = "flash-3";
  spelled.fused_kernels = spelled.sequence_parallel = spelled.fp32_gradients = spelled.overlap.data =
      spelled.overlap.pipeline = true;
  const StepWork expected = work_of(spelled, 128);
  const StepWork work = work_of(named, 128);
  EXPECT_EQ(work.compute_s, expected.compute_s);
  EXPECT_EQ(work.memory_bytes, expected.memory_bytes);
  EXPECT_EQ(overlap_window_s(work, TrafficKind::kData), overlap_window_s(expected, TrafficKind::kData));
  EXPECT_EQ(overlap_window_s(work, TrafficKind::kPipeline), overlap_window_s(expected, TrafficKind::kPipeline));
}

TEST(TrainingDefaults, LongSequencesAreFused) {
  TrainingConfig config = gpt3(8);
  config.model.seq = 4096;
  const double by_default_s = work_of(config, 8).compute_s;
  config.attention = "flash-1";
  EXPECT_EQ(by_default_s, work_of(config, 8).compute_s);
}

TEST(TrainingLayout, ErrorsNameTheKeyTheCauseAndTheFix) {
  struct Case {
    std::function<void(TrainingConfig&)> change;
    int gpus;
    std::string key;
    std::string message;
  };
  const std::vector<Case> cases{
      {[](auto& c) { c.model.layers.reset(); }, 8, "model.layers", "it is missing. Add it"},
      {[](auto& c) { c.model.hidden.reset(); }, 8, "model.hidden", "it is missing. Add it"},
      {[](auto& c) { c.model.heads = 24; }, 8, "model.heads", "or set head_dim"},
      {[](auto& c) { c.model.kv_heads = 5; }, 8, "model.kv_heads", "a divisor of 32"},
      {[](auto& c) { c.model.active_experts = 9; }, 8, "model.active_experts", "at most 8"},
      {[](auto& c) { c.tp = 8; }, 12, "tp", "a multiple of 8"},
      {[](auto& c) { c.tp = c.pp = 4; }, 8, "pp", "= 16 GPUs, and the job has 8"},
      {[](auto& c) { c.tp = c.cp = c.pp = 10'000; }, 8, "tp", "= 1000000000000 GPUs"},
      {[](auto& c) { c.tp = 6; }, 6, "tp", "a divisor of 32, such as 2"},
      {[](auto& c) { c.cp = 3; }, 6, "cp", "a divisor of 8192"},
      {[](auto& c) { c.pp = 33; }, 33, "pp", "at most 32"},
      {[](auto& c) { c.pp = c.interleave = 8; }, 8, "interleave", "at most 4"},
      {[](auto& c) { c.ep = 3; }, 6, "ep", "a divisor of 8"},
      {[](auto& c) { c.ep = 8; }, 12, "ep", "a multiple of 8 GPUs"},
      {[](auto& c) { c.ep = 2, c.model.experts = 0; }, 8, "ep", "no experts"},
      {[](auto& c) { c.tp = 4, c.expert_tp = 3; }, 8, "expert_tp", "another divisor of 4"},
      {[](auto& c) { c.tp = c.cp = 8, c.context_exchange = "all-to-all"; }, 64, "cp", "a divisor of 4"},
      {[](auto& c) { c.shard_degree = 8; }, 12, "shard_degree", "a divisor of 12, such as 4"},
      {[](auto& c) { c.recompute_layers = 33; }, 8, "recompute_layers", "only 32 layers"},
      {[](auto& c) { c.global_batch = 20; }, 8, "global_batch", "a multiple of 8, such as 16"},
  };
  EXPECT_TRUE(layout_is_valid(mixtral(), 8));
  for (const Case& each : cases) {
    TrainingConfig config = mixtral();
    each.change(config);
    EXPECT_FALSE(layout_is_valid(config, each.gpus));
    EXPECT_THAT([&] { work_of(config, each.gpus); }, ::testing::ThrowsMessage<SettingError>(HasSubstr(each.message)));
    EXPECT_THAT([&] { work_of(config, each.gpus); },
                ::testing::Throws<SettingError>(::testing::Property(&SettingError::key, each.key)));
  }
}

/// A layout that can run, and its GPUs.
std::pair<TrainingConfig, int> draw_layout(std::uint64_t seed) {
  Random random(seed, "layout", 0);
  const auto power = [&](std::size_t count) { return 1 << random.below(count); };
  const auto coin = [&] { return random.below(2) == 0; };
  TrainingConfig config = std::vector{gpt3(), llama8b(), mixtral(), deepseek()}[random.below(4)];
  config.model.seq = 256 * power(7);
  const int tp = power(5);
  const int cp = power(3);
  const int ep = config.model.experts > 0 ? power(4) : 1;
  const int pp = 1 + static_cast<int>(random.below(8));
  std::tie(config.tp, config.cp, config.ep, config.pp) = std::tuple(tp, cp, ep, pp);
  if (coin()) config.expert_tp = 1;
  if (coin()) config.shard_degree = cp * ep;
  if (coin()) config.schedule = "zero-bubble";
  if (tp * cp <= 32 && coin()) config.context_exchange = "all-to-all";
  config.precision = precision_choices()[random.below(3)].name;
  config.model.mtp_layers = static_cast<int>(random.below(3));
  config.model.sliding_window = 128 * static_cast<int>(random.below(3));
  config.fused_kernels = coin();
  config.interleave = power(3);
  config.zero = static_cast<int>(random.below(4));
  config.micro_batch = power(4);
  config.micro_batches = 1 + static_cast<int>(random.below(40));
  config.recompute = std::vector{"none", "selective", "full"}[random.below(3)];
  config.attention = attention_choices()[random.below(4)].name;
  config.sequence_parallel = coin();
  config.fp32_gradients = coin();
  config.fused_accumulation = coin();
  config.overlap = {coin(), coin(), coin(), coin(), coin()};
  return {config, tp * cp * ep * pp * (1 + static_cast<int>(random.below(6)))};
}

TEST(TrainingLayout, EveryValidLayoutKeepsTheStepsInvariants) {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    const auto [config, gpus] = draw_layout(seed);
    const StepWork work = work_of(config, gpus);
    const double busy_s = work.compute_s * (1 + work.bubble);
    ASSERT_GT(work.compute_s, work.model_flops / gpus / plain_gpu().peak_flops(work.precision));
    ASSERT_THAT(work.bubble, AllOf(::testing::Ge(0), ::testing::Le(config.pp.value_or(1) - 1)));
    ASSERT_GT(work.memory_bytes * gpus, 15 * work.parameters);
    double hiding_s = 0;
    for (const Traffic& traffic : work.traffic) {
      ASSERT_GT(traffic.axis.size, 1);
      ASSERT_EQ(gpus % (traffic.axis.size * traffic.axis.stride), 0);
      ASSERT_GE(traffic.overlap_window_s, 0);
      hiding_s += traffic.overlap_window_s;
      for (const Exchange& exchange : traffic.exchanges) {
        ASSERT_TRUE(exchange.bytes > 0 && exchange.count >= 1 && std::isfinite(exchange.bytes));
      }
    }
    ASSERT_LE(hiding_s, busy_s * (1 + 1e-12));
  }
}

TEST(TrainingLayout, EveryValidLayoutTradesTimeForMemoryTheRightWay) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    auto [config, gpus] = draw_layout(seed);
    config.zero = 0;
    config.recompute = "none";
    StepWork before = work_of(config, gpus);
    for (const int zero : {1, 2, 3}) {
      config.zero = zero;
      const StepWork after = work_of(config, gpus);
      ASSERT_LE(after.memory_bytes, before.memory_bytes);
      ASSERT_LE(after.optimizer_s, before.optimizer_s);
      before = after;
    }
    for (const char* const recompute : {"selective", "full"}) {
      config.recompute = recompute;
      const StepWork after = work_of(config, gpus);
      ASSERT_LE(after.memory_bytes, before.memory_bytes);
      ASSERT_GE(after.compute_s, before.compute_s * (1 - 1e-12));
      ASSERT_EQ(after.model_flops, before.model_flops);
      before = after;
    }
  }
}

}  // namespace
}  // namespace tenantsim::testing
