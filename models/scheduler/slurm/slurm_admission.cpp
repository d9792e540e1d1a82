#include "models/scheduler/slurm/slurm_admission.hpp"

#include <algorithm>

namespace tenantsim {

std::vector<int> SlurmAdmission::partitions_of(const Job& job) const {
  if (job.route) return job.route->partitions;
  const std::vector<SlurmPartition>& all = slurm_.site.partitions();
  const auto has_pool = [&](const SlurmPartition& partition) {
    return partition.members.intersects(slurm_.site.nodes_of(job.pool));
  };
  return {static_cast<int>(std::ranges::find_if(all, has_pool) - all.begin())};
}

const SlurmAdmission::CachedNodes& SlurmAdmission::cached_nodes(const Job& job, int partition) {
  const SlurmSite& site = slurm_.site;
  CachedNodes& cached = nodes_[{job.route ? job.route->number : -1 - job.pool.value(), partition}];
  if (std::exchange(cached.generation, generation_) == generation_) return cached;
  cached.nodes = job.route ? job.route->nodes & site.partitions()[to_index(partition)].members
                           : site.nodes_of(job.pool) - site.drained();
  cached.pools.clear();
  cached.capacity.clear();
  for (const FreeNodes& capacity : slurm_.state.inventory.capacity()) {
    const PoolId pool(&capacity - slurm_.state.inventory.capacity().data());
    if (!cached.nodes.intersects(site.nodes_of(pool))) continue;
    cached.pools.push_back(pool);
    cached.capacity.push_back(capacity.only([&](NodeId node) { return cached.nodes[node.index()]; }));
  }
  return cached;
}

bool SlurmAdmission::was_accepted_in(const Job& job, const SlurmPartition& partition) const {
  return job.route->was_accepted && &partition == &slurm_.site.partitions()[to_index(job.route->partitions.front())];
}

std::optional<std::string> SlurmAdmission::access_refusal(const JobEntry& entry,
                                                          const SlurmPartition& partition) const {
  const Job& job = *entry.job;
  const Accounts& accounts = slurm_.state.accounts();
  const auto has_account = [&](const std::vector<std::string>& names) {
    AccountId id = entry.account;
    while (id.valid() && std::ranges::count(names, accounts[id].name) == 0) id = accounts[id].parent;
    return id.valid();
  };
  const auto has_qos = [&](const std::vector<std::string>& names) {
    return std::ranges::any_of(
        names, [&](const std::string& name) { return position_of_name(slurm_.site.qos(), name) == job.route->qos; });
  };
  if (was_accepted_in(job, partition)) return std::nullopt;
  if (!partition.up) return "is not up";
  if ((!partition.allow_accounts.empty() && !has_account(partition.allow_accounts)) ||
      has_account(partition.deny_accounts))
    return "is closed to its account";
  if ((!partition.allow_qos.empty() && !has_qos(partition.allow_qos)) || has_qos(partition.deny_qos))
    return "is closed to its QOS";
  // An administrator may have raised the limit of a job that really ran.
  if (job.states_limit && !job.recorded_wait && job.limit > partition.max_time.value_or(kNever))
    return "has a max_time below its time limit";
  return std::nullopt;
}

std::optional<std::string> SlurmAdmission::pool_refusal(const JobEntry& entry, int partition, PoolId pool,
                                                        const FreeNodes& capacity) {
  const SchedulerState& state = slurm_.state;
  const Job& job = *entry.job;
  const SlurmPartition& config = slurm_.site.partitions()[to_index(partition)];
  const int nodes = nodes_needed(job, state.setup.layout[pool]);
  if (job.route && !was_accepted_in(job, config) &&
      (nodes > config.max_nodes.value_or(kMaxNodes) || nodes < config.min_nodes.value_or(0))) {
    return fmt::format("needs {}, and the partition {} allows {} to {}", counted(nodes, "node"), config.name,
                       config.min_nodes.value_or(1),
                       config.max_nodes.value_or(static_cast<int>(config.members.count())));
  }
  if (std::optional<std::string> reason = refusal_in_pool(state, state.queues.queue_for(job, pool), entry, pool))
    return reason;
  if (job.gpus == 0 ? nodes > state.setup.layout[pool].nodes - capacity.count_with(0) : !job.fits(capacity)) {
    return fmt::format("needs more nodes than the partition {} has of its kind{}", config.name,
                       slurm_.site.drained().any() ? ", beside those that are drained" : "");
  }
  const NodeBits& members = nodes_of(job, partition).nodes;
  if (!state.inventory.services().empty() && !state.inventory.can_ever_hold(job, pool, &members))
    return fmt::format("needs more nodes of the partition {} than the services leave it", config.name);
  const NodeScope scope = state.queues.queue_for(job, pool).scope.in_partition(&members);
  if (!state.selector.can_get_segments(scope, job, pool))
    return fmt::format("needs segments for which the NVLink racks of the partition {} never have room", config.name);
  return slurm_.limits.refusal(slurm_.limits.limits_of(entry, partition), entry, pool);
}

std::vector<PoolId> SlurmAdmission::pools_that_refuse(const JobEntry& entry, int partition) {
  const CachedNodes& where = cached_nodes(*entry.job, partition);
  std::vector<PoolId> pools;
  // With several partitions, it may be another that has admitted the job to its home.
  const PoolId admitted = partitions_of(*entry.job).size() == 1 ? entry.home : PoolId();
  for (std::size_t i = 0; where.pools.size() > 1 && i < where.pools.size(); ++i) {
    if (where.pools[i] != admitted && pool_refusal(entry, partition, where.pools[i], where.capacity[i]))
      pools.push_back(where.pools[i]);
  }
  if (pools.size() == where.pools.size()) pools.clear();
  return pools;
}

AdmissionResult SlurmAdmission::check(const JobEntry& entry, int partition) {
  const Job& job = *entry.job;
  if (job.refusal) return {job.pool, *job.refusal};
  const SlurmPartition& config = slurm_.site.partitions()[to_index(partition)];
  if (const std::optional<std::string> reason = job.route ? access_refusal(entry, config) : std::nullopt)
    return {job.pool, fmt::format("is in the partition {}, which {}", config.name, *reason)};
  const CachedNodes& where = cached_nodes(job, partition);
  std::optional<std::string> first_reason;
  for (std::size_t i = 0; i < where.pools.size(); ++i) {
    std::optional<std::string> reason = pool_refusal(entry, partition, where.pools[i], where.capacity[i]);
    if (!reason) return {where.pools[i]};
    if (!first_reason) first_reason = std::move(reason);
  }
  return {job.pool, first_reason.value_or(fmt::format(
                        "is in the partition {}, which has no node of its kind that is not drained", config.name))};
}

}  // namespace tenantsim
