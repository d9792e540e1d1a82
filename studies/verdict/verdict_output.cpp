// A verdict as JSON, and from that JSON the first screen of a page.

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/ids.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"
#include "studies/verdict/verdict.hpp"
#include "studies/verdict/wording.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

// render/page/verdict.js reads these two from the contest.
constexpr std::size_t kMaxDesignsOnFirstScreen = 8;
constexpr std::size_t kMaxSwingsCharted = 6;

Json price_json(const ContestPrice& price) {
  const ItemConfig& entry = price.entry;
  Json json{{"keys", price.keys}, {"variant", price.variant}, {"title", price.title},  {"usd", price.usd()},
            {"low", price.low()}, {"high", price.high()},     {"source", entry.source}};
  // What a quote for it has to state: the amounts that are in proportion to `usd`, and the size that they are for.
  if (entry.usd) json["amounts"]["usd"] = *entry.usd;
  if (entry.usd_per_m) json["amounts"]["usd_per_m"] = *entry.usd_per_m;
  json["size"] = Json::object();
  if (entry.rate) json["size"]["rate"] = to_text(*entry.rate);
  if (entry.gpus) json["size"]["gpus"] = *entry.gpus;
  return json;
}

Json contender_json(const Contender& design) {
  const auto& [gpus, nodes, racks, fabric, power] = design.words;
  Json json{{"name", design.name},
            {"label", design.label},
            {"words", {gpus, fabric, nodes, racks, power}},
            {"score", design.score},
            {"per_dollar", design.per_dollar},
            {"correction", design.correction},
            {"purchase_usd", design.purchase_usd},
            {"budget_usd", design.budget_usd ? Json(*design.budget_usd) : Json()},
            {"tier", design.tier},
            {"can_be_built", design.can_be_built},
            {"shortcoming", design.shortcoming},
            {"payments", Json::array()},
            {"exposures", Json::array()},
            {"seed_noise", design.seed_noise}};
  for (const auto& [price, usd] : design.payments) json["payments"].push_back({price, usd});
  for (const auto& [error, deviation] : design.exposures) json["exposures"].push_back({error, deviation});
  return json;
}

Json contest_json(const Contest& contest) {
  Json json{{"seeks_work", contest.seeks_work},
            {"unit", contest.unit},
            {"definition", contest.definition},
            {"features_off", contest.features_off},
            {"draws", kContestDraws},
            {"seed_range_factor", seed_range_factor(contest)},
            {"most_designs", kMaxDesignsOnFirstScreen},
            {"most_swings", kMaxSwingsCharted},
            {"prices", Json::array()},
            {"errors", Json::array()},
            {"designs", Json::array()}};
  for (const ContestPrice& price : contest.prices) json["prices"].push_back(price_json(price));
  for (const auto& [key, title] : contest.errors) json["errors"].push_back({{"key", key}, {"title", title}});
  for (const Contender& design : contest.contenders) json["designs"].push_back(contender_json(design));
  return json;
}

/// In their own order if all are shown, and otherwise the likeliest first.
TextTable contenders_table(const Json& cheapest) {
  const Json& contest = cheapest.at("contest");
  const Json& designs = contest.at("designs");
  const bool seeks_work = contest.at("seeks_work");
  const auto chance_of = [&](std::size_t i) { return cheapest.at("chances").at(designs[i].at("name")).get<double>(); };
  std::vector<std::size_t> shown(designs.size());
  std::iota(shown.begin(), shown.end(), 0);
  if (shown.size() > kMaxDesignsOnFirstScreen) {
    stable_sort_indirect(shown, {},
                         [&](std::size_t i) { return std::pair(-chance_of(i), designs[i].at("score").get<double>()); });
    shown.resize(kMaxDesignsOnFirstScreen);
  }
  TextTable table{.text_columns = 3, .detail_columns = {1, 2, 3, 4}};
  table.add({"design", "GPUs", "fabric", "nodes", "racks", "power", "price", contest.at("unit").get<std::string>(),
             seeks_work ? "chance of most work" : "chance of cheapest"});
  for (const std::size_t i : shown) {
    std::vector<std::string> cells = designs[i].at("words");
    cells.insert(cells.begin(), designs[i].at("label"));
    const std::string ruled_out = cheapest.at("ruled_out").value(designs[i].at("name").get<std::string>(), "");
    cells.insert(cells.end(), {dollars(designs[i].at("purchase_usd")), score_text(seeks_work, designs[i].at("score")),
                               ruled_out.empty() ? chance_text(chance_of(i)) : ruled_out});
    table.add(cells);
  }
  return table;
}

/// A bar for each uncertain thing, in two colours: where the first design stays ahead, and where the second is.
Chart swings_chart(const Json& cheapest) {
  const Json& sensitivity = cheapest.at("sensitivity");
  const std::string first = sensitivity.at("ahead");
  const std::string second = sensitivity.at("behind");
  Chart chart{.kind = Chart::Kind::kRanges,
              .title = "What the gap is most sensitive to",
              .x_label = fmt::format("lead of {} over {}, %", first, second),
              .series = {{.name = first + " ahead", .colour = 0}, {.name = second + " ahead", .colour = 2}}};
  for (const Json& swing : sensitivity.at("swings")) {
    if (chart.categories.size() == kMaxSwingsCharted) break;
    chart.categories.push_back(swing.at("of"));
    const auto [low, high] = std::minmax({100 * swing.at("low").get<double>(), 100 * swing.at("high").get<double>()});
    chart.series[0].x.push_back(std::max(0.0, low));
    chart.series[0].y.push_back(std::max(0.0, high));
    chart.series[1].x.push_back(std::min(0.0, low));
    chart.series[1].y.push_back(std::min(0.0, high));
  }
  return chart;
}

}  // namespace

Json json_of(const Verdict& verdict) {
  const auto& [contest, odds, answer, settling] = verdict;
  Json json{{"variant", verdict.winner() != nullptr ? Json(verdict.winner()->name) : Json()},
            {"decided", odds.is_decided()},
            {"answer", answer},
            {"settle", settling},
            {"chances", Json::object()},
            {"ruled_out", Json::object()},
            {"contest", contest_json(contest)}};
  for (std::size_t i = 0; i < contest.contenders.size(); ++i) {
    json["chances"][contest.contenders[i].name] = odds.chances[i];
    if (!odds.ruled_out[i].empty()) json["ruled_out"][contest.contenders[i].name] = odds.ruled_out[i];
  }
  if (odds.order.size() < 2) return json;
  Json& sensitivity = json["sensitivity"] = {{"ahead", contest.contenders[odds.ahead].label},
                                             {"behind", contest.contenders[odds.behind].label},
                                             {"gap", odds.gap},
                                             {"swings", Json::array()}};
  for (const Swing& swing : odds.swings) {
    Json entry{{"of", swing.title}, {"low", swing.low}, {"high", swing.high}};
    if (swing.price) entry["item"] = contest.prices[*swing.price].keys.front();
    if (swing.turns_at) entry["turns_at_usd"] = *swing.turns_at;
    sensitivity["swings"].push_back(std::move(entry));
  }
  return json;
}

void open_with_verdict(Document& document, const Json& cheapest) {
  if (!cheapest.contains("contest")) return;
  const Json& contest = cheapest.at("contest");
  document.answer = cheapest.at("answer");
  document.settling = cheapest.at("settle");
  document.contest_json = compact_json(contest);
  Body& opening = document.opening;
  opening.add(contenders_table(cheapest));
  std::string small_print =
      contest.at("definition").get<std::string>() +
      " The chances allow for prices that are not quoted, for luck, and for the model's measured errors.";
  if (const std::size_t designs = contest.at("designs").size(); designs > kMaxDesignsOnFirstScreen)
    small_print.insert(0, fmt::format("These are the likeliest {} of {} designs. ", kMaxDesignsOnFirstScreen, designs));
  if (const std::vector<std::string> off = contest.at("features_off"); !off.empty())
    small_print += fmt::format(" Switched off: {}.", join(off, "; "));
  opening.add(Caption{small_print});
  if (cheapest.contains("sensitivity") && !cheapest["sensitivity"].at("swings").empty())
    opening.add(swings_chart(cheapest));
}

}  // namespace tenantsim
