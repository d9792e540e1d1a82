#include "models/serving/iteration_timer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/compute/kernels.hpp"

namespace tenantsim {
namespace {

/// A table has every count of tokens below twice this, and from there this many counts for each doubling.
constexpr unsigned kPointsPerDoubling = 8;
/// Decoding splits each context among SMs, and a second kernel joins the parts.
constexpr double kDecodeAttentionKernels = 2;
/// Scoring the experts, choosing them, and sorting the tokens by expert.
constexpr int kRoutingKernels = 3;

/// The GPU with the constants of serving in the place of training's.
GpuSpec as_served(GpuSpec gpu, double memory_efficiency) {
  gpu.compute.launch = gpu.serving.launch;
  gpu.compute.memory_efficiency = memory_efficiency;
  gpu.compute.matmul_efficiency *= gpu.serving.matmul_speed;
  return gpu;
}

/// The mean of the largest of `count` standard normal values, to within a tenth from 4 up.
double largest_normal(int count) { return std::pow(std::log(count), 0.65) * 0.87; }

/// Adds up the kernels of parts of a forward pass, on one GPU.
class ServingKernels {
 public:
  ServingKernels(const ServedModel& model, const GpuSpec& gpu, const EngineCollectives& collectives)
      : model_(model),
        collectives_(collectives),
        gpu_(as_served(gpu, gpu.compute.memory_efficiency)),
        matmul_gpu_(as_served(gpu, gpu.serving.weight_efficiency)) {
    // Weights in a format that the GPU lacks are widened to the activations' 16 bits.
    if (gpu.supported(model.precision) != model.precision) matmul_gpu_.fp8_tflops.reset();
  }

  struct Sum {
    double seconds = 0;
    double kernels = 0;
  };

  Sum group_part(double tokens) {
    start(model_.layers);
    for (int half = 0; half < 2; ++half) {  // Attention and the MLP each have a norm, fused with the residual's sum.
      elementwise(8 * tokens * model_.hidden);
      collective(Op::kAllReduce, model_.tp, tokens * model_.hidden * kValueBytes);
    }
    for (const Matrix& matrix : model_.attention_matrices(model_.tp))
      linear(matrix, tokens, model_.attention_precision());
    // Positions are encoded, and the new keys and values stored.
    elementwise(tokens * (4 * model_.key_dim * model_.heads / model_.tp + 3 * model_.entry_bytes()));
    if (model_.kv_rank > 0) elementwise(4 * tokens * (model_.q_rank + model_.kv_rank));

    layers_ = model_.dense_layers;
    mlp(model_.mlp_matrices(model_.ffn, model_.tp), tokens);

    layers_ = model_.layers - model_.dense_layers;
    for (int kernel = 0; kernel < kRoutingKernels; ++kernel) elementwise(4 * tokens * model_.experts);
    if (model_.shared_ffn > 0) mlp(model_.mlp_matrices(model_.shared_ffn, model_.tp), tokens);
    if (layers_ > 0 && model_.groups() > 1) {  // With one group, every GPU has every token already.
      const double values = std::ceil(tokens / model_.tp) * model_.active_experts * model_.hidden;
      collective(Op::kAllToAll, model_.ep, values * bytes_of(std::min(model_.precision, Precision::kFp8)));
      collective(Op::kAllToAll, model_.ep, values * kValueBytes);
    }
    return sum_;
  }

  /// On the GPU that has the most to do, since the others wait for it.
  Sum routed_experts(double tokens) {
    start(model_.layers - model_.dense_layers);
    if (layers_ == 0) return sum_;
    const double spread = gpu_.serving.expert_spread;
    const double excess = largest_normal(model_.ep);
    const double held = std::ceil(static_cast<double>(model_.experts) / model_.ep);
    const double chance = experts_visited(model_, tokens, spread) / model_.experts;
    const double read = std::clamp(held * chance + excess * std::sqrt(held * chance * (1 - chance)), 1.0, held);
    const double mean_visits = tokens * model_.active_experts / model_.ep;
    const double variance = mean_visits * (1 - 1.0 / model_.ep) * (1 + mean_visits * spread * spread / held);
    // No expert gets a token twice.
    const double most_visits = tokens * std::min<double>(held, model_.active_experts);
    const double visits = std::min(most_visits, mean_visits + excess * std::sqrt(variance));
    elementwise(4 * visits * model_.hidden);  // Tokens are gathered for each expert,
    mlp(model_.mlp_matrices(model_.expert_ffn, model_.expert_tp()), visits, read);
    elementwise(4 * visits * model_.hidden);  // and put back with their weights.
    return sum_;
  }

  Sum output(double sequences) {
    start(1);
    linear({model_.hidden, model_.vocab_on_one_of(model_.tp)}, sequences, Precision::kBf16);
    sum_.seconds += sequences * gpu_.serving.sampling.seconds();
    return sum_;
  }

 private:
  void start(int layers) {
    sum_ = {};
    layers_ = layers;
  }
  void add(double seconds) {
    sum_.seconds += layers_ * seconds;
    sum_.kernels += layers_;
  }
  void elementwise(double bytes) { add(elementwise_s(bytes, gpu_)); }
  void collective(Op op, int gpus, double bytes) {
    if (gpus > 1) add(collectives_(op, gpus, bytes));
  }
  /// `copies` matrices share the tokens evenly, and run as one grouped product.
  void linear(const Matrix& matrix, double tokens, Precision precision, double copies = 1) {
    add(product_s({.m = std::max(1.0, tokens / copies),
                   .n = matrix.out,
                   .k = matrix.in,
                   .batch = copies,
                   .alignment = alignment_of(matrix.in, matrix.out),
                   .precision = precision},
                  matmul_gpu_));
  }
  void mlp(const std::vector<Matrix>& matrices, double tokens, double copies = 1) {
    for (const Matrix& matrix : matrices) linear(matrix, tokens, model_.precision, copies);
    elementwise(tokens * matrices.back().in * (model_.gated ? 6 : 4));
  }

  const ServedModel& model_;
  const EngineCollectives& collectives_;
  GpuSpec gpu_;
  GpuSpec matmul_gpu_;
  Sum sum_;
  int layers_ = 0;  ///< How many layers run the kernels that are being added.
};

}  // namespace

double experts_visited(const Transformer& model, double tokens, double spread) {
  // The first token visits `active_experts`. Each expert's popularity among the others is gamma-distributed.
  const double share = static_cast<double>(model.active_experts) / model.experts;
  const double visits = -(tokens - 1) * std::log1p(-std::min(share, 1 - 1e-9));
  const double variance = spread * spread;
  const double missed = std::exp(variance > 0 ? -std::log1p(visits * variance) / variance : -visits);
  return model.experts * (1 - (1 - share) * missed);
}

IterationTimer::TokenTable::TokenTable(double most_tokens, const std::function<double(double)>& seconds) : seconds_{0} {
  for (unsigned tokens = 1, last = 0; last <= most_tokens;
       last = tokens, tokens += std::max(1U, std::bit_floor(tokens) / kPointsPerDoubling)) {
    seconds_.push_back(std::max(seconds_.back(), seconds(tokens)));  // A batch can always be padded to a faster size.
  }
}

double IterationTimer::TokenTable::at(int tokens) const {
  const auto count = static_cast<unsigned>(tokens);
  if (count < 2 * kPointsPerDoubling) return seconds_[count];
  const auto shift = static_cast<unsigned>(std::countr_zero(std::bit_floor(count) / kPointsPerDoubling));
  const unsigned point = shift * kPointsPerDoubling + (count >> shift);
  const unsigned gap = 1U << shift;
  return seconds_[point] + (seconds_[point + 1] - seconds_[point]) * (count & (gap - 1)) / gap;
}

IterationTimer::IterationTimer(const ServedModel& model, const GpuSpec& gpu, const EngineCollectives& collectives,
                               int max_batch, int batch_tokens)
    : groups_(model.groups()),
      layers_(model.layers),
      entry_bytes_(model.entry_bytes()),
      attention_gpu_(as_served(gpu, gpu.serving.cache_efficiency)) {
  const double heads = static_cast<double>(model.heads) / model.tp;
  prompt_flops_ = 2 * heads * (model.key_dim + model.value_dim);
  // Latent attention decodes on the compressed entries themselves, which are wider than a head.
  decode_flops_ = model.kv_rank > 0 ? 2 * heads * (2 * model.kv_rank + model.rope_dim) : prompt_flops_;

  ServingKernels kernels(model, gpu, collectives);
  const double most_tokens = max_batch + batch_tokens;
  group_s_ = {most_tokens, [&](double tokens) { return kernels.group_part(tokens).seconds; }};
  experts_s_ = {most_tokens * groups_, [&](double tokens) { return kernels.routed_experts(tokens).seconds; }};
  output_s_ = {static_cast<double>(max_batch), [&](double sequences) { return kernels.output(sequences).seconds; }};
  host_s_ =
      (kernels.group_part(1).kernels + kernels.routed_experts(1).kernels + layers_) * gpu.serving.dispatch.seconds();
}

double IterationTimer::seconds(const BatchIteration& iteration) const {
  const int sequences = (iteration.sequences + groups_ - 1) / groups_;
  double seconds = group_s_.at(sequences + iteration.group_prompt_tokens) +
                   experts_s_.at(iteration.sequences + iteration.prompt_tokens);
  if (sequences > 0) {
    const double entries = iteration.decode_entries / iteration.sequences * sequences / layers_;
    seconds += layers_ * (flash_s(entries * decode_flops_, entries * entry_bytes_, Attention::kFlash3, attention_gpu_) +
                          (kDecodeAttentionKernels - 1) * attention_gpu_.compute.launch.seconds());
  }
  if (iteration.prompt_tokens > 0) {
    const double flops = iteration.group_prompt_entries / layers_ * prompt_flops_;
    seconds = std::max(host_s_, seconds + layers_ * flash_s(flops, 0, Attention::kFlash3, attention_gpu_));
  }
  return seconds + output_s_.at(std::max(1, sequences));
}

}  // namespace tenantsim
