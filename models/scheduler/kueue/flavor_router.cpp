#include "models/scheduler/kueue/flavor_router.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "models/workload/job_route.hpp"
#include "sim/error.hpp"

namespace tenantsim {

std::vector<PoolId> stated_flavors(const std::string& tenant, const KueueQueueConfig& config, const Layout& layout) {
  const auto pool_named = [&](const std::string& name, std::string_view key) {
    try {
      return layout.pool_named(name);
    } catch (const ValueError& error) {
      throw SettingError(fmt::format("tenants.{}.kueue.{}", tenant, key), error.what());
    }
  };
  for (const auto& [name, quotas] : config.pools) pool_named(name, "pools." + name);
  std::vector<PoolId> flavors;
  flavors.reserve(config.flavors.size());
  for (const std::string& name : config.flavors) flavors.push_back(pool_named(name, "flavors"));
  return flavors;
}

FlavorRouter::FlavorRouter(std::span<const Named<AccountConfig>> accounts, const Layout& layout) : layout_(layout) {
  for (const auto& [name, account] : accounts) {
    if (!account.kueue) continue;
    const std::vector<PoolId> flavors = stated_flavors(name, *account.kueue, layout);
    if (!flavors.empty()) flavors_.emplace(name, flavors);
  }
  for (const Pool& pool : layout.pools()) {
    JobRoute route{.nodes = NodeBits(to_index(layout.nodes())), .number = static_cast<int>(routes_.size())};
    route.nodes.set(to_index(pool.first_node), to_index(pool.nodes), true);
    routes_.push_back(std::make_shared<const JobRoute>(std::move(route)));
  }
}

bool FlavorRouter::operator()(const JobRequest& request, const JobTraits& /*inherited*/, Job& job) const {
  if (job.gpus == 0 && request.is_from_file()) return false;
  if (job.gpus == 0) throw SettingError("gpus", "a job without GPUs needs scheduler.slurm. Write 1 or more.");
  if (routes_.size() == 1 || !job.pins.empty() || job.reservation >= 0) return true;
  if (!request.pool.empty()) {
    job.route = routes_[job.pool.index()];
    return true;
  }
  const auto flavors = flavors_.find(request.tenant.empty() ? std::string(kDefaultTenant) : request.tenant);
  if (flavors == flavors_.end()) return true;
  const auto found = std::ranges::find_if(flavors->second, [&](PoolId pool) {
    return !request.node_count || (job.gpus - 1) / *request.node_count < layout_[pool].node.gpus;
  });
  job.pool = found == flavors->second.end() ? flavors->second.front() : *found;
  return true;
}

}  // namespace tenantsim
