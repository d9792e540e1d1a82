#include "models/workload/machines.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"
#include "topologies/config.hpp"

namespace tenantsim {
namespace {

Machine nodes_of(const Pool& pool, const GpuSpec& gpu) {
  return {.pool = pool,
          .link_rate = pool.node.gpu_link_rate.value_or(gpu.link_rate),
          .memory_rate = gpu.memory_rate,
          .link_reduces = gpu.link_reduces,
          .constants = gpu.collectives};
}

}  // namespace

std::string gpu_name(const NodeConfig& node) { return node.gpu.value_or(std::string(kDefaultGpu)); }

const Named<GpuSpec>* find_gpu(std::span<const Named<GpuSpec>> gpus, const std::string& name) {
  const auto found = std::ranges::find(gpus, lower(name), [](const Named<GpuSpec>& gpu) { return lower(gpu.name); });
  return found == gpus.end() ? nullptr : &*found;
}

void inherit_gpu_links(std::span<Named<PoolConfig>> pools, std::span<const Named<GpuSpec>> gpus) {
  for (auto& [name, pool] : pools) {
    for (NodeConfig* node : {&pool.node, pool.reference_node ? &*pool.reference_node : &pool.node}) {
      if (const Named<GpuSpec>* gpu = find_gpu(gpus, gpu_name(*node))) {
        node->gpu_pcie_rate = gpu->value.pcie_rate;
        // A GPU that is described from scratch may have left its PCIe at the default, which is then only a guess.
        node->pcie_limits_nics = node->gpu && (gpu->value.like || gpu->value.pcie_rate != kPcie4Rate);
        node->link_mesh = gpu->value.link_mesh;
      }
    }
  }
}

const GpuSpec& gpu_of(const Pool& pool, std::span<const Named<GpuSpec>> gpus) {
  const std::string name = gpu_name(pool.node);
  if (const Named<GpuSpec>* found = find_gpu(gpus, name)) return found->value;
  throw SettingError(fmt::format("pools.{}.node.gpu", pool.name),
                     fmt::format("the catalog has no {}. Name one that it has, such as a100, h100 or b200, or describe "
                                 "this one: gpus: {{{}: {{like: a100, tflops: 125}}}}.",
                                 quote(name), printable(name)));
}

std::string calibration_note(const Pool& pool, std::string_view what, const std::string& calibrated_on) {
  const std::string gpu = printable(gpu_name(pool.node)) + (pool.node.gpu ? "" : " (the pool names no GPU)");
  if (!calibrated_on.empty()) return fmt::format("{} on {}: calibrated on {}.", what, gpu, printable(calibrated_on));
  return fmt::format("{} on {}: assumed, and not calibrated. `tenantsim calibrate` fits your own measurements.", what,
                     gpu);
}

Machine machine_of(const Pool& pool, const GpuSpec& gpu, const CollectivesConfig& config, const LinkMap& links) {
  Machine machine = nodes_of(pool, gpu);
  machine.config = config;
  machine.payload = links.fabric().host_efficiency;
  machine.fabric_reduces = links.fabric().reduces;
  machine.limits_channels = links.fabric().mechanisms.has_value();
  machine.latency = [&links](EndpointId from, EndpointId to) { return links.latency(from, to); };
  return machine;
}

Machine reference_machine(const Pool& pool, const GpuSpec& gpu, Rate reference_rate) {
  Machine machine = nodes_of(pool, gpu);
  NodeConfig& node = machine.pool.node;
  node.nics.reset();
  node.planes = 1;
  node.gpu_nics.clear();
  node.nic_rate = reference_rate;
  machine.latency = [](EndpointId, EndpointId) { return TopologyConfig().link_latency * 2; };
  return machine;
}

}  // namespace tenantsim
