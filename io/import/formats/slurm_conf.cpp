// slurm.conf, and the output of `scontrol show config`, which has the same settings and no nodes.

#include <fmt/core.h>

#include "io/import/format.hpp"
#include "io/import/slurm_nodes.hpp"
#include "io/import/slurm_partitions.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

bool is_slurm_conf_line(std::string_view line) {
  const std::string_view key = first_key(line);
  return key.starts_with("priorityweight") || included_path(line) ||
         is_one_of(key, {"nodename", "nodeset", "partitionname", "clustername", "slurmctldhost", "controlmachine",
                         "schedulertype", "schedulerparameters", "selecttype", "prioritytype", "preempttype",
                         "topologyplugin"});
}

/// Includes UpTime, which `slurmd -C` prints.
const std::vector<std::string>& node_keys() {
  static const std::vector<std::string> keys = split(
      "NodeName BcastAddr Boards CoreSpecCount CoresPerSocket CPUs CPUSpecList CpuBind Feature Features Gres GresConf "
      "MemSpecLimit NodeAddr NodeHostname Parameters Port Procs RealMemory Reason RestrictedCoresPerGPU Sockets "
      "SocketsPerBoard State SuspendTime ThreadsPerCore TmpDisk Topology TRESWeights UpTime Weight",
      ' ');
  return keys;
}

const std::vector<std::string>& partition_keys() {
  static const std::vector<std::string> keys = split(
      "PartitionName AllocNodes AllowAccounts AllowGroups AllowQos Alternate CpuBind DefCPUPerGPU DefMemPerCPU "
      "DefMemPerGPU DefMemPerNode Default DefaultTime DenyAccounts DenyQos DisableRootJobs Exclusive ExclusiveTopo "
      "ExclusiveUser GraceTime Hidden LLN MaxCPUsPerNode MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode MaxNodes MaxTime "
      "MinNodes Nodes OverSubscribe OverTimeLimit PowerDownOnIdle PreemptMode Priority PriorityJobFactor PriorityTier "
      "QOS ReqResv ResumeTimeout RootOnly SelectTypeParameters Shared State SuspendTime SuspendTimeout Topology "
      "TRESBillingWeights",
      ' ');
  return keys;
}

/// A line named DEFAULT gives its values to the later lines of its kind. Returns whether this is such a line.
bool apply_defaults(SlurmLine& line, std::map<std::string, SlurmLine::Pair>& defaults) {
  const bool is_default = lower(line.pairs.at(line.first).value) == "default";
  line.pairs.insert(defaults.begin(), defaults.end());
  if (is_default) defaults = line.pairs;
  return is_default;
}

class SlurmConfReader {
 public:
  SlurmConfReader(const TextFile& file, Site& site) : name_(file.name), site_(site) {
    for_each_slurm_line(file, site.includes, [&](SlurmLine& line) { read(line); });
  }

  void finish() {
    if (!cluster_.empty() && !site_.cluster.empty() && site_.cluster != cluster_) {
      site_.slurm_settings.refuse(
          "ClusterName", fmt::format("an earlier file belongs to the cluster {}. Import the files of only one cluster.",
                                     quote(site_.cluster)));
    }
    if (!cluster_.empty()) site_.cluster = cluster_;
    site_.leave_out(name_ + ", node settings", ignored_node_keys_);
  }

 private:
  void read(SlurmLine& line) {
    const bool names_something = is_one_of(line.first, {"nodename", "partitionname", "nodeset"});
    if (const auto& [key, name] = line.pairs.at(line.first); names_something && name.find('=') != std::string::npos)
      throw ValueError(fmt::format(
          "{} is {}, which contains other settings. Check the quotes: each pair must enclose a single value.", key,
          quote(name)));
    if (line.first == "nodename") return add_nodes(line);
    if (line.first == "partitionname") return add_partition(line);
    if (line.first == "nodeset") {
      line.require_keys({"NodeSet", "Nodes", "Feature"}, "a node set");
      site_.node_sets[line.take("nodeset").value_or("")] = {site_.hostlists.expand(line.take("nodes").value_or("")),
                                                            line.take("feature").value_or("")};
      return;
    }
    for (const auto& [key, pair] : line.pairs) {
      if (is_one_of(key, {"gres", "cpus", "realmemory", "nodes", "default", "nodename", "partitionname"})) {
        throw ValueError(
            fmt::format("{} is on a line that begins with neither NodeName= nor PartitionName=. Correct the start of "
                        "the line, or continue the previous line by ending it with \\.",
                        pair.key));
      }
      site_.slurm_settings.set(pair, line.place);
      if (key == "clustername") cluster_ = lower(pair.value);
    }
  }

  void add_nodes(SlurmLine& line) {
    line.require_keys(node_keys(), "a node");
    for (const auto& [old, usual] : {std::pair{"feature", "features"}, {"procs", "cpus"}}) {
      if (const auto pair = line.pairs.extract(old)) line.pairs.try_emplace(usual, pair.mapped());
    }
    const bool is_default = apply_defaults(line, node_defaults_);
    SiteNode node = take_node(line, site_);
    if (is_default) return;
    const std::vector<std::string> names = site_.hostlists.expand(line.take("nodename").value_or(""));
    if (names.empty()) throw ValueError("NodeName is empty. Give the node a name.");
    const std::vector<std::string> hosts = site_.hostlists.expand(line.take("nodehostname").value_or(""));
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (hosts.size() == names.size()) node.host = hosts[i];
      if (!site_.nodes.emplace(names[i], node).second)
        throw ValueError(fmt::format("the node {} is defined twice. Remove one definition.", quote(names[i])));
    }
    for (const char* key : {"Topology", "GresConf", "RestrictedCoresPerGPU"}) {
      if (line.take(lower(key))) ignored_node_keys_.insert(key);
    }
  }

  void add_partition(SlurmLine& line) {
    line.require_keys(partition_keys(), "a partition");
    if (apply_defaults(line, partition_defaults_)) {
      partition_defaults_.erase("default");
      return;
    }
    take_partition(line, site_);
  }

  std::string name_;
  Site& site_;
  std::map<std::string, SlurmLine::Pair> node_defaults_;
  std::map<std::string, SlurmLine::Pair> partition_defaults_;
  std::string cluster_;
  std::set<std::string> ignored_node_keys_;
};

void read_slurm_conf(const TextFile& file, Site& site) { SlurmConfReader(file, site).finish(); }

const Registry<ImportFormat>::Add kSlurmConf({.name = "slurm.conf or scontrol show config",
                                              .matches_line = is_slurm_conf_line,
                                              .read = read_slurm_conf,
                                              .is_weak_match = true,
                                              .is_slurms = true});

}  // namespace
}  // namespace tenantsim
