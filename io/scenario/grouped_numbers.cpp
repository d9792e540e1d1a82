#include "io/scenario/grouped_numbers.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"
#include "sim/units.hpp"

namespace tenantsim {
namespace {

/// Keys for amounts of money and budgets, which run into thousands. Prices per hour, metre or kilowatt-hour are not
/// here, since they can really have three decimals.
constexpr auto kMoneyKeys =
    std::to_array<std::string_view>({"usd", "low_usd", "high_usd", "owned_usd", "budget_usd", "staff_usd_per_year",
                                     "facility_usd_per_kw", "hosted_usd_per_kw_month", "gpu_hours", "node_hours"});
/// Other keys whose values run into thousands. Three decimals are plausible for them, unless the last is a zero.
constexpr auto kLargeValueKeys =
    std::to_array<std::string_view>({"weight_kg", "tflops", "jobs_per_day", "per_second", "age", "fair_share"});

constexpr std::size_t kDigitsPerGroup = 3;

bool is_digits(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

/// 1.000 to 999.999.
bool has_one_group(std::string_view text) {
  const std::size_t point = text.find('.');
  return point >= 1 && point <= kDigitsPerGroup && text.size() == point + 1 + kDigitsPerGroup && text.front() != '0' &&
         is_digits(text.substr(0, point)) && is_digits(text.substr(point + 1));
}

bool is_money(std::string_view name) { return std::ranges::count(kMoneyKeys, name) > 0; }

/// The ambiguous number in the text; empty if there is none.
std::string_view ambiguous_number(std::string_view name, Field::Type type, std::string_view text) {
  if (type == Field::Type::kPower && text.ends_with('W')) text = trim(text.substr(0, text.size() - 1));
  if (!has_one_group(text)) return {};
  const bool is_large = type == Field::Type::kPower || std::ranges::count(kLargeValueKeys, name) > 0;
  const bool in_doubt = type == Field::Type::kInteger || is_money(name) || (is_large && text.ends_with('0'));
  return in_doubt ? text : std::string_view();
}

}  // namespace

bool looks_like_digit_group(std::string_view key) {
  const std::string_view whole = key.substr(0, key.find('.'));
  return whole.size() == kDigitsPerGroup && is_digits(whole);
}

void refuse_grouped(std::string_view name, Field::Type type, std::string_view text) {
  text = trim(text);
  if (is_money(name) && name.find("usd") != std::string_view::npos && !to_number(text)) {
    throw ValueError(fmt::format("{} is not a number. Write it without a currency, commas or a suffix, such as 265000.",
                                 quote(text)));
  }
  if (name == "usd" && text.starts_with('-'))
    throw ValueError(fmt::format("{} is below 0. Take a discount off the prices that it applies to.", quote(text)));
  if (is_money(name) && text.size() == kDigitsPerGroup && text.front() == '0' && is_digits(text)) {
    throw ValueError(
        fmt::format("{} looks like the end of a number that a comma has cut in two. Write it without "
                    "commas, such as 265000.",
                    quote(text)));
  }
  const std::string_view number = ambiguous_number(name, type, text);
  if (number.empty()) return;
  std::string thousands(number);
  std::erase(thousands, '.');
  std::string decimal(number.substr(0, number.find_last_not_of('0') + 1));
  if (decimal.ends_with('.')) decimal.pop_back();
  if (decimal == number) decimal += '0';
  throw ValueError(fmt::format("{} is ambiguous, since the point may group thousands. Write {} or {}.", quote(text),
                               thousands, decimal));
}

std::string unambiguous(std::string_view name, Field::Type type, std::string text) {
  if (type == Field::Type::kNumber && !ambiguous_number(name, type, text).empty()) text += '0';
  return text;
}

}  // namespace tenantsim
