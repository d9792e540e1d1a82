#include "io/text/cell_parser.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "io/text/unicode.hpp"
#include "io/text/words.hpp"
#include "models/workload/request.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The value of a cell of 1 to 15 digits and nothing else, as most cells are.
std::optional<std::int64_t> plain_digits_in(std::string_view cell) {
  if (cell.empty() || cell.size() > std::numeric_limits<double>::digits10) return std::nullopt;
  std::int64_t value = 0;
  for (const char c : cell) {
    if (c < '0' || c > '9') return std::nullopt;
    value = 10 * value + (c - '0');
  }
  return value;
}

/// Whether the text is one to three digits, not starting with 0, and then groups of three behind `mark`.
bool has_digit_groups(std::string_view text, std::string_view mark) {
  const std::size_t first = text.find_first_not_of(kDecimalDigits);
  if (first == 0 || first > 3 || text.front() == '0') return false;
  for (text.remove_prefix(first); !text.empty(); text.remove_prefix(mark.size() + 3)) {
    if (!text.starts_with(mark) || text.size() < mark.size() + 3) return false;
    if (text.substr(mark.size(), 3).find_first_not_of(kDecimalDigits) != std::string_view::npos) return false;
  }
  return true;
}

/// The decimal mark that this number must have, or 0 if it is ambiguous or has none.
char decimal_mark_of(std::string_view number) {
  if (plain_digits_in(number)) return 0;
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos || number.find(':') != std::string_view::npos) return 0;
  const char mark = number[last];
  if (!has_digit_groups(number, {&mark, 1})) return std::ranges::count(number, mark) == 1 ? mark : '\0';
  if (std::ranges::count(number, mark) == 1) return 0;
  return mark == ',' ? '.' : ',';
}

/// [days-]hours:minutes:seconds, as Slurm and spreadsheets write them.
Duration parse_clock_duration(std::string_view text) {
  const std::size_t dash = text.find('-');
  const std::vector<std::string> parts = split(text.substr(dash + 1), ':');
  if (text.find_first_of(" T/") != std::string_view::npos || std::ranges::count(text, '-') > 1) {
    throw ValueError(
        fmt::format("{} is neither a duration nor a valid date. Correct it, or check the columns.", quote(text)));
  }
  if (parts.size() != 3) {
    throw ValueError(fmt::format("{} could be hours and minutes, or minutes and seconds. Write h:mm:ss.", quote(text)));
  }
  Duration total = dash == std::string_view::npos ? Duration{} : scale_duration(text.substr(0, dash), kDay);
  constexpr std::array kUnits{kHour, kMinute, kSecond};
  for (std::size_t i = 0; i < kUnits.size(); ++i) total = std::min(kNever, total + scale_duration(parts[i], kUnits[i]));
  return total;
}

}  // namespace

CellParser::CellParser(const CsvTable& table, std::span<const std::optional<std::size_t>> numeric_columns,
                       const NumberStyle& style)
    : table_(table) {
  if (style.decimal != "auto") decimal_ = style.decimal == "point" ? '.' : ',';
  for (std::size_t row = 0; row < table.rows() && decimal_ == 0; ++row) {
    for (const std::optional<std::size_t>& column : numeric_columns) {
      if (column && decimal_ == 0) decimal_ = decimal_mark_of(table.cell(row, *column));
    }
  }
}

std::string CellParser::normalised_number(std::size_t row, std::size_t column) const {
  const std::string_view cell = table_.cell(row, column);
  if (cell.empty()) table_.refuse(row, column, "the cell is empty. Fill it in, or remove the row.");
  if (std::ranges::all_of(cell, [](char c) { return c >= '0' && c <= '9'; })) return std::string(cell);

  // Spreadsheets separate cells with semicolons where the decimal mark is a comma, so 1.234 is ambiguous only in such
  // files.
  const bool is_ambiguous =
      has_digit_groups(cell, ",") || (has_digit_groups(cell, ".") && table_.header().separator == ';');
  if (decimal_ == 0 && is_ambiguous) {
    table_.refuse(row, column,
                  fmt::format("{} is ambiguous: its mark could be a decimal mark or a thousands separator. Set "
                              "`decimal: point` or `decimal: comma` next to `file` in the scenario.",
                              quote(cell)));
  }
  const char decimal = decimal_ == 0 ? '.' : decimal_;
  const std::size_t mark = std::min(cell.find(decimal), cell.size());
  std::string number(cell.substr(0, mark));
  for (const std::string_view group : {decimal == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"}) {
    if (has_digit_groups(number, group)) std::erase_if(number, [](char c) { return c < '0' || c > '9'; });
  }
  if (decimal == ',' && number.find('.') != std::string::npos) {
    table_.refuse(
        row, column,
        fmt::format("{} has a decimal point, but the file uses decimal commas. Use one decimal mark throughout.",
                    quote(cell)));
  }
  if (mark < cell.size()) number.append(".").append(cell.substr(mark + 1));
  return number;
}

std::int64_t CellParser::whole(std::size_t row, std::size_t column, std::int64_t most) const {
  if (const auto plain = plain_digits_in(table_.cell(row, column)); plain && *plain <= most) return *plain;
  const std::optional<double> number = to_number(normalised_number(row, column));
  if (!number || *number != std::floor(*number) || *number < 0 || *number > static_cast<double>(most)) {
    table_.refuse(row, column,
                  fmt::format("{} is not a whole number from 0 to {}. Correct the cell.",
                              quote(table_.cell(row, column)), with_commas(most)));
  }
  return static_cast<std::int64_t>(*number);
}

Duration CellParser::duration(std::size_t row, std::size_t column, Duration unit) const {
  const std::string_view cell = table_.cell(row, column);
  const std::size_t point = std::min(cell.find('.'), cell.size());
  if (const auto whole = plain_digits_in(cell.substr(0, point)); whole && *whole < kNever.ns / 2 / unit.ns) {
    if (point == cell.size()) return unit * *whole;
    if (decimal_ == '.' && plain_digits_in(cell.substr(point + 1))) return scale_duration(cell, unit);
  }
  const std::string text = normalised_number(row, column);
  try {
    if (to_number(text)) return scale_duration(text, unit);
    return text.find(':') != std::string::npos ? parse_clock_duration(text) : parse_duration(text);
  } catch (const ValueError& error) {
    table_.refuse(row, column, error.what());
  }
}

std::optional<Duration> CellParser::limit(std::size_t row, std::size_t column, Duration unit) const {
  constexpr std::array<std::string_view, 5> kNone{"", "none", "unlimited", "infinite", "partition_limit"};
  const std::string_view cell = table_.cell(row, column);
  if (!plain_digits_in(cell) && std::ranges::count(kNone, lower(cell)) > 0) return std::nullopt;
  const Duration stated = duration(row, column, unit);
  return stated > Duration{} ? std::optional(stated) : std::nullopt;
}

std::string CellParser::name(std::size_t row, std::optional<std::size_t> column) const {
  if (!column) return {};
  const std::string_view cell = table_.cell(row, *column);
  if (cell.size() > kLongestName || cell.find('\0') != std::string_view::npos) {
    table_.refuse(
        row, *column,
        fmt::format("{} is longer than {} bytes, or contains a NUL byte. Shorten it, or look for a stray quote.",
                    quote(cell), kLongestName));
  }
  return composed_name(cell);
}

}  // namespace tenantsim
