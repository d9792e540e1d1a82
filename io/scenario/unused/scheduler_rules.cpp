#include <algorithm>

#include "io/scenario/unused/rules.hpp"
#include "models/scheduler/kueue/config.hpp"

namespace tenantsim {
namespace {

bool is_capped(const Quota& quota) { return quota.most() < kMaxDevices || !quota.pools.empty(); }

bool has_jobs_in(const UnusedRules& rules, const std::string& pool) {
  return rules.demands.any([&](const SampleJob& one) { return rules.inputs.layout[one.job.pool].name == pool; });
}

bool weighs_usage(const Scenario& scenario) {
  return has_policy(scenario, "fair-share") ||
         (has_policy(scenario, "multifactor") && scenario.scheduler.multifactor.fair_share > 0);
}

}  // namespace

void note_unused_scheduler(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  const WorkloadDemands& demands = rules.demands;
  const SchedulerConfig& config = scenario.scheduler;
  const bool by_plugin = config.plugin.has_value();
  rules.unused_unless(by_plugin || weighs_usage(scenario), "the policy does not consider past usage", "scheduler",
                      {"half_life"});
  rules.unused_unless(demands.any([](const SampleJob& one) { return one.goes_idle(); }),
                      "no job is interactive with an idle_after", "scheduler", {"idle_timeout"});
  rules.unused_unless(demands.has_floors, "no tenant with jobs has a floor", "scheduler", {"reclaim_after"});
  const bool ranks = demands.priorities_differ || demands.adds_replicas;
  rules.unused_unless(ranks, "all jobs have the same priority", "scheduler",
                      {"preemption.by_priority", "multifactor.max_priority"});
  // An import states Slurm's weight of 0, which is not the default.
  rules.unused_unless(ranks || (config.slurm && config.multifactor.priority == 0), "all jobs have the same priority",
                      "scheduler", {"multifactor.priority"});
  rules.unused_unless(demands.preempts, "no floor, policy, priority, emergency or reservation preempts a job",
                      "scheduler.preemption", {"grace", "cost", "min_run", "victims", "progress"});
  rules.unused_unless(demands.preempts_with_notice, "emergencies, reservations and maintenance preempt without notice",
                      "scheduler.preemption", {"grace", "min_run"});
  rules.unused_unless(demands.any([](const SampleJob& one) { return one.job.states_limit; }), "no job states a limit",
                      "scheduler", {"enforce_limits"});
  const bool backfills = config.backfill
                             ? config.backfill != "none"
                             : config.slurm || Registry<Policy>::get(config.policy).backfill != Backfill::kNone;
  rules.unused_unless(backfills || by_plugin || !scenario.reservations.empty(), "there is no backfill", "scheduler",
                      {"backfill_depth"});
  const bool queues = demands.jobs.size() > 1 || demands.adds_replicas || scenario.workload.backlog ||
                      demands.any([](const SampleJob& one) { return !one.listed; });
  rules.unused_unless(queues, "there is only one job", "scheduler", {"policy", "backfill", "backfill_depth"});
  rules.unused_in_tenants({"strict_order"}, "there is only one job", [&](std::size_t) { return queues; });
  rules.unused_unless(rules.inputs.layout.nodes() > 1, "there is one node", "scheduler", {"placement"});
  rules.unused_unless(
      std::ranges::any_of(scenario.tenants, [](const auto& entry) { return is_capped(entry.value.quota); }),
      "no tenant has a ceiling", "scheduler", {"overtake_at_ceiling"});
  for (const auto& [pool, other] : config.fallback) {
    const auto falls_back_here = [&, &own = pool](const auto& entry) { return entry.value == own; };
    rules.unused_unless(
        has_jobs_in(rules, pool) || demands.adds_replicas || std::ranges::any_of(config.fallback, falls_back_here),
        "no job waits in that pool", "scheduler.fallback", {pool});
  }
  const auto has_part = [](const SampleJob& one) { return one.job.fraction < 1; };
  rules.unused_unless(demands.any(has_part), "no job takes a fraction of a GPU", "gpu_sharing",
                      {"mode", "interference", "switch_cost"});
  rules.unused_unless(demands.any([](const SampleJob& one) { return one.job.part.is_mig(); }),
                      "no job takes a MIG instance", "gpu_sharing", {"reconfigure"});
}

void note_unused_tenants(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  const WorkloadDemands& demands = rules.demands;
  const bool by_plugin = scenario.scheduler.plugin.has_value();
  rules.unused_in_tenants(
      {"comm", "training", "jobs", "strict_order", "preempt_own", "reclaim"}, "it has no jobs", [&](std::size_t entry) {
        return rules.has_job(entry) || (demands.adds_replicas && rules.owns_any(entry, scenario.services));
      });
  rules.unused_in_tenants({"quota"}, "nothing uses GPUs", [&](std::size_t) { return rules.allocates_gpus(); });
  rules.unused_in_tenants({"share"}, "the policy ignores shares, so it affects only the fairness index",
                          [&](std::size_t) {
                            if (scenario.scheduler.kueue) return scenario.scheduler.kueue->fair_sharing;
                            return by_plugin || weighs_usage(scenario) || has_policy(scenario, "drf");
                          });
  rules.unused_in_tenants({"share", "isolation"}, "no other tenant has work", [&](std::size_t) {
    return demands.has_several_accounts || !scenario.services.empty() || !scenario.reservations.empty();
  });
  rules.unused_in_tenants({"quota.lending_limit"}, "no other tenant has jobs",
                          [&](std::size_t) { return demands.has_several_accounts; });
  rules.unused_in_tenants({"reclaim"}, "no tenant with jobs has a floor",
                          [&](std::size_t) { return demands.has_floors; });
  rules.unused_in_tenants({"preempt_own"}, "all jobs have the same priority", [&](std::size_t entry) {
    const std::shared_ptr<KueueQueueConfig>& kueue = scenario.tenants[entry].value.kueue;
    return demands.priorities_differ || demands.adds_replicas || (kueue && kueue->preempt_newer);
  });
  rules.unused_in_tenants({"quota.max_reservation"}, "it has no reservation",
                          [&](std::size_t entry) { return rules.owns_any(entry, scenario.reservations); });
  rules.unused_in_tenants(
      {"storage"}, "none of its jobs has a dataset, or checkpoints with a size", [&](std::size_t entry) {
        return rules.has_job(entry, [](const SampleJob& one) { return one.has_checkpoint_size || one.reads_data(); });
      });
  rules.unused_in_tenants({"storage.volume", "storage.write_limit"}, "none of its jobs has checkpoints with a size",
                          [&](std::size_t entry) {
                            return rules.has_job(entry, [](const SampleJob& one) { return one.has_checkpoint_size; });
                          });
  rules.unused_in_tenants(
      {"storage.read_limit"}, "none of its jobs reads a dataset or a checkpoint", [&](std::size_t entry) {
        return rules.has_job(entry,
                             [&](const SampleJob& one) { return one.reads_data() || demands.stops_jobs(scenario); });
      });
  rules.unused_in_tenants({"network"}, "it sends nothing between nodes", [&](std::size_t entry) {
    return scenario.workload.has_flows() || rules.owns_any(entry, scenario.services) ||
           rules.has_job(entry, [](const SampleJob& one) { return one.crosses_nodes; });
  });
  for (const Pool& pool : rules.inputs.layout.pools()) {
    const std::string key = "quota.pools." + pool.name;
    rules.unused_in_tenants({key}, "no job runs in that pool", [&](std::size_t) {
      return has_jobs_in(rules, pool.name) || demands.adds_replicas || jobs_change_pools(scenario);
    });
  }
  rules.unused_unless(rules.allocates_gpus(), "nothing uses GPUs", "", {"prices"});
  const auto has_budget = [](const Named<TenantConfig>& entry) { return entry.value.quota.budget.has_value(); };
  rules.unused_unless(std::ranges::any_of(scenario.tenants, has_budget), "no tenant has a budget", "prices",
                      {"on_demand_gpu_hour"});
}

}  // namespace tenantsim
