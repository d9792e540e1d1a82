#include "models/cluster/pool.hpp"

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {

void NodeConfig::declare(Parameters& p) {
  p.add("model", model, "a node model from the catalog, which supplies the keys that are left out");
  p.add("gpu", gpu,
        "the GPU's name, such as h100: to simulate models on it, it must be in the catalog or under `gpus`");
  p.add("gpus", gpus, "GPUs in a node").between(1, 1024);
  p.add("nics", nics, "NICs on the compute fabric, shared evenly among the GPUs; by default one for each")
      .between(1, 1024);
  p.add("nic_rate", nic_rate, "rate of each NIC").at_least(Rate{1});
  p.add("gpu_link_rate", gpu_link_rate,
        "the rate at which a GPU can send to the GPUs that share its NVLink; by default its link_rate, and no limit "
        "for a job with a "
        "communication share")
      .at_least(Rate{1})
      .unused_when(nvlink_count() == 1 && gpus > 1 && gpu_link_rate != pcie(),
                   "no GPUs share NVLink, and pcie_rate sets the rate of PCIe");
  p.add("nvlink_gpus", nvlink_gpus,
        "GPUs that share NVLink: 1 for none, 2 for bridged pairs, 72 for a rack of consecutive nodes; by default a "
        "node's")
      .between(1, 65'536);
  p.add("pcie_rate", pcie_rate,
        "the rate between GPUs of a node that share no NVLink; by default the GPU's pcie_rate, or gpu_link_rate if "
        "that is less")
      .at_least(Rate{1})
      .unused_when(nvlink_count() >= gpus, "all GPUs of a node share NVLink");
  p.add("gpu_nics", gpu_nics, "for each GPU, the number of the NIC that is near it; by default they are in order")
      .at_least(0);
  p.add("cpus", cpus, "CPU cores; a job that states no `cpus` gets them in proportion to its GPUs").at_least(1);
  p.add("memory", memory, "host memory; a job gets it in proportion to its GPUs").at_least(Bytes{1});
}

Rate NodeConfig::pcie() const {
  return pcie_rate.value_or(std::min(gpu_pcie_rate, gpu_link_rate.value_or(gpu_pcie_rate)));
}

void NodeConfig::check() const {
  if (std::max(nvlink_count(), gpus) % std::min(nvlink_count(), gpus) != 0) {
    throw SettingError("nvlink_gpus", fmt::format("{} neither divides a node's {} nor is a multiple of them. Write a "
                                                  "part of a node, or whole nodes.",
                                                  nvlink_count(), counted(gpus, "GPU")));
  }
  if (gpu_nics.empty()) return;
  if (std::ssize(gpu_nics) != gpus || std::ranges::max(gpu_nics) >= cards()) {
    throw SettingError("gpu_nics", fmt::format("it does not fit the node. List {}, each from 0 to {}.",
                                               counted(gpus, "number"), cards() - 1));
  }
}

void PoolConfig::declare(Parameters& p) {
  p.add("nodes", nodes, "nodes in the pool").between(1, kMaxNodes).required();
  p.add("node", node, "the name of a node model in the catalog, or a description of the node")
      .from_catalog("nodes", "model");
  p.add("reference_node", reference_node,
        "the node on which the runtimes of the pool's jobs were measured or estimated; they are scaled to the speed of "
        "`node`. By default the node that the file gives the pool, even if a variant or --set replaces it")
      .from_catalog("nodes", "model");
  p.add("names", names,
        "the names of the pool's nodes in order, as a host list such as \"gpu[001-064]\"; partitions, reservations and "
        "Slurm's own files refer to nodes by them");
  p.add("spares", spares,
        "how many of the pool's nodes are hot spares, which stay idle until they replace a broken node; they start as "
        "the last nodes. NVLink racks get them in turn, and a spare replaces only a node of its own rack")
      .between(0, kMaxNodes);
  p.add("existing_nodes", existing_nodes,
        "how many of the pool's nodes the site already has; the others are to be bought, and are cabled into "
        "topology.file. It is set for you when a variant or --set adds nodes to a topology from a file")
      .between(0, kMaxNodes);
}

Rate PoolConfig::reference_rate(std::optional<Rate> given) const {
  const NodeConfig& stated = reference();
  return given.value_or(Rate{stated.nic_rate.bytes_per_s * std::max(1, stated.cards() / stated.gpus)});
}

void PoolConfig::check() const {
  within("node", [&] { node.check(); });
  within("reference_node", [&] { reference().check(); });
  if (spares >= nodes)
    throw SettingError("spares", "spares count among the pool's nodes, so no node is left for jobs. Use fewer spares.");
  if (existing_nodes.value_or(0) > nodes)
    throw SettingError("existing_nodes", "it is more than the pool's `nodes`. Lower it, or raise `nodes`.");
}

}  // namespace tenantsim
