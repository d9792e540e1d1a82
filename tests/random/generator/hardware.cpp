// Pools, GPUs, the topology, and what they cost.

#include <string>

#include <fmt/core.h>

#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {
namespace {

struct DrawnNode {
  std::string text;
  std::string gpu;
  int nics = 1;
  Texts slices;
};

DrawnNode draw_node(Draw& d) {
  const Texts of_80gb{"2g.20gb", "3g.40gb"};
  const Texts of_gb300{"2g.70gb", "3g.139gb"};
  const std::vector<DrawnNode> nodes{
      {"{gpu: h100, gpus: 4, nics: 2, memory: 100GB}", "h100", 2, of_80gb},
      {"{gpu: h100, gpus: 4, nics: 4, nic_rate: 100Gbps, cpus: 32}", "h100", 4, of_80gb},
      {"{gpu: a100, gpus: 4, nics: 2, gpu_nics: [1, 0, 1, 0], nvlink_gpus: 2, gpu_link_rate: 90GB/s, pcie_rate: "
       "20GB/s}",
       "a100", 2, of_80gb},
      {"{gpu: h100, gpus: 4, nics: 1}", "h100", 1, of_80gb},
      {"pcie-h100", "h100-pcie", 2, of_80gb},
      {"{gpu: h100, gpus: 4, nics: 2, nvlink_gpus: 16, cpus: 48, memory: 400GB}", "h100", 2, of_80gb},
      // Packets of these would be too many.
      {"dgx-h100", "h100", 8, of_80gb},
      {"{model: gb300-nvl72, nvlink_gpus: 12}", "gb300", 4, of_gb300},
      {d.any({"gb300-nvl72", "{model: gb300-nvl72, nvlink_gpus: 20}"}), "gb300", 4, of_gb300},
      {"{model: oam-mi300x, gpus: 4, nics: 4}", "mi300x", 4, {}}};
  return nodes.at(static_cast<std::size_t>(d.number(d.packets ? 6 : 10)));
}

std::string draw_pools(Draw& d, const DrawnNode& node) {
  d.has_names = d.one_in(3);
  const std::string reference = d.any({"dgx-a100", "dgx-b200", "{gpu: a100, gpus: 4, nics: 2}"});
  return section("pools", {section("main", {fmt::format("nodes: {}", d.nodes), "node: " + node.text,
                                            d.one_in(3, fmt::format("spares: {}", 1 + d.number(2))),
                                            when(d.has_names, fmt::format("names: 'gpu[01-{}]'", d.nodes)),
                                            d.one_in(6, "reference_node: " + reference)}),
                           when(d.two_pools,
                                section("dev", {"nodes: 3",
                                                d.any({"node: {gpu: h100, gpus: 2, nics: 2, nic_rate: 200Gbps}",
                                                       "node: {gpu: h200, gpus: 4, nics: 2, cpus: 16, memory: 200GB}"}),
                                                d.one_in(4, "reference_node: {gpu: a100, gpus: 2}")}))});
}

/// The memory stays that of the catalog, which the names of MIG instances depend on.
std::string draw_gpus(Draw& d) {
  if (!d.one_in(10)) return "";
  const std::string figures = d.some(4, {"tflops: 700", "fp8_tflops: 1500", "fp4_tflops: 2500", "sms: 100",
                                         "memory_rate: 2TB/s", "link_rate: 200GB/s", "speed: 1.4"});
  const std::string other = d.one_in(3, "spare: {like: a100, memory: 60GiB, mig: false}");
  return section("gpus", {section(d.gpu, {figures, d.settings("gpus.NAME", 10, {"mig"})}), other});
}

/// Three nodes to a leaf. The leaves have two spines, or form a ring.
std::string draw_cables(Draw& d, const DrawnNode& node) {
  const int all = d.nodes + (d.two_pools ? 3 : 0);
  const int leaves = (all + 2) / 3;
  const bool is_ring = d.one_in(2);
  std::string rows = "from,nic,to,rate,count\n";
  for (int i = 0; i < all; ++i)
    rows += fmt::format("n{:02},0,leaf{},400Gbps,{}\n", i, i / 3, i < d.nodes ? node.nics : 2);
  for (int leaf = 0; leaf < leaves; ++leaf) {
    rows += is_ring ? fmt::format("leaf{},,leaf{},400Gbps,1\n", leaf, (leaf + 1) % leaves)
                    : fmt::format("leaf{0},,spine0,400Gbps,2\nleaf{0},,spine1,200Gbps,1\n", leaf);
  }
  d.topology = is_ring ? "ring" : "file";
  d.has_second_spine = false;
  const std::string change = d.any({"add_spines: 1", "remove_spines: 1", "remove_spines_named: [spine1]",
                                    "link_rate: 100Gbps", "nic_cable_rate: 100Gbps"});
  return entries_of({"file: " + d.file("cables.csv", rows), when(!is_ring, d.one_in(2, section("changes", {change})))});
}

std::string draw_clos(Draw& d, const DrawnNode& node) {
  const bool has_pods = d.topology == "fat-tree" || d.topology == "dragonfly+";
  const std::string spines = d.any({"spines: 2", "spines: 3", "oversubscription: 2"});
  d.has_second_spine = spines.starts_with("spines");
  // Spines of 64 ports cannot connect a site of eight rails and a second pool.
  const std::string sites =
      when(node.nics < 8, entries_of({"sites: 2", d.some(2, {"site_rate: 400Gbps", "site_latency: 1ms"})}));
  const std::string extra = d.any({"", "", "", d.unless_packets(sites), d.unless_packets("planes: 2"), "grow_to: 24"});
  d.has_planes = !has_pods && extra == "planes: 2";
  return entries_of({"nodes_per_leaf: 2", spines, has_pods ? "leaves_per_pod: 2" : extra,
                     when(d.topology == "fat-tree" && spines == "spines: 2", d.one_in(2, "cores: 4")),
                     when(d.topology == "dragonfly+", d.one_in(2, "global_links: 2")),
                     d.one_in(8, d.any({"switch: {ports: 128}", "switch: {model: tomahawk-5}"}))});
}

std::string draw_topology(Draw& d, const DrawnNode& node) {
  const std::string kind = d.topology =
      d.any({"leaf-spine", "leaf-spine", "leaf-spine", "rail", "rail", "fat-tree", "rail-only", "dragonfly+", "file"});
  d.has_second_leaf = kind != "rail-only" || node.nics > 1;
  if (kind == "file") return section("topology", {"kind: file", draw_cables(d, node)});
  return section("topology", {"kind: " + kind, kind == "rail-only" ? "nodes_per_leaf: 2" : draw_clos(d, node),
                              d.some(8, {"link_rate: 200Gbps", "link_latency: 300ns"})});
}

}  // namespace

std::string draw_hardware(Draw& d) {
  const DrawnNode node = draw_node(d);
  d.gpu = node.gpu;
  d.slices = d.packets ? Texts{} : node.slices;
  const std::string mode = d.any({"mps", "time-slicing", d.slices.empty() ? "mps" : "mig", "none"});
  return lines_of({draw_pools(d, node), draw_gpus(d), draw_topology(d, node),
                   section("gpu_sharing", {"mode: " + mode, d.settings("gpu_sharing", 8, {"mode"})})});
}

std::string draw_costs(Draw& d) {
  if (!d.one_in(5)) return "";
  const std::string node =
      entries_of({"usd: 200000", d.some(3, {"low_usd: 150000, high_usd: 300000", "owned_usd: 90000",
                                            "power: 7kW, idle_power: 2kW", "height: 6", "weight_kg: 90", "gpus: 8",
                                            "rack_scale: false", "title: server, date: '2026', source: a quote"})});
  const std::string items = d.some(
      2, {section("main-node", {node}), "fibre: {usd: 20, usd_per_m: 2}", "roce-nic: {usd: 900, rate: 400Gbps}"});
  return lines_of(
      {section("costs", {"backlog: false", d.settings("costs", 6, {"backlog"}), section("items", {items}),
                         d.some(6, {"staff_usd_per_year: 90000", "management_servers: 2", "control_servers: 1"})}),
       section("plan",
               {section("limits", {d.some(4, {"budget_usd: 3000000", "rack_power: 30kW", "site_power: 90kW"})})})});
}

}  // namespace tenantsim::testing::drawing
