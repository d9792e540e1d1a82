#include "studies/common/quoted_rates.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "io/scenario/overrides.hpp"
#include "sim/error.hpp"

namespace tenantsim {

void QuotedRates::add(const PreparedScenario& design, const Overrides& set) {
  std::map<std::string, std::set<Rate>> own;
  for (const BillLine& line : design.bill.lines) {
    const Item& item = line.each;
    const bool is_per_port = item.is_nic() || item.is_cabling();
    if (!is_per_port || !item.quoted || !item.rate || item.price.value.rate || line.purchase_usd() == 0) continue;
    const std::string key = "costs.items." + item.price.name;
    if (std::ranges::none_of(set, [&](const Override& change) { return sets_key(change, key); }))
      own[key].insert(*item.rate);
  }
  for (const auto& [key, rates] : own) {
    const std::set<Rate>& first = first_rates_.try_emplace(key, rates).first->second;
    if (std::ranges::find_first_of(rates, first) != rates.end()) continue;
    throw InputError(design.origins.locate(
        key, fmt::format("one design buys it at {0} and another at {1}. Add the rate that the quote is for, as in "
                         "`rate: {0}`, so that it is scaled to the other.",
                         to_text(*first.begin()), to_text(*rates.begin()))));
  }
}

}  // namespace tenantsim
