#pragma once

#include "engine/inputs.hpp"

namespace tenantsim {

/// Under `scheduler.kueue`: a listed or traced job whose tenant is a LocalQueue gets that one's ClusterQueue as its
/// tenant, and a job or tenant whose `qos` is a priority class gets its priority. Throws InputError.
void resolve_kueue_names(Inputs& inputs);

}  // namespace tenantsim
