#include "io/import/node_groups.hpp"

#include <fmt/core.h>

#include "sim/text.hpp"

namespace tenantsim {
namespace {

void set_slurm_list(Site& site, const char* key, std::vector<std::string> items, std::string comment) {
  if (!items.empty()) site.scheduler.push_back({{"scheduler", "slurm", key}, "", std::move(comment), std::move(items)});
}

/// A block without GPU nodes keeps its place, since the order decides which blocks make a larger one.
void add_blocks(Site& site, const SiteHardware& hardware) {
  if (site.uses_topology_plugin == false || site.blocks.size() < 2) return;
  std::vector<std::string> blocks;
  blocks.reserve(site.blocks.size());
  for (const std::vector<std::string>& nodes : site.blocks)
    blocks.push_back(yaml_list(hardware.name_nodes(hardware.find_nodes(nodes))));
  set_slurm_list(site, "blocks", std::move(blocks), "topology/block");
  std::vector<std::string> sizes;
  sizes.reserve(site.block_sizes.size());
  for (const std::int64_t size : site.block_sizes) sizes.push_back(std::to_string(size));
  if (!sizes.empty()) site.set_scheduler({"slurm", "block_sizes"}, yaml_list(sizes), "BlockSizes");
}

}  // namespace

void add_node_groups(Site& site, const SiteHardware& hardware) {
  const std::vector<ListedNode>& nodes = hardware.nodes;
  const bool weights_differ =
      std::ranges::any_of(nodes, [&](const ListedNode& node) { return node.weight != nodes.front().weight; });
  std::vector<Named<std::vector<std::size_t>>> groups;  // Each is named by its keys.
  std::map<std::string, std::size_t> numbers;
  const auto add = [&](const std::string& keys, std::size_t node) {
    const auto [number, is_new] = numbers.try_emplace(keys, groups.size());
    if (is_new) groups.push_back({keys, {}});
    groups[number->second].value.push_back(node);
  };
  for (std::size_t pool = 0, node = 0; pool < hardware.pool_ends.size(); ++pool) {
    const std::string& stated = hardware.pools[pool].value;
    const std::string known = catalog_gpu(stated).value_or(stated);
    for (; node < hardware.pool_ends[pool]; ++node) {
      for (const auto& [type, count] : nodes[node].gres) {
        const std::string in_list = yaml_list({type});
        if (!type.empty() && type != known) add("gpu_type: " + in_list.substr(1, in_list.size() - 2), node);
      }
      std::vector<std::string> keys;
      if (!nodes[node].features.empty()) keys.push_back("features: " + yaml_list(nodes[node].features));
      if (weights_differ && nodes[node].weight != 1) keys.push_back(fmt::format("weight: {}", nodes[node].weight));
      if (!keys.empty()) add(join(keys, ", "), node);
    }
  }
  std::vector<std::string> items;
  items.reserve(groups.size());
  for (const auto& [keys, members] : groups)
    items.push_back(fmt::format("{{nodes: {}, {}}}", yaml_list(hardware.name_nodes(members)), keys));
  set_slurm_list(site, "node_groups", std::move(items), "");
  add_blocks(site, hardware);
}

}  // namespace tenantsim
