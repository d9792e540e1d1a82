// The state of a Slurm cluster at one moment, as its commands print it.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/units.hpp"

namespace tenantsim {

inline constexpr std::size_t kMaxSnapshotJobs = 1'000'000;

/// What a job holds or asks for, on all its nodes together.
struct SnapshotResources {
  int gpus = 0;
  double fraction = 1;  ///< Of a GPU, for one MIG instance.
  std::string gpu_type;
  int nodes = 1;
  bool states_nodes = true;  ///< Otherwise Slurm takes as few as can hold its GPUs.
  int cpus = 1;
  bool states_cpus = false;  ///< Otherwise its partition's DefCpuPerGPU applies.
  std::optional<double> memory_bytes;
  std::optional<double> memory_per_cpu_bytes;  ///< If set, it applies instead.
  bool exclusive = false;
  int segment_nodes = 0;  ///< Its --segment, or 0.
};

struct SnapshotJob {
  enum class State : std::uint8_t { kWaiting, kRunning, kSuspended, kEnded, kNotSubmitted };

  std::string id;  ///< As squeue shows it: 12, 12_3 for a task of an array, or 12+1 for a component.
  int line = 1;
  State state = State::kWaiting;
  std::int64_t number = 0;  ///< Slurm's raw job ID. The waiting tasks of an array share one.
  std::int64_t leader = 0;  ///< The ID of its array or heterogeneous job, or else `number`.
  std::optional<int> task;
  std::optional<int> component;
  std::optional<int> throttle;

  std::string name;
  std::string user;
  std::string account;
  std::string partition;
  std::string qos;
  std::string reservation;
  std::string constraint;
  std::string dependency;
  std::string reason;  ///< Slurm's word for why it waits.
  int nice = 0;
  std::optional<double> priority;  ///< 0 for a job that is held.
  std::optional<Duration> limit;

  // In seconds since 1970, and 0 for a time that it does not have.
  std::int64_t submit_s = 0;
  std::int64_t eligible_s = 0;
  std::int64_t accrue_s = 0;  ///< From when its age counts for its priority.
  std::int64_t start_s = 0;
  std::int64_t suspend_s = 0;     ///< When it was last suspended or resumed.
  std::int64_t ran_before_s = 0;  ///< For how long it had run by then.

  SnapshotResources resources;
  std::vector<std::string> nodes;  ///< Where it runs.
  std::vector<int> gpus_on_nodes;  ///< For each of `nodes`, or empty if the file does not say.
  std::vector<std::string> required_nodes;
  std::vector<std::string> excluded_nodes;

  bool holds_nodes() const { return state == State::kRunning || state == State::kSuspended; }
  bool waits() const { return state == State::kWaiting || state == State::kNotSubmitted; }
};

struct QueueSnapshot {
  std::string file;
  std::vector<SnapshotJob> jobs;
  bool has_local_times = false;  ///< Its times count from 1970 on the site's clock, and not in UTC.
  std::int64_t latest_s = 0;     ///< The last moment that the file shows to have passed, or 0.
  std::vector<std::string> warnings;
};

/// A row of sshare. One without a user is an account's, and includes all that is below the account.
struct ShareUsage {
  std::string account;
  std::string user;
  double billing_seconds = 0;
};

}  // namespace tenantsim
