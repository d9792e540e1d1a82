#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cuda/stream.hpp"

// Defined only in a build with NCCL.

namespace tenantsim::probe {

std::string nccl_version();
/// Rank r works on stream r.
std::unique_ptr<Communicators> open_communicators(std::vector<CudaStream*> streams);

}  // namespace tenantsim::probe
