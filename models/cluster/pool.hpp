#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/parameters.hpp"
#include "sim/units.hpp"

namespace tenantsim {

inline constexpr int kMaxNodes = 1'000'000;
inline constexpr int kMaxDevices = 4'000'000;  ///< GPUs, and likewise NICs.
/// The GPU of a node that names none.
inline constexpr std::string_view kDefaultGpu = "h100";
/// PCIe 4.0 with 16 lanes, in one direction.
inline constexpr Rate kPcie4Rate{32e9};

struct NodeConfig {
  std::optional<std::string> model;
  std::optional<std::string> gpu;
  int gpus = 8;
  std::optional<int> nics;
  Rate nic_rate = gbps(400);
  std::optional<Rate> gpu_link_rate;
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  std::optional<int> nvlink_gpus;
  std::optional<Rate> pcie_rate;
  std::vector<int> gpu_nics;
  int planes = 1;  ///< From the topology. A NIC has a port on each plane, and nic_count() counts ports.
  Rate gpu_pcie_rate = kPcie4Rate;  ///< From the description of the node's GPU.
  bool pcie_limits_nics = false;    ///< That description gives the rate, so a GPU sends to its NICs no faster.
  bool link_mesh = false;           ///< From that description too.

  bool operator==(const NodeConfig&) const = default;
  void declare(Parameters& p);
  /// Physical NICs, each of which has a port on every plane.
  int cards() const { return nics.value_or(gpus); }
  int nic_count() const { return cards() * planes; }
  Rate port_rate() const { return {nic_rate.bytes_per_s / planes}; }
  int nvlink_count() const { return nvlink_gpus.value_or(gpus); }
  int domain_nodes() const { return std::max(1, nvlink_count() / gpus); }
  /// Whether NVLink joins several nodes into a rack.
  bool has_racks() const { return domain_nodes() > 1; }
  /// Whether a link joins each pair of the GPUs that share NVLink. Between nodes there is always a switch.
  bool is_mesh() const { return link_mesh && nvlink_count() > 1 && !has_racks(); }
  /// The part of its link rate with which a GPU can send to the others of a group of this many that share NVLink.
  double link_share(int group) const { return is_mesh() ? std::max(1.0, group - 1.0) / (nvlink_count() - 1) : 1; }
  /// Where a node has more NICs than GPUs, a GPU stripes its traffic over this many consecutive ones.
  int nics_per_gpu() const { return planes * (gpu_nics.empty() ? std::max(1, cards() / gpus) : 1); }
  bool shares_nics() const { return cards() < gpus || !gpu_nics.empty(); }
  /// The rate between GPUs of the node that share no NVLink.
  Rate pcie() const;
  /// The lowest rate between two GPUs of the node, if it is known.
  std::optional<Rate> slowest_link() const { return nvlink_count() < gpus ? pcie() : gpu_link_rate; }
  /// Throws SettingError with one of its own keys.
  void check() const;
};

/// Nodes of one kind. Each pool has a default queue.
struct PoolConfig {
  int nodes = 0;
  NodeConfig node;
  int spares = 0;
  std::optional<int> existing_nodes;
  std::optional<NodeConfig> reference_node;
  std::string names;  ///< A host list.

  void declare(Parameters& p);
  /// Throws SettingError with one of its own keys.
  void check() const;
  int gpus() const { return nodes * node.gpus; }
  /// The node on which the runtimes of the pool's jobs were stated.
  const NodeConfig& reference() const { return reference_node ? *reference_node : node; }
  /// The network bandwidth per GPU at which they were stated. Unless it is `given`, that of the reference node,
  /// counting at least one NIC for each GPU.
  Rate reference_rate(std::optional<Rate> given) const;
};

}  // namespace tenantsim
