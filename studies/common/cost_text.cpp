#include "studies/common/cost_text.hpp"

#include <fmt/core.h>

#include "render/number_text.hpp"

namespace tenantsim {

std::string assumed_prices(double share, const std::string& design) {
  const std::string where = design.empty() ? "" : " in " + design;
  return fmt::format(
      "{}{} are the catalog's assumptions, not quotes. Put your quotes in costs.items.",
      share > 0.9995 ? "All equipment prices" : "The prices behind " + percent(share) + " of the equipment's cost",
      where);
}

std::string empty_ports_note(const Bill& bill, const TopologyConfig& topology) {
  constexpr double kMostlyEmpty = 0.4;
  if (topology.kind == "file" || bill.switch_ports == 0 || bill.port_use() >= kMostlyEmpty) return "";
  return fmt::format(
      "only {} of the switches' ports are in use, so much of the fabric's price is for empty ports. Leave out "
      "topology.nodes_per_leaf and topology.spines, or choose leaf-spine for a small cluster.",
      percent(bill.port_use()));
}

std::vector<std::string> quote_warnings(const Bill& bill) {
  constexpr double kImplausible = 5;
  std::vector<std::string> warnings;
  for (const BillLine& line : bill.lines) {
    if (line.category != Category::kCompute || line.each.watts == 0 ||
        line.each.usd <= kImplausible * line.each.catalog_usd)
      continue;
    warnings.push_back(
        fmt::format("costs.items.{} prices each {} at {}, where the catalog has {}. If the quote is for a whole rack, "
                    "add its `gpus`, such as 72.",
                    line.each.price.name, line.what, dollars(line.each.usd), dollars(line.each.catalog_usd)));
  }
  return warnings;
}

std::vector<std::string> cost_assumptions(const CostsConfig& config) {
  return {
      fmt::format("equipment is paid off in {:g} years at {:g}% interest, and support costs {:g}% of its price a year. "
                  "Staff costs {} a year.",
                  config.years, 100 * config.interest, 100 * config.support, dollars(config.staff_usd_per_year)),
      config.hosted()
          ? fmt::format("the cluster is hosted, at {} a month for each kW.", dollars(config.hosted_usd_per_kw_month))
          : fmt::format("the building costs {} for each kW, paid off in {:g} years.",
                        dollars(config.facility_usd_per_kw), config.facility_years),
      fmt::format("energy costs ${:.3f} a kWh, at a PUE of {:g}. A busy node draws {:g}% of its rated power.",
                  config.usd_per_kwh, config.pue, 100 * config.busy_power),
      fmt::format("a rack holds {:g} kW, {} rack units and {} kg.", config.racks.usable().watts / 1000,
                  config.racks.height, whole(config.racks.weight_kg)),
      std::string(
          "a useful GPU-hour is an hour of a job's stated runtime, on one GPU of the kind for which it was stated. A "
          "faster GPU does that work in less than an hour. Work that was later lost does not count.")};
}

}  // namespace tenantsim
