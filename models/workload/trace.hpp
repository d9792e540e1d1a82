#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/workload/clock_change.hpp"
#include "models/workload/number_style.hpp"
#include "models/workload/request_list.hpp"
#include "sim/parameters.hpp"
#include "sim/stated_value.hpp"
#include "sim/text_file.hpp"

namespace tenantsim {

/// The name of the column for each of a job's fields. An empty name means that the user gave none.
struct TraceColumns {
  std::string id;
  std::string tenant;
  std::string gpus;
  std::string submit;
  std::string runtime;
  std::string limit;
  std::string pool;
  std::string user;
  std::string project;
  std::string start;
  std::string nodes;
  std::string partition;
  std::string qos;
  std::string cpus;
  std::string memory;

  void declare(Parameters& p);
};

struct TraceConfig {
  FileName file;
  std::optional<std::string> format;
  TraceColumns columns;
  std::optional<Duration> time_unit;
  std::optional<std::string> date_format;
  NumberStyle numbers;
  std::vector<std::string> fields;
  std::optional<std::string> delimiter;
  std::optional<TimeOrDate> from;
  std::optional<TimeOrDate> until;
  double load_factor = 1;
  std::string resample = "none";
  std::optional<FileName> recorded_on;
  bool keep_node_counts = true;
  std::optional<int> shards_per_gpu;
  bool for_slurm = false;  ///< Whether the scenario has `scheduler.slurm`. No key sets it.

  void declare(Parameters& p);
  /// The time on the trace's clock that becomes time 0.
  Time zero() const { return from ? from->time : Time{}; }
  /// Whether shape_trace gives anything but the trace's own jobs.
  bool reshapes() const { return from || until || load_factor != 1 || resamples(); }
  /// Whether the jobs depend on the seed.
  bool resamples() const { return resample != "none"; }
};

struct Trace {
  std::string name;
  RequestList jobs;
  std::vector<std::string> notes;        ///< What was left out.
  std::optional<std::int64_t> origin_s;  ///< If its times are dates: its time 0, in seconds since 1970.
  /// Those that its dates show. Its times and its origin are on the steady clock.
  std::vector<ClockChange> clock_changes;
};

/// A reader of one trace format. The readers register themselves in io/, and `workload.trace.format` offers their
/// names.
struct TraceFormat {
  std::string_view name;
  std::string_view help;
  /// How well the start of the file fits this format. The best fit reads it.
  int (*fit)(const TextFile&, const TraceConfig&);
  Trace (*read)(const TextFile&, const TraceConfig&);
};

/// The trace's jobs, cut to the window, then resampled, then scaled in load. Each keeps its line number. Resampling and
/// scaling drop the recorded waits. Throws SettingError.
RequestList shape_trace(const Trace& trace, const TraceConfig& config, std::uint64_t seed);
/// Notes on the jobs that shape_trace leaves out, whatever the seed. Throws SettingError.
std::vector<std::string> shape_notes(const Trace& trace, const TraceConfig& config);

}  // namespace tenantsim
