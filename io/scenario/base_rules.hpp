#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/scenario.hpp"
#include "models/scheduler/slurm/config.hpp"

namespace tenantsim {

/// Slurm's partitions and limits, and Kueue's quotas as the scenario's file has them. Where overrides change one, the
/// keys that depend on it follow.
class BaseRules {
 public:
  /// Call it before the overrides are applied.
  explicit BaseRules(const Scenario& scenario);

  /// Sets rejects_logged_jobs for each partition whose rules of access have changed, unless that is stated.
  void enforce_changed_access(Scenario& scenario) const;
  /// Likewise for each QOS and association with a limit that is new or lower.
  void enforce_lowered_limits(Scenario& scenario) const;
  /// Under Kueue, a cohort's floor and the ceiling of a tenant without a parent are sums of nominal quotas. They move
  /// with the floors that they sum, unless they are overridden too.
  void follow_changed_floors(Scenario& scenario, const Overrides& overrides) const;

 private:
  std::vector<Named<PartitionConfig>> partitions_;
  std::map<std::string, QosConfig> qos_;
  std::map<std::string, SlurmLimits> associations_;
  std::vector<Named<TenantConfig>> kueue_tenants_;
};

}  // namespace tenantsim
