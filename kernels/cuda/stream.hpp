#pragma once

#include <memory>
#include <type_traits>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "host/machine.hpp"

namespace tenantsim::probe {

/// Owns a handle of CUDA's, or of one of its libraries.
template <class Handle, class Status>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Status (*)(Handle)>;

class CudaStream : public Stream {
 public:
  CudaStream(int gpu, bool urgent);

  int gpu() const { return gpu_; }

  /// Makes its GPU the calling thread's current one, as every use of the handle needs.
  cudaStream_t select() const;

  void copy(std::byte* to, const std::byte* from, std::int64_t bytes) override;
  void launch_empty() override;
  void launch(const CopyLaunch& launch) override;
  void launch(const CollectiveLaunch& launch) override;
  void launch(const RoundTripLaunch& launch) override;
  void launch(const GemmLaunch& launch) override;
  void hold(std::int64_t nanoseconds) override;
  void release() override;
  void start_clock() override;
  void stop_clock() override;
  double clock_us() override;
  bool busy() override;
  void wait() override;

 private:
  int gpu_;
  /// In the host's memory, where the GPU can read it.
  std::unique_ptr<Flag, cudaError_t (*)(void*)> releases_{nullptr, cudaFreeHost};
  std::uint64_t holds_ = 0;
  Owned<cudaStream_t, cudaError_t> stream_{nullptr, cudaStreamDestroy};
  Owned<cudaEvent_t, cudaError_t> start_{nullptr, cudaEventDestroy};
  Owned<cudaEvent_t, cudaError_t> stop_{nullptr, cudaEventDestroy};
  /// Made for the first GEMM, as it takes time and memory.
  Owned<cublasHandle_t, cublasStatus_t> cublas_{nullptr, cublasDestroy};
};

}  // namespace tenantsim::probe
