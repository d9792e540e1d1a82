#pragma once

#include "io/import/hardware.hpp"
#include "io/import/tenants.hpp"

namespace tenantsim {

/// Sets `scheduler.kueue`, and makes a tenant of each queue and cohort. Quotas are per pool if the pools were made from
/// flavors. Adds notes and scheduler settings to `site`. Throws InputError.
void add_queues(Site& site, const SiteHardware& hardware, TenantSettings& tenants);

}  // namespace tenantsim
