#pragma once

#include <span>
#include <string>

#include "models/collectives/machine.hpp"
#include "models/network/flow/link_map.hpp"
#include "models/workload/gpu.hpp"

namespace tenantsim {

/// The one that it names, or else h100.
std::string gpu_name(const NodeConfig& node);

/// Whatever the letter case of its name; null if there is none.
const Named<GpuSpec>* find_gpu(std::span<const Named<GpuSpec>> gpus, const std::string& name);

/// Tells each node the PCIe rate of its GPU, if `gpus` has that.
void inherit_pcie_rates(std::span<Named<PoolConfig>> pools, std::span<const Named<GpuSpec>> gpus);

/// Throws SettingError if `gpus` lacks it.
const GpuSpec& gpu_of(const Pool& pool, std::span<const Named<GpuSpec>> gpus);

/// Tells the user what a block of a pool's constants (`what`) rests on.
std::string calibration_note(const Pool& pool, std::string_view what, const std::string& calibrated_on);

/// A pool as it is, on this fabric, which must outlive the result.
Machine machine_of(const Pool& pool, const GpuSpec& gpu, const CollectivesConfig& config, const LinkMap& links);

/// The pool that runtimes are stated for: the same GPUs and NVLink, and for each GPU a NIC of the reference rate on one
/// ideal switch. Nothing in it depends on the fabric or the site's settings, so that all fabrics get the same work.
Machine reference_machine(const Pool& pool, const GpuSpec& gpu, Rate reference_rate);

}  // namespace tenantsim
