#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/text/cell_parser.hpp"
#include "io/text/csv_table.hpp"
#include "sim/units.hpp"

namespace tenantsim {

/// The unit of a bare number in each time column of a table: the unit in the column's name, as in runtime_hours
/// or "Wait (min)", or else the scenario's `time_unit`, or else seconds.
class TimeUnits {
 public:
  /// Throws InputError if a name's unit is ambiguous, or the names contradict `time_unit`.
  TimeUnits(const CsvTable& table, std::span<const std::optional<std::size_t>> columns, std::optional<Duration> stated);

  Duration operator[](std::size_t column) const { return units_[column]; }
  /// Calls refuse_day_numbers(), unless `time_unit` is set or the name gives a unit other than seconds.
  void check_for_day_numbers(const CsvTable& table, const CellParser& cells, std::size_t column) const;

 private:
  std::vector<Duration> units_;
  std::vector<bool> named_;
  bool is_stated_;
};

/// Spreadsheets store a date as days since 1900. Read as seconds, years would fall within minutes. Throws InputError if
/// the column could be such dates. One whose name says seconds must also look unlike seconds.
void refuse_day_numbers(
    const CsvTable& table, const CellParser& cells, std::size_t column, bool is_named_seconds,
    std::string_view fix =
        "Format the column as dates; or, if they are seconds, set `time_unit: 1s` next to `file` in the scenario.");

/// Throws InputError if the column's name says that it holds GPU time or parts of GPUs, and not a count.
void require_gpu_count_column(const CsvTable& table, std::size_t column);

}  // namespace tenantsim
