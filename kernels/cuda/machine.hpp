#pragma once

#include <memory>

#include "host/machine.hpp"

namespace tenantsim::probe {

/// Throws if there is no GPU.
std::unique_ptr<Machine> open_cuda_machine();

/// Presents GPU 0 as several devices, each with its own stream and an equal share of the SMs. It runs the code for
/// several GPUs on one, and its times say nothing about links. NCCL accepts it from version 2.30 on.
/// Call it before any other use of CUDA.
std::unique_ptr<Machine> open_divided_gpu(int devices);

}  // namespace tenantsim::probe
