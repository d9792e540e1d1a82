#include "models/cluster/node_names.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/hostlist.hpp"
#include "sim/ranges.hpp"
#include "sim/text.hpp"

namespace tenantsim {

NodeNames::NodeNames(const Layout& layout) : layout_(layout) {
  Hostlists hostlists;
  for (const Pool& pool : layout.pools()) {
    try {
      int count = 0;
      for (const std::string& name : hostlists.expand(pool.names)) {
        const NodeId node = count < pool.nodes ? NodeId(pool.first_node + count++) : NodeId();
        if (!numbers_.emplace(name, node).second)
          throw ValueError(fmt::format("two nodes are called {}. Rename one.", quote(name)));
      }
    } catch (const ValueError& error) {
      throw SettingError(fmt::format("pools.{}.names", pool.name), error.what());
    }
  }
}

NodeId NodeNames::find(const std::string& name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? NodeId() : found->second;
}

std::vector<std::string> NodeNames::all() const {
  std::vector<std::string> names(to_index(layout_.nodes()));
  for (const auto& [name, node] : numbers_) {
    if (node.valid()) names[node.index()] = name;
  }
  return names;
}

void NodeNames::add_item(const std::string& item, std::vector<NodeId>& nodes) const {
  const auto pool = std::ranges::find(layout_.pools(), item, &Pool::name);
  if (pool != layout_.pools().end()) {
    for (int n = 0; n < pool->nodes; ++n) nodes.emplace_back(pool->first_node + n);
    return;
  }
  if (!numbers_.contains(item) && item.find_first_not_of("0123456789- ") == std::string::npos) {
    for (const int n : numbers_in({&item, 1}, layout_.nodes(), "node", "")) nodes.emplace_back(n);
    return;
  }
  for (const std::string& name : Hostlists().expand(item)) {
    const auto found = numbers_.find(name);
    if (found == numbers_.end()) {
      throw ValueError(
          fmt::format("no pool or node is called {}. Write a pool's name, a node's number, or one of a pool's `names`.",
                      quote(name)));
    }
    if (found->second.valid()) nodes.push_back(found->second);
  }
}

std::vector<NodeId> NodeNames::resolve(std::span<const std::string> items, std::string_view key) const {
  std::vector<NodeId> nodes;
  for (std::size_t i = 0; i < items.size(); ++i) {
    try {
      add_item(items[i], nodes);
    } catch (const ValueError& error) {
      throw SettingError(fmt::format("{}.{}", key, i), error.what());
    } catch (const SettingError& error) {
      throw SettingError(fmt::format("{}.{}", key, i), error.what());
    }
  }
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  return nodes;
}

}  // namespace tenantsim
