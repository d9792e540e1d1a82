#pragma once

#include <optional>
#include <vector>

#include "io/import/node_list.hpp"

namespace tenantsim {

struct SiteHardware {
  std::vector<ImportedSetting> settings;
  std::vector<Named<std::string>> pools;  ///< Each pool's name, and its GPU type as the site writes it.
  std::optional<Graph> graph;             ///< With its nodes in the order of the pools.
  bool pools_are_flavors = false;
  std::vector<ListedNode> nodes;       ///< Those that the files list, in the order of the pools.
  std::vector<std::size_t> pool_ends;  ///< For each pool of listed nodes, the position after its last.

  /// The items of a scenario's list of nodes: whole pools by their names, and host lists for the rest. The positions
  /// must ascend.
  std::vector<std::string> name_nodes(const std::vector<std::size_t>& positions) const;
  /// The positions of those nodes that are listed, in ascending order.
  std::vector<std::size_t> find_nodes(const std::vector<std::string>& names) const;
};

/// Builds the pools from the nodes that the files list. Without nodes, they come from Kueue's flavors, or else there is
/// one placeholder pool. `gpus` is the GPU count of nodes for which no file gives one. Adds notes and scheduler
/// settings to `site`. Throws InputError.
SiteHardware hardware_of(Site& site, std::optional<int> gpus);

}  // namespace tenantsim
