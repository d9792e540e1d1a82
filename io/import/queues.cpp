#include "io/import/queues.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "models/scheduler/kueue/config.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr int kDeepestCohort = 64;

/// A flavor's name, or nothing for all of them together.
using FlavorSelection = std::optional<std::string>;

/// Sums a queue's quotas over the selected flavors. If any of them has no borrowing limit, the sum has none. A queue
/// cannot use a flavor that it does not list.
FlavorQuota summed_quota(const SiteQueue& queue, const FlavorSelection& only) {
  FlavorQuota sum{0, 0, 0};
  for (const auto& [name, quota] : queue.flavors) {
    if (name != only.value_or(name)) continue;
    sum.nominal += quota.nominal;
    sum.unlimited = sum.unlimited || quota.unlimited;
    sum.borrowing = sum.borrowing && quota.borrowing ? std::optional(*sum.borrowing + *quota.borrowing) : std::nullopt;
    *sum.lending += std::min(quota.nominal, quota.lending.value_or(quota.nominal));
  }
  return sum;
}

class QueueTenants {
 public:
  QueueTenants(Site& site, const SiteHardware& hardware, TenantSettings& tenants) : site_(site), tenants_(tenants) {
    if (hardware.pools_are_flavors && hardware.pools.size() > 1) {
      for (const auto& [name, gpu] : hardware.pools) flavors_.emplace_back(name);
    } else {
      flavors_.emplace_back();
    }
    for (const SiteQueue& queue : site.queues) {
      for (const HostFlavorQuota& quota : queue.host_quotas) {
        const bool is_pool = std::ranges::count(hardware.pools, quota.flavor, &Named<std::string>::name) > 0;
        if (quota.is_beside_gpus ? is_pool || !hardware.pools_are_flavors : !queue.flavors.empty())
          host_flavors_.insert(quota.flavor);
      }
    }
    for (const char* resource : {"cpus", "memory"}) host_resources_.push_back({resource, is_by_pool(resource)});
  }

  void add_all() {
    gather_cohorts();
    for (const SiteQueue& queue : site_.queues) add_queue(queue);
    for (const auto& [name, cohort] : cohorts_) add_cohort(cohort);
    if (site_.queues.empty() && cohorts_.empty()) return;
    add_scheduler();
    note_flavors();
    note_stopped_queues();
    note_queues_without_cohorts();
  }

 private:
  struct Cohort {
    SiteQueue own;
    std::map<FlavorSelection, FlavorQuota> total;  ///< Including its descendants.
  };

  /// A cohort exists as soon as something names it.
  void gather_cohorts() {
    for (const SiteQueue& cohort : site_.cohorts) cohorts_[cohort.name].own = cohort;
    for (const std::vector<SiteQueue>* kind : {&site_.cohorts, &site_.queues}) {
      for (const SiteQueue& member : *kind) {
        has_gpus_ = has_gpus_ || !member.flavors.empty();
        std::string name = kind == &site_.cohorts ? member.name : member.cohort;
        for (int depth = 0; !name.empty(); ++depth) {
          if (depth == kDeepestCohort)
            throw InputError(
                fmt::format("{}: the cohort {} is its own ancestor. Correct the parents so that they form no loop.",
                            member.place, quote(name)));
          Cohort& cohort = cohorts_.try_emplace(name, Cohort{{name, {}, member.place}}).first->second;
          for (const FlavorSelection& flavor : flavors_) {
            const FlavorQuota quota = summed_quota(member, flavor);
            cohort.total[flavor].nominal += quota.nominal;
            cohort.total[flavor].unlimited = cohort.total[flavor].unlimited || quota.unlimited;
          }
          name = cohort.own.cohort;
        }
      }
    }
    if (!has_gpus_) cohorts_.clear();
  }

  std::string tenant_of_cohort(std::string name) const {
    if (std::ranges::count(site_.queues, name, &SiteQueue::name) == 0) return name;
    do {
      name += "-cohort";
    } while (cohorts_.contains(name) || std::ranges::count(site_.queues, name, &SiteQueue::name) > 0);
    return name;
  }

  void begin(const std::string& tenant, const SiteQueue& queue) {
    tenants_.add(tenant, queue.place);
    if (cohorts_.contains(queue.cohort)) tenants_.set(tenant, {"parent"}, yaml_text(tenant_of_cohort(queue.cohort)));
    if (queue.weight.value_or(1) != 1)
      tenants_.set(tenant, {"share"}, fmt::format("{}", std::clamp(*queue.weight, 1e-6, 1e9)), "fairSharing.weight");
    has_weights_ = has_weights_ || queue.weight;
  }

  void add_scheduler() {
    const SiteKueue& kueue = site_.kueue;
    const std::size_t before = site_.scheduler.size();
    const auto set = [&](std::vector<std::string> path, std::string yaml) {
      path.insert(path.begin(), {"scheduler", "kueue"});
      site_.scheduler.push_back({std::move(path), std::move(yaml)});
    };
    if (kueue.is_topology_aware) set({"topology_aware"}, "true");
    if (kueue.fair_sharing.value_or(has_weights_)) {
      set({"fair_sharing"}, "true");
      if (kueue.fair_preemption != "both") set({"fair_preemption"}, kueue.fair_preemption);
    }
    if (!kueue.fair_sharing && !cohorts_.empty()) {
      site_.assumed.push_back(fmt::format(
          "Kueue's fair sharing is {}, since {} has a weight. To be sure, add the ConfigMap kueue-manager-config.",
          has_weights_ ? "on" : "off", has_weights_ ? "a queue or cohort" : "no queue or cohort"));
    }
    for (const auto& [name, value] : kueue.priority_classes) set({"priority_classes", name}, std::to_string(value));
    std::vector<std::string> dangling;
    for (const auto& [name, queue] : kueue.local_queues) {
      if (std::ranges::count(site_.queues, queue, &SiteQueue::name) == 0) {
        dangling.push_back(name);
      } else {
        set({"local_queues", name}, yaml_text(queue));
      }
    }
    if (!dangling.empty())
      site_.left_out.push_back(
          {fmt::format("LocalQueues whose ClusterQueues no file has: {}.", abbreviated_list(dangling))});
    if (site_.scheduler.size() == before) site_.set_scheduler({"kueue"}, "{}", "with Kueue's defaults");
  }

  /// Whether every quota of this resource belongs to a flavor of GPUs, and each such flavor is a pool of its own.
  bool is_by_pool(const std::string& resource) const {
    const auto is_shared = [&](const SiteQueue& queue) {
      return !queue.flavors.empty() && std::ranges::any_of(queue.host_quotas, [&](const HostFlavorQuota& quota) {
        return quota.resource == resource && !quota.is_beside_gpus;
      });
    };
    return flavors_.size() > 1 && std::ranges::none_of(site_.queues, is_shared);
  }

  void add_host_quota(const std::string& tenant, const SiteQueue& queue, const std::string& resource,
                      const FlavorSelection& flavor) {
    std::optional<HostFlavorQuota> sum;
    for (const HostFlavorQuota& quota : queue.host_quotas) {
      if (quota.resource != resource || quota.flavor != flavor.value_or(quota.flavor)) continue;
      if (!host_flavors_.contains(quota.flavor)) continue;
      if (!sum) {
        sum = quota;
        continue;
      }
      if (sum->lending || quota.lending)
        sum->lending = sum->lending.value_or(sum->nominal) + quota.lending.value_or(quota.nominal);
      sum->borrowing =
          sum->borrowing && quota.borrowing ? std::optional(*sum->borrowing + *quota.borrowing) : std::nullopt;
      sum->nominal += quota.nominal;
    }
    if (!sum) return;
    const auto set = [&](const char* key, std::optional<double> amount) {
      if (!amount) return;
      std::vector<std::string> path{"kueue", resource, key};
      if (flavor) path.insert(path.begin() + 1, {"pools", *flavor});
      tenants_.set(tenant, std::move(path),
                   resource == "cpus" ? fmt::format("{}", std::min(*amount, kMaxQuotaCpus))
                                      : to_text(Bytes{std::llround(std::min(*amount, kMaxQuotaMemory.value()))}));
    };
    set("nominal", sum->nominal);
    // One whose GPUs have no limit joins the cohort of the whole cluster, with which it must share nothing else.
    const bool is_fenced = queue.cohort.empty() && is_unlimited(queue);
    set("borrowing_limit", is_fenced ? 0 : sum->borrowing);
    set("lending_limit", is_fenced ? 0 : sum->lending);
  }

  static bool is_unlimited(const SiteQueue& queue) { return summed_quota(queue, {}).unlimited; }

  void add_kueue_section(const std::string& tenant, const SiteQueue& queue) {
    for (const ImportedSetting& setting : queue.settings) {
      const bool is_stop = setting.path.front() == "stopped";
      if (is_stop) stopped_.push_back(tenant);
      // A queue is stopped for a while, as a node is drained, and the jobs of a log are from before that.
      if (!is_stop || site_.job_log.empty())
        tenants_.set(tenant, {"kueue", setting.path.front()}, setting.yaml, setting.comment);
    }
    for (const auto& [resource, by_pool] : host_resources_) {
      for (const FlavorSelection& flavor : by_pool ? flavors_ : std::vector<FlavorSelection>(1))
        add_host_quota(tenant, queue, resource, flavor);
    }
  }

  /// Nothing is written for a queue that lists all the pools in their order, which scheduler.fallback then gives.
  void add_flavor_order(const SiteQueue& queue) {
    std::vector<FlavorSelection> listed;
    std::vector<std::string> names;
    for (const auto& [name, quota] : queue.flavors) {
      if (std::ranges::count(flavors_, name) == 0 || std::ranges::count(listed, name) > 0) continue;
      listed.emplace_back(name);
      names.push_back(name);
    }
    if (!listed.empty() && listed != flavors_) tenants_.set(queue.name, {"kueue", "flavors"}, yaml_list(names));
  }

  void set_quota(const std::string& tenant, const FlavorSelection& flavor, const char* key, std::int64_t gpus,
                 const char* from) {
    std::vector<std::string> path{"quota"};
    if (flavor) path = {"quota", "pools", *flavor};
    path.emplace_back(key);
    tenants_.set(tenant, std::move(path), std::to_string(gpus), from);
  }

  void add_queue(const SiteQueue& queue) {
    const std::string& name = queue.name;
    begin(name, queue);
    if (queue.strict) tenants_.set(name, {"strict_order"}, "true", "StrictFIFO");
    if (queue.preempts_own) tenants_.set(name, {"preempt_own"}, "true", "withinClusterQueue");
    add_flavor_order(queue);
    add_kueue_section(name, queue);
    if (!has_gpus_) {
      site_.assumed.push_back(fmt::format("no queue has a quota of GPUs, so {} gets no limit.", quote(name)));
      return;
    }
    if (!queue.cohort.empty()) tenants_.set(name, {"reclaim"}, queue.reclaim, "reclaimWithinCohort");
    if (queue.cohort.empty() && is_unlimited(queue)) tenants_.set(name, {"reclaim"}, "never", "it has no cohort");
    for (const FlavorSelection& flavor : flavors_) {
      const FlavorQuota quota = summed_quota(queue, flavor);
      if (quota.unlimited) continue;
      if (quota.nominal > 0) set_quota(name, flavor, "floor", quota.nominal, "nominalQuota");
      if (quota.nominal == 0 && quota.borrowing == 0) {
        set_quota(name, flavor, "ceiling", 0, "it has no quota of these GPUs");
      } else if (queue.cohort.empty()) {
        set_quota(name, flavor, "ceiling", quota.nominal, "it has no cohort to borrow from");
        if (quota.nominal > 0) set_quota(name, flavor, "lending_limit", 0, "it has no cohort to lend to");
      } else {
        if (quota.borrowing) set_quota(name, flavor, "borrowing_limit", *quota.borrowing, "borrowingLimit");
        if (*quota.lending < quota.nominal) set_quota(name, flavor, "lending_limit", *quota.lending, "lendingLimit");
      }
    }
  }

  /// A root cohort is capped at the total quota of its subtree. Any other cohort borrows and lends as a queue does.
  void add_cohort(const Cohort& cohort) {
    const std::string name = tenant_of_cohort(cohort.own.name);
    begin(name, cohort.own);
    add_kueue_section(name, cohort.own);
    for (const FlavorSelection& flavor : flavors_) {
      const FlavorQuota& total = cohort.total.at(flavor);
      if (total.unlimited) continue;
      if (cohort.own.cohort.empty()) {
        if (summed_quota(cohort.own, flavor).nominal > 0)
          set_quota(name, flavor, "floor", total.nominal, "the cohort's own quota plus its members'");
        set_quota(name, flavor, "ceiling", total.nominal, "the cohort's own quota plus its members'");
        continue;
      }
      set_quota(name, flavor, "floor", total.nominal, "the cohort's own quota plus its members'");
      const auto is_selected = [&](const Named<FlavorQuota>& each) { return each.name == flavor.value_or(each.name); };
      const auto own = std::ranges::find_if(cohort.own.flavors, is_selected);
      if (own == cohort.own.flavors.end()) continue;
      if (const auto borrowing = summed_quota(cohort.own, flavor).borrowing)
        set_quota(name, flavor, "borrowing_limit", *borrowing, "borrowingLimit");
      std::int64_t lending = 0;
      for (const Named<FlavorQuota>& each : cohort.own.flavors)
        lending += is_selected(each) ? each.value.lending.value_or(total.nominal) : 0;
      if (lending < total.nominal) set_quota(name, flavor, "lending_limit", lending, "lendingLimit");
    }
  }

  void note_stopped_queues() {
    if (stopped_.empty()) return;
    site_.assumed.push_back(fmt::format(
        site_.job_log.empty()
            ? fmt::runtime(
                  "queues that are stopped stay so, and reject their jobs: {}. To open one, remove its kueue.stopped.")
            : fmt::runtime("queues that are stopped now run the log's jobs: {}. To stop one, set its kueue.stopped."),
        abbreviated_list(stopped_)));
  }

  void note_queues_without_cohorts() {
    std::vector<std::string> names;
    for (const SiteQueue& queue : site_.queues) {
      if (queue.cohort.empty() && !queue.flavors.empty()) names.push_back(queue.name);
    }
    if (names.empty() || site_.queues.size() == 1) return;
    site_.assumed.push_back(fmt::format("as in Kueue, queues without a cohort neither borrow, lend nor reclaim: {}.",
                                        abbreviated_list(names)));
  }

  void note_flavors() {
    std::set<std::string> names;
    for (const SiteQueue& queue : site_.queues) {
      for (const auto& [name, quota] : queue.flavors) {
        if (quota.nominal > 0) names.insert(name);
      }
    }
    if (flavors_.size() == 1 && names.size() > 1)
      site_.left_out.push_back({"the distinction between Kueue's flavors. Each queue gets the sum of its quotas."});
  }

  Site& site_;
  TenantSettings& tenants_;
  std::vector<FlavorSelection> flavors_;
  std::vector<Named<bool>> host_resources_;  ///< Each with is_by_pool().
  std::set<std::string> host_flavors_;       ///< Those from which a job with GPUs can get its CPUs or memory.
  std::map<std::string, Cohort> cohorts_;
  std::vector<std::string> stopped_;
  bool has_gpus_ = false;
  bool has_weights_ = false;
};

}  // namespace

void add_queues(Site& site, const SiteHardware& hardware, TenantSettings& tenants) {
  QueueTenants(site, hardware, tenants).add_all();
}

}  // namespace tenantsim
