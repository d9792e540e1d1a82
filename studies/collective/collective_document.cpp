#include "studies/collective/collective_document.hpp"

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/text.hpp"

namespace tenantsim {

Document collective_document(std::span<const CollectiveTime> rows, const Pool& pool, const FabricConfig& fabric) {
  // The algorithm takes the place of nccl-tests' count of wrong values and its in-place columns.
  constexpr std::string_view kRow = "{}{:>12}  {:>12}  {:>8}  {:>6}  {:>6}  {:>10}  {:>7}  {:>7}{}";
  constexpr int kBytesPerFloat = 4;
  const CollectiveTime& first = rows.front();
  std::vector<std::string> lines{
      fmt::format("# Simulated {} on {} × {} in {}, over {} ({}) as {}.", name_of(first.op), first.ranks,
                  gpu_name(pool.node), counted(first.nodes, "node"), fabric.kind, fabric.model().description,
                  fabric.simulates_packets() ? "packets" : "flows"),
      "#", fmt::format(kRow, '#', "size", "count", "type", "redop", "root", "time", "algbw", "busbw", "  algorithm"),
      fmt::format(kRow, '#', "(B)", "(elements)", "", "", "", "(us)", "(GB/s)", "(GB/s)", "")};
  double total = 0;
  for (const CollectiveTime& row : rows) {
    const bool reduces = row.op == Op::kAllReduce || row.op == Op::kReduceScatter;
    lines.push_back(
        fmt::format(kRow, ' ', row.size.count, row.size.count / kBytesPerFloat / (in_parts(row.op) ? row.ranks : 1),
                    "float", reduces ? "sum" : "none", row.op == Op::kBroadcast ? 0 : -1,
                    fmt::format("{:.2f}", row.seconds * 1e6), fmt::format("{:.2f}", row.algorithm_rate() / 1e9),
                    fmt::format("{:.2f}", row.bus_rate() / 1e9), "  " + row.algorithm));
    total += row.bus_rate();
  }
  lines.push_back(fmt::format("# Avg bus bandwidth    : {:.6g}", total / 1e9 / static_cast<double>(rows.size())));
  Document document{.command = "collective"};
  document.body.add(Preformatted{std::move(lines)});
  return document;
}

std::string collective_json(std::span<const CollectiveTime> rows) {
  nlohmann::json list = nlohmann::json::array();
  for (const CollectiveTime& row : rows) {
    list.push_back({{"op", name_of(row.op)},
                    {"nodes", row.nodes},
                    {"ranks", row.ranks},
                    {"bytes", row.size.count},
                    {"time_us", row.seconds * 1e6},
                    {"algbw_gbs", row.algorithm_rate() / 1e9},
                    {"busbw_gbs", row.bus_rate() / 1e9},
                    {"algorithm", row.algorithm}});
  }
  return text_of_json(list);
}

}  // namespace tenantsim
