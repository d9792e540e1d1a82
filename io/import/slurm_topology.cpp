#include "io/import/slurm_topology.hpp"

#include <bit>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {

void SlurmTopology::add_switch(const std::string& name, TreeSwitch own) {
  if (!own.nodes.empty() && !own.children.empty())
    throw ValueError(fmt::format(
        "{} has both nodes and switches, which Slurm also rejects. Remove one of the two lists.", quote(name)));
  if (name.empty() || !tree_.emplace(name, std::move(own)).second)
    throw ValueError(
        fmt::format("the name {} is empty, or used twice. Give each switch and block its own name.", quote(name)));
}

void SlurmTopology::add_block(const std::string& name, TreeSwitch own) {
  own.is_block = true;
  add_switch(name, std::move(own));
  blocks_.push_back(name);
}

void SlurmTopology::add_block_size(std::string_view nodes) {
  const std::int64_t size = parse_whole_number(nodes, "BlockSizes", 1e6);
  block_sizes_.insert(size);
  const std::int64_t base = *block_sizes_.begin();
  const auto is_valid = [&](std::int64_t each) {
    return base > 0 && each % base == 0 && std::has_single_bit(static_cast<std::uint64_t>(each / base));
  };
  if (!std::ranges::all_of(block_sizes_, is_valid))
    throw ValueError("BlockSizes: each size must be the first times a power of two. Write, for example, 18,36,144.");
}

bool SlurmTopology::has_nodes() const {
  return std::ranges::any_of(tree_, [](const auto& entry) { return !entry.second.nodes.empty(); });
}

bool SlurmTopology::shares_nodes_with(const SwitchTree& other) const {
  std::set<std::string_view> own;
  for (const auto& [name, leaf] : tree_) own.insert(leaf.nodes.begin(), leaf.nodes.end());
  return std::ranges::any_of(other, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.nodes, [&](const std::string& node) { return own.contains(node); });
  });
}

void SlurmTopology::add_to(Site& site, const std::string& file, const std::string& prefix) {
  if (!blocks_.empty() && !site.blocks.empty()) {
    site.leave_out(file, {"the rule that jobs stay inside blocks, for each block topology but the first"});
  } else if (!blocks_.empty()) {
    for (const std::string& name : blocks_) site.blocks.push_back(tree_.at(name).nodes);
    site.block_sizes.assign(block_sizes_.begin(), block_sizes_.end());
  }
  if (!blocks_.empty()) {
    tree_["above-the-blocks"] = {{}, blocks_, file};
    site.assumed.push_back(
        fmt::format("{}: each block is a leaf switch, and one spine switch connects them. Blocks of GB200s or "
                    "GB300s are NVLink racks. If others are too, set the pool's node.nvlink_gpus.",
                    file));
  }
  const bool clashes = std::ranges::any_of(tree_, [&](const auto& entry) { return site.tree.contains(entry.first); });
  const std::string front = clashes ? prefix : "";
  for (auto& [name, own] : tree_) {
    for (std::string& child : own.children) child.insert(0, front);
    if (const std::string place = own.place; !site.tree.emplace(front + name, std::move(own)).second)
      throw InputError(fmt::format("{}: another file also defines {}. Import only one topology.", place, quote(name)));
  }
}

}  // namespace tenantsim
