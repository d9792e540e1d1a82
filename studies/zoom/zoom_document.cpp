#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "render/number_text.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"
#include "studies/common/estimate.hpp"
#include "studies/report/chart_axes.hpp"
#include "studies/report/report.hpp"
#include "studies/report/sections.hpp"

namespace tenantsim {
namespace {

std::string stored_time_text(double seconds) { return to_text(from_seconds(std::max(0.0, seconds))); }

constexpr std::size_t kMaxSendersListed = 30;

void add_rates_row(TextTable& table, std::vector<TextTable::Cell> cells, double packet_gbps, double flow_gbps) {
  for (const double gbps : {packet_gbps, flow_gbps})
    cells.emplace_back(packet_gbps + flow_gbps > 0 ? fmt::format("{:.1f}", gbps) : "-");
  cells.emplace_back(flow_gbps > 0 ? fmt::format("{:+.1f}%", 100 * (packet_gbps / flow_gbps - 1)) : "-");
  table.add(std::move(cells));
}

/// The rows of the largest jobs, largest first.
std::vector<std::size_t> largest_senders(const Table& jobs) {
  std::vector<std::size_t> rows(jobs.rows());
  std::iota(rows.begin(), rows.end(), 0);
  stable_sort_indirect(rows, std::greater(), [&](std::size_t row) { return jobs["gpus"].number(row); });
  rows.resize(std::min(rows.size(), kMaxSendersListed));
  return rows;
}

/// A job's phases as packets, in seconds from the start of the window.
struct PhaseBars {
  double start_s = 0;
  double end_s = 0;
  std::vector<std::pair<double, double>> communicating;

  /// A character for each equal part of the window.
  std::string strip(double length_s) const {
    constexpr int kWidth = 40;
    constexpr double kNearlyAll = 0.9;
    std::string text;
    for (int i = 0; i < kWidth; ++i) {
      const double from = length_s * i / kWidth;
      const double until = length_s * (i + 1) / kWidth;
      double part = 0;
      for (const auto& [start, end] : communicating)
        part += std::max(0.0, std::min(end, until) - std::max(start, from)) / (until - from);
      const char running = part > kNearlyAll ? '#' : (part > kRounding ? '+' : '.');
      text += until <= start_s || from >= end_s ? ' ' : running;
    }
    return '|' + text + '|';
  }
};

std::map<std::string_view, PhaseBars> phase_bars(const Table& phases, double at_s) {
  std::map<std::string_view, PhaseBars> bars;
  for (std::size_t row = 0; row < phases.rows(); ++row) {
    if (phases["fidelity"].text(row) != "packet") continue;
    const double start_s = phases["start_s"].number(row) - at_s;
    PhaseBars& job = bars.try_emplace(phases["job"].text(row), PhaseBars{start_s}).first->second;
    job.end_s = phases["end_s"].number(row) - at_s;
    if (phases["phase"].text(row) == "communicating") job.communicating.emplace_back(start_s, job.end_s);
  }
  return bars;
}

void add_phases(Body& body, const Table& jobs, const Table& phases, const VariantView& zoom) {
  std::map<std::string_view, PhaseBars> bars = phase_bars(phases, zoom.mean("at_s"));
  const TimeAxis time(zoom.mean("for_s"));
  Chart chart{.kind = Chart::Kind::kRanges,
              .title = "When each job communicates, as packets",
              .x_label = time.unit,
              .series = {{.name = "communicating", .colour = 0}, {.name = "only computing", .colour = 10}}};
  bool lacks_step = false;
  TextTable table{.text_columns = 2};
  table.add({"job", "phases", "communicating", "step: packets", "flows"});
  for (const std::size_t row : largest_senders(jobs)) {
    const std::string name(jobs["job"].text(row));
    const auto own = bars.extract(name);  // A checkpoint has its job's name, and comes after it.
    if (own.empty()) continue;
    const auto step = [&](std::string_view column) {
      const double seconds = jobs[column].number(row);
      lacks_step = lacks_step || std::isnan(seconds);
      return std::isnan(seconds) ? "-" : readable_seconds(seconds);
    };
    table.add({name, own.mapped().strip(zoom.mean("for_s")), percent(jobs["communicating"].number(row)),
               step("packet_step_s"), step("flow_step_s")});
    const bool is_taken = std::ranges::count(chart.categories, bar_label(name)) > 0;
    const std::string& label = chart.categories.emplace_back(is_taken ? name : bar_label(name));
    const auto draw = [&](Series& series, double start_s, double end_s) {
      series.x.push_back(start_s / time.size_s);
      series.y.push_back(end_s / time.size_s);
      series.labels.push_back(label);
    };
    for (const auto& [start_s, end_s] : own.mapped().communicating) draw(chart.series[0], start_s, end_s);
    draw(chart.series[1], own.mapped().start_s, own.mapped().end_s);
  }
  if (chart.categories.empty()) return;
  body.add(Heading{"Each job's phases", "Jobs slow each other only while both communicate."});
  body.add(std::move(chart));
  body.add_for_terminal(table);
  for (TextTable::Row& row : table.rows) row.cells.erase(row.cells.begin() + 1);
  table.text_columns = 1;
  body.add_detail(std::move(table));
  body.add_for_terminal(Caption{"# is communicating, . is only computing, and + is some of each."});
  if (lacks_step)
    body.add(Caption{"A job has a step time only if the window holds a whole step of it. A longer --for shows more."});
}

void add_job_rates(Body& body, const Table& jobs, bool has_real_phases) {
  const std::vector<std::size_t> rows = largest_senders(jobs);
  TextTable table{.text_columns = 2};
  table.add({"job", "tenant", "GPUs", "pattern", "share", "packet engine", "flow engine", "difference"});
  for (const std::size_t row : rows) {
    add_rates_row(table,
                  {jobs["job"].text(row), jobs["tenant"].text(row), whole(jobs["gpus"].number(row)),
                   jobs["pattern"].text(row), fmt::format("{:.2f}", jobs["share"].number(row))},
                  jobs["packet_gbps"].number(row), jobs["flow_gbps"].number(row));
  }
  add_row_of_omitted(table, rows.size(), jobs.rows());
  body.add(std::move(table));
  if (has_real_phases) {
    return body.add(Caption{
        "Rates are Gb/s of payload from a job's busiest GPU, while the job communicates. \"share\" is the part of its "
        "time in which it would wait for an ideal network, apart from what compute hides."});
  }
  body.add(Caption{
      "Rates are Gb/s of payload from a job's busiest GPU, over the second half of the window. Here every job "
      "communicates all the time; \"share\" is the part of its time in which it did so in the run, apart from what "
      "compute hid. A job with a model sends only the kind of traffic that it sends most of."});
}

TextTable flow_rates_by_tenant(const nlohmann::json& tenants) {
  TextTable table;
  table.add({"mean Gb/s of a flow", "flows", "packet engine", "flow engine", "difference"});
  for (const auto& tenant : tenants.items()) {
    if (table.rows.size() > kMaxSendersListed) break;
    const nlohmann::json& rates = tenant.value();
    add_rates_row(table, {tenant.key(), with_commas(rates.at("flows"))}, rates.at("packet_gbps"),
                  rates.at("flow_gbps"));
  }
  add_row_of_omitted(table, kMaxSendersListed, tenants.size());
  return table;
}

std::string title_of_zoom(const nlohmann::json& summary, const VariantView& zoom, std::uint64_t seed) {
  std::string moment = stored_time_text(zoom.mean("at_s"));
  if (zoom.mean("overview.is_most_congested") > 0)
    moment = fmt::format("{}, the most congested moment (--at {}),", zoom.text("at_s"), moment);
  std::int64_t flows = 0;
  for (const nlohmann::json& tenant : summary.at("flow_rates")) flows += tenant.at("flows").get<std::int64_t>();
  std::vector<std::string> traffic;
  if (const auto jobs = std::ssize(summary.at("job_rates")); jobs > 0)
    traffic.push_back(counted(jobs, "multi-node job"));
  if (flows > 0) traffic.push_back(counted(flows, "flow"));
  return fmt::format("{} from {} on {} ({}), seed {}: {}.", zoom.text("for_s"), moment, summary.value("fabric", ""),
                     summary.value("routing", ""), seed, join(traffic, " and "));
}

std::vector<std::string> zoom_caveats(const nlohmann::json& summary) {
  if (summary.value("phases", "") != "real") {
    return {
        "This is one moment, with one seed's ECMP hashes. All senders start at the same instant on an empty "
        "network, which causes more congestion than most moments have."};
  }
  std::vector<std::string> caveats{
      "This is one moment, with one seed's ECMP hashes. A run does not record where each job was in its step, so that "
      "is drawn at random. --phases sending shows the worst case, in which all jobs communicate at once."};
  if (summary.value("ended_early", false)) {
    caveats.emplace_back(
        "The window ended before three steps of every job, because the default plays only so many packets. A longer "
        "--for shows more.");
  }
  return caveats;
}

Document zoom_document(const nlohmann::json& summary, const Results& results) {
  const VariantView zoom = view_of_run(summary, results);
  Document document{.title = title_of_zoom(summary, zoom, results.seed),
                    .answer = fmt::format(
                        "99% of packets arrived within {}, with {}, {} and {}.", zoom.text("network.latency_s.p99"),
                        counted(zoom.count("network.drops"), "drop"), counted(zoom.count("network.pauses"), "pause"),
                        counted(zoom.count("network.ecn_marks"), "ECN mark")),
                    .caveats = zoom_caveats(summary)};
  if (zoom.mean("network.packet_hops") == 0) document.answer = "No packet was sent: every job was computing.";
  Body& body = document.body;
  const Table* jobs = find_table(results.tables, "job_rates");
  const Table* phases = find_table(results.tables, "phases");
  if (jobs != nullptr && phases != nullptr) add_phases(body, *jobs, *phases, zoom);
  body.add(Heading{
      "Each sender's rate",
      "Flows get their fair rates at once, whereas packets also pay for congestion control and uneven routes."});
  if (jobs != nullptr && jobs->rows() > 0) add_job_rates(body, *jobs, phases != nullptr);
  if (!summary.at("flow_rates").empty()) body.add(flow_rates_by_tenant(summary["flow_rates"]));
  add_link_load_section(body, zoom);
  add_packet_sections(body, zoom, results.tables);
  return document;
}

std::vector<std::string> zoom_options(const nlohmann::json& summary) {
  std::vector<std::string> words{"--at", stored_time_text(summary.at("at_s"))};
  if (!summary.value("default_length", false))
    words.insert(words.end(), {"--for", stored_time_text(summary.at("for_s"))});
  words.insert(words.end(), {"--phases", summary.value("phases", "sending")});
  if (summary.contains("variant")) words.insert(words.begin(), {"--variant", summary.value("variant", "")});
  for (const nlohmann::json& change : summary.value("set", nlohmann::json::array()))
    words.insert(words.end(), {"--set", change});
  return words;
}

const Registry<ReportKind>::Add kZoomReport({"zoom", zoom_document, zoom_options});

}  // namespace
}  // namespace tenantsim
