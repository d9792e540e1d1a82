#include "io/text/time_units.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr Duration kAmbiguousUnit{};

struct TimeUnitSpelling {
  Duration unit;
  std::string_view plural;
  std::string_view short_forms;  ///< These count only as a name's last word: min_runtime is not in minutes.
};

constexpr auto kTimeUnitSpellings = std::to_array<TimeUnitSpelling>({
    {Duration{1}, "nanoseconds", "ns nsec nanos"},
    {kMicrosecond, "microseconds", "us \u00b5s \u03bcs usec micros"},
    {kMicrosecond * 1000, "milliseconds", "ms msec millis"},
    {kSecond, "seconds", "s sec secs second"},
    {kMinute, "minutes", "min mins minute"},
    {kHour, "hours", "h hr hrs hour"},
    {kDay, "days", "d day"},
    {kDay * 7, "weeks", "week"},
    {kAmbiguousUnit, "months", "m month"},
    {kAmbiguousUnit, "years", "year"},
});

/// "Wall Time (h)" and wallTime_h both give wall, time, h.
std::vector<std::string> column_name_words(std::string_view name) {
  std::vector<std::string> words;
  bool in_word = false;
  bool after_small = false;
  for (const char c : name) {
    const bool capital = c >= 'A' && c <= 'Z';
    const bool small = (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) > 127;
    if ((capital || small) && (!in_word || (capital && after_small))) words.emplace_back();
    if (capital || small) words.back() += lower({&c, 1});
    in_word = capital || small;
    after_small = small;
  }
  return words;
}

std::optional<Duration> time_unit_in_name(std::string_view name) {
  if (lower(name) == "elapsedraw") return kSecond;  // Slurm's.
  if (lower(name) == "timelimitraw") return kMinute;
  const std::vector<std::string> words = column_name_words(name);
  std::set<Duration> units;
  for (const std::string& word : words) {
    const auto* spelling = std::ranges::find_if(kTimeUnitSpellings, [&](const TimeUnitSpelling& other) {
      return word.ends_with(other.plural) ||
             (&word == &words.back() && std::ranges::count(split(other.short_forms, ' '), word) > 0);
    });
    if (spelling != kTimeUnitSpellings.end()) units.insert(spelling->unit);
  }
  if (units.empty()) return std::nullopt;
  return units.size() == 1 ? *units.begin() : kAmbiguousUnit;
}

[[noreturn]] void refuse_column_name(const CsvTable& table, std::size_t column, std::string_view cause) {
  throw InputError(
      fmt::format("{}:{}: {}: {}", table.name(), table.header().line, printable(table.header().names[column]), cause));
}

}  // namespace

TimeUnits::TimeUnits(const CsvTable& table, std::span<const std::optional<std::size_t>> columns,
                     std::optional<Duration> stated)
    : units_(table.header().names.size(), stated.value_or(kSecond)),
      named_(units_.size()),
      is_stated_(stated.has_value()) {
  bool stated_applies = !stated;
  std::optional<std::size_t> not_in_seconds;
  for (const std::optional<std::size_t>& column : columns) {
    if (!column) continue;
    const std::optional<Duration> unit = time_unit_in_name(table.header().names[*column]);
    if (unit == kAmbiguousUnit && !stated) {
      refuse_column_name(table, *column,
                         "the unit in this column's name is ambiguous. Set `time_unit`, such as 1min, next to `file` "
                         "in the scenario.");
    }
    named_[*column] = unit && unit != kAmbiguousUnit;
    if (named_[*column]) units_[*column] = *unit;
    if (units_[*column] != kSecond) not_in_seconds = column;
    stated_applies = stated_applies || units_[*column] == stated;
  }
  if (stated_applies) return;
  if (not_in_seconds) {
    refuse_column_name(
        table, *not_in_seconds,
        "the unit in this column's name differs from `time_unit`. Remove `time_unit`, or rename the column.");
  }
  std::ranges::fill(units_, *stated);  // The formats' own names end in _s, whatever unit the file uses.
}

void TimeUnits::check_for_day_numbers(const CsvTable& table, const CellParser& cells, std::size_t column) const {
  if (!is_stated_ && units_[column] == kSecond) refuse_day_numbers(table, cells, column, named_[column]);
}

void refuse_day_numbers(const CsvTable& table, const CellParser& cells, std::size_t column, bool is_named_seconds,
                        std::string_view fix) {
  constexpr Time kFirstDay = kSecond * 36'000;  // The years 1998 to 2050.
  constexpr Time kLastDay = kSecond * 55'000;
  constexpr Duration kLongestLog = kSecond * 2'000;  // Five and a half years.
  std::optional<std::size_t> first_row;
  Time least = kNever;
  Time most;
  bool are_round = true;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (cell.empty()) continue;
    if (cell.find_first_of(":smhd") != std::string_view::npos) return;  // It has a unit of its own.
    Time time;
    try {
      time = cells.duration(row, column, kSecond);
    } catch (const InputError&) {
      continue;  // The row is no job's, or it would have been refused.
    }
    if (row > 1 && row + 1 == table.rows() &&
        time > kFirstDay * static_cast<std::int64_t>(std::min<std::size_t>(row, 1000)))
      break;  // A total.
    if (time <= kFirstDay || time >= kLastDay) return;
    first_row = first_row.value_or(row);
    least = std::min(least, time);
    most = std::max(most, time);
    are_round = are_round && time.ns % (kSecond * 10).ns == 0;
  }
  if (!first_row || (is_named_seconds && (are_round || most - least > kLongestLog))) return;
  table.refuse(*first_row, column,
               fmt::format("these values look like a spreadsheet's date serial numbers (days since 1900). {}", fix));
}

void require_gpu_count_column(const CsvTable& table, std::size_t column) {
  constexpr std::array<std::string_view, 4> kParts{"milli", "percent", "pct", "util"};
  const std::string& name = table.header().names[column];
  const auto is_part = [&](const std::string& word) { return std::ranges::count(kParts, word) > 0; };
  const std::vector<std::string> words = column_name_words(name);
  const bool plural = !words.empty() && words.back() == "s";  // As in GPU(s).
  if ((time_unit_in_name(name) && !plural) || std::ranges::any_of(words, is_part)) {
    refuse_column_name(table, column,
                       "this column's name suggests GPU time or a part of a GPU, not a number of GPUs. Choose another "
                       "column, or rename this one.");
  }
}

}  // namespace tenantsim
