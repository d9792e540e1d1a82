#include <set>

#include "io/scenario/unused/rules.hpp"
#include "io/text/words.hpp"
#include "models/scheduler/slurm/config.hpp"
#include "sim/spelling.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

void note_keys_that_need_slurm(const UnusedRules& rules) {
  constexpr std::string_view kNoSlurm = "there is no scheduler.slurm";
  rules.notes.add(rules.origins.matching("tenants.*.slurm"), kNoSlurm);
  for (const std::string_view key : {"partition", "qos", "nice", "gpu_type", "constraint", "together"}) {
    if (key == "qos" && rules.scenario.scheduler.kueue) continue;
    rules.notes.add(rules.origins.matching(dotted("tenants.*.jobs", key)), kNoSlurm);
    rules.notes.add(rules.origins.matching(dotted("workload.jobs.*", key)), kNoSlurm);
  }
}

void note_unused_host_requests(const UnusedRules& rules) {
  const auto note = [&](std::string_view key, auto NodeConfig::* amount) {
    const bool is_limited = rules.scenario.scheduler.slurm || rules.scenario.scheduler.kueue ||
                            std::ranges::any_of(rules.inputs.layout.pools(),
                                                [&](const Pool& pool) { return (pool.node.*amount).has_value(); });
    if (!is_limited)
      rules.notes.add(rules.origins.matching(dotted("workload.jobs.*", key)),
                      fmt::format("no node states its {}, so it affects only the tables", key));
  };
  note("cpus", &NodeConfig::cpus);
  note("memory", &NodeConfig::memory);
  rules.unused_items(rules.scenario.workload.jobs, "workload.jobs", {"node_count"},
                     "a job with a model fills its nodes", [](const JobRequest& job) { return !job.has_plan(); });
}

/// A misspelt name in `--set` makes a new QOS or partition. No job names it, and an earlier one's name is close to it.
template <class Config>
void note_misspelt(const UnusedRules& rules, std::string_view section, const std::vector<Named<Config>>& items,
                   std::string JobTraits::* trait, const std::set<std::string>& used_elsewhere) {
  std::set<std::string_view> lists;
  for (const JobRequest& job : rules.scenario.workload.jobs) lists.insert(job.traits.*trait);
  for (const auto& [name, tenant] : rules.scenario.tenants) lists.insert(tenant.jobs.*trait);
  if (rules.inputs.trace) {
    for (const JobRequest& job : rules.inputs.trace->jobs.kinds()) lists.insert(job.traits.*trait);
  }
  std::set<std::string> used = used_elsewhere;
  for (const std::string_view list : lists) {
    for (const std::string& name : split_words(std::string(list), ", ")) used.insert(lower(name));
  }
  std::vector<std::string> earlier;
  for (const auto& [name, config] : items) {
    const std::string key = fmt::format("scheduler.slurm.{}.{}", section, name);
    const std::vector<std::string> keys = rules.origins.matching(key + ".*");
    const auto is_override = [&](const std::string& own) {
      return rules.origins.locate(own, "").starts_with("command line");
    };
    const std::optional<std::string> advice = did_you_mean(name, earlier);
    if (!used.contains(lower(name)) && advice && std::ranges::all_of(keys, is_override))
      rules.notes.add(keys, fmt::format("no job names it ({})", *advice));
    earlier.push_back(name);
  }
}

void note_rules_that_logged_jobs_pass(const UnusedRules& rules, const SlurmConfig& slurm) {
  const auto is_logged = [](const JobRequest& job) { return job.slurm || job.recorded_wait; };
  const auto kinds = [&]() -> decltype(auto) { return rules.inputs.trace->jobs.kinds(); };
  if (!rules.inputs.trace || std::ranges::none_of(kinds(), is_logged)) {
    for (const std::string owner : {"scheduler.slurm.partitions.*", "scheduler.slurm.qos.*", "tenants.*.slurm"})
      rules.notes.add(rules.origins.matching(owner + ".rejects_logged_jobs"), "no job is from a log");
    return;
  }
  const auto has_one_partition = [&](const JobRequest& job) {
    return is_logged(job) && !has_substring(job.traits.partition, ",");
  };
  if (!rules.scenario.workload.jobs.empty() || !rules.inputs.streams.empty() ||
      !std::ranges::all_of(kinds(), has_one_partition))
    return;
  std::vector<std::string> keys;
  for (const auto& [name, partition] : slurm.partitions) {
    for (const char* key :
         {"up", "allow_accounts", "deny_accounts", "allow_qos", "deny_qos", "min_nodes", "max_nodes"}) {
      std::string whole = fmt::format("scheduler.slurm.partitions.{}.{}", name, key);
      if (!partition.rejects_logged_jobs.value_or(false) && rules.origins.has(whole)) keys.push_back(std::move(whole));
    }
  }
  const auto add_per_job = [&](const SlurmLimits& limits, const std::string& key) {
    if (!limits.rejects_logged_jobs.value_or(false) && rules.origins.has(key + ".per_job"))
      keys.push_back(key + ".per_job");
  };
  if (std::ranges::none_of(slurm.partitions, [](const auto& one) { return one.value.rejects_logged_jobs == true; })) {
    for (const auto& [name, qos] : slurm.qos) add_per_job(qos, "scheduler.slurm.qos." + name);
    for (const auto& [name, tenant] : rules.scenario.tenants) {
      if (tenant.slurm) add_per_job(*tenant.slurm, "tenants." + name + ".slurm");
    }
  }
  rules.notes.add(std::move(keys), "the log's jobs were accepted, and rejects_logged_jobs is not set");
}

}  // namespace

void note_unused_slurm(const UnusedRules& rules) {
  const SchedulerConfig& scheduler = rules.scenario.scheduler;
  note_unused_host_requests(rules);
  rules.unused_unless(rules.demands.preempts || (scheduler.slurm && rules.scenario.workload.trace),
                      "nothing preempts a job", "scheduler.preemption", {"requeue_delay"});
  if (!scheduler.slurm) return note_keys_that_need_slurm(rules);

  const SlurmConfig& slurm = *scheduler.slurm;
  const auto unused_in_each = [&](std::string_view section, UnusedRules::Keys keys, std::string_view because) {
    for (const std::string_view key : keys)
      rules.notes.add(rules.origins.matching(fmt::format("scheduler.slurm.{}.*.{}", section, key)), because);
  };
  note_rules_that_logged_jobs_pass(rules, slurm);
  std::set<std::string> qos_of_partitions;
  for (const auto& [name, partition] : slurm.partitions) qos_of_partitions.insert(lower(partition.qos.value_or("")));
  note_misspelt(rules, "qos", slurm.qos, &JobTraits::qos, qos_of_partitions);
  note_misspelt(rules, "partitions", slurm.partitions, &JobTraits::partition, {});
  if (scheduler.policy != "multifactor") {
    constexpr std::string_view kNotWeighed = "the policy is not multifactor";
    rules.unused_unless(false, kNotWeighed, "scheduler.slurm", {"priority", "bf_min_prio_reserve"});
    unused_in_each("partitions", {"priority", "billing"}, kNotWeighed);
    unused_in_each("qos", {"usage_factor"}, kNotWeighed);
    rules.notes.add(rules.origins.matching("tenants.*.slurm.shares_with_parent"), kNotWeighed);
  }
  if (slurm.preempt != "qos")
    unused_in_each("qos", {"preempt", "preempt_mode", "preempt_within", "grace", "min_run"},
                   "scheduler.slurm.preempt is not qos");
  if (slurm.preempt != "partition")
    unused_in_each("partitions", {"preempt_mode", "grace"}, "scheduler.slurm.preempt is not partition");
  rules.unused_unless(slurm.preempt == "none", "scheduler.slurm.preempt decides who preempts", "scheduler.preemption",
                      {"by_priority"});
  rules.unused_unless(slurm.preempt != "none", "scheduler.slurm.preempt is none", "scheduler.slurm", {"preempt_mode"});
  rules.unused_unless(scheduler.backfill != "none", "there is no backfill", "scheduler.slurm",
                      {"bf_interval", "bf_window", "bf_resolution", "bf_max_job_user", "bf_max_job_part",
                       "bf_max_job_assoc", "bf_max_job_start", "bf_job_part_count_reserve"});
  constexpr std::string_view kSkipsLimited = "Slurm starts later jobs unless scheduler.slurm.assoc_limit_stop is set";
  rules.unused_unless(false, kSkipsLimited, "scheduler", {"overtake_at_ceiling"});
  rules.notes.add(rules.origins.matching("tenants.*.strict_order"), "Slurm has no such order");
}

}  // namespace tenantsim
