#pragma once

#include "io/import/slurm_policy.hpp"

namespace tenantsim {

/// Writes each QOS, and an empty one for each that a partition or a Preempt list names and no file defines.
void add_qos(Site& site, const SlurmPolicy& policy);

}  // namespace tenantsim
