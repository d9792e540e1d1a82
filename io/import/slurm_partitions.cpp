#include "io/import/slurm_partitions.hpp"

#include <array>
#include <tuple>

#include <fmt/core.h>

#include "io/import/pools.hpp"
#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The defaults for a job that states no CPUs or memory, by their keys in Slurm and in a scenario.
constexpr auto kJobDefaults = std::to_array<std::pair<const char*, const char*>>(
    {{"DefCpuPerGPU", "cpus_per_gpu"}, {"DefMemPerCPU", "memory_per_cpu"}, {"DefMemPerGPU", "memory_per_gpu"}});

/// The default as YAML, or "" for none.
std::string job_default(std::string_view text, std::string_view key) {
  if (is_slurm_unlimited(text) || text == "0") return "";
  return key == "DefCpuPerGPU" ? std::to_string(slurm_number(text, key, 65'535)) : to_text(slurm_memory(text, key));
}

void take_partition_limits(SlurmLine& line, SitePartition& partition) {
  SectionSettings& settings = partition.settings;
  for (const auto& [key, own] : {std::pair{"MaxTime", "max_time"}, {"DefaultTime", "default_time"}}) {
    if (const auto time = slurm_time_limit(line.take(lower(key)).value_or("none"), key))
      settings[{own}] = to_text(*time);
  }
  for (const auto& [key, own] : {std::pair{"MaxNodes", "max_nodes"}, {"MinNodes", "min_nodes"}}) {
    const std::string text = line.take(lower(key)).value_or("none");
    if (is_slurm_unlimited(text)) continue;
    const std::int64_t nodes = slurm_number(text, key, 0x1p32);
    if (nodes <= 1'000'000 && (nodes > 1 || own == std::string_view("max_nodes")))
      settings[{own}] = std::to_string(nodes);
  }
  for (const auto& [key, own] : {std::pair{"allowaccounts", "allow_accounts"},
                                 {"denyaccounts", "deny_accounts"},
                                 {"allowqos", "allow_qos"},
                                 {"denyqos", "deny_qos"},
                                 {"qos", "qos"}}) {
    const std::string names = lower(line.take(key).value_or("all"));
    if (!is_one_of(names, {"all", "n/a"}) && !split_words(names, ", ").empty())
      partition.name_lists[own] = split_words(names, ", ");
  }
}

void take_partition_priorities(SlurmLine& line, SitePartition& partition) {
  const std::optional<std::string> both = line.take("priority");
  const auto number = [&](const char* key) {
    const std::string own = line.take(lower(key)).value_or("1");
    return slurm_number(both.value_or(own), key, 65'535);
  };
  if (const std::int64_t tier = number("PriorityTier"); tier != 1) partition.settings[{"tier"}] = std::to_string(tier);
  partition.job_factor = number("PriorityJobFactor");
  if (const auto weights = line.take("tresbillingweights"))
    partition.billing = slurm_resource_weights(*weights, "TRESBillingWeights");
  const PreemptMode preempt = slurm_preempt_mode(line.take("preemptmode").value_or(""), "PreemptMode");
  if (!preempt.mode.empty()) partition.settings[{"preempt_mode"}] = preempt.mode;
  partition.lost.insert(preempt.lost.begin(), preempt.lost.end());
  if (const std::int64_t grace = slurm_number(line.take("gracetime").value_or("0"), "GraceTime", 1e9); grace > 0)
    partition.settings[{"grace"}] = to_text(kSecond * grace);
}

void take_partition_sharing(SlurmLine& line, SitePartition& partition) {
  const std::string sharing = lower(line.take("oversubscribe").value_or(line.take("shared").value_or("no")));
  const std::string exclusive = lower(line.take("exclusive").value_or("no"));
  if (sharing == "exclusive" || is_one_of(exclusive, {"node", "topo"})) partition.settings[{"exclusive"}] = "true";
  if (!is_one_of(sharing, {"no", "exclusive", "force:1", "yes:1"})) partition.lost.insert("OverSubscribe");
  if (!is_one_of(exclusive, {"no", "node"})) partition.lost.insert("Exclusive");
  partition.least_loaded = slurm_flag(line.take("lln").value_or("no"), "LLN");
  for (const auto& [key, value] : slurm_options(line.take("jobdefaults").value_or(""))) line.pairs[key] = {key, value};
  for (const auto& [key, own] : kJobDefaults) {
    const std::string yaml = job_default(line.take(lower(key)).value_or("0"), key);
    if (!yaml.empty()) partition.settings[{own}] = yaml;
  }
}

/// Lists the keys that remain, unless they have no bearing on scheduling or their value turns them off.
void note_lost_partition_keys(const SlurmLine& line, SitePartition& partition) {
  for (const auto& [key, pair] : line.pairs) {
    if (is_one_of(key, {"allocnodes", "cpubind", "disablerootjobs", "nodesets", "resumetimeout", "suspendtimeout",
                        "totalcpus", "totalnodes", "tres"}) ||
        is_one_of(lower(pair.value), {"", "(null)", "no", "all", "none", "unlimited", "infinite", "global", "0"}))
      continue;
    partition.lost.insert(pair.key);
    partition.is_restricted = partition.is_restricted || is_one_of(key, {"allowgroups", "rootonly", "reqresv"});
  }
  partition.is_restricted = partition.is_restricted || partition.name_lists.contains("allow_accounts") ||
                            partition.name_lists.contains("allow_qos");
}

class PartitionWriter {
 public:
  PartitionWriter(Site& site, const SiteHardware& hardware, const SlurmPolicy& policy)
      : site_(site), hardware_(hardware), policy_(policy), members_(partition_members(site, hardware.nodes)) {}

  void write_all() {
    keep_those_with_gpus();
    if (site_.partitions.empty()) {
      if (hardware_.pools.size() == 1 && policy_.for_all_partitions.empty()) return;
      site_.partitions["all"];
      site_.default_partition = "all";
    }
    if (!site_.is_for_forecast) open_if_all_are_down();
    choose_default();
    const auto is_least_loaded = [](const auto& entry) { return entry.second.least_loaded; };
    const bool all_least_loaded = policy_.least_loaded || std::ranges::all_of(site_.partitions, is_least_loaded);
    if (all_least_loaded) site_.set_scheduler({"slurm", "least_loaded"}, "true", "CR_LLN, or LLN");
    for (const std::string& name : in_natural_order(site_.partitions)) {
      const SitePartition& partition = site_.partitions[name];
      if (partition.least_loaded && !all_least_loaded) lost_.insert("LLN of single partitions");
      write(name, partition);
    }
    site_.leave_out("partition settings", lost_);
  }

 private:
  /// Without a list of nodes, each partition gets all of the placeholder's.
  void keep_those_with_gpus() {
    std::vector<std::string> without;
    for (const auto& [name, members] : members_) {
      if (!members.empty() || hardware_.nodes.empty()) continue;
      without.push_back(name);
      site_.partitions.erase(name);
    }
    if (!without.empty())
      site_.left_out.push_back(
          {fmt::format("the partitions without GPU nodes: {}. Their jobs add nothing to usage or limits.",
                       abbreviated_list(without)),
           Omission::Effect::kNone});
  }

  /// The files were saved during maintenance, and the scenario would run no job.
  void open_if_all_are_down() {
    if (std::ranges::any_of(site_.partitions, [](const auto& entry) { return entry.second.up; })) return;
    for (auto& [name, partition] : site_.partitions) partition.up = true;
    site_.assumed.emplace_back("the partitions with GPUs are up, although none of them is at present.");
  }

  void choose_default() {
    const auto stated = site_.partitions.find(site_.default_partition);
    if (stated != site_.partitions.end() && stated->second.up) return;
    const auto preference = [&](const auto& entry) {
      const SitePartition& own = entry.second;
      return std::tuple(!own.up, own.is_restricted, own.hidden, -std::ssize(members_[entry.first]));
    };
    site_.default_partition = std::ranges::min_element(site_.partitions, {}, preference)->first;
    if (site_.partitions.size() == 1) return;
    site_.assumed.push_back(
        fmt::format("jobs that name no partition go to {}, since no default partition with GPUs is up.",
                    quote(site_.default_partition)));
  }

  void write(const std::string& name, const SitePartition& partition) {
    SectionSettings settings = partition.settings;
    settings.insert(policy_.for_all_partitions.begin(), policy_.for_all_partitions.end());
    const std::vector<std::size_t>& members = members_[name];
    if (!members.empty() && members.size() < hardware_.nodes.size())
      settings[{"nodes"}] = yaml_list(hardware_.name_nodes(members));
    if (name == site_.default_partition) settings[{"default"}] = "true";
    if (!partition.up) settings[{"up"}] = "false";
    if (policy_.weighs_partitions && partition.job_factor != 1)
      settings[{"priority"}] = std::to_string(partition.job_factor);
    if (policy_.preempt != "partition") {
      settings.erase({"preempt_mode"});
      settings.erase({"grace"});
    } else if (const auto mode = settings.find({"preempt_mode"}); mode != settings.end()) {
      mode->second = policy_.mode_in_effect(mode->second);
    }
    set_default_time(settings);
    add_name_lists(partition, settings);
    if (partition.billing && policy_.weighs_usage) settings[{"billing"}] = billing_of(*partition.billing, members);
    lost_.insert(partition.lost.begin(), partition.lost.end());
    site_.set_scheduler_section({"slurm", "partitions", name}, settings);
  }

  /// Without a DefaultTime, a job gets the least of the time limits that apply to it. That is known here only if no QOS
  /// or association has a lower one. Slurm ignores a DefaultTime above MaxTime.
  void set_default_time(SectionSettings& settings) const {
    const auto most = settings.find({"max_time"});
    if (most == settings.end()) return;
    const Duration longest = parse_duration(most->second);
    if (const auto stated = settings.find({"default_time"});
        stated != settings.end() && parse_duration(stated->second) > longest)
      settings.erase(stated);
    if (longest <= policy_.least_max_wall) settings.try_emplace({"default_time"}, most->second);
  }

  /// Without the file that defines the names, a list would turn away jobs that Slurm accepts.
  void add_name_lists(const SitePartition& partition, SectionSettings& settings) {
    for (const auto& [key, names] : partition.name_lists) {
      if (key.ends_with("qos") && !policy_.knows_qos) {
        lost_.insert("QOS, AllowQos and DenyQos (import the output of `sacctmgr -P show qos` for them)");
      } else if (key.ends_with("accounts") && site_.accounts.empty()) {
        lost_.insert("AllowAccounts and DenyAccounts (import the file of `sacctmgr dump` for them)");
      } else if (key != "allow_accounts" || std::ranges::count(names, "root") == 0) {
        settings[{key}] = key == "qos" ? yaml_text(names.front()) : yaml_list(names);
      }
    }
  }

  /// A weight for one type of GPU counts for that type's part of the partition.
  std::string billing_of(const ResourceWeights& weights, const std::vector<std::size_t>& members) {
    std::map<double, double> gpus_by_weight;
    double gpus = 0;
    for (const std::size_t node : members) {
      for (const auto& [type, count] : hardware_.nodes[node].gres) {
        const auto typed = weights.gpu_types.find(type);
        gpus_by_weight[typed == weights.gpu_types.end() ? 0 : typed->second] += static_cast<double>(count);
        gpus += static_cast<double>(count);
      }
    }
    ResourceWeights averaged = weights;
    for (const auto& [weight, count] : gpus_by_weight) averaged.gpu += weight * (count / gpus);
    if (gpus_by_weight.size() > 1) lost_.insert("TRESBillingWeights by type of GPU (each GPU is billed at their mean)");
    lost_.insert(weights.others.begin(), weights.others.end());
    return weights_as_yaml(averaged, 1024);
  }

  Site& site_;
  const SiteHardware& hardware_;
  const SlurmPolicy& policy_;
  std::map<std::string, std::vector<std::size_t>> members_;
  std::set<std::string> lost_;
};

}  // namespace

void take_partition(SlurmLine& line, Site& site) {
  const std::optional<std::string> name = line.take("partitionname");
  if (!name) throw ValueError("PartitionName is empty. Give the partition a name.");
  SitePartition& partition = site.partitions[*name];
  for (std::string& node : site.hostlists.expand(line.take("nodes").value_or("")))
    partition.nodes.push_back(std::move(node));
  if (slurm_flag(line.take("default").value_or("no"), "Default")) site.default_partition = *name;
  partition.hidden = slurm_flag(line.take("hidden").value_or("no"), "Hidden");
  partition.up = slurm_choice(line.take("state").value_or("up"), "State", {"up", "down", "drain", "inactive"}) == "up";
  take_partition_limits(line, partition);
  take_partition_priorities(line, partition);
  take_partition_sharing(line, partition);
  note_lost_partition_keys(line, partition);
}

SectionSettings take_job_defaults(SlurmSettings& settings) {
  SectionSettings defaults;
  const auto listed = settings.take("JobDefaults", [&](std::string_view text, std::string_view) {
    SectionSettings inside;
    std::map<std::string, std::string> options = slurm_options(text);
    for (const auto& [key, own] : kJobDefaults) {
      if (options.contains(lower(key))) inside[{own}] = job_default(options[lower(key)], key);
    }
    return inside;
  });
  if (listed) defaults = *listed;
  for (const auto& [key, own] : kJobDefaults) {
    if (const std::optional<std::string> yaml = settings.take(key, job_default)) defaults[{own}] = *yaml;
  }
  std::erase_if(defaults, [](const auto& entry) { return entry.second.empty(); });
  return defaults;
}

void add_partitions(Site& site, const SiteHardware& hardware, const SlurmPolicy& policy) {
  PartitionWriter(site, hardware, policy).write_all();
}

}  // namespace tenantsim
