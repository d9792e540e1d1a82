#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "host/machine.hpp"

namespace tenantsim::probe {

/// How long one measurement lasts.
struct Effort {
  double warm_up_us = 20'000;
  int repeats = 20;
  /// A sample is a batch of calls that lasts about this long, since events resolve only half a microsecond.
  double sample_us = 1'000;
};

/// What to measure. Sizes are in bytes, and hold whole floats.
struct Plan {
  Effort effort;
  /// A GPU runs GEMMs about 15% faster for their first 60 ms, until it lowers its clock to keep to its power limit.
  Effort gemm_effort{200'000, 20, 5'000};
  std::vector<Type> types;
  std::vector<std::int64_t> copy_sizes;
  std::vector<std::int64_t> collective_sizes;
  /// Ranks to put on one device, when it has no peers.
  std::vector<int> ranks_on_one_device;
  std::vector<std::int64_t> nccl_sizes;
  std::vector<Shape> gemm_shapes;
  std::vector<Shape> overlap_shapes;
  /// Even, since two ranks share them.
  std::vector<int> overlap_sms;
  std::int64_t overlap_collective_bytes = 64 << 20;
  int round_trips_per_launch = 1'000;
  /// The longest that a kernel waits for one flag.
  std::int64_t patience_ns = 5'000'000'000;
  /// It includes the checks, and NCCL's start-up for the first measurement.
  std::chrono::seconds longest_measurement{120};
};

Plan full_plan();
Plan quick_plan();

}  // namespace tenantsim::probe
