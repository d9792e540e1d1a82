#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "models/cluster/layout.hpp"

namespace tenantsim {

/// Finds nodes by the `names` of their pools. A pool with more nodes than names has unnamed nodes at its end. One with
/// fewer, as in a smaller variant, has names that stand for no node.
class NodeNames {
 public:
  /// Throws SettingError.
  explicit NodeNames(const Layout& layout);

  bool empty() const { return numbers_.empty(); }
  /// Invalid if no node has this name.
  NodeId find(const std::string& name) const;
  /// By node. Empty for one that has none.
  std::vector<std::string> all() const;
  /// The nodes, sorted and without repeats, of a list whose items are pools, host lists, node numbers or ranges of
  /// numbers. A bad item throws SettingError for its place in the list at `key`.
  std::vector<NodeId> resolve(std::span<const std::string> items, std::string_view key) const;

 private:
  void add_item(const std::string& item, std::vector<NodeId>& nodes) const;

  const Layout& layout_;
  std::unordered_map<std::string, NodeId> numbers_;
};

}  // namespace tenantsim
