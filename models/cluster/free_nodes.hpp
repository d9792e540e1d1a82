#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "models/cluster/layout.hpp"

namespace tenantsim {

/// GPUs wanted on one node.
struct NodeShare {
  NodeId node;
  int gpus = 0;

  auto operator<=>(const NodeShare&) const = default;
};

/// A pool's nodes, indexed by how many of their GPUs are free. The scheduler also uses copies, for future times.
class FreeNodes {
 public:
  explicit FreeNodes(const Pool& pool);

  int gpus_per_node() const { return static_cast<int>(counts_.size()) - 1; }
  int free_gpus(NodeId node) const { return free_[static_cast<std::size_t>(node.value() - first_node_)]; }
  int total() const { return total_; }
  /// The nodes that have exactly this many GPUs free.
  int count_with(int gpus) const { return counts_[static_cast<std::size_t>(gpus)]; }

  // The NVLink racks, numbered from 0 in the pool. The last may be smaller. Nodes are counted only if there are racks.
  bool has_racks() const { return rack_nodes_ > 1; }
  int rack_nodes() const { return rack_nodes_; }
  int racks() const { return (static_cast<int>(free_.size()) + rack_nodes_ - 1) / rack_nodes_; }
  int rack_of(NodeId node) const { return (node.value() - first_node_) / rack_nodes_; }
  /// The number of its first node. For the rack after the last, that of the node after the pool's last.
  int first_of_rack(int rack) const {
    return first_node_ + std::min(rack * rack_nodes_, static_cast<int>(free_.size()));
  }
  /// Its nodes that have all their GPUs free.
  int free_in_rack(int rack) const { return free_in_racks_[to_index(rack)]; }
  /// For each number of free nodes, the racks that have exactly that many.
  std::span<const int> rack_counts() const { return rack_counts_; }

  /// A job takes whole nodes, and one more node for what is left over. Returns whether such nodes are free.
  bool fits(int gpus) const;
  bool fits(std::span<const NodeShare> shares) const;
  /// Whether each of these GPU counts, which are sorted largest first, fits on a different node.
  bool fits_shape(std::span<const int> shape) const;
  /// On the pinned nodes if there are any, or else in the shape if there is one.
  bool fits(int gpus, std::span<const NodeShare> pins, std::span<const int> shape) const {
    if (!pins.empty()) return fits(pins);
    return shape.empty() ? fits(gpus) : fits_shape(shape);
  }

  /// Visits the nodes with exactly `gpus` free, lowest number first, for as long as `visit` returns true.
  template <class Visit>
  void each_with(int gpus, Visit visit) const {
    if (count_with(gpus) == 0) return;
    for (std::size_t word = 0; word < words_; ++word) {
      for (std::uint64_t bits = sets_[static_cast<std::size_t>(gpus) * words_ + word]; bits != 0; bits &= bits - 1) {
        if (!visit(NodeId(first_node_ + static_cast<int>(64 * word) + std::countr_zero(bits)))) return;
      }
    }
  }

  /// The first node from `from` on that has exactly `gpus` free. Invalid if there is none.
  NodeId next_with(int gpus, int from) const {
    auto node = to_index(std::max(0, from - first_node_));
    for (; node < free_.size(); node = (node / 64 + 1) * 64) {
      if (const std::uint64_t bits = sets_[to_index(gpus) * words_ + node / 64] >> node % 64; bits != 0)
        return NodeId(first_node_ + static_cast<int>(node) + std::countr_zero(bits));
    }
    return {};
  }
  /// How many such nodes there are from `first`, which is in the pool, to before the number `end`.
  int count_with(int gpus, NodeId first, int end) const {
    int count = 0;
    const std::size_t last = std::min(free_.size(), to_index(end - first_node_));
    for (auto node = to_index(first.value() - first_node_); node < last; node = (node / 64 + 1) * 64) {
      const std::uint64_t bits = sets_[to_index(gpus) * words_ + node / 64] >> node % 64;
      count += std::popcount(last - node < 64 ? bits << (64 - (last - node)) : bits);
    }
    return count;
  }

  /// A copy in which only the nodes for which `keep` returns true have free GPUs.
  template <class Keep>
  FreeNodes only(Keep keep) const {
    FreeNodes kept = *this;
    for (std::size_t i = 0; i < free_.size(); ++i) {
      const NodeId node(first_node_ + static_cast<int>(i));
      if (free_[i] > 0 && !keep(node)) kept.change(node, -free_[i]);
    }
    return kept;
  }

  /// Adds to a node's free GPUs.
  void change(NodeId node, int gpus);

 private:
  void flip(std::size_t node);
  void change_rack(std::size_t rack, int nodes);

  int first_node_;
  int rack_nodes_;
  int total_;
  std::size_t words_;
  std::vector<int> free_;
  std::vector<int> counts_;
  std::vector<std::uint64_t> sets_;  ///< A bit set of nodes for each number of free GPUs.
  std::vector<int> free_in_racks_;
  std::vector<int> rack_counts_;
};

}  // namespace tenantsim
