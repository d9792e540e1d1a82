#include <algorithm>

#include "io/scenario/unused/job_setting_keys.hpp"
#include "io/scenario/unused/rules.hpp"
#include "models/workload/steps/step_plan.hpp"

namespace tenantsim {
namespace {

/// Notes the section wherever it is given and `affects` none of the jobs below it.
void unused_job_section(const UnusedRules& rules, std::string_view name, std::string_view because,
                        const JobPredicate& affects) {
  rules.notes.add(
      keys_reaching_no_job(name, affects, Inheritance::kMerged, rules.scenario, rules.origins, rules.demands), because);
}

/// The same for a single key, which is also unused where every job below gets a value from a nearer level.
void unused_job_key(
    const UnusedRules& rules, std::string_view name, std::string_view because = {},
    const JobPredicate& affects = [](const SampleJob&) { return true; }) {
  if (!because.empty()) unused_job_section(rules, name, because, affects);
  rules.notes.add(
      keys_reaching_no_job(name, affects, Inheritance::kNearestWins, rules.scenario, rules.origins, rules.demands),
      "each job that it could apply to has its own value, or gets one from its tenant");
}

void note_unused_job_communication(const UnusedRules& rules) {
  const auto has_share = [](const SampleJob& one) { return one.crosses_nodes && !one.job.plan; };
  const auto sends = [&](const SampleJob& one) { return has_share(one) && one.job.communicates(); };
  constexpr std::string_view kNoShare = "the communication share is 0";
  // A tenant's or job's `comm` also keeps the models of `training` from its jobs.
  const bool has_models = rules.scenario.plans_steps();
  unused_job_section(rules, "comm", "none of its jobs spans nodes without a model",
                     [&](const SampleJob& one) { return has_share(one) || (has_models && !one.job.plan); });
  unused_job_key(rules, "comm.share", "none of its jobs spans nodes without a model",
                 [&](const SampleJob& one) { return has_share(one) || (has_models && !one.job.plan); });
  unused_job_key(rules, "comm.overlap", "none of its jobs spans nodes without a model", has_share);
  unused_job_key(rules, "comm.pattern", kNoShare, sends);
  unused_job_key(rules, "comm.step", kNoShare, sends);
  unused_job_section(rules, "training", "none of its jobs takes a model from it",
                     [](const SampleJob& one) { return one.job.plan != nullptr; });
  for (const auto& [name, tenant] : rules.scenario.tenants) {
    if (!tenant.collective) continue;
    const std::string section = dotted("tenants", name);
    const std::string key = dotted(section, "collective");
    const auto runs_it = [&](const SampleJob& one) { return one.job.plan && one.job.plan->key == key; };
    rules.unused_unless(rules.demands.any(runs_it), "none of its jobs of several GPUs takes its traffic from it",
                        section, {"collective"});
  }
}

void note_unused_job_traits(const UnusedRules& rules) {
  const bool ranks = rules.demands.priorities_differ || rules.demands.adds_replicas || rules.scenario.scheduler.plugin;
  unused_job_key(rules, "priority", "all jobs have the same priority", [&](const SampleJob&) { return ranks; });
  unused_job_key(
      rules, "class", "an interactive job without idle_after runs as a batch job does", [&](const SampleJob& one) {
        return one.job.job_class != JobClass::kInteractive || one.goes_idle() || rules.scenario.scheduler.plugin;
      });
  unused_job_key(rules, "idle_after", "the class is not interactive", &SampleJob::goes_idle);
  unused_job_key(rules, "fraction", "only a job of one GPU, without a model, can take a fraction of a GPU",
                 [](const SampleJob& one) { return one.job.gpus == 1 && !one.job.plan; });
  unused_job_key(rules, "segment_gpus", "no job is placed on several nodes of NVLink racks", [&](const SampleJob& one) {
    const Layout& layout = rules.inputs.layout;
    if (!one.job.pins.empty()) return false;
    if (jobs_change_pools(rules.scenario)) return layout.has_racks() && one.job.gpus > 1;
    return layout[one.job.pool].node.has_racks() && one.job.spans_nodes(layout[one.job.pool]);
  });
  unused_job_key(rules, "transport_timeout", "no link fails under its traffic", [&](const SampleJob& one) {
    const bool stores_over_fabric = rules.scenario.converges() && (one.has_checkpoint_size || one.reads_data());
    return (one.crosses_nodes || stores_over_fabric) && rules.scenario.links_fail();
  });
}

void note_unused_job_checkpoints(const UnusedRules& rules) {
  unused_job_section(rules, "checkpoint", "none of its jobs has a checkpoint.every", &SampleJob::takes_checkpoints);
  const bool stops = rules.demands.stops_jobs(rules.scenario);
  unused_job_section(
      rules, "checkpoint", "the checkpoints have no size, and nothing preempts or interrupts a job",
      [&](const SampleJob& one) { return one.has_checkpoint_size || (one.takes_checkpoints() && stops); });
  for (const std::string_view name : {"every", "interval", "size", "size_per_gpu"})
    unused_job_key(rules, dotted("checkpoint", name));
  for (const std::string_view name : {"mode", "writers", "tier", "keep", "retain"})
    unused_job_key(rules, dotted("checkpoint", name), "the checkpoints have no size", &SampleJob::has_checkpoint_size);
}

void note_unused_job_datasets(const UnusedRules& rules) {
  const StorageConfig& storage = rules.inputs.storage;
  unused_job_section(rules, "data", "none of its jobs has a data.rate", &SampleJob::reads_data);
  for (const std::string_view name : {"data.rate", "data.size", "data.tier"}) unused_job_key(rules, name);
  unused_job_key(rules, "data.cache", "the dataset has no size, so nothing is read twice",
                 [](const SampleJob& one) { return one.reads_data() && one.job.io->data_size; });
  unused_job_key(rules, "data.file_size", "the storage has no per_file", [&](const SampleJob& one) {
    return one.reads_data() &&
           std::max(storage.drives(one.job.io->data_tier).per_file, storage.local.per_file) > Duration{};
  });
}

}  // namespace

void note_unused_job_settings(const UnusedRules& rules) {
  note_unused_job_communication(rules);
  note_unused_job_traits(rules);
  note_unused_job_checkpoints(rules);
  note_unused_job_datasets(rules);
}

}  // namespace tenantsim
