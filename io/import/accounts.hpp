#pragma once

#include "io/import/slurm_policy.hpp"
#include "io/import/tenants.hpp"

namespace tenantsim {

/// Drops the accounts of other clusters, and leaves one record for each association. Throws InputError.
void merge_accounts(Site& site);

/// Makes a tenant of each Slurm account and an entry of each user, or a tenant of each QOS if there are no accounts.
/// Adds notes and scheduler settings to `site`. Throws InputError.
void add_accounts(Site& site, const SlurmPolicy& policy, TenantSettings& tenants);

}  // namespace tenantsim
