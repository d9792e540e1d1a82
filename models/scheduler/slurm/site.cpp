#include "models/scheduler/slurm/site.hpp"

#include <ranges>

#include "models/cluster/node_names.hpp"
#include "models/scheduler/state/queues.hpp"
#include "sim/error.hpp"

namespace tenantsim {
namespace {

template <class Item>
void normalize_priorities(std::vector<Item>& items) {
  double highest = 0;
  for (const Item& item : items) highest = std::max(highest, item.priority);
  for (Item& item : items) item.factor = highest > 0 ? item.priority / highest : 0;
}

const NodeBits* find_nodes(const std::map<std::string, NodeBits>& sets, const std::string& name) {
  const auto found = sets.find(name);
  return found == sets.end() || found->second.none() ? nullptr : &found->second;
}

}  // namespace

SlurmSite::SlurmSite(const SchedulerConfig& scheduler, const Layout& layout)
    : config_(*scheduler.slurm), layout_(layout), fallbacks_(fallback_chains(scheduler, layout)) {
  for (const Pool& pool : layout.pools())
    of_pools_.emplace_back(to_index(layout.nodes())).set(to_index(pool.first_node), to_index(pool.nodes), true);
  const NodeNames names(layout);
  within("scheduler.slurm", [&] {
    drained_ = resolve(names, config_.drain, "drain");
    blocks_ = SlurmBlocks(config_, layout_, names);
    add_node_groups(names);
    add_qos();
    add_partitions(names);
  });
}

NodeBits SlurmSite::resolve(const NodeNames& names, const std::vector<std::string>& items,
                            const std::string& key) const {
  NodeBits nodes(to_index(layout_.nodes()));
  for (const NodeId node : names.resolve(items, key)) nodes.set(node.index());
  return nodes;
}

NodeBits SlurmSite::nodes_with_fallbacks(PoolId pool) const {
  NodeBits nodes = nodes_of(pool);
  for (const PoolId fallback : fallbacks_[pool.index()]) nodes |= nodes_of(fallback);
  return nodes;
}

const NodeBits* SlurmSite::nodes_with_feature(const std::string& feature) const {
  return find_nodes(features_, feature);
}
const NodeBits* SlurmSite::nodes_with_gpu_type(const std::string& type) const {
  return find_nodes(gpu_types_, lower(type));
}

bool SlurmSite::are_alike(NodeId a, NodeId b) const {
  const auto has_both_or_neither = [&](const NodeBits& nodes) { return nodes[a.index()] == nodes[b.index()]; };
  return has_both_or_neither(drained_) &&
         std::ranges::all_of(partitions_, has_both_or_neither, &SlurmPartition::members) &&
         std::ranges::all_of(features_ | std::views::values, has_both_or_neither) &&
         std::ranges::all_of(gpu_types_ | std::views::values, has_both_or_neither);
}

void SlurmSite::add_node_groups(const NodeNames& names) {
  const auto add = [](std::map<std::string, NodeBits>& sets, const std::string& name, const NodeBits& nodes) {
    sets.try_emplace(name, nodes).first->second |= nodes;
  };
  const auto type_of = [](const NodeConfig& node) { return lower(node.gpu.value_or(std::string(kDefaultGpu))); };
  for (std::size_t pool = 0; pool < of_pools_.size(); ++pool)
    add(gpu_types_, type_of(layout_.pools()[pool].node), of_pools_[pool]);
  // Jobs and limits still name a type of which no GPU is left, so the GPUs that replace it answer to it.
  std::map<std::string, NodeBits> replaced;
  for (std::size_t pool = 0; pool < of_pools_.size(); ++pool)
    add(replaced, type_of(layout_.pools()[pool].reference()), of_pools_[pool]);
  gpu_types_.merge(replaced);
  for (std::size_t i = 0; i < config_.node_groups.size(); ++i) {
    const NodeGroupConfig& group = config_.node_groups[i];
    const NodeBits nodes = resolve(names, group.nodes, fmt::format("node_groups.{}.nodes", i));
    if (group.gpu_type) add(gpu_types_, lower(*group.gpu_type), nodes);
    for (const std::string& feature : group.features) add(features_, feature, nodes);
    if (!group.weight) continue;
    weights_.resize(nodes.size(), 1);
    for (std::size_t n = nodes.find_first(); n != NodeBits::npos; n = nodes.find_next(n)) weights_[n] = *group.weight;
  }
}

Duration SlurmSite::max_time(const std::vector<int>& partitions, int qos) const {
  const auto of_qos = [&](int number) { return number < 0 ? std::nullopt : qos_[to_index(number)].max_time; };
  Duration longest;
  for (const int number : partitions) {
    const SlurmPartition& partition = partitions_[to_index(number)];
    // The partition's QOS overrides the job's.
    const Duration by_qos = of_qos(partition.qos_number).value_or(of_qos(qos).value_or(kNever));
    longest = std::max(longest, std::min(partition.max_time.value_or(kNever), by_qos));
  }
  return longest;
}

int SlurmSite::qos_named(const std::string& name, const std::string& key) const {
  const int number = position_of_name(qos_, name);
  if (number < 0) throw SettingError(key, no_such_name(qos_, name, "qos"));
  return number;
}

void SlurmSite::add_qos() {
  for (const auto& [name, config] : config_.qos) qos_.push_back({config, name});
  normalize_priorities(qos_);
  for (SlurmQos& qos : qos_) {
    for (const std::string& victim : qos.preempt) {
      const int number = qos_named(victim, fmt::format("qos.{}.preempt", qos.name));
      if (&qos_[to_index(number)] != &qos) qos.victims.push_back(number);
    }
  }
  for (bool raised = config_.preempt == "qos"; std::exchange(raised, false);) {
    for (SlurmQos& qos : qos_) {
      for (const int victim : qos.victims) {
        if (qos.preempt_level > qos_[to_index(victim)].preempt_level) continue;
        qos.preempt_level = qos_[to_index(victim)].preempt_level + 1;
        raised = true;
      }
      if (qos.preempt_level >= std::ssize(qos_))
        throw SettingError(fmt::format("qos.{}.preempt", qos.name), "the QOS preempt each other in a loop. Break it.");
    }
  }
}

void SlurmSite::add_partitions(const NodeNames& names) {
  NodeBits covered(to_index(layout_.nodes()));
  for (const auto& [name, config] : config_.partitions) {
    const std::string key = "partitions." + name;
    if (config.is_default && std::ranges::any_of(partitions_, &SlurmPartition::is_default))
      throw SettingError(key + ".default", "another partition is the default. Keep one.");
    if (config.is_default) default_partition_ = static_cast<int>(partitions_.size());
    SlurmPartition& partition =
        partitions_.emplace_back(SlurmPartition{config, name, resolve(names, config.nodes, key + ".nodes")});
    if (config.nodes.empty()) partition.members.set();
    for (std::size_t pool = 0; pool < of_pools_.size(); ++pool) {
      if (of_pools_[pool].is_subset_of(partition.members)) partition.members |= nodes_with_fallbacks(PoolId(pool));
    }
    if (config.qos) partition.qos_number = qos_named(*config.qos, key + ".qos");
    for (const std::string& qos : config.allow_qos) qos_named(qos, key + ".allow_qos");
    for (const std::string& qos : config.deny_qos) qos_named(qos, key + ".deny_qos");
    covered |= partition.members;
  }
  for (std::size_t pool = 0; pool < of_pools_.size(); ++pool) {
    if (!covered.intersects(of_pools_[pool]))
      partitions_.push_back({{}, layout_.pools()[pool].name, nodes_with_fallbacks(PoolId(pool))});
  }
  normalize_priorities(partitions_);
}

}  // namespace tenantsim
