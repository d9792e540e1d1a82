// The settings of `scheduler.slurm`. Their defaults are Slurm's.

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/parameters.hpp"

namespace tenantsim {

/// The time limit with which Slurm plans a job that has none.
inline constexpr Duration kSlurmUnlimited = kDay * 365;

/// The most that one job may have of each resource that Slurm tracks (TRES).
struct JobLimit {
  std::optional<int> gpus;
  std::vector<Named<int>> gpu_types;
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  std::optional<int> nodes;

  void declare(Parameters& p);
};

/// The most that a group of jobs may have at once.
struct GroupLimit : JobLimit {
  std::optional<int> jobs;
  std::optional<int> submitted;
  std::optional<double> running_gpu_hours;

  void declare(Parameters& p);
};

/// What a QOS and an association can both limit.
struct SlurmLimits {
  GroupLimit total;
  GroupLimit per_user;
  JobLimit per_job;
  std::optional<Duration> max_time;
  std::optional<bool> rejects_logged_jobs;

  void declare(Parameters& p);
};

struct AssociationConfig : SlurmLimits {
  bool shares_with_parent = false;

  void declare(Parameters& p);
};

struct QosConfig : SlurmLimits {
  GroupLimit per_account;
  double priority = 0;
  std::vector<std::string> preempt;
  std::optional<std::string> preempt_mode;
  bool preempt_within = false;
  std::optional<Duration> grace;
  std::optional<Duration> min_run;
  double usage_factor = 1;
  bool no_reserve = false;
  bool over_partition = false;

  void declare(Parameters& p);
};

/// A weight for each resource.
struct TresWeights {
  double gpu = 0;
  double cpu = 0;
  double memory = 0;
  double node = 0;

  void declare(Parameters& p);
};

struct PartitionConfig {
  std::vector<std::string> nodes;
  bool is_default = false;
  bool up = true;
  int tier = 1;
  double priority = 1;
  std::optional<Duration> max_time;
  std::optional<Duration> default_time;
  std::optional<int> max_nodes;
  std::optional<int> min_nodes;
  std::optional<std::string> qos;
  std::vector<std::string> allow_accounts;
  std::vector<std::string> deny_accounts;
  std::vector<std::string> allow_qos;
  std::vector<std::string> deny_qos;
  std::optional<bool> rejects_logged_jobs;
  bool exclusive = false;
  std::optional<double> cpus_per_gpu;
  std::optional<Bytes> memory_per_cpu;
  std::optional<Bytes> memory_per_gpu;
  std::optional<TresWeights> billing;
  std::optional<std::string> preempt_mode;
  std::optional<Duration> grace;

  void declare(Parameters& p);
};

/// What slurm.conf says of some nodes beyond their hardware.
struct NodeGroupConfig {
  std::vector<std::string> nodes;
  std::optional<std::string> gpu_type;
  std::vector<std::string> features;
  std::optional<int> weight;

  void declare(Parameters& p);
};

/// The parts of Slurm's multifactor priority that `scheduler.multifactor` lacks.
struct SlurmPriorityConfig {
  double qos = 0;
  double partition = 0;
  TresWeights tres;
  Duration period = kMinute * 5;
  bool fair_tree = true;
  bool max_tres = false;
  bool size_per_time = false;
  std::optional<Duration> usage_reset;
  std::optional<double> fixed_above;

  void declare(Parameters& p);
};

struct SlurmConfig {
  std::vector<Named<PartitionConfig>> partitions;
  std::vector<Named<QosConfig>> qos;
  std::vector<NodeGroupConfig> node_groups;
  std::vector<std::vector<std::string>> blocks;
  std::vector<int> block_sizes;
  std::vector<std::string> drain;
  SlurmPriorityConfig priority;
  std::string preempt = "none";
  std::string preempt_mode = "requeue";
  bool preempt_youngest_first = false;
  bool least_loaded = false;

  Duration sched_interval = kMinute;
  Duration batch_sched_delay = kSecond * 3;
  int default_queue_depth = 100;
  std::optional<int> partition_job_depth;
  bool assoc_limit_stop = false;

  Duration bf_interval = kSecond * 30;
  Duration bf_window = kDay;
  Duration bf_resolution = kMinute;
  std::optional<int> bf_max_job_user;
  std::optional<int> bf_max_job_part;
  std::optional<int> bf_max_job_assoc;
  std::optional<int> bf_max_job_start;
  std::optional<int> bf_job_part_count_reserve;
  Duration bf_min_age_reserve;
  double bf_min_prio_reserve = 0;

  /// How long after a midnight time 0 is, if the trace has dates. No key sets it.
  Duration time_of_day;

  /// `date_s` is in seconds since 1970, on the site's clock.
  void set_time_zero(std::int64_t date_s) {
    time_of_day = kSecond * (std::max<std::int64_t>(0, date_s) % (kDay.ns / kSecond.ns));
  }
  /// Backfill rounds times on the wall clock.
  Time round_down(Time time, Duration step) const { return time - Duration{(time + time_of_day).ns % step.ns}; }

  void declare(Parameters& p);
};

}  // namespace tenantsim
