// Slurm's partitions, QOS and limits, and what jobs ask of it.

#include <string>

#include <fmt/core.h>

#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {
namespace {

std::string draw_limit(Draw& d, const std::string& key) {
  if (!d.one_in(5)) return "";
  const std::string resources =
      d.some(4, {"gpus: 16", "gpu_types: {" + d.gpu + ": 12}", "cpus: 150", "memory: 900GB", "nodes: 4"});
  return section(key,
                 {resources, when(key != "per_job", d.some(4, {"jobs: 2", "submitted: 4", "running_gpu_hours: 6"}))});
}

std::string draw_limits(Draw& d) {
  return entries_of(
      {draw_limit(d, "total"), draw_limit(d, "per_user"), draw_limit(d, "per_job"), d.one_in(16, "max_time: 30m")});
}

std::string draw_qos(Draw& d, const std::string& name, const std::string& standing) {
  return name + ": " +
         map_of({standing, draw_limits(d), draw_limit(d, "per_account"), d.settings("scheduler.slurm.qos.NAME", 8),
                 d.some(8, {"grace: 2m", "min_run: 4m"})});
}

std::string draw_partition(Draw& d, const std::string& name, const std::string& standing) {
  const std::string access =
      d.any({"allow_accounts: [lab]", "deny_accounts: [Cat]", "allow_qos: [normal, high]", "deny_qos: [low]"});
  return name + ": " +
         map_of({standing, d.one_in(40, "up: false"), d.one_in(8, access), d.one_in(4, "rejects_logged_jobs: true"),
                 d.some(14, {"priority: 4", "max_time: 35m", "default_time: 25m", "max_nodes: 3", "qos: site",
                             "exclusive: true", "cpus_per_gpu: 3", "memory_per_cpu: 2GB", "memory_per_gpu: 20GB",
                             "grace: 3m", "billing: {gpu: 9, cpu: 1, memory: 0.1, node: 2}",
                             "preempt_mode: " + d.choice("scheduler.slurm.preempt_mode")}),
                 d.one_in(40, "min_nodes: 2")});
}

std::string draw_node_groups(Draw& d) {
  const std::string first = d.has_names ? "'gpu[01-04]'" : "0-3";
  return fmt::format("node_groups: [{}, {{nodes: [3-8], features: [b]}}{}]",
                     map_of({"nodes: [" + first + "], features: [a]", d.one_in(3, "weight: 5")}),
                     when(d.two_pools, ", {nodes: [dev], gpu_type: small}"));
}

std::string draw_passes(Draw& d) {
  return d.some(12, {"sched_interval: 5m", "batch_sched_delay: 40s", "default_queue_depth: 2", "partition_job_depth: 2",
                     "assoc_limit_stop: true", "bf_interval: 3m", "bf_window: 30m", "bf_resolution: 5m",
                     "bf_max_job_user: 1", "bf_max_job_part: 2", "bf_max_job_assoc: 1", "bf_max_job_start: 1",
                     "bf_job_part_count_reserve: 1", "bf_min_age_reserve: 5m", "bf_min_prio_reserve: 4000"});
}

}  // namespace

std::string draw_slurm(Draw& d) {
  if (!d.slurm) return "";
  const std::string blocks = fmt::format("blocks: [[0-3], [4-7], [8-{}]]", d.nodes - 1);
  return section("slurm",
                 {section("partitions", {draw_partition(d, "all", d.one_in(2, "default: true")),
                                         draw_partition(d, "fast", "nodes: [2-7], tier: " + d.any({"1", "2"}))}),
                  section("qos", {draw_qos(d, "normal", ""), draw_qos(d, "low", ""),
                                  draw_qos(d, "high", "priority: 9, preempt: [low, normal]"),
                                  "site: " + map_of({draw_limits(d)})}),
                  "preempt: " + d.choice("scheduler.slurm.preempt"), draw_node_groups(d),
                  section("priority", {"qos: 5000", d.settings("scheduler.slurm.priority", 5),
                                       d.some(6, {"partition: 2000", "tres: {gpu: 900, cpu: 90, memory: 9, node: 50}",
                                                  "usage_reset: 1h", "fixed_above: 90000"})}),
                  d.some(6, {"least_loaded: true", "preempt_youngest_first: true", "drain: [4]",
                             "preempt_mode: " + d.choice("scheduler.slurm.preempt_mode")}),
                  d.one_in(8, entries_of({blocks, d.one_in(2, "block_sizes: [4, 8]")})), draw_passes(d)});
}

std::string draw_association(Draw& d) {
  return d.slurm ? section("slurm", {draw_limits(d), d.one_in(12, "shares_with_parent: true")}) : "";
}

std::string draw_slurm_request(Draw& d, bool fits_any_pool) {
  if (!d.slurm) return "";
  return entries_of(
      {d.one_in(2, "qos: " + d.any({"low", "high"})), d.one_in(3, "partition: " + d.any({"fast", "'fast,all'"})),
       d.some(16, {"nice: 500", "gpu_type: " + d.any({d.gpu, d.two_pools && fits_any_pool ? "small" : d.gpu}),
                   "constraint: " + d.any({"b", "'a|b'", "'a&b'"})})});
}

}  // namespace tenantsim::testing::drawing
