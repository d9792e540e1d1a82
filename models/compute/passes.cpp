// Lists the kernels of each pass. A memory-bound one is given by the bytes that it moves for each element: 2 for each
// 16-bit value that it reads or writes, and 1 for a dropout mask.

#include "models/compute/passes.hpp"

#include <algorithm>
#include <cmath>

#include "models/compute/kernels.hpp"

namespace tenantsim {
namespace {

// Flash kernels skip the blocks that the causal mask hides, but compute those on the diagonal whole.
constexpr double kFlashBlock = 128;
// The backward pass has five matrix products to the forward pass's two, since it recomputes the scores.
constexpr double kFlashBackward = 2.5;
// The fastest kernels overlap the softmax with the products, so narrow heads wait for it. FlashAttention-3 reaches
// about two thirds of its usual rate with heads of 64 (Shah et al. 2024), as if keys and values were this wide
// together.
constexpr double kSoftmaxWidth = 192;

/// The keys that a flash kernel multiplies with the average query, which attends to at most the last `window` tokens.
double keys_seen(double window, double seq) {
  const double reach = std::min(seq, window + kFlashBlock / 2);
  return reach * (1 - reach / seq / 2) + kFlashBlock / 2;
}

class KernelList {
 public:
  KernelList(const TrainingPlan& plan, const GpuSpec& gpu, double recomputed = 0)
      : plan_(plan), model_(plan.model), gpu_(gpu), recomputed_(recomputed) {}

  void norm() { recompute_cheap(elementwise(plan_.stream_tokens() * model_.hidden, 4, 10)); }

  /// The backward pass adds the gradients of the two branches.
  void residual() {
    const double elements = plan_.stream_tokens() * model_.hidden;
    forward(stream_s((model_.dropout ? 7 : 6) * elements, gpu_));
    backward(stream_s(6 * elements, gpu_));
    if (model_.dropout) backward(stream_s(5 * elements, gpu_));
  }

  void attention() {
    const std::vector<Matrix> matrices = model_.attention_matrices(plan_.tp);
    linears(matrices, plan_.tokens());
    for (std::size_t i = 1; i + 1 < matrices.size(); ++i) {  // Those that expand latent attention.
      recompute_cheap(product_s(
          {.m = plan_.tokens(), .n = matrices[i].out, .k = matrices[i].in, .precision = plan_.precision}, gpu_));
    }
    const double width =
        (plan_.own_heads() + model_.kv_heads_on_one_of(plan_.tp)) * (model_.key_dim + model_.value_dim);
    const double elements = plan_.tokens() * width;           // Queries, keys, values and the result.
    elementwise(elements, 1, 4);                              // Heads are laid out, and their gradients joined.
    if (plan_.context_by_heads) elementwise(elements, 4, 4);  // They are sorted by the GPU that they go to.

    const PassTime before = time_;
    if (plan_.attention == Attention::kUnfused) {
      unfused_scores();
    } else {
      flash_scores(elements);
    }
    const double forward_s = time_.forward_s - before.forward_s;
    if (plan_.selective && plan_.attention == Attention::kUnfused) backward((1 - recomputed_) * forward_s, 4);
    time_.attention_s = (1 + recomputed_) * forward_s + time_.backward_s - before.backward_s;
  }

  void mlp(double width) {
    const std::vector<Matrix> matrices = model_.mlp_matrices(width, plan_.tp);
    linears(matrices, plan_.tokens());
    activation(plan_.tokens() * matrices.back().in);
  }

  /// A GPU's experts share its tokens evenly, and run as one grouped product.
  void experts() {
    linear({model_.hidden, static_cast<double>(model_.experts)}, plan_.routed_tokens(), {.in_block = false});
    elementwise(plan_.routed_tokens() * model_.experts, 16, 16);  // The choice of experts, in 32 bits.
    const double visits = plan_.expert_visits();
    const double own = static_cast<double>(model_.experts) / plan_.ep;
    const std::vector<Matrix> matrices = model_.mlp_matrices(model_.expert_ffn, plan_.expert_tp);
    elementwise(visits * model_.hidden, 4, 4);  // Tokens are sorted by expert,
    linears(matrices, std::ceil(visits / own), {.precision = plan_.precision, .copies = own, .in_block = false});
    activation(visits * matrices.back().in);
    elementwise(visits * model_.hidden, 4, 6);  // and put back with their weights.
    if (model_.shared_ffn > 0) mlp(model_.shared_ffn);
  }

  void embedding() {
    elementwise(plan_.tokens() * model_.hidden, 8, 8);
    if (plan_.lora_rank > 0) return;
    // Its gradient is a whole matrix, which is cleared, filled and added to the sum.
    backward(stream_s(model_.vocab_on_one_of(plan_.tp) * model_.hidden * (4 + 2 * plan_.gradient_bytes), gpu_));
  }

  void logits() {
    const double vocab = model_.vocab_on_one_of(plan_.tp);
    linears({{model_.hidden, vocab}}, plan_.tokens(), {.in_block = false});
    elementwise(plan_.tokens() * vocab, 12, 8);  // Cross entropy: maximum, exponent, sum and division.
  }

  void mtp_projection() { linears({model_.mtp_projection(plan_.tp)}, plan_.tokens()); }

  /// FSDP moves a layer's parameters between its matrices and the flat buffers that it sends: gradients are copied and
  /// then scaled, and gathered weights are copied for each pass.
  void flatten(bool has_experts) {
    const double routed = has_experts ? model_.expert_parameters(plan_.expert_tp) * model_.experts / plan_.ep : 0;
    const double parameters = (plan_.shards > 1 ? model_.layer_parameters(has_experts, plan_.tp) : 0) +
                              (plan_.expert_shards() > 1 ? routed : 0);
    if (plan_.zero < 2 || parameters == 0) return;
    const double weight_bytes = plan_.zero == 3 ? 4 * bytes_of(plan_.precision) : 0;
    const double gradient_bytes = plan_.lora_rank > 0 ? 0 : 4 * plan_.gradient_bytes;
    backward(elementwise_s(parameters * (weight_bytes + gradient_bytes), gpu_), 0);
  }

  PassTime finish() {
    time_.backward_s += recomputed_ * time_.forward_s;
    const double kernels = (1 + recomputed_) * forward_kernels_ + backward_kernels_;
    const double host_s = kernels * gpu_.compute.dispatch.seconds();
    time_.host_wait_s = std::max(0.0, host_s - time_.total_s());
    return time_;
  }

 private:
  /// How a matrix is multiplied.
  struct Use {
    Precision precision = Precision::kBf16;
    double copies = 1;  ///< Matrices of this shape that run as one grouped product.
    /// It belongs to attention or to an MLP that every token passes. Only those have LoRA adapters.
    bool in_block = true;
  };

  void forward(double seconds) {
    time_.forward_s += seconds;
    ++forward_kernels_;
  }

  void backward(double seconds, int kernels = 1) {
    time_.backward_s += seconds;
    backward_kernels_ += kernels;
  }

  /// Returns the time of the forward kernel.
  double elementwise(double elements, double forward_bytes, double backward_bytes) {
    const double forward_s = elementwise_s(elements * forward_bytes, gpu_);
    forward(forward_s);
    backward(elementwise_s(elements * backward_bytes, gpu_));
    return forward_s;
  }

  void recompute_cheap(double forward_s) {
    if (plan_.recomputes_cheap_parts()) backward((1 - recomputed_) * forward_s);
  }

  void activation(double elements) {
    recompute_cheap(elementwise(elements, model_.gated ? 6 : 4, model_.gated ? 10 : 6));
  }

  /// Adds a matrix's multiplications, and returns the time of its weight gradient.
  double products(const Matrix& matrix, double tokens, const Use& use, bool trained) {
    const Alignment alignment = alignment_of(matrix.in, matrix.out);
    const auto time_s = [&](double m, double n, double k, double result_bytes = kValueBytes) {
      return product_s({m, n, k, use.copies, alignment, result_bytes, use.precision, use.copies > 1}, gpu_);
    };
    // A product that is interleaved with tensor-parallel traffic runs in a piece for each GPU's tokens.
    const double pieces = plan_.interleaves_tensor() && use.in_block ? plan_.tp : 1;
    const double forward_s = pieces * time_s(tokens / pieces, matrix.out, matrix.in);
    const double backward_s = pieces * time_s(tokens / pieces, matrix.in, matrix.out);
    forward(forward_s);
    backward(backward_s);
    time_.products_s += (1 + recomputed_) * forward_s + backward_s;
    if (!trained) return 0;
    const double sum_bytes = 2 * plan_.gradient_bytes;
    const double gradient_s = time_s(matrix.in, matrix.out, tokens, plan_.fused_accumulation ? sum_bytes : kValueBytes);
    backward(gradient_s);
    if (!plan_.fused_accumulation) backward(stream_s(use.copies * matrix.size() * (kValueBytes + sum_bytes), gpu_), 0);
    time_.products_s += gradient_s;
    time_.weight_gradients_s += gradient_s;
    return gradient_s;
  }

  /// Adds a linear layer's kernels, and returns the time of its weight gradient.
  double linear(const Matrix& matrix, double tokens, const Use& use) {
    if (use.precision != Precision::kBf16) {
      // The input and the output's gradient are each narrowed into two layouts, one for each product that reads them.
      // A fused kernel writes them as it computes the values, and does not read those again.
      const double bytes =
          use.copies * tokens * ((plan_.fused_kernels ? 0 : kValueBytes) + 2 * bytes_of(use.precision));
      forward(elementwise_s(bytes * matrix.in, gpu_));
      backward(elementwise_s(bytes * matrix.out, gpu_));
    }
    const double rank = plan_.lora_rank;
    const double gradient_s = products(matrix, tokens, use, rank == 0);
    if (rank == 0 || !use.in_block) return gradient_s;
    forward(stream_s(6 * tokens * matrix.out, gpu_));  // The adapter's result is added,
    backward(stream_s(6 * tokens * matrix.in, gpu_));  // and so is its input's gradient.
    return products({matrix.in, rank}, tokens, {}, true) + products({rank, matrix.out}, tokens, {}, true);
  }

  void linears(const std::vector<Matrix>& matrices, double tokens, const Use& use) {
    time_.first_gradients_s += linear(matrices.front(), tokens, use);
    for (std::size_t i = 1; i < matrices.size(); ++i) linear(matrices[i], tokens, use);
  }

  void linears(const std::vector<Matrix>& matrices, double tokens) {
    linears(matrices, tokens, {.precision = plan_.precision});
  }

  void unfused_scores() {
    const double queries = model_.seq / plan_.cp;
    const double batch = plan_.micro_batch * plan_.own_heads();
    const auto product = [&](double m, double n, double k) { return product_s({m, n, k, batch}, gpu_); };
    forward(product(queries, model_.seq, model_.key_dim));
    backward(product(queries, model_.key_dim, model_.seq));
    backward(product(model_.seq, model_.key_dim, queries));
    const double scores = batch * queries * model_.seq;
    elementwise(scores, 4, 6);  // Softmax.
    if (model_.dropout) elementwise(scores, 5, 5);
    forward(product(queries, model_.value_dim, model_.seq));
    backward(product(queries, model_.seq, model_.value_dim));
    backward(product(model_.seq, model_.value_dim, queries));
  }

  void flash_scores(double elements) {
    const double windowed = static_cast<double>(model_.windowed_layers) / model_.layers;
    const double seen =
        windowed * keys_seen(model_.window, model_.seq) + (1 - windowed) * keys_seen(model_.seq, model_.seq);
    const double least_width = plan_.attention == Attention::kFlash3 ? kSoftmaxWidth : 0;
    const double width = std::max(model_.key_dim + model_.value_dim, least_width);
    const double flops = 2 * plan_.tokens() * seen * plan_.own_heads() * width;
    forward(flash_s(flops, kValueBytes * elements, plan_.attention, gpu_));
    backward(flash_s(kFlashBackward * flops, 2 * kValueBytes * elements, plan_.attention, gpu_));
  }

  const TrainingPlan& plan_;
  const Transformer& model_;
  const GpuSpec& gpu_;
  double recomputed_;
  PassTime time_;
  int forward_kernels_ = 0;
  int backward_kernels_ = 0;
};

}  // namespace

void PassTime::add(const PassTime& part, double times) {
  forward_s += times * part.forward_s;
  backward_s += times * part.backward_s;
  host_wait_s += times * part.host_wait_s;
  attention_s += times * part.attention_s;
  first_gradients_s += times * part.first_gradients_s;
  weight_gradients_s += times * part.weight_gradients_s;
  products_s += times * part.products_s;
}

PassTime layer_time(const TrainingPlan& plan, bool has_experts, double recomputed, const GpuSpec& gpu) {
  KernelList kernels(plan, gpu, recomputed);
  kernels.norm();
  kernels.attention();
  kernels.residual();
  kernels.norm();
  if (has_experts) {
    kernels.experts();
  } else {
    kernels.mlp(plan.model.ffn);
  }
  kernels.residual();
  kernels.flatten(has_experts);
  return kernels.finish();
}

PassTime embedding_time(const TrainingPlan& plan, const GpuSpec& gpu) {
  KernelList kernels(plan, gpu);
  kernels.embedding();
  return kernels.finish();
}

PassTime output_time(const TrainingPlan& plan, const GpuSpec& gpu) {
  KernelList kernels(plan, gpu);
  kernels.norm();
  kernels.logits();
  for (int depth = 0; depth < plan.model.mtp_layers; ++depth) {
    kernels.embedding();
    for (int norm = 0; norm < 3; ++norm) kernels.norm();  // Of the embedding, of the state, and of the result.
    kernels.mtp_projection();
    kernels.logits();
  }
  return kernels.finish();
}

}  // namespace tenantsim
