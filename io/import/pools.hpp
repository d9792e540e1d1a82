// Divides nodes into pools. Slurm's partitions can overlap and mix node types, whereas pools are disjoint and uniform.

#pragma once

#include <span>

#include "io/import/node_list.hpp"

namespace tenantsim {

struct SitePool {
  std::string name;
  std::string partition;          ///< The one that it is named after.
  std::vector<ListedNode> nodes;  ///< With the same GPUs and NICs, and on one island.
};

/// No job spans two pools, so like nodes are kept apart only if no partition joins them. The default partition's pool
/// comes first, and the pools named after one partition are adjacent. Adds to the site's notes.
std::vector<SitePool> divide_into_pools(Site& site, std::vector<ListedNode> nodes);

/// For each partition, the positions of its nodes among these, in ascending order.
std::map<std::string, std::vector<std::size_t>> partition_members(const Site& site, std::span<const ListedNode> nodes);

}  // namespace tenantsim
