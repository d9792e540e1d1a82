#include "models/scheduler/config.hpp"

#include "models/scheduler/backfill/backfill_kind.hpp"
#include "models/scheduler/kueue/config.hpp"
#include "models/scheduler/slurm/config.hpp"

namespace tenantsim {

void PreemptionConfig::declare(Parameters& p) {
  p.add("grace", grace,
        "how long a preempted job keeps running after notice; emergency jobs and reservations evict at once");
  p.add("cost", cost, "extra time that an evicted job spends on its GPUs before it makes progress again");
  p.add("min_run", min_run, "how long a job runs before anything but an emergency job or a reservation may evict it");
  p.add("requeue_delay", requeue_delay, "how long an evicted job is held before it joins its queue again");
  p.add("victims", victims, "which running jobs are evicted first").one_registered<VictimKind>();
  p.add("progress", progress,
        "how much of its work an evicted job keeps; by default `kept` under srtf and las, and otherwise `checkpoint`")
      .one_of({{"checkpoint", "its work up to its last checkpoint, if it has any"},
               {"kept", "all its work"},
               {"lost", "nothing"}});
  p.add("by_priority", by_priority, "lets the first waiting job preempt running jobs of a lower priority");
}

void MultifactorConfig::declare(Parameters& p) {
  p.add("age", age, "weight of the age factor: time since submit ÷ max_age, at most 1").between(0, 1e12);
  p.add("fair_share", fair_share, "weight of the Fair Tree factor").between(0, 1e12);
  p.add("size", size,
        "weight of the size factor: the job's GPUs ÷ its pool's GPUs, or under `slurm` its part of the nodes and CPUs")
      .between(-1e12, 1e12);
  p.add("priority", priority,
        "weight of the job's priority ÷ max_priority; under `slurm` it is the association's factor")
      .between(0, 1e12);
  p.add("max_age", max_age, "the wait at which the age factor reaches 1").at_least(kSecond);
  p.add("max_priority", max_priority, "the priority at which the priority factor reaches 1").at_least(1);
}

void PluginConfig::declare(Parameters& p) {
  p.add("file", file,
        "a shared library, which runs with your permissions; see docs/guides/plugins.md. Only a rule that Python "
        "passes as `scheduler=` needs none");
  p.add("parameters", parameters, "values that the plug-in reads by name, or the arguments of a rule's Python class");
}

void SchedulerConfig::declare(Parameters& p) {
  p.add("policy", policy, "which waiting job starts next").one_registered<Policy>();
  p.add(
       "backfill", backfill,
       "what the jobs behind a blocked job may do; by default the policy decides, but under `slurm` it is conservative")
      .one_registered<BackfillKind>();
  p.add("backfill_depth", backfill_depth,
        "the most jobs that backfill considers in one pass; by default all, but 256 for conservative, and 500 under "
        "`slurm`, where it is bf_max_job_test")
      .at_least(1);
  p.add("placement", placement, "which nodes a job gets").one_registered<PlacementKind>();
  p.add("sites", sites, "whether a job may span sites, if the cluster has several")
      .one_of({{"prefer", "only if no single site has room for it now"},
               {"one", "only if it is larger than every site; otherwise it waits for room in one"},
               {"any", "whenever the placement chooses such nodes"}});
  p.add("interval", interval, "time between scheduling passes; with 0s there is a pass after every change");
  p.add("overhead", overhead,
        "time that starting a job and cleaning up after it take together; the job holds its GPUs meanwhile")
      .between(Duration{}, kDay);
  p.add("enforce_limits", enforce_limits, "kills a job when it reaches the time limit that it stated");
  p.add("overtake_at_ceiling", overtake_at_ceiling,
        "lets a tenant's later jobs start before one that waits for room under its ceiling; that job may then starve");
  p.add("reclaim_after", reclaim_after,
        "how long a job inside its tenant's floor waits before it preempts jobs on borrowed GPUs");
  p.add("idle_timeout", idle_timeout, "idle time after which an interactive job expires; by default it never does");
  p.add("half_life", half_life, "time after which past usage counts half as much, for fair-share and multifactor")
      .at_least(kSecond);
  p.add("quantum", quantum, "how long a job runs before las may preempt it")
      .at_least(kSecond)
      .unused_when(policy != "las", "the policy is not las");
  p.add("preemption", preemption, "how running jobs are preempted");
  p.add("multifactor", multifactor, "the weights of Slurm's multifactor priority")
      .unused_when(policy != "multifactor", "the policy is not multifactor");
  p.add(
      "fallback", fallback,
      "maps a pool to another whose idle GPUs its waiting jobs may use; that pool's fallback is tried next, and so on");
  p.add("slurm", slurm, "schedules as Slurm does, with partitions, QOS and limits; `{}` gives Slurm's defaults");
  p.add("kueue", kueue, "admits and preempts as Kueue does, with tenants as its queues; `{}` gives Kueue's defaults");
  p.add("plugin", plugin, "your own admission rule, queue order, placement or choice of victims");
}

bool SchedulerConfig::reads_topology() const {
  return plugin || Registry<PlacementKind>::get(placement).reads_topology;
}
bool SchedulerConfig::reads_load() const { return plugin || Registry<PlacementKind>::get(placement).reads_load; }

std::string SchedulerConfig::progress() const {
  return preemption.progress.value_or(Registry<Policy>::get(policy).preempts ? "kept" : "checkpoint");
}

SchedulerParts SchedulerConfig::make_parts() const {
  const Policy& chosen = Registry<Policy>::get(policy);
  return {.order = chosen.make_order(*this),
          .placement = Registry<PlacementKind>::get(placement).make(),
          .victims = Registry<VictimKind>::get(preemption.victims).make(),
          .backfill = backfill ? Backfill{Registry<BackfillKind>::get(*backfill).name}
                               : (slurm ? Backfill::kConservative : chosen.backfill),
          .order_preempts = chosen.preempts,
          .name = placement};
}

void ServiceConfig::declare(Parameters& p) {
  p.add("tenant", tenant, "the tenant that pays for the service").required();
  p.add("gpus", gpus, "GPUs of each replica").between(1, kMaxDevices).required();
  p.add("replicas", replicas, "replicas that keep their GPUs for the whole simulation, and count against no quota")
      .between(1, 100'000);
  p.add("pool", pool, "the pool that the service runs in; by default the first pool");
}

}  // namespace tenantsim
