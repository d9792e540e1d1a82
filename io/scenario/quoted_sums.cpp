#include "io/scenario/quoted_sums.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "io/scenario/overrides.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The one sum that covers no item, and adds to the bill.
constexpr std::string_view kExtras = "extras";

struct QuotedSum {
  std::string_view name;
  Category category;
  std::string_view title;

  bool covers(const BillLine& line) const {
    return name == "equipment" ? line.each.name != "building" : name != kExtras && line.category == category;
  }
  const Named<ItemConfig>* quote_in(const CostsConfig& config) const {
    const auto found = std::ranges::find(config.items, name, [](const auto& item) { return lower(item.name); });
    return found == config.items.end() ? nullptr : &*found;
  }
  /// Its quote, if that holds only for the equipment that it was stated for. A sum of 0 says that another price
  /// includes these items, which holds for any number of them.
  const Named<ItemConfig>* quote_of_one_design(const CostsConfig& config) const {
    const Named<ItemConfig>* quoted = quote_in(config);
    return quoted != nullptr && name != kExtras && quoted->value.usd.value_or(0) > 0 ? quoted : nullptr;
  }
};

/// Each comes after those that it overrules.
constexpr auto kQuotedSums = std::to_array<QuotedSum>({{"compute", Category::kCompute, "nodes"},
                                                       {"network", Category::kNetwork, "compute fabric"},
                                                       {"storage", Category::kStorage, "storage"},
                                                       {"management", Category::kManagement, "management equipment"},
                                                       {"equipment", Category::kCompute, "equipment"},
                                                       {kExtras, Category::kFacility, "extras"}});

/// Without racks and cables, whose numbers also follow from the room.
auto equipment_under(const QuotedSum& sum, const Bill& bill) {
  std::multiset<std::tuple<std::string, std::string, std::int64_t>> all;
  for (const BillLine& line : bill.lines) {
    if (sum.covers(line) && line.category != Category::kFacility && !line.each.is_cabling())
      all.emplace(line.each.product, line.what, line.count);
  }
  return all;
}

/// The overrides that describe the design for which a key was stated. The keys of one variant have no order.
Overrides overrides_until(const Overrides& all, const std::string& key) {
  auto end = std::find_if(all.rbegin(), all.rend(), [&](const Override& one) { return sets_key(one, key); }).base();
  if (end != all.begin() && !std::prev(end)->file.empty())
    end = std::find_if(end, all.end(), [](const Override& one) { return one.file.empty(); });
  return {all.begin(), end};
}

BillLine line_of_sum(const QuotedSum& sum, const Named<ItemConfig>& quoted) {
  const ItemConfig& given = quoted.value;
  if (!given.usd || given.usd_per_m || given.owned_usd || given.power || given.idle_power || given.height ||
      given.weight_kg || given.rate || given.gpus || given.rack_scale) {
    throw SettingError("costs.items." + quoted.name,
                       "a sum needs `usd`, and can also have low_usd, high_usd, title, date and source. Give other "
                       "figures to the items that they describe.");
  }
  const std::string name(sum.name);
  Item item{.name = name, .product = name, .usd = *given.usd, .quoted = true, .price = quoted};
  if (given.title.empty()) item.price.value.title = sum.title;
  return {sum.category, "one sum for the " + item.price.value.title, 1, item};
}

}  // namespace

std::vector<std::string> sum_names() {
  std::vector<std::string> names;
  names.reserve(kQuotedSums.size());
  for (const QuotedSum& sum : kQuotedSums) names.emplace_back(sum.name);
  return names;
}

std::string advice_on_sums() {
  std::vector<std::string> names = sum_names();
  std::erase(names, kExtras);
  const std::string last = names.back();
  names.pop_back();
  return fmt::format("A sum for several items is named {} or {}. Put services and licences under {}.",
                     join(names, ", "), last, kExtras);
}

std::vector<std::string> sums_of_one_design(const Scenario& scenario) {
  std::vector<std::string> keys;
  for (const QuotedSum& sum : kQuotedSums) {
    const Named<ItemConfig>* quoted = sum.quote_of_one_design(scenario.costing());
    if (quoted != nullptr) keys.push_back("costs.items." + quoted->name);
  }
  return keys;
}

void refuse_outdated_sums(const ScenarioSource& source, const Scenario& scenario, const Bill& bill,
                          const std::function<Bill(const Scenario&)>& bill_of) {
  for (const QuotedSum& sum : kQuotedSums) {
    const Named<ItemConfig>* quoted = sum.quote_of_one_design(scenario.costing());
    if (quoted == nullptr) continue;
    const std::string key = "costs.items." + quoted->name;
    const Overrides stated = overrides_until(source.overrides, key);
    if (stated.size() == source.overrides.size() ||
        equipment_under(sum, bill_of(source.with_only(stated).scenario)) == equipment_under(sum, bill))
      continue;
    throw SettingError(key,
                       "this sum was stated for a design with other equipment. Give this design its own sum, set the "
                       "sum to null, or quote the items one by one.");
  }
}

void add_sums(Bill& bill, const CostsConfig& config, const UnusedNotes& unused) {
  for (const QuotedSum& sum : kQuotedSums) {
    const Named<ItemConfig>* quoted = sum.quote_in(config);
    if (quoted == nullptr) continue;
    const std::string key = "costs.items." + quoted->name;
    for (BillLine& line : bill.lines) {
      if (!sum.covers(line)) continue;
      if (line.each.quoted) unused.add({"costs.items." + line.each.price.name + ".usd"}, key + " covers it");
      line.each.usd = 0;
      line.each.quoted = true;
      line.each.price = {"", {.title = line.each.price.value.title, .source = "included in " + key}};
    }
    bill.lines.insert(std::ranges::upper_bound(bill.lines, sum.category, {}, &BillLine::category),
                      line_of_sum(sum, *quoted));
  }
}

}  // namespace tenantsim
