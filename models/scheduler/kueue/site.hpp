// What a scenario's tenants and jobs are to Kueue.

#pragma once

#include <vector>

#include "models/scheduler/kueue/cache.hpp"
#include "models/scheduler/state/scheduler_state.hpp"

namespace tenantsim {

struct KueueSite {
  struct Tenant {
    QuotaNodeId queue;
    bool counts_cpus = false;
    bool counts_memory = false;
  };

  /// The cohort whose quota is the whole cluster.
  static constexpr QuotaNodeId kCluster{0};

  KueueCache cache;
  std::vector<Tenant> tenants;  ///< By TenantId.

  KueueWorkload workload_of(const Job& job) const;
};

/// A tenant with tenants below it is a cohort, and any other is a ClusterQueue. One without a parent is the root of a
/// tree if its ceiling lets it borrow nothing. The others, and tenants without an entry, form one cohort whose quota is
/// the whole cluster. Throws SettingError.
KueueSite make_kueue_site(const SchedulerState& state);

}  // namespace tenantsim
