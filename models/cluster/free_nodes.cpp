#include "models/cluster/free_nodes.hpp"

#include <algorithm>

namespace tenantsim {

FreeNodes::FreeNodes(const Pool& pool)
    : first_node_(pool.first_node),
      rack_nodes_(pool.node.domain_nodes()),
      total_(pool.gpus()),
      words_((static_cast<std::size_t>(pool.nodes) + 63) / 64),
      free_(static_cast<std::size_t>(pool.nodes), pool.node.gpus),
      counts_(static_cast<std::size_t>(pool.node.gpus) + 1),
      sets_(counts_.size() * words_) {
  counts_.back() = pool.nodes;
  for (std::size_t node = 0; node < free_.size(); ++node) flip(node);
  if (!has_racks()) return;
  rack_counts_.resize(to_index(std::min(rack_nodes_, pool.nodes)) + 1);
  free_in_racks_.reserve(to_index(racks()));
  for (int rack = 0; rack < racks(); ++rack)
    ++rack_counts_[to_index(free_in_racks_.emplace_back(first_of_rack(rack + 1) - first_of_rack(rack)))];
}

void FreeNodes::flip(std::size_t node) {
  sets_[static_cast<std::size_t>(free_[node]) * words_ + node / 64] ^= std::uint64_t{1} << (node % 64);
}

void FreeNodes::change(NodeId node, int gpus) {
  const auto index = static_cast<std::size_t>(node.value() - first_node_);
  flip(index);
  --counts_[static_cast<std::size_t>(free_[index])];
  free_[index] += gpus;
  total_ += gpus;
  ++counts_[static_cast<std::size_t>(free_[index])];
  flip(index);
  if (!has_racks() || gpus == 0) return;
  if (free_[index] == gpus_per_node()) change_rack(to_index(rack_of(node)), 1);
  if (free_[index] - gpus == gpus_per_node()) change_rack(to_index(rack_of(node)), -1);
}

void FreeNodes::change_rack(std::size_t rack, int nodes) {
  --rack_counts_[to_index(free_in_racks_[rack])];
  free_in_racks_[rack] += nodes;
  ++rack_counts_[to_index(free_in_racks_[rack])];
}

bool FreeNodes::fits(int gpus) const {
  const int whole = gpus / gpus_per_node();
  const int rest = gpus % gpus_per_node();
  if (counts_.back() != whole || rest == 0) return counts_.back() >= whole;
  return std::any_of(counts_.begin() + rest, counts_.end() - 1, [](int nodes) { return nodes > 0; });
}

bool FreeNodes::fits(std::span<const NodeShare> shares) const {
  return std::ranges::all_of(shares, [&](const NodeShare& share) {
    const bool is_in_pool = to_index(share.node.value() - first_node_) < free_.size();
    return is_in_pool && free_gpus(share.node) >= share.gpus;
  });
}

bool FreeNodes::fits_shape(std::span<const int> shape) const {
  int least = gpus_per_node() + 1;
  int unused = 0;  // Nodes with at least that many free.
  for (const int gpus : shape) {
    while (least > gpus) unused += count_with(--least);
    if (unused-- == 0) return false;
  }
  return true;
}

}  // namespace tenantsim
