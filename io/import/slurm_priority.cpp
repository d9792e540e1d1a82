#include "io/import/slurm_priority.hpp"

#include <cmath>

#include <fmt/core.h>

#include "io/import/pools.hpp"
#include "io/text/words.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

class SlurmPriorityWriter {
 public:
  SlurmPriorityWriter(Site& site, const SiteHardware& hardware, SlurmPolicy& policy)
      : site_(site), settings_(site.slurm_settings), hardware_(hardware), policy_(policy) {}

  void write_all() {
    const std::optional<std::string> type = settings_.take_choice("PriorityType", {"basic", "multifactor"});
    take_usage_period();
    if (type == "basic") return site_.set_scheduler({"policy"}, "fifo", "PriorityType");
    if (!type && !settings_.has_key_starting_with("PriorityWeight"))
      return site_.set_scheduler({"policy"}, "fifo", "no file gives a PriorityType or priority weights");
    site_.set_scheduler({"policy"}, "multifactor", type ? "PriorityType" : "Slurm's default PriorityType");
    flags_ = settings_.take_options("PriorityFlags");
    normalises_nothing_ = take_flag("no_normal_all");
    set_age();
    set_fair_share();
    set_size();
    set_association();
    set_qos();
    set_partition();
    set_resources();
    if (const std::optional<Duration> period =
            settings_.take("PriorityCalcPeriod", slurm_time_limit).value_or(std::nullopt))
      set_slurm("period", to_text(*period), "PriorityCalcPeriod");
    const std::string site_factor = settings_.take("PrioritySiteFactorPlugin").value_or("none");
    if (!site_factor.ends_with("none")) {
      lost_.insert("PrioritySiteFactorPlugin");
    } else if (knows_highest_) {
      set_slurm("fixed_above", number(std::max(1.0, highest_)), "the sum of the weights");
    }
    for (const auto& [flag, value] : flags_) lost_.insert("PriorityFlags=" + flag);
    site_.leave_out("Slurm's priorities", lost_);
  }

 private:
  static std::string number(double value) { return fmt::format("{:.10g}", std::clamp(value, -0x1p32, 0x1p32)); }

  bool take_flag(const char* name) { return flags_.erase(name) > 0; }

  void set_slurm(const char* key, std::string yaml, std::string comment) {
    site_.set_scheduler({"slurm", "priority", key}, std::move(yaml), std::move(comment));
  }

  /// The most that a factor adds to a priority. One that is not normalised goes up to `highest` instead of 1.
  double take_weight(const std::string& factor, const char* flag = "", std::int64_t highest = 1) {
    const auto parse = [](std::string_view text, std::string_view key) { return slurm_number(text, key, 0x1p32); };
    const bool is_raw = take_flag(flag) || normalises_nothing_;
    const double weight = static_cast<double>(settings_.take("PriorityWeight" + factor, parse).value_or(0)) *
                          static_cast<double>(is_raw ? highest : 1);
    highest_ += weight;
    if (is_raw && highest == 0) knows_highest_ = false;  // The file with those priorities may be missing.
    return weight;
  }

  void take_usage_period() {
    const std::map<std::string, int> days{
        {"daily", 1}, {"weekly", 7}, {"monthly", 30}, {"quarterly", 91}, {"yearly", 365}};
    const std::optional<std::string> period = settings_.take_choice(
        "PriorityUsageResetPeriod", {"none", "now", "daily", "weekly", "monthly", "quarterly", "yearly"});
    if (period && days.contains(*period)) policy_.usage_period = kDay * days.at(*period);
  }

  void set_age() {
    const double weight = take_weight("Age");
    const std::optional<Duration> max_age = settings_.take("PriorityMaxAge", slurm_time);
    if (max_age == Duration{})
      return site_.set_scheduler({"multifactor", "age"}, "0", "PriorityMaxAge=0 makes all jobs equally old");
    site_.set_scheduler({"multifactor", "age"}, number(weight), "PriorityWeightAge");
    if (max_age) site_.set_scheduler({"multifactor", "max_age"}, to_text(*max_age), "PriorityMaxAge");
  }

  void set_fair_share() {
    const double weight = take_weight("FairShare");
    site_.set_scheduler({"multifactor", "fair_share"}, number(weight), "PriorityWeightFairShare");
    policy_.weighs_usage = weight > 0;
    const std::optional<Duration> half_life = settings_.take("PriorityDecayHalfLife", slurm_time);
    const bool is_classic = take_flag("no_fair_tree") || flags_.contains("depth_oblivious");
    const bool bills_largest = take_flag("max_tres") || flags_.contains("max_tres_gres");
    take_flag("fair_tree");
    take_flag("calculate_running");
    if (!policy_.weighs_usage) return;
    if (half_life)
      site_.set_scheduler({"half_life"}, *half_life > Duration{} ? to_text(*half_life) : "36000d",
                          "PriorityDecayHalfLife");
    if (is_classic) set_slurm("fair_tree", "false", "PriorityFlags");
    if (bills_largest) set_slurm("max_tres", "true", "PriorityFlags");
    if (policy_.usage_period)
      set_slurm("usage_reset", to_text(*policy_.usage_period), "PriorityUsageResetPeriod, counted from time 0");
    site_.assumed.emplace_back(
        "all accounts begin with no past usage, so fair share is right only after a few half-lives of jobs.");
  }

  /// Slurm's factor is a job's part of all nodes and CPUs, and the scenario has only those with GPUs.
  double part_with_gpus() const {
    double nodes = 0;
    double cpus = 0;
    double own_cpus = 0;
    for (const auto& [name, node] : site_.nodes) {
      nodes += node.future ? 0 : 1;
      cpus += node.future ? 0 : node.cpus.value_or(1);
    }
    for (const ListedNode& node : hardware_.nodes) own_cpus += node.cpus.value_or(1);
    return nodes == 0 ? 1 : (static_cast<double>(hardware_.nodes.size()) / nodes + own_cpus / cpus) / 2;
  }

  void set_size() {
    const double weight = take_weight("JobSize");
    const bool favors_small = settings_.take("PriorityFavorSmall", slurm_flag).value_or(false) && weight > 0;
    const double part = weight > 0 ? part_with_gpus() : 1;
    site_.set_scheduler(
        {"multifactor", "size"}, number(std::round((favors_small ? -weight : weight) * part)),
        part < 1 ? "PriorityWeightJobSize × the GPU nodes' part of the cluster" : "PriorityWeightJobSize");
    if (take_flag("small_relative_to_time") && weight > 0) set_slurm("size_per_time", "true", "PriorityFlags");
  }

  void set_association() {
    std::int64_t highest = 0;
    for (const SiteAccount& account : site_.accounts) highest = std::max(highest, account.priority.value_or(0));
    const double weight = take_weight("Assoc", "no_normal_assoc", highest);
    site_.set_scheduler({"multifactor", "priority"}, number(weight), "PriorityWeightAssoc");
    policy_.weighs_associations = weight > 0 && highest > 0;
    if (policy_.weighs_associations)
      site_.set_scheduler({"multifactor", "max_priority"}, std::to_string(highest), "the highest of any association");
  }

  void set_qos() {
    std::int64_t highest = 0;
    for (const auto& [name, qos] : site_.qos) highest = std::max(highest, qos.priority);
    const double weight = take_weight("QOS", "no_normal_qos", highest);
    if (weight > 0) set_slurm("qos", number(weight), "PriorityWeightQOS");
    if (weight > 0 && site_.qos.empty())
      lost_.insert("the priorities of the QOS (import the output of `sacctmgr -P show qos` for them)");
  }

  /// Slurm divides by the highest factor of any partition, and the scenario by the highest of those with GPUs.
  void set_partition() {
    std::int64_t highest = 0;
    std::int64_t highest_kept = 0;
    for (const auto& [name, members] : partition_members(site_, hardware_.nodes)) {
      const std::int64_t factor = site_.partitions.at(name).job_factor;
      highest = std::max(highest, factor);
      if (!members.empty() || hardware_.nodes.empty()) highest_kept = std::max(highest_kept, factor);
    }
    const double weight = take_weight("Partition", "no_normal_part", highest);
    policy_.weighs_partitions = weight > 0 && highest_kept > 0;
    if (!policy_.weighs_partitions) return;
    set_slurm("partition", number(weight * static_cast<double>(highest_kept) / static_cast<double>(highest)),
              highest_kept < highest ? "PriorityWeightPartition × the highest factor here ÷ Slurm's highest"
                                     : "PriorityWeightPartition");
  }

  void set_resources() {
    const bool is_raw = take_flag("no_normal_tres") || normalises_nothing_;
    const std::optional<ResourceWeights> weights = settings_.take("PriorityWeightTRES", slurm_resource_weights);
    if (!weights) return;
    lost_.insert(weights->others.begin(), weights->others.end());
    if (!weights->gpu_types.empty()) lost_.insert("PriorityWeightTRES by type of GPU");
    if (is_raw) lost_.insert("NO_NORMAL_TRES");
    if (is_raw || !weights->others.empty() || !weights->gpu_types.empty()) knows_highest_ = false;
    highest_ += weights->gpu + weights->cpu + weights->mebibyte + weights->node;
    set_slurm("tres", weights_as_yaml(*weights, 1), "PriorityWeightTRES");
  }

  Site& site_;
  SlurmSettings& settings_;
  const SiteHardware& hardware_;
  SlurmPolicy& policy_;
  std::map<std::string, std::string> flags_;  ///< What remains of PriorityFlags.
  bool normalises_nothing_ = false;
  double highest_ = 0;  ///< The highest priority that the factors can add up to.
  bool knows_highest_ = true;
  std::set<std::string> lost_;
};

}  // namespace

void add_slurm_priority(Site& site, const SiteHardware& hardware, SlurmPolicy& policy) {
  SlurmPriorityWriter(site, hardware, policy).write_all();
}

}  // namespace tenantsim
