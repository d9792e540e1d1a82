#pragma once

#include <optional>
#include <span>
#include <vector>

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
  bool is_named(std::size_t column) const { return named_[column]; }

 private:
  std::vector<Duration> units_;
  std::vector<bool> named_;
};

/// Spreadsheets store a date as days since 1900. Read as seconds, years would fall within minutes.
bool could_be_day_number(Time read_as_seconds);
/// For a column without a unit in which every time could be one.
[[noreturn]] void refuse_day_numbers(const CsvTable& table, std::size_t column);

/// Throws InputError if the column's name says that it holds GPU time or parts of GPUs, and not a count.
void require_gpu_count_column(const CsvTable& table, std::size_t column);

}  // namespace tenantsim
