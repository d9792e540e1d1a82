// Everything that `import` has read from a site's files.

#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/import/includes.hpp"
#include "io/import/settings.hpp"
#include "io/import/slurm_settings.hpp"
#include "sim/field.hpp"
#include "sim/hostlist.hpp"
#include "sim/text_file.hpp"
#include "topologies/graph.hpp"

namespace tenantsim {

/// Whole GPUs or MIG instances, counted by their type as it is written. The type may be empty.
using GpuCounts = std::map<std::string, std::int64_t>;

struct SiteNode {
  GpuCounts gres;
  std::optional<int> cpus;  ///< Those that jobs can have, and likewise the memory.
  std::optional<Bytes> memory;
  std::string host;  ///< Its NodeHostname, if it has one.
  std::vector<std::string> features;
  bool down = false;
  bool future = false;
  int weight = 1;
  std::int64_t shards = 0;  ///< Its gres/shard or gres/mps.
};

struct NodeSet {
  std::vector<std::string> nodes;
  std::string feature;
};

struct SitePartition {
  std::vector<std::string> nodes;  ///< They may name node sets, or be ALL.
  bool up = true;
  bool hidden = false;
  bool is_restricted = false;  ///< Only some users or jobs may use it.
  bool least_loaded = false;
  std::int64_t job_factor = 1;
  SectionSettings settings;                                    ///< Those that depend on no other file.
  std::map<std::string, std::vector<std::string>> name_lists;  ///< allow_accounts, deny_qos and the like, and qos.
  std::optional<ResourceWeights> billing;
  std::set<std::string> lost;  ///< Its keys that have no counterpart.
};

/// A note on what an import did not carry over.
struct Omission {
  enum class Effect : std::uint8_t { kMayMoveStarts, kNone };

  std::string text;
  Effect effect = Effect::kMayMoveStarts;  ///< On the jobs of a snapshot.
};

std::vector<std::string> texts_of(const std::vector<Omission>& omissions);

/// A record of `scontrol show reservation`.
struct SiteReservation {
  std::string name;
  std::string date;
  Duration length;
  std::vector<std::string> nodes;
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  std::string repeat;  ///< As a scenario spells it, or empty.

  bool has_all_nodes() const { return nodes.size() == 1 && nodes.front() == "ALL"; }
};

/// A switch or a block of Slurm's topology, which gives no NICs and no cable counts.
struct TreeSwitch {
  std::vector<std::string> nodes;
  std::vector<std::string> children;
  std::string place;
  bool is_block = false;
};

using SwitchTree = std::map<std::string, TreeSwitch>;

/// The limits of an association or a QOS.
struct SiteLimits {
  SectionSettings settings;                 ///< The keys of SlurmLimits.
  std::optional<std::int64_t> gpu_minutes;  ///< From GrpTRESMins.
  std::set<std::string> lost;

  bool any() const { return !settings.empty() || gpu_minutes; }
};

struct SiteAccount {
  std::string name;  ///< A user's is account/user.
  std::optional<std::string> parent;
  std::string cluster;
  std::string place;
  std::optional<double> share;
  bool shares_with_parent = false;
  bool is_for_one_partition = false;
  std::optional<std::int64_t> priority;
  SiteLimits limits;
  std::string default_qos;
  std::vector<std::string> allowed_qos;  ///< An item that begins with + or - changes the parent's list.
};

struct SiteQos {
  std::int64_t priority = 0;
  std::vector<std::string> preempt;
  SectionSettings settings;
  SectionSettings as_victim;  ///< Those that matter only under PreemptType=preempt/qos.
  SiteLimits limits;
};

struct FlavorQuota {
  std::int64_t nominal = 0;
  std::optional<std::int64_t> borrowing;
  std::optional<std::int64_t> lending;
  bool unlimited = false;  ///< The nominal quota is then 0.
};

/// A quota of CPUs or of memory, in cores or bytes.
struct HostFlavorQuota {
  std::string resource;  ///< As a scenario spells it.
  std::string flavor;
  bool is_beside_gpus = false;  ///< Its resource group has GPUs too.
  double nominal = 0;
  std::optional<double> borrowing;
  std::optional<double> lending;
};

/// A ClusterQueue or a Cohort of Kueue.
struct SiteQueue {
  std::string name;
  std::string cohort;  ///< For a cohort, its parent.
  std::string place;
  std::optional<double> weight;
  std::vector<Named<FlavorQuota>> flavors;  ///< GPU flavors only, in the order in which they are tried.
  bool strict = false;
  bool preempts_own = false;
  std::string reclaim;  ///< As a scenario spells it.
  std::vector<HostFlavorQuota> host_quotas;
  std::vector<ImportedSetting> settings;  ///< With paths inside the tenant's `kueue`.
};

/// Kueue's other objects.
struct SiteKueue {
  std::optional<bool> fair_sharing;  ///< Set if its Configuration is among the files.
  std::string fair_preemption = "both";
  bool is_topology_aware = false;
  std::map<std::string, std::int64_t> priority_classes;
  std::map<std::string, std::string> local_queues;  ///< The ClusterQueue of each NAMESPACE/NAME.
};

struct Site {
  std::vector<std::string> sources;  ///< Each file, with its detected format.
  std::optional<Graph> fabric;       ///< From ibnetdiscover.
  SwitchTree tree;
  bool has_topology_yaml = false;
  bool has_flat_topology = false;                ///< Nodes outside the tree can be used too.
  std::optional<bool> uses_topology_plugin;      ///< Whether TopologyPlugin is tree or block.
  std::vector<std::vector<std::string>> blocks;  ///< The nodes of each block of topology/block, in order.
  std::vector<std::int64_t> block_sizes;

  bool has_slurm_files = false;
  bool is_for_forecast = false;  ///< What is down now is taken to stay down.
  std::string cluster;
  SlurmSettings slurm_settings;  ///< Those of slurm.conf that belong to no node or partition.
  bool counts_memory = true;     ///< Whether memory is a consumable resource.
  std::string job_log;           ///< The path of the trace, if one was given.
  std::vector<SiteReservation> reservations;
  std::set<std::string> other_gres;
  std::map<std::string, SiteNode> nodes;
  std::map<std::string, SiteNode> live_nodes;  ///< From `scontrol show node`.
  std::map<std::string, GpuCounts> gres;       ///< From gres.conf, by node. Lines that name no node are under "".
  std::map<std::string, NodeSet> node_sets;
  std::map<std::string, SitePartition> partitions;
  std::string default_partition;

  std::vector<SiteAccount> accounts;
  std::map<std::string, SiteQos> qos;
  std::vector<SiteQueue> queues;
  std::vector<SiteQueue> cohorts;
  std::map<std::string, std::string> flavor_gpus;  ///< The GPU that a ResourceFlavor's labels select.
  SiteKueue kueue;

  std::vector<ImportedSetting> scheduler;
  std::vector<std::string> assumed;  ///< Notes on what the files do not say.
  std::vector<Omission> left_out;
  Hostlists hostlists;
  IncludeResolver includes;

  /// Whether the scenario gets `scheduler.slurm`. Beside Kueue's queues, Slurm's files give only nodes and accounts.
  bool runs_slurm() const { return has_slurm_files && queues.empty() && cohorts.empty(); }
  /// The current value of a key of the `scheduler` section, or "".
  std::string scheduler_setting(std::vector<std::string> path) const;
  /// Sets a key inside `scheduler`, in place of any earlier value.
  void set_scheduler(std::vector<std::string> path, std::string yaml, std::string comment);
  /// Sets the keys of a section inside `scheduler`, or writes it as {} if it has none.
  void set_scheduler_section(const std::vector<std::string>& path, const SectionSettings& settings);
  /// Adds "FILE: a, b." to what is left out, unless there is nothing.
  void leave_out(const std::string& file, const std::set<std::string>& items,
                 Omission::Effect effect = Omission::Effect::kMayMoveStarts);
};

/// "a, b, c and 7 more", with control characters escaped.
std::string abbreviated_list(const std::vector<std::string>& names);

/// "12 nodes WHAT: gpu[1-12]."
std::string node_list_note(const std::vector<std::string>& names, std::string_view what);

/// A whole number from 0 to `most`. Throws ValueError.
std::int64_t parse_whole_number(std::string_view text, std::string_view what, double most = 1e9);

/// A map's keys, with gpu2 before gpu10.
template <class Value>
std::vector<std::string> in_natural_order(const std::map<std::string, Value>& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& [name, value] : map) names.push_back(name);
  std::ranges::sort(names, naturally_before);
  return names;
}

}  // namespace tenantsim
