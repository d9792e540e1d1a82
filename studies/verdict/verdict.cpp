// render/page/verdict.js writes the same sentences for edited prices, and a test in a browser holds the two together.

#include "studies/verdict/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "render/number_text.hpp"
#include "sim/text.hpp"
#include "studies/common/estimate.hpp"
#include "studies/verdict/wording.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kQuotesToAsk = 2;
/// A price is worth a quote if it moves the gap by at least this part of what the widest swing does.
constexpr double kWorthAQuote = 0.2;
constexpr std::size_t kMaxRuledOutMentioned = 3;

std::string answer_of(const Contest& contest, const Odds& odds) {
  if (odds.order.empty()) return "No design stays within the limits.";
  const Contender& first = contest.contenders[odds.order[0]];
  const std::string figure = score_text(contest.seeks_work, first.score) + ' ' + contest.unit;
  if (contest.contenders.size() == 1) return fmt::format("The only design is {}: {}.", first.label, figure);
  if (odds.order.size() == 1) return fmt::format("Only {} qualifies: {}.", first.label, figure);
  const Contender& second = contest.contenders[odds.order[1]];
  const std::string chance = chance_text(odds.chances[odds.order[0]]);
  if (!odds.is_decided()) {
    return fmt::format("Too close to call: the chance {} is {} for {}, and {} for {}.",
                       contest.seeks_work ? "of doing the most work" : "of being cheapest", chance, first.label,
                       chance_text(odds.chances[odds.order[1]]), second.label);
  }
  if (contest.seeks_work) {
    return fmt::format("{} does the most work, with a chance of {}: {}, {} more than {}.", first.label, chance, figure,
                       percent(odds.gap), second.label);
  }
  return fmt::format("{} is the cheapest, with a chance of {}: {}, {} less than {}.", first.label, chance, figure,
                     percent(odds.gap / (1 + odds.gap)), second.label);
}

std::string settling_of(const Contest& contest, const Odds& odds) {
  if (odds.order.size() < 2) return "";
  const std::string& first = contest.contenders[odds.ahead].label;
  const std::string& second = contest.contenders[odds.behind].label;
  if (odds.swings.empty())
    return odds.is_decided() || odds.gap > kRounding ? "" : fmt::format("{} and {} tie exactly.", first, second);
  std::vector<std::size_t> quotes;
  std::vector<std::string> titles;
  std::vector<std::string> turns;
  for (const Swing& swing : odds.swings) {
    if (!swing.turns_at || quotes.size() == kQuotesToAsk || swing.width() < kWorthAQuote * odds.swings.front().width())
      continue;
    const ContestPrice& price = contest.prices[quotes.emplace_back(*swing.price)];
    titles.push_back("the " + price.title);
    turns.push_back(fmt::format("the {} costs {} {} (assumed: {})", price.title,
                                swing.high < swing.low ? "over" : "under", round_dollars(*swing.turns_at),
                                round_dollars(price.usd())));
  }
  std::vector<std::string> sentences;
  if (!odds.is_decided() && !quotes.empty())
    sentences.push_back(fmt::format("Get {} for {}.", quotes.size() > 1 ? "quotes" : "a quote", join(titles, " and ")));
  if (!turns.empty())
    sentences.push_back(fmt::format("At the assumed prices {} is ahead, but {} overtakes it if {}.", first, second,
                                    join(turns, ", or if ")));
  if (odds.is_decided()) return join(sentences, " ");

  if (!quotes.empty()) {
    const double chance = chance_with_quotes(contest, odds.ahead, quotes);
    sentences.push_back(fmt::format("If {} as assumed, the chance for {} becomes {}.",
                                    quotes.size() > 1 ? "both are" : "it is", first, chance_text(chance)));
    if (chance >= kDecisiveChance) return join(sentences, " ");
  }
  const auto next = std::ranges::find_if(
      odds.swings, [&](const Swing& swing) { return !swing.price || std::ranges::count(quotes, *swing.price) == 0; });
  if (next != odds.swings.end()) {
    sentences.push_back(fmt::format(
        "{} is the {}.", quotes.empty() ? "No quote would settle it. The largest doubt" : "The largest doubt left",
        next->title));
  }
  return join(sentences, " ");
}

}  // namespace

Verdict::Verdict(Contest entered)
    : contest(std::move(entered)),
      odds(odds_of(contest)),
      answer(answer_of(contest, odds)),
      settling(settling_of(contest, odds)) {}

std::vector<std::string> Verdict::caveats() const {
  std::vector<std::string> all;
  const Contender* best = winner();
  for (std::size_t i = 0; i < contest.contenders.size() && all.size() < kMaxRuledOutMentioned; ++i) {
    const Contender& design = contest.contenders[i];
    if (odds.ruled_out[i].empty() || (best != nullptr && design.score >= best->score)) continue;
    all.push_back(fmt::format("{} comes to {} {}, but it cannot win because it {}.", design.label,
                              score_text(contest.seeks_work, design.score), contest.unit, odds.ruled_out[i]));
  }
  if (best == nullptr) return all;
  if (const Contender& ahead = contest.contenders[odds.ahead]; odds.gap > kRounding && ahead.per_dollar > 0) {
    all.push_back(fmt::format(
        "Break-even: the equipment of {} could cost {} more, or do its work {} more slowly, before {} {}.", ahead.label,
        round_dollars(odds.gap * ahead.score / ahead.per_dollar), percent(odds.gap / (1 + odds.gap)),
        contest.contenders[odds.behind].label, contest.seeks_work ? "does as much" : "is as cheap"));
  }
  if (const double over = chance_over_budget(contest, *best); over > 1 - kDecisiveChance) {
    all.push_back(
        fmt::format("At the assumed prices {} is within the budget, but the chance that real prices put it over is {}.",
                    best->label, chance_text(over)));
  }
  return all;
}

}  // namespace tenantsim
