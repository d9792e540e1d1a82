// Job traces and flows.

#include <string>

#include <fmt/core.h>

#include "sim/text.hpp"
#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {
namespace {

std::string draw_native_rows(Draw& d) {
  std::string rows = "id,tenant,gpus,submit_s,runtime_s,limit_s,user\n";
  for (int job = 0, count = 4 + d.number(20); job < count; ++job) {
    rows += join({fmt::format("t{}", job), d.tenant(), d.any({"1", "3", "4", "8", "16"}),
                  std::to_string(300 * job + d.number(2) * 300), std::to_string(1 + d.number(2400)),
                  d.any({"1200", "3000"}), d.any({"u", "v"})},
                 ",") +
            '\n';
  }
  return rows;
}

std::string date_at(int minute) { return fmt::format("2026-03-02T{:02}:{:02}:00", 8 + minute / 60, minute % 60); }

/// Some jobs were requeued, and some are spread over more nodes than they need.
std::string draw_sacct_rows(Draw& d) {
  std::string rows = "JobID|Account|User|State|Submit|Start|End|Timelimit|NNodes|AllocTRES\n";
  for (int job = 1, count = 4 + d.number(12); job <= count; ++job) {
    const std::string owner = join({std::to_string(job), d.tenant(), d.any({"u", "v"})}, "|");
    const std::string size =
        d.any({"1|gres/gpu=1,cpu=4", "2|gres/gpu=4,cpu=8,mem=30G", "2|gres/gpu=8", "3|gres/gpu=12"});
    int submit = 6 * job;
    for (int runs = d.one_in(4) ? 2 : 1; runs > 0; --runs) {
      const int start = submit + d.number(9);
      const int end = start + 1 + d.number(30);
      rows += join({owner, runs > 1 ? "REQUEUED" : "COMPLETED", date_at(submit), date_at(start), date_at(end),
                    "00:40:00", size},
                   "|") +
              '\n';
      submit = end;
    }
  }
  return rows;
}

std::string draw_pattern(Draw& d) {
  // A NIC's ports alternate between the planes, and a pattern must keep to one plane.
  const std::string nics = d.has_planes ? "nics: [0, 2, 4, 6, 8, 10]" : "nics: [0-5]";
  const std::string poisson = d.packets ? "kind: poisson, load: 0.2, for: 20us" : "kind: poisson, load: 0.1, for: 60s";
  const std::string size = d.gigabytes(20 + d.number(200));
  const std::string sizes =
      d.any({"size: " + size, "sizes: [{size: " + size + ", weight: 2}, {size: " + d.gigabytes(9) + "}]",
             "cdf: [{size: " + d.gigabytes(9) + ", part: 0}, {size: " + size + ", part: 1}]"});
  // Packets are skipped only in a transfer of megabytes.
  if (d.packets && d.one_in(16)) return map_of({"kind: incast, senders: 2, size: 12MB", nics, "tenant: " + d.tenant()});
  return map_of({d.any({"kind: permutation", "kind: incast, senders: 4, to: 2", "kind: all-to-all", poisson}), nics,
                 "tenant: " + d.tenant(), "start: " + d.minutes(d.number(100)), sizes});
}

}  // namespace

std::string draw_job_trace(Draw& d) {
  const bool is_sacct = d.one_in(2);
  return section(
      "trace", {"file: " + d.file("jobs.csv", is_sacct ? draw_sacct_rows(d) : draw_native_rows(d)),
                d.one_in(2, is_sacct ? "format: sacct" : "format: native"),
                d.some(5, {"from: 10m", "until: 80m", "load_factor: 2", "keep_node_counts: false", "resample: none"})});
}

std::string draw_flows(Draw& d) {
  if (!d.network || d.topology == "rail-only" || !d.one_in(d.packets ? 1 : 6)) return "";
  std::string patterns = "patterns: " + list_of({draw_pattern(d), d.one_in(3, draw_pattern(d))});
  if (!d.one_in(6)) return patterns;
  const std::string row = fmt::format("{},0,Ann\n", d.packets ? 9000 : 900'000'000);
  return patterns +
         "\n  flows: {file: " + d.file("flows.csv", "src,dst,bytes,start_s,tenant\n0,8," + row + "2,8," + row) + '}';
}

}  // namespace tenantsim::testing::drawing
