#include <fmt/core.h>

#include "tests/settings/setting_cases.hpp"
#include "tests/support/collectives.hpp"

namespace tenantsim::testing {
namespace {

using SettingTexts = std::vector<std::string>;

/// Three tenants overload two partitions with jobs of many sizes.
SettingTexts busy_slurm(const SettingTexts& more = {}) {
  const std::string arrivals =
      "arrivals: {load: 0.5, limit_factor: 3, sizes: [{gpus: 1, median: 15m, sigma: 1, weight: 4}, "
      "{gpus: 6, median: 15m, sigma: 1}, {gpus: 20, median: 15m, weight: 0.4}]}";
  return with(
      {"fabric.fidelity=none", "workload={start: empty, flows: null, trace: null, jobs: []}", "tenants=null",
       "pools.main.node={gpus: 4, cpus: 32, memory: 256GiB}", "pools.main.names='n[1-16]'",
       fmt::format("tenants={{a: {{{0}}}, b: {{{0}, jobs: {{qos: high}}}}, c: {{{0}, jobs: {{partition: q}}}}}}",
                   arrivals),
       "scheduler={policy: multifactor, half_life: 2h, multifactor: {max_age: 2h, age: 9000}}",
       ("scheduler.slurm={qos: {normal: {priority: 1}, high: {priority: 2, preempt: [normal]}}, partitions: {p: "
        "{nodes: [main], billing: {gpu: 1}}, q: {nodes: ['n[5-12]'], priority: 2}}}")},
      more);
}

void add_limit_groups(std::vector<Group>& groups, const std::string& owner, const SettingTexts& scopes) {
  const SettingTexts of_job{"gpus=6", "gpu_types.h100=6", "cpus=48", "memory=384GiB", "nodes=2"};
  groups.push_back({busy_slurm(), with(prefixed(owner + "per_job.", of_job), {owner + "max_time=30m"})});
  for (const std::string& scope : scopes)
    groups.push_back({busy_slurm(), prefixed(fmt::format("{}{}.", owner, scope),
                                             with(of_job, {"jobs=1", "submitted=2", "running_gpu_hours=5"}))});
}

}  // namespace

std::vector<Group> slurm_groups() {
  const auto slurm = [](const SettingTexts& keys) { return prefixed("scheduler.slurm.", keys); };
  const SettingTexts weights{"gpu=90000", "cpu=90000", "memory=90000", "node=90000"};
  const SettingTexts typed =
      slurm({"node_groups=[{nodes: [0-7], gpu_type: new, features: [fast]}, {nodes: [8-15], gpu_type: old, features: "
             "[slow]}]"});
  const SettingTexts traits{"partition=q", "qos=high", "gpu_type=old", "constraint=slow", "exclusive=true"};
  const std::string listed =
      "workload.jobs=[{tenant: a, gpus: 22, submit: 3h, runtime: 1h}, {id: b, tenant: a, gpus: 30, submit: 4h, "
      "runtime: "
      "1h, together: t}]";
  std::vector<Group> groups{
      {busy_slurm(),
       slurm({"drain=[0-3]", "least_loaded=true", "sched_interval=1s", "batch_sched_delay=9m", "partition_job_depth=1",
              "preempt=qos", "bf_interval=9m", "bf_window=1m", "bf_resolution=2h", "bf_max_job_user=1",
              "bf_max_job_part=1", "bf_max_job_assoc=1", "bf_max_job_start=1", "bf_job_part_count_reserve=1",
              "bf_min_age_reserve=2h", "bf_min_prio_reserve=90000", "default_queue_depth=1"})},
      {busy_slurm({"tenants.a.quota.ceiling=20"}), slurm({"assoc_limit_stop=true"})},
      {busy_slurm(), with(prefixed("scheduler.slurm.priority.",
                                   with(prefixed("tres.", weights), {"qos=90000", "partition=90000", "period=1h",
                                                                     "fair_tree=false", "usage_reset=20m"})),
                          {"pools.main.names='n[9-16],n[1-8]'", "scheduler.overhead=1m"})},
      {busy_slurm({"scheduler.multifactor.size=900000"}), slurm({"priority.size_per_time=true"})},
      {busy_slurm(slurm({"partitions.p.billing={gpu: 8, cpu: 1}"})), slurm({"priority.max_tres=true"})},
      {busy_slurm({"tenants=null", "workload.trace.file=FOLDER/boosted.txt"}), slurm({"priority.fixed_above=30000"})},
      {busy_slurm(slurm({"priority={qos: 9000, partition: 9000}"})),
       slurm({"qos.normal.priority=9", "partitions.p.priority=9"})},
      {busy_slurm(), prefixed("scheduler.slurm.partitions.q.",
                              {"nodes=[0-9]", "default=true", "up=false", "tier=2", "max_time=30m", "max_nodes=2",
                               "min_nodes=2", "allow_accounts=[a]", "deny_accounts=[c]", "allow_qos=[high]",
                               "deny_qos=[normal]", "exclusive=true", "cpus_per_gpu=16", "memory_per_gpu=128GiB"})},
      {busy_slurm(), prefixed("scheduler.slurm.partitions.p.billing.", weights)},
      {busy_slurm(slurm({"partitions.q.cpus_per_gpu=4"})), slurm({"partitions.q.memory_per_cpu=32GiB"})},
      {busy_slurm({listed}), slurm({"partitions.p.default_time=5h"})},
      {busy_slurm(slurm({"qos.small.per_job.gpus=6"})), slurm({"partitions.q.qos=small"})},
      {busy_slurm(slurm({"qos.small.per_job.gpus=6", "partitions.q.qos=small", "qos.normal.per_job.gpus=99"})),
       slurm({"qos.normal.over_partition=true"})},
      {busy_slurm(), prefixed("scheduler.slurm.qos.normal.", {"usage_factor=90", "no_reserve=true"})},
      {busy_slurm(slurm({"preempt=qos"})),
       with(slurm({"preempt_mode=cancel", "preempt_youngest_first=true", "qos.high.preempt=[]",
                   "qos.normal.preempt_mode=off", "qos.normal.preempt_within=true", "qos.normal.grace=5m",
                   "qos.normal.min_run=20m"}),
            {"scheduler.preemption.requeue_delay=20m"})},
      {busy_slurm(slurm({"preempt=partition", "partitions.q.tier=2"})),
       slurm({"partitions.p.preempt_mode=cancel", "partitions.p.grace=5m"})},
      {busy_slurm({"tenants.a.parent=lab", "tenants.b.parent=lab", "tenants.lab.share=1", "tenants.a.share=9",
                   "tenants.b.share=0.1"}),
       {"tenants.lab.slurm.shares_with_parent=true"}},
      {busy_slurm(typed),
       with(prefixed("tenants.a.jobs.", with(traits, {"nice=90000"})), slurm({"node_groups.0.weight=9"}))},
      {busy_slurm({"tenants=null", "workload.jobs=[{gpus: 64, runtime: 1h}, {gpus: 64, runtime: 1h}]"}),
       {"workload.jobs.0.nice=90000"}},
      {busy_slurm(with(typed, {"tenants.a.jobs={gpu_type: old}", "tenants.b.jobs={constraint: slow}"})),
       prefixed("scheduler.slurm.node_groups.0.", {"gpu_type=old", "features=[slow]"})},
      {busy_slurm(with(typed, slurm({"node_groups.0.weight=9"}))), slurm({"node_groups.0.nodes=[0-3]"})},
      {busy_slurm(with(typed, {listed})),
       prefixed("workload.jobs.0.", with(traits, {"node_count=11", "cpus=22", "memory=1GiB", "begin=7h", "after=[b]",
                                                  "together=t", "array.tasks=3"}))},
      {busy_slurm({listed, "workload.jobs.0.array.tasks=3"}), {"workload.jobs.0.array.throttle=1"}},
  };
  add_limit_groups(groups, "scheduler.slurm.qos.normal.", {"total", "per_user", "per_account"});
  add_limit_groups(groups, "tenants.a.slurm.", {"total", "per_user"});
  return groups;
}

}  // namespace tenantsim::testing
