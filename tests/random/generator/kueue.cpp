// Kueue's settings, and those of its queues.

#include <string>

#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {
namespace {

std::string draw_host_quotas(Draw& d) {
  return d.some(4,
                {section("cpus", {"nominal: 40", d.some(2, {"borrowing_limit: 10", "lending_limit: 20"})}),
                 section("memory", {"nominal: 150GB", d.some(2, {"borrowing_limit: 50GB", "lending_limit: 60GB"})})});
}

}  // namespace

std::string draw_kueue(Draw& d) {
  if (!d.kueue) return "";
  return section("kueue", {"priority_classes: {low: -5, high: 9}, local_queues: {team/jobs: Bob}",
                           d.settings("scheduler.kueue", 1)});
}

std::string draw_cluster_queue(Draw& d) {
  if (!d.kueue) return "";
  const std::string flavors = "flavors: " + d.any({"[main, dev]", "[dev, main]", "[main]"});
  return section("kueue",
                 {d.quotas_by_pool ? section("pools", {section("main", {draw_host_quotas(d)})}) : draw_host_quotas(d),
                  when(d.two_pools && !d.one_in(3), flavors), d.settings("tenants.NAME.kueue", 3, {"stopped"}),
                  d.one_in(6, "max_priority_threshold: 0"), d.one_in(40, "stopped: true")});
}

}  // namespace tenantsim::testing::drawing
