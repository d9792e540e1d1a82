#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/packed_numbers.hpp"
#include "sim/packed_texts.hpp"
#include "sim/units.hpp"

namespace tenantsim {

/// A column of a results table.
struct Column {
  enum class Kind : std::uint8_t { kInteger, kNumber, kTime, kText };
  /// A missing value in an integer or time column. A number column uses NaN.
  static constexpr std::int64_t kNoValue = std::numeric_limits<std::int64_t>::min();

  std::string name;
  Kind kind = Kind::kInteger;
  std::string unit;
  PackedIntegers integers;  ///< Also nanoseconds, and for text the position in `labels`.
  PackedNumbers<double> numbers;
  PackedTexts labels;

  std::size_t size() const { return kind == Kind::kNumber ? numbers.size() : integers.size(); }
  /// The cell as a number: seconds for a time, and NaN for a missing value.
  double number(std::size_t row) const {
    if (kind == Kind::kNumber) return numbers[row];
    const std::int64_t value = integers[row];
    if (value == kNoValue) return std::numeric_limits<double>::quiet_NaN();
    return kind == Kind::kTime ? Duration{value}.seconds() : static_cast<double>(value);
  }
  /// Empty unless it is a column of text.
  std::string_view text(std::size_t row) const {
    return kind == Kind::kText ? labels[static_cast<std::size_t>(integers[row])] : std::string_view();
  }
  /// The position of the row's text in `labels`, or 0 unless it is a column of text.
  std::size_t label_of(std::size_t row) const {
    return kind == Kind::kText ? static_cast<std::size_t>(integers[row]) : 0;
  }
  /// `integers` or `numbers` as an array of eight bytes a row.
  std::string raw_values() const;
  /// Appends a cell of another column of the same kind.
  void add_from(const Column& other, std::size_t row);
  // How a value, which may be missing, is stored.
  static std::int64_t integer_cell(std::optional<std::int64_t> value) { return value.value_or(kNoValue); }
  static double number_cell(std::optional<double> value) {
    return value.value_or(std::numeric_limits<double>::quiet_NaN());
  }
  static std::int64_t time_cell(std::optional<Duration> value) { return value ? value->ns : kNoValue; }
  void add_integer(std::optional<std::int64_t> value) { integers.push_back(integer_cell(value)); }
  void add_number(std::optional<double> value) { numbers.push_back(number_cell(value)); }
  /// Appends a text that may repeat. Each distinct text is stored once.
  void add_text(std::string_view text) { integers.push_back(static_cast<std::int64_t>(labels.find_or_add(text))); }
  /// Faster than add_text() for texts that seldom repeat, except in consecutive rows.
  void add_name(std::string_view text) { integers.push_back(label_for_name(text)); }
  /// The cell that add_name() would append.
  std::int64_t label_for_name(std::string_view text) {
    if (labels.empty() || labels.back() != text) labels.push_back(text);
    return std::ssize(labels) - 1;
  }
};

struct Table {
  std::string name;
  std::deque<Column> columns;

  Column& add(std::string_view column, Column::Kind kind, std::string_view unit = {}) {
    return columns.emplace_back(Column{.name = std::string(column), .kind = kind, .unit = std::string(unit)});
  }
  std::size_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
  /// Null if there is none.
  const Column* find(std::string_view column) const;
  /// Throws InputError if there is none, as in a damaged file.
  const Column& operator[](std::string_view column) const;
};

/// Null if there is none.
const Table* find_table(std::span<const Table> tables, std::string_view name);

/// Appends the rows of `table` to the table of the same name in `tables`, with an extra first column `variant`. Tables
/// of one name must have the same columns.
void stack(const Table& table, std::string_view variant, std::vector<Table>& tables);
/// One variant's rows of each table that stack() made.
std::vector<Table> unstack(std::span<const Table> tables, std::string_view variant);

/// With a ' before any text that a spreadsheet would take for a formula.
std::string to_csv(const Table& table);

}  // namespace tenantsim
