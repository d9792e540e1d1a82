#include "io/import/slurm_policy.hpp"

#include <array>

#include <fmt/core.h>

#include "io/import/slurm_partitions.hpp"
#include "io/text/words.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// An item of SchedulerParameters that has a number, and a key of the same name in scheduler.slurm.
struct NumericParameter {
  const char* name;
  Duration unit;            ///< 0 for a count.
  bool takes_zero = false;  ///< Otherwise 0 means no limit, or the default.
};

constexpr auto kNumericParameters = std::to_array<NumericParameter>({{"sched_interval", kSecond},
                                                                     {"batch_sched_delay", kSecond, true},
                                                                     {"default_queue_depth", {}},
                                                                     {"partition_job_depth", {}},
                                                                     {"bf_interval", kSecond},
                                                                     {"bf_window", kMinute},
                                                                     {"bf_resolution", kSecond},
                                                                     {"bf_max_job_user", {}},
                                                                     {"bf_max_job_part", {}},
                                                                     {"bf_max_job_assoc", {}},
                                                                     {"bf_max_job_start", {}},
                                                                     {"bf_job_part_count_reserve", {}},
                                                                     {"bf_min_age_reserve", kSecond},
                                                                     {"bf_min_prio_reserve", {}}});

/// Items that only share the controller's time with its other work. A simulated pass takes no time, as with
/// bf_continue.
bool is_about_load(std::string_view name) {
  return name.starts_with("bf_yield") || name.starts_with("max_rpc") ||
         is_one_of(name, {"bf_continue", "nohold_on_prolog_fail", "max_script_size", "enable_user_top",
                          "kill_invalid_depend", "max_array_tasks", "max_depend_depth"});
}

class SlurmPolicyWriter {
 public:
  SlurmPolicyWriter(Site& site, SlurmPolicy& policy)
      : site_(site),
        settings_(site.slurm_settings),
        policy_(policy),
        options_(settings_.take_options("SchedulerParameters")) {}

  void write_all() {
    set_backfill();
    site_.set_scheduler({"overhead"}, "1s", "assumed: to start a job and clean up after it");
    site_.assumed.emplace_back(
        "starting a job and cleaning up after it take 1 s. Raise scheduler.overhead if your prolog or epilog takes "
        "longer.");
    set_preemption();
    set_parameters();
    note_limits();
    policy_.for_all_partitions.merge(take_job_defaults(settings_));
    policy_.knows_qos = !site_.qos.empty();
    note_other_settings();
  }

 private:
  /// Removes an item of SchedulerParameters that has a number.
  std::optional<std::int64_t> take_number(const std::string& name) {
    const auto item = options_.extract(name);
    try {
      if (!item) return std::nullopt;
      return item.mapped() == "-1" ? -1 : parse_whole_number(item.mapped(), "SchedulerParameters: " + name, 0x1p32);
    } catch (const ValueError& error) {
      settings_.refuse("SchedulerParameters", error.what());
    }
  }

  void set_backfill() {
    const std::optional<std::string> type = settings_.take_choice("SchedulerType", {"backfill", "builtin"});
    const auto interval = options_.find("bf_interval");
    if (type == "builtin" || (interval != options_.end() && interval->second == "-1")) {
      std::erase_if(options_, [](const auto& item) { return item.first.starts_with("bf_"); });
      return site_.set_scheduler({"backfill"}, "none", type == "builtin" ? "SchedulerType" : "bf_interval=-1");
    }
    site_.set_scheduler({"backfill"}, "conservative", type ? "SchedulerType" : "Slurm's default SchedulerType");
    for (const char* name : {"max_job_bf", "bf_max_job_test"}) {
      if (const std::int64_t depth = take_number(name).value_or(0); depth > 0)
        site_.set_scheduler({"backfill_depth"}, std::to_string(std::min<std::int64_t>(depth, 1'000'000)), name);
    }
  }

  void set_parameters() {
    for (const auto& [name, unit, takes_zero] : kNumericParameters) {
      const std::optional<std::int64_t> number = take_number(name);
      if (number == -1) lost_.insert(fmt::format("{}=-1", name));
      if (!number || *number < (takes_zero ? 0 : 1)) continue;
      const std::int64_t value = std::min<std::int64_t>(*number, unit > Duration{} ? 10'000'000 : 2'000'000'000);
      site_.set_scheduler({"slurm", name}, unit > Duration{} ? to_text(unit * value) : std::to_string(value), "");
    }
    if (options_.erase("assoc_limit_stop") > 0) site_.set_scheduler({"slurm", "assoc_limit_stop"}, "true", "");
    // A job's submit and its end lead to a pass only after batch_sched_delay, which is all that these ask for.
    options_.erase("defer");
    options_.erase("defer_batch");
    std::set<std::string> others;
    for (const auto& [name, value] : options_) {
      if (!is_about_load(name)) others.insert(name);
    }
    site_.leave_out("SchedulerParameters", others);
  }

  void set_preemption() {
    const std::string type = settings_.take_choice("PreemptType", {"none", "qos", "partition_prio"}).value_or("none");
    const PreemptMode cluster = settings_.take("PreemptMode", slurm_preempt_mode).value_or(PreemptMode{});
    const std::optional<Duration> exempt =
        settings_.take("PreemptExemptTime", [](std::string_view text, std::string_view key) {
          return is_slurm_unlimited(text) ? Duration{} : slurm_time(text, key);
        });
    std::map<std::string, std::string> parameters = settings_.take_options("PreemptParameters");
    const bool youngest_first = parameters.erase("youngest_first") + options_.erase("preempt_youngest_first") > 0;
    policy_.requeues = settings_.take("JobRequeue") != "0";
    set_requeue_delay();
    if (type == "none") return;
    policy_.preempt = type == "qos" ? "qos" : "partition";
    policy_.preempts_within = cluster.within;
    site_.set_scheduler({"slurm", "preempt"}, policy_.preempt, "PreemptType");
    const std::string mode = policy_.mode_in_effect(cluster.mode.empty() ? "off" : cluster.mode);
    site_.set_scheduler({"slurm", "preempt_mode"}, mode, "PreemptMode");
    if (!policy_.requeues)
      site_.assumed.emplace_back(
          "a preempted job is cancelled, since JobRequeue is 0 and it may not ask for --requeue.");
    if (youngest_first) site_.set_scheduler({"slurm", "preempt_youngest_first"}, "true", "PreemptParameters");
    if (exempt > Duration{}) site_.set_scheduler({"preemption", "min_run"}, to_text(*exempt), "PreemptExemptTime");
    lost_.insert(cluster.lost.begin(), cluster.lost.end());
    parameters.erase("send_user_signal");
    for (const auto& [name, value] : parameters) lost_.insert("PreemptParameters=" + name);
    if (type == "qos" && site_.qos.empty())
      lost_.insert("which QOS preempts which (import the output of `sacctmgr -P show qos` for that)");
  }

  /// Slurm holds a requeued job until a second after its old credential has expired.
  void set_requeue_delay() {
    constexpr std::int64_t kDefaultCredentialSeconds = 120;
    const std::optional<std::int64_t> expiry = settings_.take("AuthInfo", [](std::string_view text, std::string_view) {
      const std::map<std::string, std::string> items = slurm_options(text);
      const auto stated = items.find("cred_expire");
      return stated == items.end() ? 0 : parse_whole_number(stated->second, "cred_expire", 1e6);
    });
    const std::optional<std::int64_t> stated = take_number("requeue_delay");
    const std::int64_t usual = expiry.value_or(0) >= 5 ? *expiry : kDefaultCredentialSeconds;
    site_.set_scheduler({"preemption", "requeue_delay"},
                        to_text(kSecond * (std::min<std::int64_t>(stated.value_or(usual), 1'000'000) + 1)),
                        stated ? "requeue_delay + 1 s" : "the life of a job's credential (cred_expire) + 1 s");
  }

  void note_limits() {
    const bool is_known = settings_.has("AccountingStorageEnforce") || settings_.is_complete();
    policy_.enforces_limits =
        std::ranges::any_of(settings_.take_options("AccountingStorageEnforce"),
                            [](const auto& item) { return is_one_of(item.first, {"limits", "safe", "all", "2"}); }) ||
        !is_known;
    bool has_limits = false;
    const auto visit = [&](SiteLimits& limits) {
      has_limits = has_limits || limits.any() || !limits.lost.empty();
      if (!policy_.enforces_limits) limits = {};
      if (const auto wall = limits.settings.find({"max_time"}); wall != limits.settings.end())
        policy_.least_max_wall = std::min(policy_.least_max_wall, parse_duration(wall->second));
    };
    for (SiteAccount& account : site_.accounts) visit(account.limits);
    for (auto& [name, qos] : site_.qos) visit(qos.limits);
    if (!has_limits || policy_.enforces_limits) return;
    site_.left_out.push_back(
        {"the limits of accounts and QOS. Slurm does not enforce them, since AccountingStorageEnforce lacks "
         "`limits`."});
  }

  /// Notes the settings that were not imported: by name if they affect scheduling, and otherwise as a count.
  void note_other_settings() {
    constexpr std::array kSchedulingPrefixes{"priority",  "preempt",   "scheduler",    "select",        "overtime",
                                             "fairshare", "downnodes", "topology",     "defmem",        "maxmem",
                                             "licenses",  "jobsubmit", "completewait", "suspendprogram"};
    int others = 0;
    for (const auto& [key, value] : settings_.untaken()) {
      const auto begins = [folded = lower(key)](std::string_view prefix) { return folded.starts_with(prefix); };
      const bool is_off = is_one_of(lower(value), {"", "0", "(null)", "none", "no", "unlimited"}) ||
                          (begins("fairsharedamp") && value == "1") || begins("schedulertimeslice") ||
                          begins("schedulerport");
      if (!is_off && std::ranges::any_of(kSchedulingPrefixes, begins)) {
        lost_.insert(key);
      } else if (!begins("clustername")) {
        ++others;
      }
    }
    site_.leave_out("scheduling settings", lost_);
    if (others > 0)
      site_.leave_out("Slurm's configuration",
                      {counted(others, "other setting") + ", such as those of daemons and logs"},
                      Omission::Effect::kNone);
  }

  Site& site_;
  SlurmSettings& settings_;
  SlurmPolicy& policy_;
  std::map<std::string, std::string> options_;  ///< What remains of SchedulerParameters.
  std::set<std::string> lost_;
};

}  // namespace

SlurmPolicy take_node_selection(Site& site) {
  SlurmSettings& settings = site.slurm_settings;
  SlurmPolicy policy;
  std::set<std::string> lost;
  const std::optional<std::string> plugin = settings.take_choice(
      "TopologyPlugin",
      {"tree", "block", "none", "default", "flat", "ring", "torus3d", "3d_torus", "hypercube", "node_rank"});
  if (plugin || settings.is_complete()) site.uses_topology_plugin = plugin == "tree" || plugin == "block";
  if (plugin && !is_one_of(*plugin, {"tree", "block", "none", "default", "flat"}))
    lost.insert("TopologyPlugin=topology/" + *plugin);

  const std::optional<std::string> select =
      settings.take_choice("SelectType", {"cons_tres", "cons_res", "linear", "cray_aries", "cray", "serial"});
  const std::map<std::string, std::string> parameters = settings.take_options("SelectTypeParameters");
  if (select == "linear") policy.for_all_partitions[{"exclusive"}] = "true";
  if (!select && settings.is_complete() && site.runs_slurm()) {
    site.assumed.emplace_back(
        "jobs share nodes, since select/cons_tres is the default SelectType from Slurm 23.11 on. For an older Slurm, "
        "add SelectType=select/linear and import again.");
  }
  if (parameters.empty()) site.counts_memory = select.value_or("cons_tres") == "cons_tres";
  for (const auto& [name, value] : parameters) {
    if (is_one_of(name, {"cr_cpu", "cr_core", "cr_socket", "none"})) {
      site.counts_memory = false;
    } else if (name == "cr_lln") {
      policy.least_loaded = true;
    } else if (!name.ends_with("_memory") && !is_one_of(name, {"cr_one_task_per_core", "cr_core_default_dist_block",
                                                               "cr_pack_nodes", "other_cons_res", "other_cons_tres"})) {
      lost.insert("SelectTypeParameters=" + name);
    }
  }
  site.leave_out("the selection of nodes", lost);
  return policy;
}

void add_slurm_policy(Site& site, SlurmPolicy& policy) { SlurmPolicyWriter(site, policy).write_all(); }

}  // namespace tenantsim
