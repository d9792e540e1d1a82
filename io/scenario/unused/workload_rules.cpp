#include <algorithm>

#include "io/scenario/unused/rules.hpp"

namespace tenantsim {
namespace {

void note_unused_arrivals(const UnusedRules& rules, const ArrivalStream& stream) {
  const std::string key = "tenants." + stream.tenant + ".arrivals";
  const Arrivals& own = stream.arrivals;
  rules.unused_unless(stream.jobs_per_s > 0, "it has only bursts, and no `load` or `jobs_per_day`", key,
                      {"mix", "sizes", "min_gpus", "max_runtime", "daily_swing", "peak_hour", "weekend"});
  rules.unused_unless(own.daily_swing > 0, "there is no daily_swing", key, {"peak_hour"});
  const bool is_scaled_alone = rules.scenario.workload.load && rules.inputs.streams.size() == 1;
  rules.unused_unless(!is_scaled_alone, "workload.load sets the rate of the only tenant with arrivals", key,
                      {"load", "jobs_per_day"});
  if (stream.jobs_per_s == 0) return;
  rules.unused_items(own.sizes, key + ".sizes", {""}, "it lies outside min_gpus and max_gpus",
                     [&](const SizeClass& size) {
                       return size.gpus >= own.min_gpus && size.gpus <= own.max_gpus.value_or(size.gpus);
                     });
  rules.unused_items(own.sizes, key + ".sizes", {"weight"}, "there is no other size",
                     [&](const SizeClass&) { return own.sizes.size() > 1; });
  rules.unused_items(own.bursts, key + ".bursts", {""}, "it comes after the duration",
                     [&](const Burst& burst) { return burst.at.value_or(Time{}) < *rules.scenario.duration; });
}

}  // namespace

void note_unused_workload(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  const WorkloadDemands& demands = rules.demands;
  rules.unused_unless(
      !demands.jobs.empty(), "there are no jobs", "workload",
      {"comm", "training", "checkpoint", "data", "backlog", "backlog_depth", "reference_rate", "jitter"});
  rules.unused_unless(!demands.jobs.empty(), "there are no jobs", "costs", {"backlog"});
  rules.unused_unless(!demands.jobs.empty() || scenario.workload.has_flows(), "there are no jobs", "", {"drain"});
  const bool sends = demands.any([](const SampleJob& one) { return one.crosses_nodes && one.job.communicates(); });
  const bool has_plans = demands.any([](const SampleJob& one) { return one.job.plan != nullptr; });
  rules.unused_unless(sends, kNoJobCommunicates, "workload", {"reference_rate"});
  rules.unused_unless(sends || has_plans, kNoJobCommunicates, "workload", {"jitter"});
  rules.unused_unless(sends || has_plans, kNoJobCommunicates, "fabric", {"sample_crowds"});
  rules.unused_unless(sends || has_plans || scenario.fabric.simulates_packets(), kNoJobCommunicates, "fabric",
                      {"fast_forward"});
  rules.unused_unless(!rules.inputs.streams.empty(), "no tenant has arrivals", "workload", {"start"});
  const auto has_load = [](const ArrivalStream& stream) { return stream.arrivals.load.has_value(); };
  rules.unused_unless(scenario.workload.load || std::ranges::any_of(rules.inputs.streams, has_load), "no `load` is set",
                      "workload", {"load_gpus"});
  rules.unused_items(scenario.workload.jobs, "workload.jobs", {"submit"}, "a backlog ignores submit times",
                     [&](const JobRequest&) { return !scenario.workload.backlog; });
  rules.unused_unless(!scenario.workload.backlog, "a backlog ignores submit times", "workload", {"trace.load_factor"});
  rules.unused_unless(scenario.scheduler.slurm != nullptr, "there is no scheduler.slurm", "workload.trace.columns",
                      {"partition", "qos"});
  for (const ArrivalStream& stream : rules.inputs.streams) note_unused_arrivals(rules, stream);
}

void note_unused_services(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  for (const auto& [name, service] : scenario.services) {
    const std::string key = "services." + name;
    const bool grows = service.grows();
    rules.unused_unless(grows, "autoscale.max_replicas is not above `replicas`", key, {"autoscale.load"});
    rules.unused_unless(grows || scenario.faults.any(), "it never adds a replica", key,
                        {"autoscale.startup", "autoscale.cooldown"});
    rules.unused_unless(scenario.fabric.has_network(), "fabric.fidelity is none", key, {"requests.kv_cache"});
    rules.unused_unless(false, "only training uses it", key, {"model.seq", "model.dropout", "model.mtp_layers"});
  }
  for (const auto& [name, reservation] : scenario.reservations) {
    const auto refers_to_it = [&, &own = name](const SampleJob& one) {
      return one.job.reservation >= 0 && scenario.reservations[to_index(one.job.reservation)].name == own;
    };
    rules.unused_unless(rules.demands.any(refers_to_it), "no job names the reservation", "reservations." + name,
                        {"policy", "provisioning", "acceptance_test", "open_to"});
  }
}

}  // namespace tenantsim
