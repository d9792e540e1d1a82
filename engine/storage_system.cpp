#include "engine/storage_system.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "engine/tenant_tree.hpp"
#include "models/storage/checkpointer.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::vector<StorageOwner> owners_of(const Scenario& scenario, std::span<const std::string> tenants) {
  const TenantTree tree(scenario.tenants);
  std::vector<std::string> names(tenants.begin(), tenants.end());
  std::map<std::string, TenantId> ids;
  for (const std::string& name : names) ids.emplace(name, TenantId(ids.size()));
  std::vector<StorageOwner> owners;
  while (owners.size() < names.size()) {
    const std::string name = names[owners.size()];
    StorageOwner& owner = owners.emplace_back();
    for (const std::size_t entry : tree.above(name)) {
      const auto& [other, config] = scenario.tenants[entry];
      if (other == name) {
        owner = {config.storage};
        continue;
      }
      const auto [id, added] = ids.emplace(other, TenantId(ids.size()));
      if (added) names.push_back(other);
      owner.above = id->second;
      break;
    }
  }
  return owners;
}

}  // namespace

bool StorageSystem::is_needed(const Inputs& inputs, const JobList& jobs) {
  const auto moves_data = [&](const Job& job) {
    return job.io && (job.io->young || job.io->data_rate || inputs.checkpoint_bytes(job) > 0);
  };
  const auto has_requests = [](const Named<ServingConfig>& service) {
    return service.value.requests && service.value.requests->size.count > 0;
  };
  return inputs.scenario.faults.uses_planes() || std::ranges::any_of(inputs.scenario.services, has_requests) ||
         std::ranges::any_of(jobs, moves_data);
}

StorageSystem::StorageSystem(EventQueue& events, const Inputs& inputs, std::span<const std::string> tenants,
                             const TrafficPlan& traffic)
    : inputs_(inputs),
      owners_(owners_of(inputs.scenario, tenants)),
      streams_(events),
      planes_(inputs.scenario.planes, inputs.layout, inputs.scenario.converges() ? &*inputs.topology : nullptr,
              traffic.tenants.size() - 1, streams_),
      storage_(events, inputs.storage, owners_, inputs.layout, planes_) {}

Duration StorageSystem::young_interval(const Job& job) const {
  const Pool& pool = inputs_.layout[job.pool];
  const double bytes = inputs_.checkpoint_bytes(job);
  const double rate = inputs_.fault_sources().rate_for(job.gpus, pool);
  if (bytes == 0) {
    throw SettingError("workload",
                       fmt::format("the job {} uses Young's checkpoint interval, which needs the time of a checkpoint, "
                                   "but its checkpoints have no size. Give them a size or a size_per_gpu.",
                                   quote(job.name)));
  }
  if (rate == 0) {
    throw SettingError(
        "workload", fmt::format("the job {} uses Young's checkpoint interval, which needs a failure rate, but nothing "
                                "fails at random. Set faults.node_mtbf, or give a fixed interval with `every`.",
                                quote(job.name)));
  }
  const int writers = job.io->one_writer ? 1 : job.gpus;
  const int on_node = std::min(job.gpus, pool.node.gpus);
  CheckpointJob saver{0,
                      *job.io,
                      bytes,
                      {.nodes = {{NodeId(pool.first_node), static_cast<double>(std::min(writers, on_node)) / writers}},
                       .gpus = writers,
                       .tenant = job.tenant}};
  if (pool.node.memory) saver.host_memory = Bytes{pool.node.memory->count / pool.node.gpus * on_node};
  return std::max(kMicrosecond, saver.young_interval(storage_, 1 / rate));
}

void StorageSystem::time_checkpoints(JobList& jobs) const {
  const auto is_young = [](const JobSpec& spec) { return spec.io && spec.io->young; };
  if (std::ranges::none_of(jobs.packed(), [&](const PackedJob& job) { return is_young(*job.spec); })) return;
  jobs.edit_each([&](Job& job) {
    if (is_young(job)) job.checkpoint_every = young_interval(job);
  });
}

}  // namespace tenantsim
