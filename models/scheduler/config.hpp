#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/scheduler/parts.hpp"
#include "sim/parameters.hpp"

namespace tenantsim {

struct PreemptionConfig {
  Duration grace;
  Duration cost;
  Duration min_run;
  Duration requeue_delay;
  std::string victims = "youngest";
  std::optional<std::string> progress;
  bool by_priority = false;

  void declare(Parameters& p);
};

struct MultifactorConfig {
  double age = 1000;
  double fair_share = 10'000;
  double size = 0;
  double priority = 1000;
  Duration max_age = kDay * 7;
  int max_priority = 100;

  void declare(Parameters& p);
};

struct PluginConfig {
  FileName file;
  std::vector<Named<std::string>> parameters;

  void declare(Parameters& p);
};

struct KueueConfig;
struct SlurmConfig;

struct SchedulerConfig {
  std::string policy = "easy";
  std::optional<std::string> backfill;
  std::optional<int> backfill_depth;
  std::string placement = "pack";
  std::string sites = "prefer";
  Duration interval;
  Duration overhead;
  bool enforce_limits = false;
  bool overtake_at_ceiling = false;
  Duration reclaim_after = kMinute * 10;
  std::optional<Duration> idle_timeout;
  Duration half_life = kDay * 7;
  Duration quantum = kMinute * 30;
  PreemptionConfig preemption;
  MultifactorConfig multifactor;
  std::vector<Named<std::string>> fallback;
  std::optional<PluginConfig> plugin;
  std::shared_ptr<SlurmConfig> slurm;
  std::shared_ptr<KueueConfig> kueue;

  void declare(Parameters& p);
  /// Whether the placement may look at where nodes are in the fabric, and at the load on uplinks.
  bool reads_topology() const;
  bool reads_load() const;
  /// Whether a job may run in another pool than its own.
  bool changes_pools() const { return !fallback.empty() || slurm || kueue; }
  /// What an evicted job keeps: lost, kept or checkpoint.
  std::string progress() const;
  SchedulerParts make_parts() const;
};

/// The replicas of a service that are set aside for the whole simulation.
struct ServiceConfig {
  std::string tenant;
  int gpus = 1;
  std::string pool;
  int replicas = 1;

  void declare(Parameters& p);
};

}  // namespace tenantsim
