#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "bodies/launches.hpp"

namespace tenantsim::probe {

/// The Block of bodies/flags.hpp, on a GPU.
struct CudaBlock {
  __device__ static int index() { return static_cast<int>(blockIdx.x); }
  __device__ static int thread() { return static_cast<int>(threadIdx.x); }
  /// Right for every kernel that asks. As a constant, it folds a thread's strides into its loads.
  __device__ static int threads() { return kThreadsPerBlock; }
  __device__ static void sync() { __syncthreads(); }
  __device__ static bool all(bool mine) { return __syncthreads_and(mine) != 0; }

  // Flags need only loads and stores, which work between peers that have no atomics, as over PCIe.
  __device__ static std::uint64_t acquire(const Flag* flag) {
    std::uint64_t value;
    asm volatile("ld.acquire.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(flag) : "memory");
    return value;
  }
  __device__ static void release(Flag* flag, std::uint64_t value) {
    asm volatile("st.release.sys.global.u64 [%0], %1;" : : "l"(flag), "l"(value) : "memory");
  }

  __device__ static std::int64_t now_ns() {
    std::int64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
  }

  template <Type kType>
  __device__ static std::uint32_t add(std::uint32_t a, std::uint32_t b) {
    if constexpr (kType == Type::kFloat) {
      return __float_as_uint(__uint_as_float(a) + __uint_as_float(b));
    } else {
      using Pair = std::conditional_t<kType == Type::kHalf, __half2, __nv_bfloat162>;
      return same_bits<std::uint32_t>(__hadd2(same_bits<Pair>(a), same_bits<Pair>(b)));
    }
  }

 private:
  template <class To, class From>
  __device__ static To same_bits(From from) {
    To to;
    memcpy(static_cast<void*>(&to), &from, sizeof to);
    return to;
  }
};

}  // namespace tenantsim::probe
