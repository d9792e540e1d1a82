#pragma once

#include <optional>
#include <string_view>

#include "io/text/csv_table.hpp"
#include "models/workload/request.hpp"

namespace tenantsim {

/// The fields of sacct that say what a job asked of Slurm beyond its GPUs, and how Slurm treated it. All are optional.
class SacctRequestColumns {
 public:
  explicit SacctRequestColumns(const CsvTable& table);

  /// The job's priority and nodes.
  void read_record(std::size_t row, SlurmRecord& record) const;
  /// What only `scheduler.slurm` uses: the reservation, the type of GPU, the constraint, and the options of the
  /// command line. The job must have its GPUs, nodes and partition already. `component` counts the parts of a
  /// heterogeneous job.
  void read_request(std::size_t row, int component, JobRequest& job) const;

 private:
  /// Empty for an absent field, and for a value that sacct cut short to fit its column.
  std::string_view cell(std::size_t row, std::optional<std::size_t> column) const;

  const CsvTable& table_;
  std::optional<std::size_t> priority_;
  std::optional<std::size_t> node_list_;
  std::optional<std::size_t> reservation_;
  std::optional<std::size_t> requested_;
  std::optional<std::size_t> constraints_;
  std::optional<std::size_t> command_;
};

}  // namespace tenantsim
