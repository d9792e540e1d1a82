#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/workload/job.hpp"
#include "sim/parameters.hpp"

namespace tenantsim {

inline constexpr std::size_t kLongestName = 256;
inline constexpr std::string_view kDefaultTenant = "default";

/// The workload's communication, for jobs that state none.
struct CommDefaults : Comm {
  void declare(Parameters& p);
};

/// What a tenant or a job states of its communication.
struct CommOverride {
  std::optional<std::string> pattern;
  std::optional<double> share;
  std::optional<double> overlap;
  std::optional<Duration> step;

  void declare(Parameters& p);
  Comm over(const Comm& base) const;
  bool is_stated() const { return pattern || share || overlap || step; }
};

struct CheckpointConfig;
struct DataConfig;

/// What a job, or a tenant for all its jobs, may state about how it is run.
struct JobTraits {
  std::optional<std::string> job_class;
  std::optional<int> priority;
  std::optional<Duration> idle_after;
  std::optional<double> fraction;
  std::optional<Duration> transport_timeout;
  std::shared_ptr<CheckpointConfig> checkpoint;
  std::shared_ptr<DataConfig> data;

  void declare(Parameters& p);
  /// Sets what it states, and leaves the rest.
  void apply(Job& job) const;
  /// The same for what a job writes and reads. `base` may be null.
  std::shared_ptr<const IoPlan> io_over(const std::shared_ptr<const IoPlan>& base) const;
};

struct HaloConfig;
struct TrainingConfig;

/// A job as a scenario, a trace or an arrival process states it.
struct JobRequest {
  std::string id;
  std::string tenant{kDefaultTenant};
  int gpus = 1;
  int line = 0;  ///< In its trace.
  Time submit;
  Duration runtime;
  Duration age;  ///< As in Job.
  std::optional<Duration> limit;
  std::optional<Duration> recorded_wait;  ///< From its submit to its start, on the cluster that its trace comes from.
  std::string pool;
  std::string user;
  std::string project;
  std::string reservation;
  JobTraits traits;
  std::vector<int> nodes;
  CommOverride comm;
  std::shared_ptr<TrainingConfig> training;
  std::shared_ptr<HaloConfig> halo;
  std::optional<std::string> slice;
  /// Its GPUs on each node, most first, where its trace says that it had several.
  std::vector<int> shape;
  /// The MIG instance that its trace says it had. Where the pool's GPU has no such one, its `fraction` counts.
  std::string recorded_slice;

  void declare(Parameters& p);
  /// Of its model or halo, if it states them.
  std::optional<std::int64_t> steps() const;
};

}  // namespace tenantsim
