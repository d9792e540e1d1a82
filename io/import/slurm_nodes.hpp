// Nodes, which slurm.conf and scontrol describe with the same keys.

#pragma once

#include "io/import/site.hpp"
#include "io/import/slurm_lines.hpp"

namespace tenantsim {

inline constexpr int kMaxGres = 1024;

/// Reads Gres, the CPUs, the memory, the features, Weight and State, and removes them from the line. Throws ValueError.
SiteNode take_node(SlurmLine& line, Site& site);

}  // namespace tenantsim
