#include "models/scheduler/kueue/site.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "models/scheduler/kueue/config.hpp"
#include "models/scheduler/kueue/flavor_router.hpp"
#include "sim/error.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kGpuResource = 0;
constexpr std::size_t kCpuResource = 1;
constexpr std::size_t kMemoryResource = 2;

std::int64_t quota_units(double cpus) { return std::llround(cpus * 1000); }
std::int64_t quota_units(Bytes memory) { return memory.count; }
std::int64_t gpu_quota_units(int gpus) { return std::int64_t{gpus} * GpuPart::kWhole; }

template <class Amount>
std::optional<ColumnQuota> in_quota_units(const std::optional<KueueHostQuota<Amount>>& stated) {
  if (!stated) return std::nullopt;
  ColumnQuota quota{quota_units(stated->nominal)};
  if (stated->borrowing_limit) quota.borrowing_limit = quota_units(*stated->borrowing_limit);
  if (stated->lending_limit) quota.lending_limit = quota_units(*stated->lending_limit);
  return quota;
}

class KueueSiteBuilder {
 public:
  explicit KueueSiteBuilder(const SchedulerState& state)
      : state_(state), layout_(state.setup.layout), columns_(layout_.pools().size()) {
    for (const auto& [name, config] : state.setup.accounts) configs_.emplace(name, &config);
  }

  KueueSite build() {
    for (std::size_t resource = 0; resource < kQuotaResources; ++resource) add_columns(resource);
    const QuotaNodeId cluster = add_node({}, false);
    for (std::size_t pool = 0; pool < columns_.size(); ++pool)
      quota(cluster, columns_[pool][kGpuResource]).nominal += gpu_quota_units(state_.accounts().capacity(PoolId(pool)));
    for (const AccountId id : state_.accounts().roots()) add_top_level(state_.accounts()[id], cluster);

    std::vector<KueueSite::Tenant> tenants;
    tenants.reserve(state_.setup.tenants.size());
    for (const std::string& name : state_.setup.tenants) {
      const auto found = tenants_.find(name);
      tenants.push_back(found != tenants_.end() ? found->second : KueueSite::Tenant{add_node(cluster, true)});
      // A cohort's own jobs wait in a queue of its own, which has no quota.
      QuotaNodeId& queue = tenants.back().queue;
      if (nodes_[queue.index()].is_queue) continue;
      const QuotaNodeId cohort = std::exchange(queue, add_node(queue, true));
      policies_.back() = policies_[cohort.index()];
    }
    const KueueConfig& config = *state_.config().kueue;
    std::optional<FairSharingRules> fair_sharing;
    if (config.fair_sharing)
      fair_sharing = {config.fair_preemption != "initial-share", config.fair_preemption != "final-share"};
    return {{{std::move(nodes_), resources_}, std::move(policies_), std::move(columns_), fair_sharing},
            std::move(tenants)};
  }

 private:
  /// A tenant's quota of a resource other than GPUs, for a pool or (if that is invalid) for all pools together.
  std::optional<ColumnQuota> host_quota(const AccountConfig& config, std::size_t resource, PoolId pool) const {
    const KueueHostQuotas* quotas = pool.valid() ? nullptr : config.kueue.get();
    for (std::size_t i = 0; config.kueue && pool.valid() && i < config.kueue->pools.size(); ++i) {
      if (config.kueue->pools[i].name == layout_[pool].name) quotas = &config.kueue->pools[i].value;
    }
    if (quotas == nullptr) return std::nullopt;
    return resource == kCpuResource ? in_quota_units(quotas->cpus) : in_quota_units(quotas->memory);
  }

  bool has_quota(const AccountConfig& config, std::size_t resource, PoolId pool) const {
    if (resource != kGpuResource) return host_quota(config, resource, pool).has_value();
    if (!pool.valid()) return config.quota.floor > 0;
    return std::ranges::any_of(config.quota.pools, [&](const Named<Caps>& caps) {
      return caps.name == layout_[pool].name && caps.value.floor > 0;
    });
  }

  /// A resource has a column for each pool if its quotas are given by pool, and otherwise one for all.
  void add_columns(std::size_t resource) {
    std::string by_pool;
    std::string for_all;
    for (const auto& [name, config] : configs_) {
      if (name.find('/') != std::string::npos) continue;
      if (has_quota(*config, resource, {})) for_all = name;
      for (std::size_t pool = 0; pool < columns_.size(); ++pool) {
        if (has_quota(*config, resource, PoolId(pool))) by_pool = name;
      }
    }
    if (!by_pool.empty() && !for_all.empty() && columns_.size() > 1) {
      constexpr std::array<std::string_view, kQuotaResources> kKeys{"quota.floor", "kueue.cpus", "kueue.memory"};
      throw SettingError(fmt::format("tenants.{}.{}", for_all, kKeys[resource]),
                         fmt::format("this is for all pools together, but tenants.{} has one for a single pool, and "
                                     "Kueue cannot have both. Move it under `pools`.",
                                     by_pool));
    }
    const bool is_by_pool = resource == kGpuResource ? for_all.empty() : !by_pool.empty();
    for (std::size_t pool = 0; pool < columns_.size(); ++pool) {
      if (is_by_pool || pool == 0) {
        resources_.push_back(resource);
        pools_.push_back(is_by_pool || columns_.size() == 1 ? PoolId(pool) : PoolId());
      }
      columns_[pool][resource] = resources_.size() - 1;
    }
  }

  QuotaNodeId add_node(QuotaNodeId parent, bool is_queue) {
    nodes_.push_back({.parent = parent, .is_queue = is_queue, .quotas = std::vector<ColumnQuota>(resources_.size())});
    policies_.emplace_back();
    return QuotaNodeId(nodes_.size() - 1);
  }

  ColumnQuota& quota(QuotaNodeId id, std::size_t column) { return nodes_[id.index()].quotas[column]; }

  void find_members(const Account& account, std::vector<const Account*>& members) const {
    for (const AccountId id : account.children) {
      if (const Account& child = state_.accounts()[id]; child.is_tenant) {
        members.push_back(&child);
      } else {
        find_members(child, members);
      }
    }
  }

  /// Returns its floor in each column of GPUs, which includes the floors below it.
  std::vector<int> add_tenant(const Account& account, QuotaNodeId parent) {
    std::vector<const Account*> members;
    find_members(account, members);
    const QuotaNodeId id = add_node(parent, members.empty());
    nodes_.back().weight = account.share;
    const auto stated = configs_.find(account.name);
    const AccountConfig& config = stated != configs_.end() ? *stated->second : no_config_;
    policies_.back() = policy_of(account, config);
    tenants_[account.name] = {id, add_host_quotas(id, config, kCpuResource),
                              add_host_quotas(id, config, kMemoryResource)};

    std::vector<int> floors(to_index(std::ranges::count(resources_, kGpuResource)));
    for (const Account* member : members)
      std::ranges::transform(floors, add_tenant(*member, id), floors.begin(), std::plus());
    for (std::size_t column = 0; column < floors.size(); ++column)
      floors[column] = add_gpu_quota(quota(id, column), account, pools_[column], floors[column]);
    return floors;
  }

  /// Returns the floor.
  int add_gpu_quota(ColumnQuota& into, const Account& account, PoolId pool, int floors_below) const {
    int floor = floors_below;
    int most = kMaxDevices;
    for (const Cap& cap : account.caps) {
      if (cap.pool != pool && columns_.size() > 1) continue;
      floor = std::max(floor, cap.floor);
      most = std::min(most, cap.most());
      if (cap.unlent() > 0) into.lending_limit = gpu_quota_units(cap.floor - cap.unlent());
    }
    into.nominal = gpu_quota_units(floor - floors_below);
    if (most < kMaxDevices) into.borrowing_limit = gpu_quota_units(std::max(0, most - floor));
    return floor;
  }

  /// Returns whether it has any.
  bool add_host_quotas(QuotaNodeId id, const AccountConfig& config, std::size_t resource) {
    bool any = false;
    for (std::size_t column = 0; column < resources_.size(); ++column) {
      if (resources_[column] != resource) continue;
      std::optional<ColumnQuota> stated = host_quota(config, resource, pools_[column]);
      if (!stated) stated = host_quota(config, resource, {});
      quota(id, column) = stated.value_or(ColumnQuota{});
      any = any || stated;
    }
    return any;
  }

  void add_top_level(const Account& account, QuotaNodeId cluster) {
    const QuotaNodeId id(nodes_.size());
    const std::vector<int> floors = add_tenant(account, {});
    const std::span<ColumnQuota> quotas = nodes_[id.index()].quotas;
    if (std::ranges::all_of(quotas.first(floors.size()),
                            [](const ColumnQuota& gpus) { return gpus.borrowing_limit == 0; }))
      return;
    nodes_[id.index()].parent = cluster;
    for (std::size_t column = 0; column < floors.size(); ++column)
      quota(cluster, column).nominal -= gpu_quota_units(floors[column]);
  }

  ClusterQueuePolicy policy_of(const Account& account, const AccountConfig& config) const {
    const KueueQueueConfig own = config.kueue ? *config.kueue : KueueQueueConfig{};
    ClusterQueuePolicy policy{.is_strict = account.is_strict(),
                              .is_stopped = own.stopped,
                              .within_cohort = VictimPolicy::kAny,
                              .preempts_to_borrow = own.preempt_to_borrow,
                              .max_priority_threshold = own.max_priority_threshold,
                              .stops_at_borrowing = own.when_can_borrow == "stop",
                              .stops_at_preemption = own.when_can_preempt == "stop",
                              .prefers_borrowing = own.prefer == "borrowing",
                              .flavors = stated_flavors(account.name, own, layout_)};
    if (account.rules.preempt_own.value_or(false))
      policy.within_queue = own.preempt_newer ? VictimPolicy::kLowerOrNewer : VictimPolicy::kLowerPriority;
    if (account.rules.reclaim == "never") policy.within_cohort = VictimPolicy::kNone;
    if (account.rules.reclaim == "lower-priority") policy.within_cohort = VictimPolicy::kLowerPriority;
    return policy;
  }

  const SchedulerState& state_;
  const Layout& layout_;
  const AccountConfig no_config_;
  std::map<std::string, const AccountConfig*> configs_;
  std::vector<KueueCache::Columns> columns_;  ///< By pool. Those of GPUs come first.
  std::vector<std::size_t> resources_;        ///< By column.
  std::vector<PoolId> pools_;                 ///< By column. Invalid for one that is for several pools.
  std::vector<QuotaNode> nodes_;
  std::vector<ClusterQueuePolicy> policies_;
  std::map<std::string, KueueSite::Tenant> tenants_;
};

}  // namespace

KueueWorkload KueueSite::workload_of(const Job& job) const {
  const Tenant& tenant = tenants[job.tenant.index()];
  KueueWorkload workload{job.id, tenant.queue, job.priority, job.submit};
  workload.request[kGpuResource] = job.part ? job.part.size : gpu_quota_units(job.gpus);
  if (tenant.counts_cpus && job.host.cpus > 0) workload.request[kCpuResource] = quota_units(job.host.cpus * job.gpus);
  if (tenant.counts_memory && job.host.memory_bytes > 0)
    workload.request[kMemoryResource] = std::llround(job.host.memory_bytes * job.gpus);
  return workload;
}

KueueSite make_kueue_site(const SchedulerState& state) { return KueueSiteBuilder(state).build(); }

}  // namespace tenantsim
