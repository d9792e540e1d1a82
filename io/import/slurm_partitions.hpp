// Partitions, which slurm.conf and scontrol describe with the same keys.

#pragma once

#include "io/import/hardware.hpp"
#include "io/import/slurm_lines.hpp"
#include "io/import/slurm_policy.hpp"

namespace tenantsim {

/// Reads a partition's line or record. A repeated name adds to the earlier partition. Throws ValueError.
void take_partition(SlurmLine& line, Site& site);

/// Takes DefMemPerCPU and the like from the cluster's settings, as the keys of a partition. Throws InputError.
SectionSettings take_job_defaults(SlurmSettings& settings);

/// Writes the partitions that have GPU nodes, and erases the others from the site. Adds to its notes.
void add_partitions(Site& site, const SiteHardware& hardware, const SlurmPolicy& policy);

}  // namespace tenantsim
