#pragma once

#include <string>

#include "io/text/csv_table.hpp"
#include "sim/units.hpp"

namespace tenantsim {

inline constexpr int kLargestTresCount = 100'000'000;

/// The resources that Slurm allocated to a job.
struct SacctResources {
  int devices = 0;         ///< Whole GPUs and MIG instances.
  int slices = 0;          ///< How many of the devices are MIG instances.
  int unsized_slices = 0;  ///< How many of those have a type that says "mig" but gives no size.
  double sliced_gpus = 0;  ///< The compute of the sized instances, in whole GPUs.
  std::string slice;       ///< The profile of the last instance, such as 1g.10gb, if the scheduler can place it.
  int shards = 0;          ///< gres/shard or gres/mps.
  int nodes = 0;
  int cpus = 0;
  Bytes memory;
};

/// Reads a TRES list such as cpu=8,gres/gpu:a100=2,gres/gpu=2,node=1. The untyped count includes the typed ones. Throws
/// InputError.
SacctResources read_tres_list(const CsvTable& table, std::size_t row, std::size_t column);

/// The type of GPU that a list such as ReqTRES names. Empty unless it names exactly one.
std::string gpu_type_in(std::string_view list);

}  // namespace tenantsim
