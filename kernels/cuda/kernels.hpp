#pragma once

#include <cuda_runtime_api.h>

#include "bodies/launches.hpp"

// Each of these acts on the current device.

namespace tenantsim::probe {

/// CUDA otherwise loads a kernel at its first launch, which can deadlock with a running kernel that is waiting for it.
void load_kernels();

void launch_empty_kernel(cudaStream_t stream);
void launch_kernel(const HoldLaunch& launch, cudaStream_t stream);
void launch_kernel(const CopyLaunch& launch, cudaStream_t stream);
void launch_kernel(const CollectiveLaunch& launch, cudaStream_t stream);
void launch_kernel(const RoundTripLaunch& launch, cudaStream_t stream);

}  // namespace tenantsim::probe
