#include "studies/topo/topo_document.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "metrics/cost.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "render/number_text.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"
#include "studies/common/cost_text.hpp"

namespace tenantsim {
namespace {

TextTable topo_pools_table(const Layout& layout) {
  TextTable table;
  table.add({"pool", "node numbers", "GPUs per node", "NICs per node"});
  for (const Pool& pool : layout.pools()) {
    table.add({pool.name, fmt::format("{} to {}", pool.first_node, pool.first_node + pool.nodes - 1),
               fmt::format("{}{}", pool.node.gpus, pool.node.gpu ? " × " + *pool.node.gpu : ""),
               fmt::format("{} × {}", pool.node.cards(), to_text(pool.node.nic_rate))});
  }
  return table;
}

/// With its share of the full bisection.
std::string bisection_text(Rate rate, const Resilience& resilience) {
  return fmt::format("{:.4g} Tb/s, {}", rate.gbps() / 1000,
                     percent(ratio(rate.bytes_per_s, resilience.full_bisection.bytes_per_s)));
}

TextTable topo_network_table(const HardwareSurvey& survey) {
  const Topology& topology = survey.topology;
  const TopologyConfig& config = survey.loaded.scenario.topology;
  TextTable table{.has_header = false};
  table.add({"topology", config.kind + (topology.is_mesh() ? ", a mesh" : "")});
  if (config.planes > 1) table.add({"planes", std::to_string(config.planes)});
  for (const auto& [name, count] : survey.counts)
    table.add({name == "gpus" ? "GPUs" : join(split(name, '_'), " "), with_commas(count)});
  table.add({"switch ports in use", percent(survey.pricing.bill.port_use())});
  if (topology.count(kSpineTier) > 0) table.add({"fabric link rate", to_text(topology.links()[topology.nics()].rate)});
  if (survey.oversubscription && !topology.is_mesh())
    table.add({"oversubscription", fmt::format("{:.3g}:1", *survey.oversubscription)});
  if (topology.nodes().size() > 1)
    table.add({"bisection", bisection_text(survey.resilience.bisection, survey.resilience)});
  return table;
}

TextTable single_failures_table(const Resilience& resilience) {
  TextTable table{.text_columns = 2};
  table.add({resilience.tried_all ? "worst single failure" : "worst failure of the largest parts", "", "NICs cut off",
             "nodes affected", "bisection left"});
  for (const SingleFailure& failure : resilience.failures) {
    table.add({failure.kind, failure.name, with_commas(failure.nics_cut_off), with_commas(failure.nodes_hit),
               bisection_text(failure.bisection, resilience)});
  }
  return table;
}

TextTable topo_bill_table(const Bill& bill) {
  TextTable table{.text_columns = 2};
  table.add({"item", "", "count", "unit price", "price", "kW", ""});
  for (const BillLine& line : bill.lines) {
    const std::string_view basis = line.each.price.name.empty() ? "in the sum" : "quoted";
    table.add({line.each.name, line.what, with_commas(line.count), '$' + whole(line.each.usd), dollars(line.usd()),
               line.watts() > 0 ? fmt::format("{:.1f}", line.watts() / 1000) : "", line.each.quoted ? basis : ""});
  }
  table.add_gap();
  const auto add_total = [&](std::string_view name, std::optional<Category> category) {
    table.add({name, "", "", "", dollars(bill.usd(category)), fmt::format("{:.1f}", bill.watts(category) / 1000)});
  };
  for (std::size_t i = 0; i < kCategories.size(); ++i) add_total(kCategories.at(i), static_cast<Category>(i));
  add_total("total", std::nullopt);
  return table;
}

/// By product, because one that the site has may move to another role.
TextTable purchase_table(const Bill& bill) {
  struct Change {
    double bought = 0;
    double usd = 0;
    std::int64_t retired = 0;
  };
  std::map<std::string, Change> changes;
  const auto of = [&](const BillLine& line) -> Change& {
    const std::string& title = line.each.price.value.title;
    const bool has_speed = line.each.rate && line.each.height == 0;
    return changes[(title.empty() ? line.what : title) + (has_speed ? ", " + to_text(*line.each.rate) : "")];
  };
  for (const BillLine& line : bill.lines) {
    of(line).bought += (static_cast<double>(line.count) - line.owned) * line.boxes;
    of(line).usd += line.purchase_usd();
  }
  for (const BillLine& line : bill.retired) of(line).retired += line.count * line.boxes;
  TextTable table;
  table.add({"change to the site", "to buy", "price", "no longer used"});
  for (const auto& [name, change] : changes) {
    if (change.bought > 0 || change.retired > 0)
      table.add({name, whole(change.bought), dollars(change.usd), with_commas(change.retired)});
  }
  table.add({"total", "", dollars(bill.purchase_usd())});
  return table;
}

std::string running_cost_sentences(const Bill& bill, const CostsConfig& config, std::size_t pools) {
  const OwnershipCost year = ownership_cost_of(bill, config, kHoursPerYear, std::vector(pools, 1.0));
  const Rack& fullest = *std::ranges::max_element(bill.racks, {}, [](const Rack& rack) { return rack.load.watts; });
  return fmt::format(
      "It takes {} of up to {:.1f} kW. The IT load is {} kW, and the facility draws {} kW. A year at full use costs "
      "{}: {} for the capital, {} for energy and {} for upkeep. {}",
      counted(std::ssize(bill.racks), "rack"), fullest.load.watts / 1000, whole(bill.watts() / 1000),
      whole(config.pue * bill.watts() / 1000), dollars(year.total_usd()), dollars(year.capital_usd),
      dollars(year.energy_usd), dollars(year.upkeep_usd),
      bill.assumed_share() > 0 ? assumed_prices(bill.assumed_share()) : "All prices are quoted.");
}

}  // namespace

Document topo_document(const HardwareSurvey& survey) {
  const Scenario& scenario = survey.loaded.scenario;
  Document document{.command = "topo"};
  Body& body = document.body;
  body.add(Heading{"Nodes"});
  body.add(topo_pools_table(survey.layout));
  body.add(Heading{"Network"});
  body.add(topo_network_table(survey));
  body.add(single_failures_table(survey.resilience));
  body.add(Heading{"Bill of materials"});
  body.add(topo_bill_table(survey.pricing.bill));
  body.add(Paragraph{running_cost_sentences(survey.pricing.bill, scenario.costing(), scenario.pools.size())});
  if (survey.pricing.bill.has_owned()) {
    body.add(Heading{"What the change needs"});
    body.add(purchase_table(survey.pricing.bill));
  }
  if (survey.growth_usd) {
    body.add(Paragraph{fmt::format("Growing to {} nodes costs {} more, and no cable has to move.",
                                   with_commas(*scenario.topology.grow_to), dollars(*survey.growth_usd))});
  }
  return document;
}

std::string topo_json(const HardwareSurvey& survey) {
  const Bill& bill = survey.pricing.bill;
  const Resilience& resilience = survey.resilience;
  const double pue = survey.loaded.scenario.costing().pue;
  nlohmann::json json;
  for (const auto& [name, count] : survey.counts) json[name] = count;
  json["oversubscription"] = survey.oversubscription ? nlohmann::json(*survey.oversubscription) : nlohmann::json();
  json["connected"] = resilience.connected;
  json["bisection_gbps"] = resilience.bisection.gbps();
  json["full_bisection_gbps"] = resilience.full_bisection.gbps();
  for (const SingleFailure& failure : resilience.failures) {
    json["worst_failures"].push_back({{"kind", failure.kind},
                                      {"name", failure.name},
                                      {"nics_cut_off", failure.nics_cut_off},
                                      {"nodes_hit", failure.nodes_hit},
                                      {"bisection_gbps", failure.bisection.gbps()}});
  }
  for (std::size_t i = 0; i < kCategories.size(); ++i) {
    json["power_kw"][std::string(kCategories.at(i))] = bill.watts(static_cast<Category>(i)) / 1000;
    json["cost_usd"][std::string(kCategories.at(i))] = bill.usd(static_cast<Category>(i));
  }
  json["power_kw"]["facility"] = (pue - 1) * bill.watts() / 1000;
  json["power_kw"]["it_load"] = bill.watts() / 1000;
  json["power_kw"]["total"] = pue * bill.watts() / 1000;
  json["cost_usd"]["total"] = bill.usd();
  if (survey.growth_usd) json["growth_usd"] = *survey.growth_usd;
  json["assumed_share"] = bill.assumed_share();
  json["port_use"] = bill.port_use();
  json["purchase_usd"] = bill.purchase_usd();
  json["racks"] = bill.racks.size();
  for (const BillLine& line : bill.lines) {
    json["bom"].push_back({{"item", line.each.name},
                           {"product", line.each.product},
                           {"what", line.what},
                           {"owned", line.owned},
                           {"low_usd", line.each.low_usd()},
                           {"high_usd", line.each.high_usd()},
                           {"count", line.count},
                           {"each_usd", line.each.usd},
                           {"quoted", line.each.quoted}});
  }
  return text_of_json(json);
}

}  // namespace tenantsim
