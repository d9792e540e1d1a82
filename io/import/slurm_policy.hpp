// Turns the settings of slurm.conf that apply to the whole cluster into the scenario's `scheduler` section.

#pragma once

#include "io/import/site.hpp"

namespace tenantsim {

/// What those settings mean for partitions, QOS and associations.
struct SlurmPolicy {
  bool enforces_limits = true;
  bool knows_qos = false;
  Duration least_max_wall = kNever;    ///< Of any QOS or association, if limits are enforced.
  SectionSettings for_all_partitions;  ///< Unless a partition has its own value.
  bool least_loaded = false;

  std::string preempt = "none";  ///< As a scenario spells it.
  bool preempts_within = false;
  bool requeues = true;

  bool weighs_usage = false;
  bool weighs_partitions = false;
  bool weighs_associations = false;
  std::optional<Duration> usage_period;

  /// A preempted job that may not be requeued is cancelled.
  std::string mode_in_effect(const std::string& mode) const { return mode == "requeue" && !requeues ? "cancel" : mode; }
};

/// Takes the settings that decide how nodes become pools. Call it before hardware_of(). Throws InputError.
SlurmPolicy take_node_selection(Site& site);

/// Takes the other settings, and lists those that are lost. Throws InputError.
void add_slurm_policy(Site& site, SlurmPolicy& policy);

}  // namespace tenantsim
