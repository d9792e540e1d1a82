#include "io/scenario/unused/demands.hpp"

#include <map>
#include <set>

#include "engine/tenant_tree.hpp"
#include "models/scheduler/slurm/job_router.hpp"
#include "models/serving/serving_plan.hpp"

namespace tenantsim {
namespace {

std::vector<SampleJob> sample_jobs(const Inputs& inputs, std::span<const JobRequest> kinds) {
  const Scenario& scenario = inputs.scenario;
  WorkloadConfig config = scenario.workload;
  config.trace.emplace();
  const Trace others{.jobs = RequestList(std::vector(kinds.begin(), kinds.end()))};
  const Workload built = build_workload({config,
                                         inputs.tenants,
                                         &others,
                                         {},
                                         kNever,
                                         reservation_owners(scenario),
                                         {},
                                         scenario.gpus,
                                         scenario.gpu_sharing,
                                         true,
                                         job_routing(scenario.scheduler, inputs.layout)},
                                        inputs.layout, 0);

  std::map<std::string, std::size_t> listed;
  for (const JobRequest& job : config.jobs) listed.emplace(name_of(job, listed.size()), listed.size());
  const TenantTree tree(scenario.tenants);
  std::vector<SampleJob> sample;
  sample.reserve(built.jobs.size());
  for (Job job : built.jobs) {
    SampleJob one{.entries = tree.above(account_path(built.tenants[job.tenant.index()], job.project, job.user))};
    if (const auto position = listed.find(job.name); position != listed.end()) one.listed = position->second;
    one.crosses_nodes = scenario.fabric.has_network() &&
                        (job.spans_nodes(inputs.layout[job.pool]) || (job.gpus > 1 && jobs_change_pools(scenario)));
    one.has_checkpoint_size = inputs.checkpoint_bytes(job) > 0;
    one.job = std::move(job);
    sample.push_back(std::move(one));
  }
  return sample;
}

void find_preemption_causes(const Scenario& scenario, WorkloadDemands& demands) {
  std::set<std::string> accounts;
  std::set<std::size_t> entries;
  for (const SampleJob& one : demands.jobs) {
    accounts.insert(account_path(std::to_string(one.job.tenant.value()), one.job.project, one.job.user));
    entries.insert(one.entries.begin(), one.entries.end());
    demands.priorities_differ = demands.priorities_differ || one.job.priority != demands.jobs.front().job.priority;
  }
  const TenantTree tree(scenario.tenants);
  for (const auto& [name, service] : scenario.services) {
    if (!service.requests || (!service.grows() && !scenario.faults.any())) continue;
    demands.adds_replicas = true;
    for (const std::size_t entry : tree.above(service.tenant)) entries.insert(entry);
  }
  // A trace's users are accounts of their own, and the sample has only one of them for each kind of job.
  demands.has_several_accounts = accounts.size() > 1 || demands.adds_replicas ||
                                 demands.any([](const SampleJob& one) { return !one.listed && !one.job.user.empty(); });
  bool preempts_own = false;
  for (const std::size_t entry : entries) {
    const TenantConfig& tenant = scenario.tenants[entry].value;
    demands.has_floors = demands.has_floors || tenant.quota.floor > 0 ||
                         std::ranges::any_of(tenant.quota.pools, [](const auto& pool) { return pool.value.floor > 0; });
    preempts_own = preempts_own || tenant.rules.preempt_own.value_or(false);
  }
  const SchedulerConfig& scheduler = scenario.scheduler;
  const auto is_preemptive = [&](const Policy& policy) { return policy.preempts && has_policy(scenario, policy.name); };
  demands.preempts_with_notice =
      (demands.has_floors && demands.has_several_accounts) || scheduler.plugin || scheduler.kueue ||
      (scheduler.slurm && scheduler.slurm->preempt != "none") ||
      std::ranges::any_of(Registry<Policy>::all(), is_preemptive) ||
      ((scheduler.preemption.by_priority || preempts_own) && (demands.priorities_differ || demands.adds_replicas));
  demands.preempts = demands.preempts_with_notice || !scenario.reservations.empty() ||
                     demands.any([](const SampleJob& one) { return one.job.job_class == JobClass::kEmergency; }) ||
                     std::ranges::count(scenario.faults.events, "maintenance", &FaultEvent::kind) > 0;
}

void find_fault_effects(const FaultsConfig& faults, WorkloadDemands& demands) {
  const auto degrades = [](const FaultEvent& event) { return event.kind == "degrade" || event.kind == "slow"; };
  const auto breaks = [](const FaultEvent& event) { return event.targets_nodes() && event.kind != "maintenance"; };
  demands.has_slowdowns =
      faults.slow_node_mtbf || faults.slow_link_mtbf || std::ranges::any_of(faults.events, degrades);
  demands.breaks_nodes = faults.node_mtbf || faults.gpu_mtbf || faults.rack_mtbf || faults.slow_node_mtbf ||
                         faults.trace || std::ranges::any_of(faults.events, breaks);
}

}  // namespace

bool WorkloadDemands::writes(Tier tier) const {
  return any([&](const SampleJob& one) {
    return one.has_checkpoint_size &&
           (tier == Tier::kLocal ? one.job.io->mode == IoPlan::Mode::kStaged : one.job.io->tier == tier);
  });
}

bool WorkloadDemands::uses(Tier tier) const {
  return writes(tier) || any([&](const SampleJob& one) {
           return one.reads_data() &&
                  (tier == Tier::kLocal ? one.job.io->data_size.has_value() : one.job.io->data_tier == tier);
         });
}

bool has_policy(const Scenario& scenario, std::string_view policy) {
  return scenario.scheduler.policy == policy ||
         std::ranges::any_of(scenario.reservations, [&](const auto& entry) { return entry.value.policy == policy; });
}

bool jobs_change_pools(const Scenario& scenario) {
  return !scenario.scheduler.fallback.empty() || (scenario.scheduler.kueue && scenario.pools.size() > 1);
}

std::optional<WorkloadDemands> demands_of(const Inputs& inputs, std::span<const JobRequest> kinds) {
  const Scenario& scenario = inputs.scenario;
  WorkloadDemands demands;
  try {
    demands.jobs = sample_jobs(inputs, kinds);
  } catch (const InputError&) {
    return std::nullopt;
  }
  find_preemption_causes(scenario, demands);
  find_fault_effects(scenario.faults, demands);
  const auto moves_caches = [](const Named<ServingConfig>& service) {
    return service.value.requests && service.value.requests->kv_cache.count > 0;
  };
  const auto spans_nodes = [&](const ServiceSetup& service) {
    const ServiceConfig& config = inputs.services[to_index(&service - inputs.service_setups.data())].value;
    return service.plan && service.plan->replicas(service.is_prefill).engine().model.gpus() >
                               inputs.layout[inputs.layout.pool_or_first(config.pool)].node.gpus;
  };
  demands.has_traffic = std::ranges::any_of(inputs.service_setups, spans_nodes) || scenario.workload.has_flows() ||
                        scenario.converges() || std::ranges::any_of(scenario.services, moves_caches) ||
                        demands.any([](const SampleJob& one) { return one.crosses_nodes; });
  return demands;
}

}  // namespace tenantsim
