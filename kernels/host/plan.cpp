#include "host/plan.hpp"

namespace tenantsim::probe {

namespace {

constexpr std::int64_t kKiB = 1024;
constexpr std::int64_t kMiB = 1024 * kKiB;

std::vector<std::int64_t> sizes(std::int64_t least, std::int64_t most, int factor) {
  std::vector<std::int64_t> result;
  for (std::int64_t size = least; size <= most; size *= factor) result.push_back(size);
  return result;
}

// A transformer's layers, with m tokens: attention's projections, and the way up and down its feed-forward block.
constexpr Shape kSmallProjection{4096, 4096, 4096};
constexpr Shape kSmallUp{4096, 14336, 4096};
constexpr Shape kSmallDown{4096, 4096, 14336};
constexpr Shape kLargeProjection{8192, 8192, 8192};
constexpr Shape kLargeUp{8192, 28672, 8192};
constexpr Shape kLargeDown{8192, 8192, 28672};

}  // namespace

Plan full_plan() {
  Plan plan;
  plan.types = {Type::kFloat, Type::kHalf, Type::kBfloat16};
  plan.copy_sizes = plan.nccl_sizes = sizes(kKiB, 1024 * kMiB, 4);
  plan.collective_sizes = sizes(4 * kKiB, 256 * kMiB, 16);
  plan.ranks_on_one_device = {2, 4, 8};
  for (int side = 128; side <= 2048; side *= 2) plan.gemm_shapes.push_back({side, side, side});
  // Few tokens, as in decoding, leave a GEMM waiting for its weights.
  for (const int tokens : {16, 128, 1024}) plan.gemm_shapes.push_back({tokens, 8192, 8192});
  plan.gemm_shapes.insert(plan.gemm_shapes.end(),
                          {kSmallProjection, kSmallUp, kSmallDown, kLargeProjection, kLargeUp, kLargeDown});
  plan.overlap_shapes = {kSmallProjection, kSmallUp, kLargeProjection};
  plan.overlap_sms = {4, 8, 16, 32};
  return plan;
}

Plan quick_plan() {
  Plan plan;
  plan.effort.repeats = plan.gemm_effort.repeats = 7;
  plan.types = {Type::kBfloat16};
  plan.copy_sizes = plan.collective_sizes = plan.nccl_sizes = sizes(4 * kKiB, 256 * kMiB, 16);
  plan.ranks_on_one_device = {4};
  plan.gemm_shapes = {{256, 256, 256}, {1024, 1024, 1024}, kSmallProjection, kLargeProjection};
  plan.overlap_shapes = {kSmallProjection};
  plan.overlap_sms = {16};
  return plan;
}

}  // namespace tenantsim::probe
