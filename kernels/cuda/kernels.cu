#include "bodies/collectives.hpp"
#include "bodies/dispatch.hpp"
#include "cuda/block.cuh"
#include "cuda/check.hpp"
#include "cuda/kernels.hpp"

namespace tenantsim::probe {
namespace {

// Without __grid_constant__, indexing an argument's array would give each thread a copy of it.

__global__ void empty_kernel() {}

__global__ void hold_kernel(const HoldLaunch launch) { hold_body(CudaBlock(), launch); }

__global__ void copy_kernel(const CopyLaunch launch) { copy_body(CudaBlock(), launch); }

template <Type kType, Algorithm kAlgorithm>
__global__ void __launch_bounds__(kThreadsPerBlock, 1)
    collective_kernel(const __grid_constant__ CollectiveLaunch launch) {
  collective_body<kType, kAlgorithm>(CudaBlock(), launch);
}

__global__ void round_trip_kernel(const __grid_constant__ RoundTripLaunch launch) {
  round_trip_body(CudaBlock(), launch);
}

template <class... Arguments>
void load(void (*kernel)(Arguments...)) {
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, kernel), "loading the kernels");
}

template <class Launch>
void start(void (*kernel)(Launch), int blocks, int threads, Launch launch, cudaStream_t stream) {
  void* argument = &launch;
  check(cudaLaunchKernel(kernel, dim3(blocks), dim3(threads), &argument, 0, stream), "launching a kernel");
}

}  // namespace

void load_kernels() {
  load(empty_kernel);
  load(hold_kernel);
  load(copy_kernel);
  load(round_trip_kernel);
  for (const Type type : {Type::kFloat, Type::kHalf, Type::kBfloat16}) {
    with_constant(type, [](auto constant) {
      constexpr Type kType = decltype(constant)::value;
      load(collective_kernel<kType, Algorithm::kRing>);
      load(collective_kernel<kType, Algorithm::kOneShot>);
    });
  }
}

void launch_empty_kernel(cudaStream_t stream) {
  check(cudaLaunchKernel(empty_kernel, dim3(1), dim3(1), nullptr, 0, stream), "launching a kernel");
}

void launch_kernel(const HoldLaunch& launch, cudaStream_t stream) { start(hold_kernel, 1, 1, launch, stream); }

void launch_kernel(const CopyLaunch& launch, cudaStream_t stream) {
  start(copy_kernel, launch.blocks(), CopyLaunch::kThreads, launch, stream);
}

// The launch bounds promise that a block fits on an SM, and callers ask for no more blocks than there are SMs, so all
// the blocks that wait for each other are resident together.
void launch_kernel(const CollectiveLaunch& launch, cudaStream_t stream) {
  with_constants(launch.type, launch.algorithm, [&](auto type, auto algorithm) {
    start(collective_kernel<decltype(type)::value, decltype(algorithm)::value>, launch.local_ranks * launch.lanes,
          kThreadsPerBlock, launch, stream);
  });
}

void launch_kernel(const RoundTripLaunch& launch, cudaStream_t stream) {
  start(round_trip_kernel, launch.local_sides, 1, launch, stream);
}

}  // namespace tenantsim::probe
