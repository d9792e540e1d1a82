#include "engine/service_models.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "engine/scheduler_setup.hpp"
#include "models/collectives/plan.hpp"
#include "models/scheduler/state/inventory.hpp"
#include "models/workload/machines.hpp"

namespace tenantsim {
namespace {

const Pool& pool_of_service(const Inputs& inputs, const ServiceConfig& service) {
  try {
    return inputs.layout[inputs.layout.pool_or_first(service.pool)];
  } catch (const ValueError& error) {
    throw SettingError("pool", error.what());
  }
}

/// The ranks of the service's fixed replica that spans the most NVLink racks, if it spans more than it would in an
/// empty pool. Added replicas wait for a rack, as jobs do, but the fixed ones must take what earlier services have
/// left.
std::optional<std::vector<Rank>> ranks_of_split_replica(const Inputs& inputs, std::size_t number, const Pool& pool) {
  const int gpus = inputs.services[number].value.gpus;
  if (!pool.node.has_racks() || gpus <= pool.node.gpus) return std::nullopt;
  const auto racks_of = [&](const std::vector<Rank>& ranks) {
    std::set<int> racks;
    for (const Rank& rank : ranks) racks.insert(pool.domain_of(rank.node));
    return racks.size();
  };
  std::vector<std::string> tenants;
  tenants.reserve(inputs.services.size());
  for (const auto& [name, service] : inputs.services) tenants.push_back(service.tenant);
  std::optional<std::vector<Rank>> worst;
  try {
    const Inventory inventory(scheduler_setup(inputs, tenants, {}, 0));
    std::size_t most = racks_of(packed_ranks(pool, gpus, pool.node.gpus));
    for (const Allocation& replica : inventory.services()[number]) {
      std::vector<Rank> ranks = ranks_of(replica);
      if (racks_of(ranks) > most) most = racks_of(worst.emplace(std::move(ranks)));
    }
  } catch (const SettingError&) {
    return std::nullopt;  // Some service does not fit, which the scheduler will say.
  }
  return worst;
}

/// Times the collectives of engines on these ranks, with nothing else on the fabric.
class IdleEngineLinks {
 public:
  IdleEngineLinks(const Inputs& inputs, const Pool& pool, const GpuSpec& gpu, std::vector<Rank> ranks)
      : machine_(reference_machine(pool, gpu, pool.node.nic_rate)), ranks_(std::move(ranks)) {
    const Scenario& scenario = inputs.scenario;
    machine_.config = scenario.collectives;
    const bool crosses_fabric = pool.domain_of(ranks_.back().node) != pool.domain_of(ranks_.front().node);
    if (!crosses_fabric || !inputs.topology || !scenario.fabric.has_network()) return;
    links_.emplace(*inputs.topology, scenario.fabric.model(), 0);
    machine_ = machine_of(pool, gpu, scenario.collectives, *links_);
  }

  double seconds(Op op, int gpus, double bytes) {
    const auto [entry, added] = groups_.try_emplace(gpus);
    if (added) entry->second = groups_along(machine_, ranks_, {gpus});
    const Exchange exchange{op, bytes};
    if (!links_) return time_collectives(machine_, entry->second, {&exchange, 1}).seconds();
    const CollectivePlan plan = plan_collectives(machine_, entry->second, {&exchange, 1});
    return plan.transfer.sender_bytes > 0 ? plan.latency_s + links_->alone_s(plan.transfer) : plan.seconds();
  }

 private:
  std::optional<LinkMap> links_;
  Machine machine_;
  std::vector<Rank> ranks_;
  std::map<int, std::vector<Group>> groups_;
};

/// In its own pool, unless another is given.
ReplicaHardware hardware_of_replica(const Inputs& inputs, std::size_t number, const Pool* other = nullptr) {
  const ServiceConfig& service = inputs.services[number].value;
  const Pool& pool = other != nullptr ? *other : pool_of_service(inputs, service);
  if (service.gpus > pool.gpus()) throw SettingError("gpus", "its pool has no room for it. Give it fewer GPUs.");
  const GpuSpec& gpu = gpu_of(pool, inputs.scenario.gpus);
  const Named<GpuSpec>* reference = find_gpu(inputs.scenario.gpus, gpu_name(pool.reference()));
  const auto collectives = [&inputs, &pool, &gpu,
                            split = other != nullptr ? std::nullopt : ranks_of_split_replica(inputs, number, pool)](
                               int gpus) -> EngineCollectives {
    std::vector<Rank> ranks = split ? *split : packed_ranks(pool, gpus, pool.node.gpus);
    return [links = std::make_shared<IdleEngineLinks>(inputs, pool, gpu, std::move(ranks))](
               Op op, int size, double bytes) { return links->seconds(op, size, bytes); };
  };
  const NodeConfig& node = pool.node;
  const Rate pair_rate = node.nvlink_count() < node.gpus
                             ? node.pcie()
                             : Rate{node.gpu_link_rate.value_or(gpu.link_rate).bytes_per_s * node.link_share(2)};
  return {service.gpus,
          gpu,
          reference != nullptr ? reference->value : gpu,
          Rate{node.nic_rate.bytes_per_s * node.cards() / node.gpus},
          pair_rate,
          collectives};
}

/// Lays the added replicas out in each other pool that can run them.
void add_other_pools(const Inputs& inputs, const ServingConfig& service, std::size_t number, ServingPlan& plan) {
  const SchedulerConfig& scheduler = inputs.scenario.scheduler;
  if (!service.requests || !scheduler.changes_pools() || scheduler.slurm) return;
  for (std::size_t index = 0; index < inputs.layout.pools().size(); ++index) {
    const Pool& pool = inputs.layout.pools()[index];
    if (&pool == &pool_of_service(inputs, inputs.services[number].value)) continue;
    try {
      plan.add_pool(PoolId(index), inputs.service_setups[number].is_prefill, service, *service.requests,
                    hardware_of_replica(inputs, number, &pool));
    } catch (const SettingError&) {
      continue;  // No replica goes there.
    }
  }
}

}  // namespace

std::shared_ptr<const ServingPlan> plan_service(const Inputs& inputs, std::size_t number) {
  const ServingConfig& service = inputs.scenario.services[number].value;
  const ServiceSetup& setup = inputs.service_setups[number];
  const ReplicaHardware own = hardware_of_replica(inputs, number);
  std::optional<ReplicaHardware> prefill;
  bool on_one_nvlink = false;
  if (setup.prefill) {
    const ServiceConfig& other = inputs.services[*setup.prefill].value;
    prefill = within("prefill", [&] { return hardware_of_replica(inputs, *setup.prefill); });
    const Pool& pool = pool_of_service(inputs, service);
    on_one_nvlink = &pool == &pool_of_service(inputs, other) &&
                    std::int64_t{service.gpus} * service.replicas + std::int64_t{other.gpus} * other.replicas <=
                        pool.node.nvlink_count();
  }
  auto plan = std::make_shared<ServingPlan>(service, service.requests.value_or(RequestsConfig{}), setup.trace.get(),
                                            own, prefill ? &*prefill : nullptr, on_one_nvlink);
  add_other_pools(inputs, service, number, *plan);
  if (setup.prefill) add_other_pools(inputs, service, *setup.prefill, *plan);
  return plan;
}

CacheTraffic cache_traffic_of(const Inputs& inputs, std::size_t number, std::span<const Allocation* const> replicas,
                              std::span<const Allocation* const> prefill) {
  const auto& [name, service] = inputs.scenario.services[number];
  const ServingPlan* plan = inputs.service_setups[number].plan.get();
  const Bytes bytes = service.requests ? service.requests->kv_cache : Bytes{};
  CacheTraffic traffic;
  if (plan == nullptr) {
    traffic = caches_around_ring(replicas, inputs.layout, bytes);
  } else if (plan->has_prefill()) {
    const int gpus_each =
        std::min(plan->replicas().engine().model.tp, plan->replicas(/*prefill=*/true).engine().model.tp);
    traffic = caches_from_prefill(prefill, replicas, gpus_each, inputs.layout, bytes);
  }
  traffic.transfer.key = key_of(name);
  traffic.transfer.tenant = replicas.front()->tenant.index();
  return traffic;
}

}  // namespace tenantsim
