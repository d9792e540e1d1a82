// The sections on the network: who slowed whom, the links' load, listed flows, and packets.

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include "render/number_text.hpp"
#include "render/topology_svg.hpp"
#include "sim/sorting.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"
#include "studies/report/chart_axes.hpp"
#include "studies/report/sections.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMaxSlowedTenants = 24;
constexpr std::size_t kMaxSlowingTenants = 9;  // The palette's colours. The rest share a grey.
constexpr std::size_t kMaxLinksListed = 5;
constexpr std::size_t kMaxLinksCharted = 6;

/// A bar for each tenant that was slowed, in parts by the tenant that slowed it.
Chart interference_chart(const Table& pairs) {
  Chart chart{.kind = Chart::Kind::kStackedBars, .x_label = "GPU-hours lost"};
  std::vector<std::string_view> slowed;
  std::vector<std::string_view> slowing;
  const auto position_in = [](std::vector<std::string_view>& names, std::string_view name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    return to_index(std::ranges::find(names, name) - names.begin());
  };
  for (std::size_t row = 0; row < pairs.rows(); ++row) {
    const std::size_t bar = position_in(slowed, pairs["tenant"].text(row));
    const std::size_t part = std::min(kMaxSlowingTenants, position_in(slowing, pairs["by"].text(row)));
    if (bar >= kMaxSlowedTenants) continue;
    if (bar == chart.categories.size()) chart.categories.push_back(bar_label(slowed[bar]));
    while (part >= chart.series.size()) {
      const std::size_t next = chart.series.size();
      chart.series.push_back({next < kMaxSlowingTenants ? "by " + bar_label(slowing[next]) : "by others",
                              std::vector<double>(kMaxSlowedTenants)});
    }
    chart.series[part].x[bar] += pairs["gpu_hours"].number(row);
  }
  for (Series& series : chart.series) series.x.resize(chart.categories.size());
  return chart;
}

/// Empty if nothing was blocked, or if the results are from before blocking was told apart.
std::string blocking_sentence(const Table& pairs) {
  const Column* blocked = pairs.find("blocked_gpu_hours");
  std::map<std::string_view, double> by_root;
  double all = 0;
  double all_blocked = 0;
  for (std::size_t row = 0; blocked != nullptr && row < pairs.rows(); ++row) {
    all += pairs["gpu_hours"].number(row);
    all_blocked += blocked->number(row);
    by_root[pairs["by"].text(row)] += blocked->number(row);
  }
  if (all_blocked <= 0) return {};
  const auto& [root, most] = *std::ranges::max_element(by_root, {}, [](const auto& each) { return each.second; });
  return fmt::format(
      " Of that, {:.0f}% was blocking: a full queue held up traffic that was bound elsewhere. The rest was plain "
      "sharing of links. The queues of {} caused {:.0f}% of the blocking.",
      100 * all_blocked / all, root, 100 * most / all_blocked);
}

TextTable packet_latency_table(const VariantView& run) {
  TextTable table;
  table.add({"", "packets", "resent", "Gb/s", "mean latency", "p50", "p99", "longest"});
  const auto add_row = [&](const std::string& label, const std::string& prefix) {
    const auto latency = [&](const char* figure) { return run.text(prefix + "latency_s." + figure); };
    table.add({label, whole(run.mean(prefix + "packets")), whole(run.mean(prefix + "resent")),
               fmt::format("{:.1f}", run.mean(prefix + "throughput_gbps")), latency("mean"), latency("p50"),
               latency("p99"), latency("max")});
  };
  add_row("all", "network.");
  const auto packets_of = [&](const std::string& tenant) { return run.mean("network.tenants." + tenant + ".packets"); };
  std::vector<std::string> senders = run.names_between("network.tenants.", ".packets");
  std::erase_if(senders, [&](const std::string& tenant) { return packets_of(tenant) == 0; });
  if (senders.size() < 2) return table;
  stable_sort_indirect(senders, std::greater(), packets_of);
  for (const std::string& tenant : std::span(senders).first(std::min(senders.size(), kMaxTenantsListed)))
    add_row(tenant, "network.tenants." + tenant + '.');
  add_row_of_omitted(table, kMaxTenantsListed, senders.size());
  return table;
}

/// The first `most` rows of the table `links`, by falling `key`.
std::vector<std::size_t> top_links(const Table& links, std::size_t most, auto key) {
  std::vector<std::size_t> rows(links.rows());
  std::iota(rows.begin(), rows.end(), 0);
  stable_sort_indirect(rows, std::greater(), key);
  rows.resize(std::min(rows.size(), most));
  return rows;
}

std::string stored_link_name(const Table& links, std::size_t row) {
  return fmt::format("{} to {}", links["from"].text(row), links["to"].text(row));
}

TextTable congested_links_table(const Table& links, double window_s) {
  const Column &drops = links["drops"], &queues = links["peak_queue_bytes"], &bytes = links["bytes"];
  const auto congestion = [&](std::size_t row) {
    return std::tuple(drops.number(row), queues.number(row), bytes.number(row));
  };
  TextTable table;
  table.add({"most congested links", "use", "peak queue", "stopped", "pauses", "ECN marks", "drops"});
  for (const std::size_t row : top_links(links, kMaxLinksListed, congestion)) {
    const auto number = [&](std::string_view column) { return links[column].number(row); };
    const double queue = queues.number(row);
    if (drops.number(row) + queue + bytes.number(row) + number("stopped_s") + number("pauses") == 0) continue;
    table.add({stored_link_name(links, row), percent(number("use")),
               queue < 1e6 ? fmt::format("{:.0f} kB", queue / 1e3) : fmt::format("{:.1f} MB", queue / 1e6),
               percent(ratio(number("stopped_s"), window_s)), whole(number("pauses")), whole(number("ecn_marks")),
               whole(drops.number(row))});
  }
  return table;
}

Chart longest_queues_chart(const Table& links, const Table& samples, double from_s, double window_s) {
  const TimeAxis time(window_s);
  Chart chart{.x_label = time.unit, .y_label = "peak queue, kB"};
  const Column &peaks = links["peak_queue_bytes"], &sampled = samples["link"];
  for (const std::size_t link :
       top_links(links, kMaxLinksCharted, [&](std::size_t row) { return peaks.number(row); })) {
    Series& series = chart.series.emplace_back(Series{stored_link_name(links, link)});
    const double number = links["link"].number(link);
    for (std::size_t row = 0; row < samples.rows(); ++row) {
      if (sampled.number(row) != number) continue;
      series.x.push_back((samples["start_s"].number(row) - from_s) / time.size_s);
      series.y.push_back(samples["peak_queue_bytes"].number(row) / 1000);
    }
  }
  return chart;
}

}  // namespace

void add_interference_section(Body& body, const VariantView& design) {
  const Table* pairs = design.table("slowed_by");
  if (pairs == nullptr) return;
  body.add_detail(Heading{"Who slowed whom",
                          "The time that each tenant's jobs lost to other traffic." + blocking_sentence(*pairs)});
  body.add(interference_chart(*pairs));
  const Table* worst = design.table("slowed_most");
  if (worst == nullptr) return;
  TextTable table{.text_columns = 4};
  const Column* how = worst->find("how");
  table.add({"job", "slowed by", "how", "at the link", "time lost", "GPU-hours"});
  for (std::size_t row = 0; row < worst->rows(); ++row) {
    table.add({(*worst)["job"].text(row), (*worst)["by"].text(row), how == nullptr ? "sharing" : how->text(row),
               (*worst)["link"].text(row), readable_seconds((*worst)["delay_s"].number(row)),
               fmt::format("{:.1f}", (*worst)["gpu_hours"].number(row))});
  }
  body.add_detail(std::move(table));
}

void add_link_load_section(Body& body, const VariantView& design) {
  const Table* links = design.table("drawn_links");
  if (links == nullptr) return;
  body.add_detail(Heading{"Link load"});
  body.add(Picture{"the topology, coloured by each link's peak load", topology_svg(*links)});
  body.add_detail(
      Caption{"Each line stands for all the cables between two boxes, and its colour is the highest peak load among "
              "them. In a wide tier, neighbouring boxes are merged. On the HTML page, hover over a line or a box for "
              "its details."});
}

void add_flows_section(Body& body, const VariantView& design) {
  if (!design.has("flows.listed")) return;
  body.add(Heading{"Flows"});
  body.add(Paragraph{fmt::format(
      "{} of {} finished. Flow time: mean {}, p99 {}, longest {}.{}", whole(design.mean("flows.completed")),
      counted(design.count("flows.listed"), "flow"), design.text("flows.time_s.mean"), design.text("flows.time_s.p99"),
      design.text("flows.time_s.max"),
      design.mean("flows.unfinished") > 0 ? " An unfinished flow counts its time until the end of the run." : "")});
  const std::vector<std::string> tenants = design.names_between("flows.tenants.", ".listed");
  if (tenants.size() < 2) return;
  TextTable table;
  table.add({"flow time", "flows", "unfinished", "mean", "p50", "p95", "p99", "longest"});
  for (const std::string& tenant : std::span(tenants).first(std::min(tenants.size(), kMaxTenantsListed))) {
    const std::string prefix = "flows.tenants." + tenant + '.';
    table.add({tenant, design.text(prefix + "listed", NumberFormat::kCount),
               design.text(prefix + "unfinished", NumberFormat::kCount)});
    for (const char* figure : {"mean", "p50", "p95", "p99", "max"})
      table.rows.back().cells.emplace_back(design.text(prefix + "time_s." + figure));
  }
  add_row_of_omitted(table, kMaxTenantsListed, tenants.size());
  body.add(std::move(table));
}

void add_packet_sections(Body& body, const VariantView& run, std::span<const Table> tables) {
  if (!run.has("network.packets")) return;
  body.add(Heading{"Packets"});
  if (run.mean("network.packets") == 0) return body.add(Paragraph{"No packet was sent."});
  const auto count = [&](std::string_view metric, std::string_view noun) {
    return counted(run.count(fmt::format("network.{}", metric)), noun);
  };
  const double trims = run.mean("network.trims");
  body.add(Paragraph{fmt::format("{}: {}{}, {}, {}, {} out of order, {}.", count("packet_hops", "packet-hop"),
                                 count("drops", "drop"), trims > 0 ? fmt::format(" ({} trimmed)", whole(trims)) : "",
                                 count("pauses", "pause"), count("ecn_marks", "ECN mark"), count("reordered", "packet"),
                                 count("timeouts", "timeout"))});
  if (run.has("network.skipped_packets") && run.mean("network.skipped_packets") > 0) {
    body.add(Paragraph{fmt::format(
        "{:.4g}% of the packets were skipped in steady states, and are counted like those that were played there. "
        "That adds a standard error of up to {:.1f}% to the time of a job or a flow. fabric.fast_forward=false plays "
        "every packet.",
        100 * run.mean("network.skipped_packets") / run.mean("network.packets"),
        100 * run.mean("network.skip_error"))});
  }
  body.add(packet_latency_table(run));

  const Table* links = find_table(tables, "links");
  if (links == nullptr) return;
  // The time over which packets were counted. Older results do not state it, and then it is the whole zoom or run.
  const double window_s = run.has("overview.packet_window_s") ? run.mean("overview.packet_window_s")
                                                              : run.mean(run.has("for_s") ? "for_s" : "duration_s");
  body.add(Heading{"The longest queues",
                   "The table lists the links that dropped the most packets, and then those with the longest queues. "
                   "\"Stopped\" is the share of the time in which flow control kept a link from sending."});
  if (const Table* samples = find_table(tables, "link_samples"); samples != nullptr && samples->rows() > 0)
    body.add(longest_queues_chart(*links, *samples, run.mean("at_s"), window_s));
  body.add(congested_links_table(*links, window_s));
}

}  // namespace tenantsim
