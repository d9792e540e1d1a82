// Storage, the networks that carry it, and what jobs read and write.

#include <string>

#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {

std::string draw_storage(Draw& d) {
  const bool can_converge = d.network && d.topology != "rail-only" && d.topology != "ring";
  const std::string converged = when(can_converge, "on: compute");
  const std::string carrier =
      d.any({"", "", converged, d.any({"on: in_band", "on: out_of_band"}), "node_rate: 9Gbps, total_rate: 30Gbps"});
  return lines_of(
      {section("storage",
               {d.packets ? "write_rate: 60GB/s" : "write_rate: 2GB/s, read_rate: 4GB/s",
                d.some(5, {"stagger: 1", "capacity: " + d.gigabytes(500), "per_file: " + d.minutes(0.02),
                           "node_rate: 1GB/s", "protection: 0.25", "local: {capacity: " + d.gigabytes(30) + '}'}),
                d.settings("storage", 12, {"write_rate", "read_rate", "local"})}),
       section("planes", {section("storage", {carrier}),
                          section("in_band", {d.any({"", "", "", converged, when(carrier.empty(), "on: storage")})}),
                          section("out_of_band", {d.one_in(12, "on: in_band")}),

                          d.some(12, {"ports: 2", when(d.classes, "class: gold")})})});
}

std::string draw_checkpoint(Draw& d) {
  const std::string interval = d.has_failures && d.one_in(4)
                                   ? "interval: young"
                                   : entries_of({"every: " + d.minutes(5), d.one_in(8, "interval: fixed")});
  const std::string size = d.one_in(4)
                               ? "size_per_gpu: " + d.gigabytes(4)
                               : "size: " + d.gigabytes(10 * d.number(9) + (interval == "interval: young" ? 10 : 0));
  const bool can_gather = d.network && d.topology != "rail-only";
  return section("checkpoint", {interval, size, d.settings("workload.checkpoint", 2, {"interval", "writers"}),
                                d.one_in(3, "writers: " + d.any({"sharded", "one", can_gather ? "gather" : "one"})),
                                d.some(8, {"keep: 1", "retain: " + d.minutes(30)})});
}

std::string draw_dataset(Draw& d) {
  return section(
      "data", {d.any({"rate: 300MB/s", "rate: 600MB/s, size: " + d.gigabytes(200)}),
               d.some(6, {"cache: " + d.gigabytes(20), "file_size: 1GB", "tier: " + d.choice("workload.data.tier")})});
}

}  // namespace tenantsim::testing::drawing
