#include "metrics/table/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>

#include <csv.h>
#include <fmt/format.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::string csv_text(std::string text) {
  const std::string_view visible = trim(text);
  const bool formula = !visible.empty() && std::string_view("=+-@").find(visible.front()) != std::string_view::npos;
  if (formula || text.starts_with('\t') || text.starts_with('\r')) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

/// Seconds, exactly.
void append_time(std::string& csv, std::int64_t ns) {
  const auto [whole, fraction] = std::lldiv(std::abs(ns), kSecond.ns);
  fmt::format_to(std::back_inserter(csv), "{}{}", ns < 0 ? "-" : "", whole);
  if (fraction == 0) return;
  fmt::format_to(std::back_inserter(csv), ".{:09}", fraction);
  csv.erase(csv.find_last_not_of('0') + 1);
}

void append_cell(std::string& csv, const Column& column, std::size_t row) {
  if (column.kind == Column::Kind::kNumber) {
    if (!std::isnan(column.numbers[row])) fmt::format_to(std::back_inserter(csv), "{}", column.numbers[row]);
    return;
  }
  const std::int64_t value = column.integers[row];
  if (value == Column::kNoValue) return;
  if (column.kind == Column::Kind::kText) {
    csv += csv_text(std::string(column.text(row)));
  } else if (column.kind == Column::Kind::kTime) {
    append_time(csv, value);
  } else {
    csv += std::to_string(value);
  }
}

}  // namespace

std::string Column::raw_values() const {
  std::string bytes(size() * sizeof(std::int64_t), '\0');
  if (kind == Kind::kNumber) {
    numbers.unpack(bytes.data());
  } else {
    integers.unpack(bytes.data());
  }
  return bytes;
}

void Column::add_from(const Column& other, std::size_t row) {
  if (kind == Kind::kText) return add_text(other.text(row));
  if (kind == Kind::kNumber) return numbers.push_back(other.numbers[row]);
  integers.push_back(other.integers[row]);
}

const Column* Table::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

const Column& Table::operator[](std::string_view column) const {
  if (const Column* found = find(column)) return *found;
  throw InputError(fmt::format("the results are damaged: the table {} has no column {}. Run the scenario again.",
                               quote(name), quote(column)));
}

const Table* find_table(std::span<const Table> tables, std::string_view name) {
  const auto found = std::ranges::find(tables, name, &Table::name);
  return found == tables.end() ? nullptr : &*found;
}

void stack(const Table& table, std::string_view variant, std::vector<Table>& tables) {
  auto all = std::ranges::find(tables, table.name, &Table::name);
  if (all == tables.end()) {
    all = tables.insert(all, Table{table.name});
    all->add("variant", Column::Kind::kText);
    for (const Column& column : table.columns) all->add(column.name, column.kind, column.unit);
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    all->columns.front().add_text(variant);
    for (std::size_t c = 0; c < table.columns.size(); ++c) all->columns.at(c + 1).add_from(table.columns[c], row);
  }
}

std::vector<Table> unstack(std::span<const Table> tables, std::string_view variant) {
  std::vector<Table> own;
  for (const Table& table : tables) {
    const Column* variants = table.find("variant");
    if (variants == nullptr) continue;
    Table& part = own.emplace_back(Table{table.name});
    std::vector<std::size_t> rows;
    for (std::size_t row = 0, count = table.rows(); row < count; ++row) {
      if (variants->text(row) == variant) rows.push_back(row);
    }
    for (const Column& column : table.columns) {
      Column& copy = part.add(column.name, column.kind, column.unit);
      for (const std::size_t row : rows) copy.add_from(column, row);
    }
  }
  return own;
}

std::string to_csv(const Table& table) {
  std::string csv;
  for (const Column& column : table.columns) csv += csv_text(column.name) + ',';
  if (!csv.empty()) csv.back() = '\n';
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const Column& column : table.columns) {
      append_cell(csv, column, row);
      csv += ',';
    }
    csv.back() = '\n';
  }
  return csv;
}

}  // namespace tenantsim
