#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/csv_table.hpp"
#include "io/traces/trace.hpp"

namespace tenantsim {

/// A format's column names, with those that workload.trace.columns overrides.
class ColumnMapping {
 public:
  using Name = std::string TraceColumns::*;

  /// `fix` is the advice for a file that lacks one of the format's own columns.
  ColumnMapping(TraceColumns format, TraceColumns user, std::string_view fix = kNameTheColumns);

  const std::string& operator[](Name name) const { return (user_.*name).empty() ? format_.*name : user_.*name; }
  bool is_users(Name name) const { return !(user_.*name).empty(); }
  std::vector<std::string> all() const;

  std::size_t require(const CsvTable& table, Name name) const;
  /// A column that the user named must be there.
  std::optional<std::size_t> find(const CsvTable& table, Name name) const;

 private:
  static constexpr std::string_view kNameTheColumns =
      "In workload.trace.columns, name the columns that hold gpus, submit and runtime.";

  TraceColumns format_;
  TraceColumns user_;
  std::string_view fix_;
};

/// The optional columns of a job's names, node count, CPUs and memory.
class JobColumns {
 public:
  /// The partition and the QOS are read only `for_slurm`.
  JobColumns(const CsvTable& table, const ColumnMapping& mapping, bool for_slurm = false);

  /// Whether the file has the format's own column of memory, but in no known unit, so that it is not read.
  bool memory_lacks_unit() const { return memory_lacks_unit_; }
  /// A job with this many GPUs, and the row's values and line number.
  JobRequest job(const CellParser& cells, std::size_t row, int gpus) const;
  /// Appends all the cells from which job() reads anything but the id. Rows that append the same give the same job.
  void append_shared_cells(std::size_t row, std::string& text) const;
  std::string id(const CellParser& cells, std::size_t row) const { return cells.name(row, id_); }

 private:
  /// Nothing for an empty cell or 0.
  std::optional<Bytes> memory_of(std::size_t row, std::size_t column) const;

  const CsvTable& table_;
  std::optional<std::size_t> id_;
  std::optional<std::size_t> tenant_;
  std::optional<std::size_t> pool_;
  std::optional<std::size_t> user_;
  std::optional<std::size_t> project_;
  std::optional<std::size_t> nodes_;
  std::optional<std::size_t> partition_;
  std::optional<std::size_t> qos_;
  std::optional<std::size_t> cpus_;
  std::optional<std::size_t> memory_;
  std::string memory_unit_;  ///< From the column's name, such as GiB. Empty if that has none.
  bool memory_lacks_unit_ = false;
};

/// GPUs split evenly over nodes, most first. Nodes that would get none are left out.
std::vector<int> split_gpus_evenly(int gpus, int nodes);

}  // namespace tenantsim
