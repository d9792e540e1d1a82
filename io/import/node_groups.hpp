#pragma once

#include "io/import/hardware.hpp"

namespace tenantsim {

/// Writes what Slurm knows of the nodes beyond their hardware: the names of their GPUs' types, their features, their
/// weights and their blocks.
void add_node_groups(Site& site, const SiteHardware& hardware);

}  // namespace tenantsim
