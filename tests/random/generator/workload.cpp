// The listed jobs, and the settings that all jobs share.

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "sim/text.hpp"
#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {
namespace {

std::string draw_size(Draw& d) {
  if (d.one_in(40)) return "gpus: 99";
  return d.any({"fraction: 0.3", "fraction: 0.55",
                d.slices.empty() ? "gpus: 1" : "pool: main, slice: " + d.any(d.slices), "gpus: 3", "gpus: 4", "gpus: 6",
                "gpus: 8", "gpus: 12, comm: {pattern: " + d.choice("workload.comm.pattern") + '}',
                "gpus: 16, comm: {overlap: 0.5}", "gpus: 2, nodes: [1, 5]",
                d.two_pools ? "gpus: 3, pool: dev" : "gpus: 2",
                d.any({"gpus: 4, node_count: 2", d.slurm ? "gpus: 5, node_count: 3" : "gpus: 7, node_count: 3"}),
                d.any({"gpus: 2, cpus: 14", "gpus: 1, memory: 70GB", "gpus: 8, cpus: 30, memory: 120GB"}),
                d.any({"gpus: 24, segment_gpus: 8", "gpus: 12, segment_gpus: 1", "gpus: 20"})});
}

std::string draw_work(Draw& d) {
  if (d.one_in(20)) return draw_planned_job(d);
  const std::string runtime =
      "runtime: " + d.minutes((d.number(d.packets ? 600 : 2400) + (d.backlog ? 900 : 0)) / 60.0);
  if (d.reserves && d.one_in(8)) return entries_of({runtime, "reservation: kept", d.any({"gpus: 6", "gpus: 1"})});
  return entries_of({runtime, draw_size(d)});
}

/// What ties the job with this number to a time or to earlier jobs.
std::string draw_tie(Draw& d, int job) {
  if (d.backlog || !d.one_in(4)) return "";
  const Texts earlier{d.any({"", "afterok:", "afterany:", "afternotok:", "after:"}),
                      std::to_string(d.number(std::max(1, job)))};
  const std::string after = when(job > 0, "after: ['" + join(earlier, "j") + "']");
  return d.any(
      {after, after, "begin: " + d.minutes(60), entries_of({"array: {tasks: 3, throttle: 2}", d.one_in(3, after)})});
}

std::string draw_owner(Draw& d, const std::string& work) {
  const bool is_booked = work.find("reservation") != std::string::npos;
  const std::string tenant = is_booked ? d.any({"Ann", "Bob"}) : d.kueue && d.one_in(12) ? "team/jobs" : d.tenant();
  return entries_of({"tenant: " + tenant, d.one_in(4, "user: " + d.any({"u", "v"})), d.one_in(16, "project: p"),
                     d.kueue ? d.one_in(2, "qos: " + d.any({"low", "high"}))
                             : draw_slurm_request(d, work.find("slice") == std::string::npos)});
}

/// One of its components has no GPUs.
std::string draw_heterogeneous_job(Draw& d, int position) {
  const std::string common = entries_of({"tenant: " + d.tenant(), fmt::format("together: t{}", position),
                                         "submit: " + d.minutes(d.number(120)), "runtime: 9m"});
  return fmt::format("{{id: j{}, gpus: 0, memory: 90GB, {}}}\n    - {{gpus: 6, {}}}", position, common, common);
}

std::string draw_job(Draw& d, int position, int last_submit) {
  if (d.slurm && !d.backlog && d.one_in(16)) return draw_heterogeneous_job(d, position);
  const std::string work = draw_work(d);
  return map_of(
      {fmt::format("id: j{}", position), work, draw_owner(d, work), "submit: " + d.minutes(d.number(last_submit)),
       draw_tie(d, position),
       d.any({"", "", "", "limit: " + d.minutes(20), "limit: " + d.minutes(50), "priority: 5",
              d.any({"class: emergency", "class: batch"}), "class: interactive, idle_after: " + d.minutes(4)}),
       d.some(20, {"exclusive: true", "transport_timeout: " + d.minutes(1)}), d.one_in(8) ? draw_dataset(d) : "",
       d.one_in(4) ? draw_checkpoint(d) : ""});
}

Texts draw_shared_settings(Draw& d) {
  return {"comm: {step: " + d.minutes(d.packets ? 2 : 1) + '}',
          d.one_in(8) ? draw_checkpoint(d) : "",
          d.one_in(6, d.any({"jitter: 0.3", "reference_rate: 100Gbps", "load_gpus: 30"})),
          d.one_in(4, "start: " + d.choice("workload.start")),
          when(d.skips_steps(), d.one_in(40, draw_models_by_size(d))),
          when(d.backlog, "backlog: true"),
          when(d.backlog, "backlog_depth: 3")};
}

}  // namespace

std::string draw_workload(Draw& d) {
  Texts lines = draw_shared_settings(d);
  lines.push_back(draw_flows(d));
  const bool only_flows = !lines.back().empty() && !d.backlog && d.one_in(4);
  if (!d.packets && !only_flows && d.one_in(8))
    lines.insert(lines.end(), {draw_job_trace(d), d.one_in(2, "arrival_jitter: 3m")});
  std::erase(lines, "");
  std::string text = "workload:\n  " + join(lines, "\n  ");
  if (only_flows) return text;
  text += "\n  jobs:";
  const int last_submit = d.one_in(2) ? 120 : 40;
  for (int position = 0, count = 1 + d.number(d.packets ? 6 : 22); position < count; ++position)
    text += "\n    - " + draw_job(d, position, last_submit);
  return text;
}

}  // namespace tenantsim::testing::drawing
