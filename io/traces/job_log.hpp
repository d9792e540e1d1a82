#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/csv_table.hpp"
#include "io/text/time_units.hpp"
#include "io/traces/column_mapping.hpp"
#include "io/traces/trace_builder.hpp"

namespace tenantsim {

/// A log whose rows say when each job was submitted, started and ended.
struct LogFormat {
  TraceColumns columns;  ///< Without a runtime column, the runtime is end minus start.
  std::string end;
  std::string eligible;  ///< An optional column of when the job became eligible to start. It joins the queue then.
  std::string_view fix;  ///< The advice for a file that lacks a column.
  bool dated = true;     ///< Otherwise times are numbers.
  bool keeps_running_jobs = false;  ///< Whether a job without an end runs until the log's last moment, or is left out.
};

/// How well a CSV file fits the format.
int fit_log(const TextFile& file, const TraceConfig& config, const LogFormat& format);
CsvHeader find_log_header(const TextFile& file, const TraceConfig& config, const LogFormat& format);
/// Reads a CSV file in which each row is a job with a plain count of GPUs.
Trace read_log(const TextFile& file, const TraceConfig& config, const LogFormat& format);

/// Reads the rows of such a log. All methods throw InputError.
class JobLog : public TraceBuilder {
 public:
  JobLog(const CsvTable& table, const TraceConfig& config, const LogFormat& format);

  const CellParser& cells() const { return cells_; }
  bool has_limits() const { return limit_.has_value(); }
  std::size_t gpu_column() const { return gpus_; }
  /// For a column of plain counts.
  int gpus(std::size_t row) const;
  std::optional<Time> submitted(std::size_t row) const;
  std::optional<Time> started(std::size_t row) const;
  /// Adds the row's job, or counts why it is left out. Returns whether it was added.
  bool add_row(std::size_t row, int gpus, bool needs_gpus = true);
  Trace finish();

 private:
  bool shows_clock_changes() const;
  void move_to_steady_clock();

  const CsvTable& table_;
  const LogFormat& format_;
  ColumnMapping mapping_;
  JobColumns job_columns_;
  std::size_t gpus_;
  std::optional<std::size_t> runtime_;
  std::optional<std::size_t> limit_;
  std::vector<std::size_t> time_columns_;  ///< The columns of the submit, the start and, if there is one, the end.
  CellParser cells_;
  TimeUnits units_;
  std::vector<std::vector<std::optional<Time>>> times_;  ///< In the order of time_columns_, then by row.
  std::vector<std::optional<Time>> eligible_;            ///< By row, or empty.
  Time last_;
  Time origin_;  ///< The date of time 0, since 1970.
  bool has_local_times_ = false;
  std::vector<ClockChange> clock_changes_;
};

}  // namespace tenantsim
