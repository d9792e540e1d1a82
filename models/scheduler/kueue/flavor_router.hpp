#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "models/scheduler/kueue/config.hpp"
#include "models/scheduler/quotas/quota.hpp"
#include "models/workload/request.hpp"

namespace tenantsim {

/// The pools of a tenant's `kueue.flavors`. Throws SettingError if that or `kueue.pools` names an unknown one.
std::vector<PoolId> stated_flavors(const std::string& tenant, const KueueQueueConfig& config, const Layout& layout);

/// Keeps a job that names a pool to that flavor, as a node selector does, and gives any other job its queue's first
/// flavor whose nodes are large enough as its pool. It is WorkloadSources::route.
class FlavorRouter {
 public:
  /// Throws SettingError.
  FlavorRouter(std::span<const Named<AccountConfig>> accounts, const Layout& layout);

  bool operator()(const JobRequest& request, const JobTraits& inherited, Job& job) const;

 private:
  const Layout& layout_;
  std::map<std::string, std::vector<PoolId>> flavors_;   ///< By tenant.
  std::vector<std::shared_ptr<const JobRoute>> routes_;  ///< By pool.
};

}  // namespace tenantsim
