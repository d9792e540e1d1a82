#include "cuda/machine.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "cuda/check.hpp"
#include "cuda/nccl.hpp"
#include "cuda/stream.hpp"

namespace tenantsim::probe {

namespace {

#ifdef PROBE_HAS_NCCL
constexpr bool kHasNccl = true;
#else
constexpr bool kHasNccl = false;
#endif

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "querying a GPU's properties");
  return properties;
}

Hardware find_hardware() {
  int visible = 0;
  const cudaError_t status = cudaGetDeviceCount(&visible);
  if (status != cudaSuccess || visible == 0) {
    throw std::runtime_error(std::string("there is no GPU that CUDA can use, so nothing was measured. CUDA reports: ") +
                             cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status));
  }
  const cudaDeviceProp first = properties_of(0);
  Hardware hardware{first.name, 1, first.multiProcessorCount, static_cast<std::int64_t>(first.totalGlobalMem),
                    std::to_string(first.major) + "." + std::to_string(first.minor)};
  for (; hardware.count < visible; ++hardware.count) {
    const cudaDeviceProp other = properties_of(hardware.count);
    if (other.name == hardware.name && other.multiProcessorCount == hardware.sms) continue;
    std::cerr << "tenantsim-probe: GPU " << hardware.count
              << " is a different model from GPU 0, so it and all later GPUs are not measured.\n";
    break;
  }
  return hardware;
}

bool grant_access(int device, int peer) {
  if (device == peer) return true;
  int possible = 0;
  check(cudaDeviceCanAccessPeer(&possible, device, peer), "querying peer access");
  if (possible == 0) return false;
  select_device(device);
  const cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
  cudaGetLastError();
  if (status == cudaErrorTooManyPeers || status == cudaErrorPeerAccessUnsupported) return false;
  if (status != cudaErrorPeerAccessAlreadyEnabled) check(status, "enabling peer access");
  return true;
}

class CudaMachine : public Machine {
 public:
  /// Device d is GPU `gpus[d]`.
  CudaMachine(Hardware hardware, std::vector<int> gpus) : hardware_(std::move(hardware)), gpus_(std::move(gpus)) {}

  Hardware hardware() const override { return hardware_; }

  Software software() const override {
    int version = 0;
    check(cudaRuntimeGetVersion(&version), "querying the CUDA version");
    Software software{std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10), ""};
    if constexpr (kHasNccl) software.nccl = nccl_version();
    return software;
  }

  Memory allocate(int device, std::int64_t bytes) override {
    const int gpu = gpus_.at(device);
    select_device(gpu);
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "allocating GPU memory");
    return {static_cast<std::byte*>(memory), [gpu](std::byte* allocated) {
              cudaSetDevice(gpu);
              cudaFree(allocated);
            }};
  }

  bool connect(int a, int b) override {
    return grant_access(gpus_.at(a), gpus_.at(b)) && grant_access(gpus_.at(b), gpus_.at(a));
  }
  CudaStream& stream(int device) override {
    return streams_.try_emplace(device, gpus_.at(device), false).first->second;
  }

  Stream& urgent_stream() override {
    if (!urgent_) urgent_ = std::make_unique<CudaStream>(0, true);
    return *urgent_;
  }

  std::unique_ptr<Communicators> open_nccl(int ranks) override {
    std::vector<CudaStream*> streams(ranks);
    for (int rank = 0; rank < ranks; ++rank) streams[rank] = &stream(rank);
    if constexpr (kHasNccl) return open_communicators(streams);
    throw std::logic_error("this build has no NCCL");
  }

 private:
  Hardware hardware_;
  std::vector<int> gpus_;
  std::map<int, CudaStream> streams_;
  std::unique_ptr<CudaStream> urgent_;
};

}  // namespace

std::unique_ptr<Machine> open_cuda_machine() {
  const Hardware hardware = find_hardware();
  std::vector<int> gpus(hardware.count);
  std::iota(gpus.begin(), gpus.end(), 0);
  return std::make_unique<CudaMachine>(hardware, std::move(gpus));
}

std::unique_ptr<Machine> open_divided_gpu(int devices) {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  // Kernels that wait for each other must not share a hardware queue, or wait for code to be loaded.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);
  setenv("NCCL_RUNTIME_CONNECT", "0", 1);
  setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1", 1);
  setenv("NCCL_NVLS_ENABLE", "0", 1);
  Hardware hardware = find_hardware();
  hardware.count = devices;
  hardware.sms /= devices;
  setenv("NCCL_MAX_CTAS", std::to_string(std::min(hardware.sms, kMostLanes)).c_str(), 0);
  // NOLINTEND(concurrency-mt-unsafe)
  return std::make_unique<CudaMachine>(hardware, std::vector<int>(devices, 0));
}

}  // namespace tenantsim::probe
