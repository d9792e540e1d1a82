// The scheduler, its tenants and their reservations.

#include <string>

#include <fmt/core.h>

#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {
namespace {

std::string draw_preemption(Draw& d) {
  return section("preemption", {d.some(2, {"grace: " + d.minutes(1), "cost: " + d.minutes(0.2)}),
                                d.some(4, {"min_run: " + d.minutes(5), "requeue_delay: " + d.minutes(2)}),
                                d.settings("scheduler.preemption", 2)});
}

std::string draw_arrivals(Draw& d) {
  if (d.packets || !d.has_duration || !d.one_in(12)) return "";
  const std::string sizes = "sizes: [{gpus: 2, median: 9m, sigma: 0.5, weight: 3}, {gpus: 8, median: 5m}]";
  const std::string burst =
      map_of({d.one_in(2, "at: 9m"), "every: 2h, jobs: 4, gpus: 3, median: 9m", d.some(2, {"spread: 1m", "sigma: 1"})});
  return section("arrivals", {d.any({"jobs_per_day: 40, " + sizes, "load: 0.01, " + sizes, "bursts: [" + burst + ']',
                                     "mix: philly, jobs_per_day: 20, min_gpus: 2, max_gpus: 8, max_runtime: 1h"}),
                              d.settings("tenants.NAME.arrivals", 5, {"min_gpus"}), d.one_in(3, "limit_factor: 3"),
                              when(d.two_pools, d.one_in(4, "pool: dev"))});
}

std::string draw_budget(Draw& d) {
  return section("budget", {d.any({"gpu_hours: 12", "node_hours: 4", "usd: 30"}), "per: 1h",
                            "over: " + d.choice("tenants.NAME.quota.budget.over")});
}

std::string floor_of(const Draw& d, const std::string& keys) {
  return d.quotas_by_pool ? "pools: {main: {" + keys + "}}" : keys;
}

/// What any tenant may have.
std::string draw_tenant_rules(Draw& d) {
  return entries_of(
      {d.some(8, {"strict_order: true", "preempt_own: true", "reclaim: " + d.choice("tenants.NAME.reclaim")}),
       draw_association(d), draw_cluster_queue(d), draw_arrivals(d)});
}

std::string draw_job_defaults(Draw& d) {
  const std::string traffic = d.any({"comm: {share: 0.1}", when(d.skips_steps(), "collective: {op: all_to_all}"),
                                     when(d.skips_steps(), draw_models_by_size(d))});
  return entries_of({d.one_in(10, traffic),
                     section("jobs", {d.one_in(10, "priority: 2"), d.one_in(10, draw_slurm_request(d, false))})});
}

std::string draw_lender(Draw& d) {
  return section(
      "Ann",
      {"parent: lab", d.one_in(3, "isolation: " + d.choice("tenants.NAME.isolation")),
       section("quota", {floor_of(d, entries_of({"floor: 12", d.some(3, {"borrowing_limit: 6", "lending_limit: 8"})})),
                         when(d.reserves, d.one_in(4, "max_reservation: 2h"))}),
       when(d.classes, "network: {class: gold}"), draw_tenant_rules(d)});
}

std::string draw_borrower(Draw& d) {
  const std::string storage = d.some(5, {"write_limit: 1GB/s", "read_limit: 2GB/s", "volume: " + d.gigabytes(200)});
  return section("Bob", {d.one_in(2, "parent: lab"), d.one_in(5, "isolation: node"), "share: 2",
                         section("quota", {"ceiling: 20", d.unless_packets(d.one_in(3, draw_budget(d))),
                                           when(d.two_pools, d.one_in(3, "pools: {dev: {ceiling: 4}}"))}),
                         section("storage", {storage}), draw_tenant_rules(d), draw_job_defaults(d)});
}

std::string draw_outsider(Draw& d) {
  const std::string network = d.any({"rate_limit: 50Gbps", d.is_ethernet ? "transport: tcp" : "transport: rdma",
                                     fmt::format("partition: [0-{}]", d.nodes + (d.two_pools ? 2 : -1))});
  return section("Cat", {section("quota", {floor_of(d, d.any({"floor: 4", "floor: 4, borrowing_limit: 14"}))}),
                         d.one_in(4, section("network", {network})), draw_tenant_rules(d)});
}

}  // namespace

std::string draw_scheduler(Draw& d) {
  const std::string policy = d.slurm && !d.one_in(3) ? "multifactor" : d.choice("scheduler.policy");
  const std::string fallback = d.any({"", "{dev: main}", "{main: dev}", "{main: dev, dev: main}"});
  return section(
      "scheduler",
      {"policy: " + policy, "placement: " + d.choice("scheduler.placement"), "reclaim_after: " + d.minutes(1),
       d.some(4, {"backfill: " + d.choice("scheduler.backfill"), "sites: " + d.choice("scheduler.sites"),
                  "interval: " + d.minutes(0.5), "enforce_limits: true", "idle_timeout: " + d.minutes(5),
                  "overhead: " + d.minutes(0.3)}),
       d.some(8, {"backfill_depth: 2", "overtake_at_ceiling: true", "half_life: 20m", "quantum: 5m"}),
       when(policy == "multifactor", section("multifactor", {d.settings("scheduler.multifactor", 4),
                                                             d.one_in(3, d.any({"size: 900", "size: -900"}))})),
       when(d.two_pools && !fallback.empty(), "fallback: " + fallback), draw_preemption(d), draw_slurm(d),
       draw_kueue(d)});
}

std::string draw_tenants(Draw& d) {
  return section(
      "tenants",
      {section("lab", {section("quota", {floor_of(d, "floor: 12"), d.one_in(3, "ceiling: 28")}), draw_association(d)}),
       draw_lender(d), draw_borrower(d), draw_outsider(d), d.one_in(6, "Ann/u: {quota: {ceiling: 8}}")});
}

std::string draw_reservations(Draw& d) {
  if (!d.reserves) return "";
  const bool is_listed = d.one_in(3);
  const std::string nodes = d.has_names ? "nodes: ['gpu[07-08]']" : "nodes: [6-7]";
  const std::string request = d.any({"", "", "asked_at: 20m", "asked_at: 20m, latest_start: 40m"});
  const std::string repeat = d.one_in(2, "repeat: " + d.choice("reservations.NAME.repeat"));
  const std::string second = is_listed ? "nodes: [5-6]" : d.two_pools ? "gpus: 2, pool: dev" : "gpus: 4";
  return section(
      "reservations",
      {section(
           "kept",
           {"tenant: Ann, start: 30m, length: 1h, open_to: [Bob]", is_listed ? nodes : entries_of({"gpus: 8", request}),
            d.some(4, {"provisioning: 5m", "acceptance_test: 2m", "policy: " + d.choice("reservations.NAME.policy")})}),
       d.one_in(3,
                section("late", {"tenant: Cat",
                                 d.any({"start: 1h", "start: 9h", entries_of({"date: 2026-03-02T09:10:00", repeat})}),
                                 "length: 50m", second}))});
}

}  // namespace tenantsim::testing::drawing
