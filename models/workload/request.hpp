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

/// The communication settings that a tenant or a job overrides.
struct CommOverride {
  std::optional<std::string> pattern;
  std::optional<double> share;
  std::optional<double> overlap;
  std::optional<Duration> step;

  void declare(Parameters& p);
  bool operator==(const CommOverride&) const = default;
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
  std::optional<int> segment_gpus;
  std::optional<Duration> transport_timeout;
  std::optional<bool> exclusive;
  std::optional<int> nice;
  std::string partition;
  std::string qos;
  std::string gpu_type;
  std::string constraint;
  std::shared_ptr<CheckpointConfig> checkpoint;
  std::shared_ptr<DataConfig> data;

  void declare(Parameters& p);
  bool operator==(const JobTraits&) const = default;
  /// Copies the traits that are set into the job, and leaves its other values.
  void apply(Job& job) const;
  /// Returns `base` with the checkpoint and dataset settings applied. `base` may be null.
  std::shared_ptr<const IoPlan> io_over(const std::shared_ptr<const IoPlan>& base) const;
};

struct CollectiveJobConfig;
struct HaloConfig;
struct ProfileConfig;
struct TrainingConfig;

/// A job array. A listed job stands for all its `tasks`; a job from a file is one task of the array called `name`.
struct ArrayConfig {
  int tasks = 1;
  std::optional<int> throttle;
  std::string name;

  void declare(Parameters& p);
};

/// What only Slurm's own records say of a job.
struct SlurmRecord {
  Duration held_for;  ///< As in Job.
  std::optional<double> priority;
  std::string nodes;               ///< The host list on which it ran.
  std::vector<Duration> requeues;  ///< As in JobHolds.
  int preemptions = 0;
};

/// A job as a scenario, a trace or an arrival process states it.
struct JobRequest {
  std::string id;
  std::string tenant{kDefaultTenant};
  int gpus = 1;
  int line = 0;  ///< The line of its trace file.
  Time submit;
  Duration runtime;
  Duration age;  ///< As in Job.
  std::optional<Duration> limit;
  std::optional<Duration> recorded_wait;  ///< The queue wait that its trace recorded.
  std::string pool;
  std::string user;
  std::string project;
  std::string reservation;
  JobTraits traits;
  std::vector<int> nodes;
  CommOverride comm;
  std::shared_ptr<TrainingConfig> training;
  std::shared_ptr<HaloConfig> halo;
  std::shared_ptr<CollectiveJobConfig> collective;
  std::shared_ptr<ProfileConfig> profile;
  std::optional<std::string> slice;
  /// The number of GPUs on each node, largest first, if it is stated or its trace records several nodes.
  std::vector<int> shape;
  std::optional<int> node_count;
  std::optional<int> cpus;  ///< On all its nodes together, like `memory`.
  std::optional<Bytes> memory;
  std::optional<Time> begin;
  std::vector<std::string> after;
  std::string together;
  std::shared_ptr<ArrayConfig> array;
  std::shared_ptr<SlurmRecord> slurm;
  /// The MIG instance that its trace records. If the pool's GPU has no such instance, `fraction` applies instead.
  std::string recorded_slice;

  void declare(Parameters& p);
  bool operator==(const JobRequest&) const = default;
  /// A job from a file ran on other hardware and settings than a variant may have. What it names that the scenario
  /// lacks is passed over, where the same in a listed job is an error.
  bool is_from_file() const { return line > 0; }
  /// Whether it has a section from which its steps are planned.
  bool has_plan() const { return training || halo || collective || profile; }
  /// The number of steps that the section gives, if any.
  std::optional<std::int64_t> steps() const;
};

}  // namespace tenantsim
