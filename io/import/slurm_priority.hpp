#pragma once

#include "io/import/hardware.hpp"
#include "io/import/slurm_policy.hpp"

namespace tenantsim {

/// Takes PriorityType and the settings of the multifactor plug-in, and writes the order of the queue. Throws
/// InputError.
void add_slurm_priority(Site& site, const SiteHardware& hardware, SlurmPolicy& policy);

}  // namespace tenantsim
