#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "models/cluster/layout.hpp"
#include "models/scheduler/config.hpp"
#include "models/scheduler/slurm/blocks.hpp"
#include "models/scheduler/slurm/config.hpp"
#include "models/workload/job_route.hpp"
#include "sim/text.hpp"

namespace tenantsim {

class NodeNames;

struct SlurmPartition : PartitionConfig {
  std::string name;
  NodeBits members;
  int qos_number = -1;
  double factor = 0;  ///< Its priority ÷ the highest.
};

struct SlurmQos : QosConfig {
  std::string name;
  std::vector<int> victims;  ///< The QOS of `preempt`.
  int preempt_level = 0;     ///< Above that of every QOS that it may preempt.
  double factor = 0;         ///< Its priority ÷ the highest.
};

/// `scheduler.slurm`, with its names resolved.
class SlurmSite {
 public:
  /// Throws SettingError.
  SlurmSite(const SchedulerConfig& scheduler, const Layout& layout);

  const SlurmConfig& config() const { return config_; }
  /// Those of the scenario, and then one for each pool that is in none of them.
  const std::vector<SlurmPartition>& partitions() const { return partitions_; }
  const std::vector<SlurmQos>& qos() const { return qos_; }
  /// The longest time limit that one of these partitions allows a job of this QOS, which may be -1. kNever if any is.
  Duration max_time(const std::vector<int>& partitions, int qos) const;
  int default_partition() const { return default_partition_; }

  const NodeBits& nodes_of(PoolId pool) const { return of_pools_[pool.index()]; }
  /// The nodes of the pool, of its fallback, of that pool's fallback, and so on.
  NodeBits nodes_with_fallbacks(PoolId pool) const;
  const NodeBits& drained() const { return drained_; }
  const SlurmBlocks& blocks() const { return blocks_; }
  /// Null if no node has it. Letter case is ignored for types.
  const NodeBits* nodes_with_feature(const std::string& feature) const;
  const NodeBits* nodes_with_gpu_type(const std::string& type) const;
  /// Whether two nodes of one pool are in the same partitions, and of the same kind.
  bool are_alike(NodeId a, NodeId b) const;
  int weight(NodeId node) const { return weights_.empty() ? 1 : weights_[node.index()]; }
  bool has_weights() const { return !weights_.empty(); }

 private:
  NodeBits resolve(const NodeNames& names, const std::vector<std::string>& items, const std::string& key) const;
  void add_node_groups(const NodeNames& names);
  void add_qos();
  int qos_named(const std::string& name, const std::string& key) const;
  void add_partitions(const NodeNames& names);

  const SlurmConfig& config_;
  const Layout& layout_;
  std::vector<std::vector<PoolId>> fallbacks_;  ///< By pool.
  std::vector<NodeBits> of_pools_;
  std::vector<SlurmPartition> partitions_;
  std::vector<SlurmQos> qos_;
  int default_partition_ = 0;
  NodeBits drained_;
  SlurmBlocks blocks_;
  std::map<std::string, NodeBits> features_;
  std::map<std::string, NodeBits> gpu_types_;
  std::vector<int> weights_;
};

/// The position of the partition or QOS with this name, in any letter case. -1 if there is none.
template <class Item>
int position_of_name(const std::vector<Item>& items, std::string_view name) {
  auto found = std::ranges::find(items, name, &Item::name);
  if (found == items.end())
    found = std::ranges::find(items, lower(name), [](const Item& item) { return lower(item.name); });
  return found == items.end() ? -1 : static_cast<int>(found - items.begin());
}

/// The message for a name that none of them has.
template <class Item>
std::string no_such_name(const std::vector<Item>& items, const std::string& name, std::string_view section) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Item& item : items) names.push_back(item.name);
  return fmt::format("scheduler.slurm.{} has no {}. {}", section, quote(name),
                     names.empty() ? "Add it." : suggest(name, names));
}

}  // namespace tenantsim
