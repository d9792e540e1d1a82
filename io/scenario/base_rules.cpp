#include "io/scenario/base_rules.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "engine/tenant_tree.hpp"

namespace tenantsim {
namespace {

bool is_overridden(const Overrides& overrides, const std::string& key) {
  return std::ranges::count(overrides, key, &Override::key) > 0;
}

auto access_rules_of(const PartitionConfig& own) {
  return std::tie(own.up, own.allow_accounts, own.deny_accounts, own.allow_qos, own.deny_qos, own.min_nodes,
                  own.max_nodes, own.qos);
}

template <class Amount>
bool is_lower_limit(const std::optional<Amount>& now, const std::optional<Amount>& before) {
  return now && (!before || *now < *before);
}

bool has_lower_limit(const JobLimit& now, const JobLimit& before) {
  const auto is_lower = [&](const Named<int>& type) {
    const auto stated = std::ranges::find(before.gpu_types, type.name, &Named<int>::name);
    return stated == before.gpu_types.end() || type.value < stated->value;
  };
  return is_lower_limit(now.gpus, before.gpus) || is_lower_limit(now.cpus, before.cpus) ||
         is_lower_limit(now.memory, before.memory) || is_lower_limit(now.nodes, before.nodes) ||
         std::ranges::any_of(now.gpu_types, is_lower);
}

/// A number of jobs can reject one only if it is 0.
bool has_lower_limit(const GroupLimit& now, const GroupLimit& before) {
  return has_lower_limit(static_cast<const JobLimit&>(now), before) || (now.jobs == 0 && before.jobs != 0) ||
         is_lower_limit(now.running_gpu_hours, before.running_gpu_hours);
}

bool has_lower_limit(const SlurmLimits& now, const SlurmLimits& before) {
  return has_lower_limit(now.total, before.total) || has_lower_limit(now.per_user, before.per_user) ||
         has_lower_limit(now.per_job, before.per_job);
}

/// For one pool, or with an empty name for all. It may be null.
template <class Tenant>
auto caps_in_pool(Tenant& tenant, const std::string& pool) -> decltype(&tenant.quota.pools.front().value) {
  if (pool.empty()) return &tenant.quota;
  const auto own = std::ranges::find(tenant.quota.pools, pool, &Named<Caps>::name);
  return own == tenant.quota.pools.end() ? nullptr : &own->value;
}

/// The entries with each cohort after all its members.
std::vector<std::size_t> members_before_cohorts(const std::vector<Named<TenantConfig>>& tenants,
                                                const TenantTree& tree) {
  std::multimap<std::size_t, std::size_t, std::greater<>> by_depth;
  for (std::size_t entry = 0; entry < tenants.size(); ++entry) {
    if (!is_project_or_user(tenants[entry].name)) by_depth.emplace(tree.above(tenants[entry].name).size(), entry);
  }
  std::vector<std::size_t> order;
  order.reserve(by_depth.size());
  for (const auto& [depth, entry] : by_depth) order.push_back(entry);
  return order;
}

/// A tenant's quota in one pool, before the overrides.
struct StatedQuota {
  Caps caps;
  int floors_below = 0;

  int nominal() const { return std::max(caps.floor, floors_below); }
};

std::map<std::string, StatedQuota> stated_quotas(const std::vector<Named<TenantConfig>>& tenants,
                                                 const std::string& pool) {
  const TenantTree tree(tenants);
  std::map<std::string, StatedQuota> quotas;
  for (const std::size_t entry : members_before_cohorts(tenants, tree)) {
    StatedQuota& own = quotas[tenants[entry].name];
    if (const Caps* caps = caps_in_pool(tenants[entry].value, pool)) own.caps = *caps;
    if (const auto parent = tree.parent(entry)) {
      int& sum = quotas[tenants[*parent].name].floors_below;
      sum = std::min(kMaxDevices, sum + own.nominal());
    }
  }
  return quotas;
}

void follow_floors_in_pool(std::vector<Named<TenantConfig>>& tenants, const std::map<std::string, StatedQuota>& stated,
                           const std::string& pool, const Overrides& overrides) {
  const TenantTree tree(tenants);
  std::vector<int> floors_below(tenants.size());
  for (const std::size_t entry : members_before_cohorts(tenants, tree)) {
    Caps none;
    Caps* found = caps_in_pool(tenants[entry].value, pool);
    Caps& caps = found != nullptr ? *found : none;
    const std::string key =
        fmt::format("tenants.{}.quota.{}", tenants[entry].name, pool.empty() ? "" : "pools." + pool + '.');
    const StatedQuota before = stated.contains(tenants[entry].name) ? stated.at(tenants[entry].name) : StatedQuota{};
    if (caps.floor > 0 && caps.floor == before.caps.floor && !is_overridden(overrides, key + "floor"))
      caps.floor = std::clamp(caps.floor + floors_below[entry] - before.floors_below, 0, kMaxDevices);
    const int nominal = std::max(caps.floor, floors_below[entry]);
    if (const auto parent = tree.parent(entry)) {
      floors_below[*parent] = std::min(kMaxDevices, floors_below[*parent] + nominal);
    } else if (before.caps.ceiling == before.nominal() && caps.ceiling == before.caps.ceiling &&
               !is_overridden(overrides, key + "ceiling")) {
      caps.ceiling = nominal;
    }
  }
}

}  // namespace

BaseRules::BaseRules(const Scenario& scenario) {
  if (scenario.scheduler.slurm) {
    partitions_ = scenario.scheduler.slurm->partitions;
    for (const auto& [name, qos] : scenario.scheduler.slurm->qos) qos_.emplace(name, qos);
  }
  for (const auto& [name, tenant] : scenario.tenants) {
    if (tenant.slurm) associations_.emplace(name, static_cast<const SlurmLimits&>(*tenant.slurm));
  }
  if (!scenario.scheduler.kueue) return;
  for (const auto& [name, tenant] : scenario.tenants) {
    kueue_tenants_.push_back({name, {}});
    kueue_tenants_.back().value.parent = tenant.parent;
    kueue_tenants_.back().value.quota = tenant.quota;
  }
}

void BaseRules::enforce_changed_access(Scenario& scenario) const {
  if (!scenario.scheduler.slurm) return;
  const PartitionConfig open;
  for (auto& [name, partition] : scenario.scheduler.slurm->partitions) {
    const auto stated = std::ranges::find(partitions_, name, &Named<PartitionConfig>::name);
    if (access_rules_of(partition) != access_rules_of(stated == partitions_.end() ? open : stated->value) &&
        !partition.rejects_logged_jobs.has_value())
      partition.rejects_logged_jobs = true;
  }
}

void BaseRules::enforce_lowered_limits(Scenario& scenario) const {
  if (!scenario.scheduler.slurm) return;
  const auto enforce = [](SlurmLimits& limits) {
    limits.rejects_logged_jobs = limits.rejects_logged_jobs.value_or(true);
  };
  const QosConfig unlimited;
  for (auto& [name, qos] : scenario.scheduler.slurm->qos) {
    const QosConfig& stated = qos_.contains(name) ? qos_.at(name) : unlimited;
    if (has_lower_limit(qos, stated) || has_lower_limit(qos.per_account, stated.per_account)) enforce(qos);
  }
  for (auto& [name, tenant] : scenario.tenants) {
    const auto stated = associations_.find(name);
    if (tenant.slurm && has_lower_limit(*tenant.slurm, stated == associations_.end() ? unlimited : stated->second))
      enforce(*tenant.slurm);
  }
}

void BaseRules::follow_changed_floors(Scenario& scenario, const Overrides& overrides) const {
  if (kueue_tenants_.empty() || overrides.empty()) return;
  std::set<std::string> pools{""};
  for (const auto& [name, pool] : scenario.pools) pools.insert(name);
  for (const std::string& pool : pools)
    follow_floors_in_pool(scenario.tenants, stated_quotas(kueue_tenants_, pool), pool, overrides);
}

}  // namespace tenantsim
