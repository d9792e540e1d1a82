#include "studies/scorecard/scorecard_results.hpp"

#include <algorithm>
#include <array>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "metrics/table/table_builder.hpp"
#include "studies/report/overview.hpp"
#include "topologies/blocks.hpp"

namespace tenantsim {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string_view better_text(Better better) {
  return std::array{"lower", "higher", "assumed"}[static_cast<std::size_t>(better)];
}

Table scorecard_table(const Scorecard& card) {
  struct Cell {
    const ScoreRow* row;
    std::size_t fabric;
  };
  std::vector<Cell> cells;
  for (const ScoreRow& row : card.rows) {
    for (std::size_t fabric = 0; fabric < card.fabrics.size(); ++fabric) cells.push_back({&row, fabric});
  }
  using Row = const Cell&;
  TableBuilder table("scorecard", cells);
  table.text("experiment", [](Row r) { return r.row->experiment->name; });
  table.text("measure", [](Row r) { return r.row->measure->name; });
  table.text("fabric", [&](Row r) { return card.fabrics[r.fabric].name; });
  table.number("value", "see unit", [](Row r) { return r.row->scores[r.fabric].value; });
  table.text("unit", [](Row r) { return r.row->measure->unit; });
  table.text("better", [](Row r) { return better_text(r.row->measure->better); });
  table.text("why_not", [](Row r) { return r.row->scores[r.fabric].why_not; });
  return table.finish();
}

/// Between which NICs the experiments sent.
Table scorecard_overview(const Scorecard& card) {
  const Topology& topology = card.topology;
  const Endpoint& near = topology[card.sides.near.front()];
  Overview facts;
  facts.add("near_leaf", topology.name(near.leaf));
  facts.add("nic_rate", to_text(topology[near.link].rate));
  if (card.sides.on_two_leaves) {
    facts.add("near_leaf_nics",
              static_cast<double>(std::ranges::count(topology.endpoints(), near.leaf, &Endpoint::leaf)));
    facts.add("far_leaf", topology.name(topology[card.sides.far.front()].leaf));
    facts.add("oversubscription", Blocks(topology).oversubscription());
  }
  return facts.finish();
}

std::string scorecard_json(const Scorecard& card) {
  OrderedJson json{{"format_version", kFormatVersion}, {"seed", card.loaded.scenario.seed}};
  for (const auto& [name, routing] : card.fabrics) json["fabrics"][name]["routing"] = routing;
  for (const auto& [experiment, measure, scores] : card.rows) {
    OrderedJson row{{"label", measure->label},
                    {"unit", measure->unit},
                    {"better", better_text(measure->better)},
                    {"values", OrderedJson::object()},
                    {"why_not", OrderedJson::object()}};
    for (std::size_t i = 0; i < scores.size(); ++i) {
      row["values"][card.fabrics[i].name] = scores[i].value ? OrderedJson(*scores[i].value) : OrderedJson();
      if (!scores[i].value) row["why_not"][card.fabrics[i].name] = scores[i].why_not;
    }
    OrderedJson& entry = json["experiments"][std::string(experiment->name)];
    entry["title"] = experiment->title;
    entry["method"] = experiment->method;
    entry["measures"][std::string(measure->name)] = row;
  }
  return text_of_json(json);
}

}  // namespace

Results scorecard_results(const Scorecard& card) {
  return {"scorecard",
          card.loaded.scenario.seed_at(),
          card.loaded.resolved,
          scorecard_json(card),
          {scorecard_table(card), scorecard_overview(card)}};
}

}  // namespace tenantsim
