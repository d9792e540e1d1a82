#include "models/workload/config.hpp"

#include "models/storage/io_plan.hpp"

namespace tenantsim {

void TenantWorkload::declare(Parameters& p) {
  p.add("arrivals", arrivals, "draws jobs for this tenant until `duration`").from_catalog("mixes", "mix");
  p.add("comm", comm, "its jobs' communication; keys left out come from workload.comm");
  p.add("training", training, "models for its jobs that state neither one nor `comm`, by size");
  p.add("jobs", jobs, "what its jobs are like, where they do not say");
}

void WorkloadConfig::declare(Parameters& p) {
  p.add("jobs", jobs, "jobs listed one by one");
  p.add("trace", trace, "jobs from a file");
  p.add("flows", flows, "single transfers between NICs, from a file");
  p.add("patterns", patterns, "single transfers between NICs, drawn from the seed");
  p.add("comm", comm, "communication of jobs that state none");
  p.add("training", training,
        "models by size, for jobs that state neither one nor `comm`, nor have a tenant that does");
  p.add("checkpoint", checkpoint, "checkpoints, where jobs and their tenants do not say");
  p.add("data", data, "datasets, likewise");
  p.add("reference_rate", reference_rate, "the bandwidth a GPU at which runtimes and shares were stated")
      .at_least(Rate{1});
  p.add("jitter", jitter, "most that a step's compute time differs from its mean when every step is played")
      .between(0, 0.5);
  p.add("load", load, "scales the tenants' streams so that all arrivals offer this part of the cluster's GPU time")
      .between(0.0001, 100);
  p.add("load_gpus", load_gpus, "the GPUs that loads are a part of; by default the whole cluster").at_least(1);
  p.add("start", start, "the state of the cluster at time 0, where jobs are drawn")
      .one_of({{"steady", "jobs that arrived earlier are still running, as on a cluster in use"},
               {"empty", "no job is running, as on a cluster's first day"}})
      .unused_when(backlog, "a backlog fills the cluster at once");
  p.add("arrival_jitter", arrival_jitter,
        "most that a study's later seeds move a traced job's submit; by default 1m, and in a sweep 0s")
      .between(Duration{}, kDay)
      .unused_when(!trace, "there is no trace")
      .unused_when(backlog, "a backlog ignores submit times");
  p.add("backlog", backlog, "ignores submit times and keeps each queue full, repeating the jobs until `duration`");
  p.add("backlog_depth", backlog_depth, "jobs kept waiting in each pool under a backlog")
      .between(1, 1'000'000)
      .unused_when(!backlog, "workload.backlog is off");
}

}  // namespace tenantsim
