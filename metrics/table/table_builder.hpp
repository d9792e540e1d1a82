#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "metrics/table/table.hpp"

namespace tenantsim {

/// Builds a table column by column, from a function of each row.
template <class Row>
class TableBuilder {
 public:
  TableBuilder(std::string name, const std::vector<Row>& rows) : table_{std::move(name)}, rows_(rows) {}
  /// For in_blocks() with `each_row`.
  explicit TableBuilder(std::string name) : table_{std::move(name)} {}

  void integer(std::string_view name, std::string_view unit, auto get) {
    append(column(name, Column::Kind::kInteger, unit).integers,
           [&](const Row& row) { return Column::integer_cell(get(row)); });
  }
  void number(std::string_view name, std::string_view unit, auto get) {
    append(column(name, Column::Kind::kNumber, unit).numbers,
           [&](const Row& row) { return Column::number_cell(get(row)); });
  }
  void time(std::string_view name, auto get) {
    append(column(name, Column::Kind::kTime, "ns").integers,
           [&](const Row& row) { return Column::time_cell(get(row)); });
  }
  /// Each distinct text is stored once.
  void text(std::string_view name, auto get) {
    Column& to = column(name, Column::Kind::kText);
    std::optional<std::size_t> last;
    append(to.integers, [&](const Row& row) {
      const auto& own = get(row);
      if (!last || to.labels[*last] != own) last = to.labels.find_or_add(own);
      return *last;
    });
  }
  /// Faster than text() for texts that seldom repeat, except in consecutive rows.
  void names(std::string_view name, auto get) {
    Column& to = column(name, Column::Kind::kText);
    append(to.integers, [&](const Row& row) { return to.label_for_name(get(row)); });
  }
  Table finish() { return std::move(table_); }

  /// Calls `add_columns` for a block of rows at a time, so that large rows stay in the CPU cache from column to column.
  /// It must add the same columns each time.
  Table in_blocks(auto add_columns) {
    std::span<const Row> rest = rows_;
    for (bool first = true; first || !rest.empty(); first = false) {
      add_block(rest.first(std::min(kRowsInPackedBlock, rest.size())), add_columns);
      rest = rest.subspan(rows_.size());
    }
    return finish();
  }
  /// The same for rows that are never all in memory. `each_row` passes each one to the function that it is given.
  Table in_blocks(auto each_row, auto add_columns) {
    std::vector<Row> block;
    each_row([&](Row row) {
      block.push_back(std::move(row));
      if (block.size() < kRowsInPackedBlock) return;
      add_block(block, add_columns);
      block.clear();
    });
    add_block(block, add_columns);
    return finish();
  }

 private:
  void add_block(std::span<const Row> rows, auto& add_columns) {
    rows_ = rows;
    columns_ = 0;
    add_columns();
  }
  Column& column(std::string_view name, Column::Kind kind, std::string_view unit = {}) {
    return columns_++ < table_.columns.size() ? table_.columns[columns_ - 1] : table_.add(name, kind, unit);
  }
  void append(auto& cells, auto cell_of) {
    std::array<std::int64_t, kRowsInPackedBlock> bits;
    for (std::size_t first = 0; first < rows_.size(); first += bits.size()) {
      const std::size_t count = std::min(bits.size(), rows_.size() - first);
      for (std::size_t row = 0; row < count; ++row)
        bits[row] = std::bit_cast<std::int64_t>(cell_of(rows_[first + row]));
      cells.append_bits({bits.data(), count});
    }
  }

  Table table_;
  std::span<const Row> rows_;
  std::size_t columns_ = 0;  ///< How many columns have the current block's rows.
};

template <class T>
std::optional<T> only_if(bool condition, T value) {
  return condition ? std::optional(value) : std::nullopt;
}

}  // namespace tenantsim
