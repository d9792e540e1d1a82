// Resolves the events of faults.events to the nodes and links that they affect. An event that is not in the run, or
// whose date has yet to become a time, is passed over. These functions throw SettingError.

#pragma once

#include <span>
#include <vector>

#include "models/network/faults.hpp"
#include "models/reliability/config.hpp"
#include "models/reliability/fault.hpp"

namespace tenantsim {

/// The faults of links and switches, for the packet engine.
std::vector<LinkFault> locate_faults(const FaultsConfig& config, const Topology& topology);

/// The faults of nodes and, given a `topology`, the faults of links as the flow model represents them.
std::vector<Fault> script_faults(const FaultsConfig& config, const Layout& layout, const Topology* topology);

/// The nodes of the pool that fail together as one rack.
int nodes_per_rack(const FaultsConfig& config, const Pool& pool);
/// The first node of each rack, and then the number of nodes.
std::vector<int> rack_bounds(const FaultsConfig& config, const Layout& layout);
std::vector<Unit> nodes_of_rack(std::span<const int> bounds, int rack);
std::vector<LinkId> links_at(const Topology& topology, VertexId place);

}  // namespace tenantsim
