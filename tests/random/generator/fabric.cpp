// The fabric, and the settings of the collective library.

#include <string>

#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {
namespace {

/// The keys of a kind of fabric. Most settings that shape queues matter only to packets.
std::string draw_mechanisms(Draw& d, const std::string& kind) {
  const int rarity = d.packets ? 5 : 12;
  const std::string key = "fabric." + kind;
  if (kind == "ideal") return d.settings(key, 1);
  Texts entries{
      d.settings(key, rarity, {"routing", "recovery", "dcqcn", "pfc", "sharp"}),
      section("recovery", {d.settings(key + ".recovery", 2 * rarity), d.one_in(4 * rarity, "timeout: 200us")})};
  if (kind == "roce" || kind == "infiniband") entries.push_back("routing: " + d.choice(key + ".routing"));
  if (kind == "roce") entries.push_back(d.one_in(4, "pfc: false"));
  if (kind == "infiniband") entries.push_back(d.some(rarity, {"buffer: 128KiB", "sharp: true"}));
  if (kind == "cell") entries.push_back(d.one_in(rarity, "egress_buffer: 128KiB"));
  if (kind == "endpoint") entries.push_back(d.some(rarity, {"window: 128KiB", "queue: 64KiB", "target_delay: 3us"}));
  if (kind != "roce" && kind != "spectrum-x") return entries_of(entries);
  entries.push_back(d.one_in(rarity, "window: 128KiB"));
  entries.push_back(section(
      "dcqcn", {d.settings(key + ".dcqcn", 2 * rarity),
                d.some(2 * rarity, {"kmin: 20KB, kmax: 90KB", "alpha_period: 20us", "cut_gap: 4us", "rise_period: 20us",
                                    "byte_counter: 64KiB", "additive: 2Gbps", "hyper: 9Gbps", "min_rate: 5Gbps"})}));
  if (entries.front().find("buffer:") == std::string::npos)
    entries.push_back(d.one_in(rarity, "buffer: {size: 2MB, headroom: 200KB}"));
  return entries_of(entries);
}

std::string draw_tuning(Draw& d) {
  return d.some(2, {"algorithms: " + d.any({"[ring]", "[tree]", "[nvls, nvls-tree]", "[ring, tree, sharp]",
                                            "[halving-doubling, hierarchical]"}),
                    "protocols: " + d.any({"[ll]", "[ll128]", "[simple]", "[ll, simple]"})});
}

std::string draw_collectives(Draw& d) {
  if (!d.one_in(5)) return "";
  const std::string operation = d.any({"all_reduce", "all_gather", "reduce_scatter", "broadcast"});
  const std::string conf = d.any({"NCCL_ALGO=Ring,Tree\n", "NCCL_PROTO=^LL128\n", "NCCL_IB_QPS_PER_CONNECTION=2\n"});
  return section("collectives", {draw_tuning(d), section(operation, {draw_tuning(d)}),
                                 d.some(3, {"pxn: false", "channels_per_peer: 2"}),
                                 d.one_in(4) ? "nccl_conf: " + d.file("nccl.conf", conf) : ""});
}

}  // namespace

std::string draw_fabric(Draw& d) {
  const std::string kind =
      d.any({d.packets ? "roce" : "ideal", "roce", "infiniband", "endpoint", "cell", d.any({"roce", "spectrum-x"})});
  d.is_ethernet = kind != "infiniband";
  const std::string fidelity = d.packets ? "packet" : d.network ? "flow" : "none";
  return lines_of(
      {section("fabric", {"kind: " + kind, "fidelity: " + fidelity, section(kind, {draw_mechanisms(d, kind)}),
                          when(d.every_step || (d.packets && d.one_in(3)), "fast_forward: false"),
                          when(d.classes, "classes: {gold: {weight: 3}}"),
                          d.some(12, {"sample_crowds: false", "head_of_line_blocking: false",
                                      "tcp: {mtu: 1460B, mark_above: 30KB}"}),
                          d.packets ? section("packets", {d.settings("fabric.packets", 6)})
                                    : section("flow_fit", {d.settings("fabric.flow_fit", 40)})}),
       draw_collectives(d)});
}

}  // namespace tenantsim::testing::drawing
