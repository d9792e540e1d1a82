// Scripted, recorded and random faults.

#include <string>

#include <fmt/core.h>

#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {
namespace {

std::string draw_fault(Draw& d) {
  Texts places{"node: " + d.node(),
               "kind: hardware, gpu: 1, node: " + d.node(),
               "rack: 0, kind: software",
               "kind: control-plane",
               "kind: slow, speed: 0.4, node: " + d.node(),
               "kind: maintenance, nodes: [2-6], notice: " + d.minutes(30),
               "kind: down, nic: " + d.node(),
               d.has_second_leaf ? "leaf: 1" : "leaf: 0"};
  if (d.topology != "rail-only" && d.topology != "ring") {
    places.insert(places.end(),
                  {"spine: 0", fmt::format("leaf: 0, spine: {}, kind: degrade", d.has_second_spine ? 1 : 0),
                   "leaf: 0, spine: 0, kind: flap, period: " + d.minutes(10)});
  }
  if (d.topology == "fat-tree") places.emplace_back("core: 0");
  if (d.packets) places.insert(places.end(), {"kind: corrupt, loss: 0.1, nic: 1", "kind: storm, nic: 2"});
  return map_of({"at: " + d.minutes(d.number(150)), "for: " + d.minutes((1 + d.number(d.one_in(2) ? 40 : 2000)) / 60.0),
                 d.any(places)});
}

std::string draw_fault_trace(Draw& d) {
  std::string rows = "node,start_s,end_s\n";
  for (int node = 0; node < 3; ++node) {
    const int start_s = d.number(9000);
    rows += fmt::format("{},{},{}\n", node, start_s, start_s + 1 + d.number(1500));
  }
  return section("trace", {"file: " + d.file("faults.csv", rows), d.one_in(2, "nodes: 8, length: 4h")});
}

std::string draw_random_faults(Draw& d) {
  if (d.packets) return "";
  const std::string nodes = d.any({"node_mtbf: 10h, software: 0.3, image: 9GB", "gpu_mtbf: 2d, diagnostics: 1GB",
                                   "node_mtbf: 2d, rack_mtbf: 9h, acceptance_test: 1m, acceptance_failure: 0.3"});
  return entries_of(
      {when(d.has_failures, nodes), d.one_in(12) ? draw_fault_trace(d) : "",
       d.any({"", "", "link_mtbf: 3d, nic_mtbf: 6d", "switch_mtbf: 2d, shape: 0.7",
              "slow_node_mtbf: 1d, slow_link_mtbf: 6d, slow_speed: 0.5"}),
       d.one_in(2, section("checks", {d.any({"every: 1h", "asked_after: 2m"}), d.settings("faults.checks", 3)}))});
}

}  // namespace

std::string draw_faults(Draw& d) {
  if (!d.has_faults) return "";
  Texts events;
  if (!d.packets && d.one_in(12)) {  // Nodes are lost for good. No flow uses that NIC.
    events.push_back(
        map_of({d.any({"nic: 9", "nodes: [2-3], for: 36499d23h59m"}), "at: " + d.minutes(2 + d.number(90))}));
  }
  for (int left = d.number(5); left > 0; --left) events.push_back(draw_fault(d));
  return section("faults", {"repair: " + d.minutes(20), "link_repair: " + d.minutes(10), "restart: " + d.minutes(1),
                            "reprovision: " + d.minutes(5), "events: " + list_of(events), draw_random_faults(d),
                            d.some(8, {"rack_nodes: 3", "transport_timeout: " + d.minutes(3)})});
}

}  // namespace tenantsim::testing::drawing
