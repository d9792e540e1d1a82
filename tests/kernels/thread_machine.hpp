#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "host/machine.hpp"

namespace tenantsim::probe {

struct MachineTraits {
  int gpus = 1;
  int sms = 6;
  std::int64_t largest_allocation = 1 << 30;
  /// Only devices below this number have peer access.
  int peers = kMaxRanks;
  bool has_nccl = true;
  bool ignores_time_limit_of_holds = false;

  // Faults.
  /// Copies, reductions, collectives and GEMMs leave the end of their output unwritten, and rallies end a trip early.
  bool stops_short = false;
  /// It never starts the kernels that others wait for.
  std::optional<int> deaf_device;
  /// A collective returns only once it has ended, as under a profiler.
  bool launches_block = false;
  /// Its all-gathers in NCCL never start, so the other ranks wait for ever.
  std::optional<int> failing_rank;
  enum class Report : std::uint8_t { kFromTheCall, kLater, kNever } report = Report::kFromTheCall;
};

/// A machine whose streams are threads, and whose kernels are the real bodies on ThreadBlocks. It fails the test if a
/// collective has more blocks than the device has SMs, or if a kernel uses memory that its device cannot reach.
std::unique_ptr<Machine> thread_machine(const MachineTraits& traits);

}  // namespace tenantsim::probe
