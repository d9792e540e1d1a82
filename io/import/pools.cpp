#include "io/import/pools.hpp"

#include <tuple>

#include <fmt/core.h>

#include "io/import/components.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using PartitionMembers = std::vector<std::size_t>;

class PoolDivider {
 public:
  PoolDivider(Site& site, std::vector<ListedNode> nodes)
      : site_(site), nodes_(std::move(nodes)), members_(partition_members(site, nodes_)) {}

  std::vector<SitePool> divide() {
    assign_partitions();
    const std::vector<std::size_t> joined = join_like_nodes();
    std::map<std::size_t, std::vector<std::size_t>> alike;
    for (std::size_t i = 0; i < nodes_.size(); ++i) alike[joined[i]].push_back(i);
    std::vector<Group> groups;
    groups.reserve(alike.size());
    for (auto& [kind, members] : alike) groups.push_back(group_of(std::move(members)));
    return in_order(std::move(groups));
  }

 private:
  struct Group {
    std::string partition;
    std::vector<std::size_t> members;
    std::int64_t gpus = 0;
    bool has_default = false;
  };

  /// Lower is preferred: 0 for an open partition, 1 for a hidden one, 2 for one that is not up, and 3 for none.
  int preference_rank(const std::string& partition) const {
    const auto found = site_.partitions.find(partition);
    if (found == site_.partitions.end()) return 3;
    return !found->second.up ? 2 : found->second.hidden && partition != site_.default_partition ? 1 : 0;
  }

  /// For each node, the one that stands for its pool. Nodes of a kind are joined by each partition that is up, and by
  /// having the same owner.
  std::vector<std::size_t> join_like_nodes() const {
    std::map<std::tuple<int, std::string, int, int>, std::size_t> known;
    std::map<std::string, std::string> parts;
    std::vector<std::size_t> kinds;
    kinds.reserve(nodes_.size());
    for (const ListedNode& node : nodes_) {
      const auto [part, is_new] = parts.try_emplace(node.gpus.type);
      if (is_new) part->second = catalog_gpu(node.gpus.type).value_or(node.gpus.type);
      kinds.push_back(
          known.try_emplace({node.gpus.count, part->second, node.nics(), node.island}, known.size()).first->second);
    }
    std::map<std::pair<std::string_view, std::size_t>, std::size_t> first;
    std::vector<VertexPair> links;
    const auto link = [&](std::string_view partition, std::size_t node) {
      links.emplace_back(first.try_emplace({partition, kinds[node]}, node).first->second, node);
    };
    for (std::size_t node = 0; node < nodes_.size(); ++node) link(owners_[node], node);
    for (const auto& [name, members] : members_) {
      if (!site_.partitions.at(name).up) continue;
      for (const std::size_t node : members) link(name, node);
    }
    return component_representatives(nodes_.size(), links);
  }

  /// Assigns each node to its most preferred partition, and among equals to the largest.
  void assign_partitions() {
    std::vector<Named<PartitionMembers>> partitions;
    partitions.reserve(members_.size());
    for (const auto& [name, members] : members_) partitions.push_back({name, members});
    stable_sort_indirect(partitions, {}, [&](const Named<PartitionMembers>& each) {
      return std::tuple(preference_rank(each.name), -std::ssize(each.value), each.name != site_.default_partition);
    });
    owners_.resize(nodes_.size());
    for (const auto& [name, members] : partitions) {
      if (name == site_.default_partition && preference_rank(name) == 0) defaults_ = members;
      for (const std::size_t i : members) {
        if (owners_[i].empty()) owners_[i] = name;
      }
    }
    std::vector<std::string> closed;
    for (std::size_t i = 0; i < nodes_.size() && !partitions.empty(); ++i) {
      if (preference_rank(owners_[i]) > 1) closed.push_back(nodes_[i].name);
    }
    if (!closed.empty())
      site_.assumed.push_back(node_list_note(closed, "in no partition that is up, and therefore in the last pools"));
  }

  /// A pool is named after the default partition if that has all its nodes, and otherwise after their best owner.
  Group group_of(std::vector<std::size_t> members) const {
    const auto is_default = [&](std::size_t i) { return std::ranges::binary_search(defaults_, i); };
    const std::size_t best = std::ranges::min(members, {}, [&](std::size_t i) {
      return std::pair(preference_rank(owners_[i]), owners_[i].empty() ? 0 : -std::ssize(members_.at(owners_[i])));
    });
    Group group{std::ranges::all_of(members, is_default) ? site_.default_partition : owners_[best]};
    group.gpus = std::ssize(members) * nodes_[members.front()].gpus.count;
    group.has_default = std::ranges::any_of(members, is_default);
    group.members = std::move(members);
    return group;
  }

  std::vector<SitePool> in_order(std::vector<Group> groups) {
    std::map<std::string, std::int64_t> gpus;
    std::set<std::string> with_default;
    for (const Group& group : groups) {
      gpus[group.partition] += group.gpus;
      if (group.has_default) with_default.insert(group.partition);
    }
    stable_sort_indirect(groups, {}, [&](const Group& group) {
      const std::string& own = group.partition;
      return std::tuple(preference_rank(own), own != site_.default_partition, !with_default.contains(own), -gpus[own],
                        own, !group.has_default, -group.gpus, group.members.front());
    });
    std::vector<SitePool> pools;
    std::set<std::string> names;
    for (const Group& group : groups) {
      const std::string stem = !group.partition.empty()   ? group.partition
                               : site_.partitions.empty() ? "main"
                                                          : "unassigned";
      SitePool& pool = pools.emplace_back(SitePool{stem, group.partition});
      const auto is_name_of_other_partition = [&] {
        return pool.name != group.partition && site_.partitions.contains(pool.name);
      };
      for (int use = 2; is_name_of_other_partition() || !names.insert(pool.name).second; ++use)
        pool.name = fmt::format("{}-{}", stem, use);
      for (const std::size_t i : group.members) pool.nodes.push_back(std::move(nodes_[i]));
    }
    return pools;
  }

  Site& site_;
  std::vector<ListedNode> nodes_;
  std::map<std::string, PartitionMembers> members_;
  std::vector<std::string> owners_;  ///< Each node's partition.
  PartitionMembers defaults_;
};

}  // namespace

std::map<std::string, std::vector<std::size_t>> partition_members(const Site& site, std::span<const ListedNode> nodes) {
  std::map<std::string_view, std::size_t> numbers;
  for (const ListedNode& node : nodes) numbers.emplace(node.name, numbers.size());
  std::map<std::string, PartitionMembers> all;
  for (const auto& [name, partition] : site.partitions) {
    std::set<std::size_t> members;
    const auto add = [&](const std::string& node) {
      if (const auto found = numbers.find(node); found != numbers.end()) members.insert(found->second);
    };
    for (const std::string& item : std::set(partition.nodes.begin(), partition.nodes.end())) {
      const auto set = site.node_sets.find(item);
      const bool is_all = lower(item) == "all" && !numbers.contains(item);
      if (set == site.node_sets.end()) add(item);
      if (set != site.node_sets.end()) std::ranges::for_each(set->second.nodes, add);
      if (!is_all && set == site.node_sets.end()) continue;
      const bool takes_all = is_all || std::ranges::count(set->second.nodes, "ALL") > 0;
      for (const ListedNode& node : nodes) {
        if (takes_all || std::ranges::count(node.features, set->second.feature) > 0) add(node.name);
      }
    }
    all[name].assign(members.begin(), members.end());
  }
  return all;
}

std::vector<SitePool> divide_into_pools(Site& site, std::vector<ListedNode> nodes) {
  return PoolDivider(site, std::move(nodes)).divide();
}

}  // namespace tenantsim
