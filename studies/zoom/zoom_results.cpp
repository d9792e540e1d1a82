#include "studies/zoom/zoom_results.hpp"

#include <map>

#include "io/text/json.hpp"
#include "metrics/link_loads.hpp"
#include "metrics/metrics.hpp"
#include "metrics/network_tables.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "metrics/table/table_builder.hpp"
#include "studies/common/assumptions.hpp"
#include "studies/report/overview.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

using JobRow = Replayed<StoredAttempt>;

/// The part of its time in the window in which the job communicated, as packets.
double communicating_part(const JobRow& job) {
  return job.phases
             ? ratio(job.phases->packets.communicating.seconds(), (job.phases->end - job.phases->start).seconds())
             : 1;
}

/// Over the whole steps that both engines simulated, so that both have the same jitter.
std::optional<double> mean_step_s(const JobRow& job, JobActivity ReplayedPhases::* engine) {
  if (!job.phases) return std::nullopt;
  const std::size_t marks = std::min(job.phases->packets.step_marks.size(), job.phases->fluid.step_marks.size());
  if (marks < 2) return std::nullopt;
  const std::vector<Time>& own = ((*job.phases).*engine).step_marks;
  return (own[marks - 1] - own.front()).seconds() / static_cast<double>(marks - 1);
}

Table phases_table(const Zoom& zoom) {
  struct Row {
    std::string_view job;
    std::string_view fidelity;
    bool communicates = false;
    Time start;
    Time end;
  };
  std::vector<Row> rows;
  const auto add = [&](const JobRow& job, std::string_view fidelity, const JobActivity& activity) {
    Time from = job.phases->start;
    for (const auto& [start, end] : activity.spans) {
      if (from < start) rows.push_back({job.stored.job, fidelity, false, from, start});
      rows.push_back({job.stored.job, fidelity, true, start, from = end});
    }
    if (from < job.phases->end && activity.spans.size() < JobActivity::kMaxSpans)
      rows.push_back({job.stored.job, fidelity, false, from, job.phases->end});
  };
  for (const JobRow& job : zoom.jobs) {
    if (!job.phases) continue;
    add(job, "packet", job.phases->packets);
    add(job, "flow", job.phases->fluid);
  }
  TableBuilder table("phases", rows);
  table.text("job", [](const Row& r) { return r.job; });
  table.text("fidelity", [](const Row& r) { return r.fidelity; });
  table.text("phase", [](const Row& r) -> std::string_view { return r.communicates ? "communicating" : "computing"; });
  table.time("start_s", [](const Row& r) { return r.start; });
  table.time("end_s", [](const Row& r) { return r.end; });
  return table.finish();
}

Table job_rates_table(const Zoom& zoom) {
  using Row = const Replayed<StoredAttempt>&;
  TableBuilder table("job_rates", zoom.jobs);
  table.names("job", [](Row r) -> std::string_view { return r.stored.job; });
  table.text("tenant", [](Row r) -> std::string_view { return r.stored.tenant; });
  table.integer("gpus", "GPUs", [](Row r) { return std::ssize(r.stored.allocation.devices); });
  table.text("pattern", [](Row r) -> std::string_view { return r.stored.comm.pattern; });
  table.number("share", "ratio", [](Row r) { return r.stored.comm.share; });
  table.number("packet_gbps", "Gb/s", [](Row r) { return r.packets.settled_rate.gbps(); });
  table.number("flow_gbps", "Gb/s", [](Row r) { return r.fluid.settled_rate.gbps(); });
  table.number("communicating", "ratio", communicating_part);
  table.number("packet_step_s", "s", [](Row r) { return mean_step_s(r, &ReplayedPhases::packets); });
  table.number("flow_step_s", "s", [](Row r) { return mean_step_s(r, &ReplayedPhases::fluid); });
  return table.finish();
}

Table flow_rates_table(const Zoom& zoom) {
  using Row = const Replayed<StoredFlow>&;
  TableBuilder table("flow_rates", zoom.flows);
  table.integer("id", "index", [](Row r) { return r.stored.row; });
  table.integer("src", "index", [](Row r) { return r.stored.source.value(); });
  table.integer("dst", "index", [](Row r) { return r.stored.destination.value(); });
  table.text("tenant", [](Row r) { return r.stored.owner(); });
  table.integer("bytes", "B", [&](Row r) { return static_cast<std::int64_t>(r.stored.bytes_left(zoom.window.from)); });
  table.time("start_s", [&](Row r) { return std::max(r.stored.start, zoom.window.from); });
  table.time("packet_end_s", [](Row r) { return r.packets.end; });
  table.time("flow_end_s", [](Row r) { return r.fluid.end; });
  table.number("packet_gbps", "Gb/s", [](Row r) { return r.packets.rate.gbps(); });
  table.number("flow_gbps", "Gb/s", [](Row r) { return r.fluid.rate.gbps(); });
  return table.finish();
}

/// One tenant's flows, with the means of their rates.
struct FlowRates {
  std::int64_t flows = 0;
  Rate packets;
  Rate fluid;
};

/// By the tenants' names.
std::vector<Named<FlowRates>> mean_flow_rates(const Zoom& zoom) {
  std::map<std::string_view, FlowRates> sums;
  for (const Replayed<StoredFlow>& flow : zoom.flows) {
    FlowRates& sum = sums[flow.stored.owner()];
    ++sum.flows;
    sum.packets.bytes_per_s += flow.packets.rate.bytes_per_s;
    sum.fluid.bytes_per_s += flow.fluid.rate.bytes_per_s;
  }
  std::vector<Named<FlowRates>> means;
  means.reserve(sums.size());
  for (const auto& [name, sum] : sums) {
    const auto count = static_cast<double>(sum.flows);
    means.push_back(
        {std::string(name), {sum.flows, {sum.packets.bytes_per_s / count}, {sum.fluid.bytes_per_s / count}}});
  }
  return means;
}

std::string zoom_json(const Zoom& zoom) {
  const Scenario& scenario = zoom.loaded.scenario;
  Json json{{"format_version", kFormatVersion},
            {"seed", scenario.seed},
            {"at_s", zoom.window.from.seconds()},
            {"for_s", (zoom.window.until - zoom.window.from).seconds()},
            {"phases", zoom.has_real_phases ? "real" : "sending"},
            {"default_length", zoom.has_default_length},
            {"ended_early", zoom.ended_early},
            {"fabric", scenario.fabric.kind},
            {"routing", scenario.routing()},
            {"set", Json::array()},
            {"job_rates", Json::array()},
            {"flow_rates", Json::object()},
            {"network", parse_json(network_json(zoom.report))}};
  if (zoom.variant) json["variant"] = *zoom.variant;
  for (const Override& change : zoom.set) json["set"].push_back(change.key + '=' + change.value);
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  for (const JobRow& row : zoom.jobs) {
    const auto& [job, packets, fluid, phases] = row;
    json["job_rates"].push_back({{"job", job.job},
                                 {"tenant", job.tenant},
                                 {"gpus", job.allocation.devices.size()},
                                 {"packet_gbps", packets.settled_rate.gbps()},
                                 {"flow_gbps", fluid.settled_rate.gbps()},
                                 {"communicating", communicating_part(row)},
                                 {"packet_step_s", or_null(mean_step_s(row, &ReplayedPhases::packets))},
                                 {"flow_step_s", or_null(mean_step_s(row, &ReplayedPhases::fluid))}});
  }
  for (const auto& [tenant, rates] : mean_flow_rates(zoom)) {
    json["flow_rates"][tenant] = {
        {"flows", rates.flows}, {"packet_gbps", rates.packets.gbps()}, {"flow_gbps", rates.fluid.gbps()}};
  }
  return text_of_json(json);
}

}  // namespace

Results zoom_results(const Zoom& zoom) {
  Results results{"zoom",
                  zoom.loaded.scenario.seed_at(),
                  zoom.loaded.resolved,
                  zoom_json(zoom),
                  {job_rates_table(zoom), flow_rates_table(zoom)}};
  if (zoom.has_real_phases) results.tables.push_back(phases_table(zoom));
  add_network_tables(zoom.topology, zoom.report, results.tables);
  results.tables.push_back(link_loads_table(zoom.topology, zoom.report));
  Overview facts;
  facts.add("is_most_congested", zoom.is_most_congested ? 1.0 : 0.0);
  facts.add("packet_window_s", (zoom.report.until - zoom.report.from).seconds());
  results.tables.push_back(facts.finish());
  results.tables.push_back(remarks_table(zoom.loaded, zoom.diagnostics));
  return results;
}

}  // namespace tenantsim
