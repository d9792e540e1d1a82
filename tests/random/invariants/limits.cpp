#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "models/scheduler/kueue/config.hpp"
#include "models/scheduler/slurm/site.hpp"
#include "models/workload/job_holds.hpp"
#include "tests/random/invariants/invariants.hpp"

namespace tenantsim::testing {
namespace {

/// The attempts that one limit applies to, and what each counts for.
struct LimitedUse {
  enum class Kind : std::uint8_t {
    kSum,
    kNodes,     ///< Attempts that share a node count it once.
    kHoursLeft  ///< Each amount counts for each hour until the attempt's time limit.
  };

  double most = 0;
  Kind kind = Kind::kSum;
  std::vector<std::pair<const PlacedAttempt*, double>> amounts;
  std::vector<const PlacedAttempt*> overriding;  ///< For kNodes: those that it counts, but for which another decides.

  /// Those may take the count past the limit. As in Slurm, a job that adds no node to it may still start.
  bool adds_no_node(const PlacedAttempt& begun) const {
    if (overriding.empty()) return false;
    std::set<NodeId> nodes;
    const auto count = [&](const PlacedAttempt* other) {
      if (other == &begun || !other->runs_at(begun.attempt->start)) return;
      for (const Holding& holding : other->allocation.holdings) nodes.insert(holding.node);
    };
    std::ranges::for_each(overriding, count);
    for (const auto& [other, amount] : amounts) count(other);
    return std::ranges::all_of(begun.allocation.holdings, [&](const Holding& own) { return nodes.contains(own.node); });
  }

  double at(Time time) const {
    double sum = 0;
    std::set<NodeId> nodes;
    for (const auto& [placed, amount] : amounts) {
      if (!placed->runs_at(time)) continue;
      const Duration left = std::max(Duration{}, placed->attempt->start + placed->job->limit - time);
      sum += kind == Kind::kHoursLeft ? amount * hours(left) : amount;
      if (kind != Kind::kNodes) continue;
      for (const Holding& holding : placed->allocation.holdings) nodes.insert(holding.node);
    }
    return kind == Kind::kNodes ? static_cast<double>(nodes.size()) : sum;
  }
};

/// Enters one attempt under the limits that apply to it.
class LimitEntries {
 public:
  LimitEntries(const SimulatedRun& simulated, const PlacedAttempt& placed, std::map<std::string, LimitedUse>& uses)
      : simulated_(simulated), placed_(placed), job_(*placed.job), uses_(uses) {
    for (const Holding& holding : placed.allocation.holdings) host_.add(holding.host, 1);
    const std::vector<Account>& all = simulated.outcome.accounts;
    for (AccountId id = placed.record->account; id.valid(); id = all[id.index()].parent) {
      const std::vector<Named<AccountConfig>>& configs = simulated.setup->accounts;
      const auto found = std::ranges::find(configs, all[id.index()].name, &Named<AccountConfig>::name);
      if (found != configs.end()) accounts_.push_back(&*found);
    }
  }

  void add_throttle() {
    if (const JobHolds* holds = job_.spec->holds.get(); holds != nullptr && holds->throttle > 0)
      add("the array " + std::to_string(holds->array), holds->throttle, 1);
  }

  /// Jobs in a reservation count against no quota, and under Kueue emergency jobs need none.
  void add_quotas() {
    const bool has_kueue = simulated_.setup->scenario.scheduler.kueue != nullptr;
    if (job_.spec->reservation >= 0 || (has_kueue && job_.spec->job_class == JobClass::kEmergency)) return;
    const std::string& pool = simulated_.setup->layout[placed_.pool].name;
    for (const Named<AccountConfig>* account : accounts_) {
      const auto& [name, config] = *account;
      add(name + ".quota", config.quota.most(), job_.held_gpus());
      for (const auto& [limited, caps] : config.quota.pools) {
        if (limited == pool) add(name + ".quota.pools." += pool, caps.most(), job_.held_gpus());
      }
      if (config.kueue) add_host_quotas(name, *config.kueue);
    }
  }

  /// The first of the partition's QOS, the job's QOS and the associations to set a limit decides it.
  void add_slurm_limits(const SlurmSite& site) {
    const JobRoute* route = job_.spec->route.get();
    if (route == nullptr) return;
    const auto may_run_in = [&](int number) { return is_allowed_in(site, site.partitions()[to_index(number)]); };
    EXPECT_TRUE(std::ranges::any_of(route->partitions, may_run_in)) << job_.name;
    if (route->partitions.size() > 1) return;  // No record says in which it ran.
    const SlurmPartition& partition = site.partitions()[to_index(route->partitions.front())];
    std::array numbers{partition.qos_number, route->qos};
    if (site.qos()[to_index(route->qos)].over_partition) std::swap(numbers[0], numbers[1]);
    const std::string& account = simulated_.outcome.accounts[placed_.record->account.index()].name;
    for (const int number : numbers) {
      if (number < 0) continue;
      const SlurmQos& qos = site.qos()[to_index(number)];
      add_slurm(qos.name, qos, job_.spec->user.empty() ? account : job_.spec->user);
      add_group(qos.name, "per_account", simulated_.outcome.tenants[job_.tenant.index()], qos.per_account);
    }
    const std::set<std::string> by_qos = decided_;
    for (const Named<AccountConfig>* above : accounts_) {
      std::erase_if(decided_,
                    [&](const std::string& key) { return key.starts_with("total") && !by_qos.contains(key); });
      if (above->value.slurm) add_slurm(above->name, *above->value.slurm, account);
    }
  }

 private:
  void add(const std::string& name, double most, double amount, LimitedUse::Kind kind = LimitedUse::Kind::kSum) {
    LimitedUse& use = uses_[name];
    use.most = most;
    use.kind = kind;
    use.amounts.emplace_back(&placed_, amount);
  }

  void add_host_quotas(const std::string& name, const KueueHostQuotas& quotas) {
    const HostRequest& stated = job_.spec->host;
    if (quotas.cpus && quotas.cpus->borrowing_limit && stated.cpus > 0)
      add(name + ".kueue.cpus", quotas.cpus->nominal + *quotas.cpus->borrowing_limit, host_.cpus);
    if (quotas.memory && quotas.memory->borrowing_limit && stated.memory_bytes > 0)
      add(name + ".kueue.memory", quotas.memory->nominal.value() + quotas.memory->borrowing_limit->value(),
          host_.memory_bytes);
  }

  bool is_allowed_in(const SlurmSite& site, const SlurmPartition& partition) const {
    const auto lists_account = [&](const std::vector<std::string>& names) {
      return std::ranges::any_of(accounts_,
                                 [&](const auto* account) { return std::ranges::count(names, account->name) > 0; });
    };
    const std::string& qos = site.qos()[to_index(job_.spec->route->qos)].name;
    const auto nodes = std::ssize(placed_.allocation.holdings);
    const auto is_open = [&](const Holding& holding) {
      return partition.members[holding.node.index()] && !site.drained()[holding.node.index()];
    };
    const JobRoute& route = *job_.spec->route;
    const bool is_logged_in_it = (job_.recorded_wait || route.was_accepted) &&
                                 !partition.rejects_logged_jobs.value_or(false) &&
                                 partition.name == site.partitions()[to_index(route.partitions.front())].name;
    if (is_logged_in_it) return std::ranges::all_of(placed_.allocation.holdings, is_open);
    return partition.up && nodes <= partition.max_nodes.value_or(kMaxNodes) &&
           nodes >= partition.min_nodes.value_or(0) &&
           (partition.allow_accounts.empty() || lists_account(partition.allow_accounts)) &&
           !lists_account(partition.deny_accounts) &&
           (partition.allow_qos.empty() || std::ranges::count(partition.allow_qos, qos) > 0) &&
           std::ranges::count(partition.deny_qos, qos) == 0 &&
           std::ranges::all_of(placed_.allocation.holdings, is_open);
  }

  void add_slurm(const std::string& owner, const SlurmLimits& limits, const std::string& user) {
    is_spared_ = job_.spec->route->was_accepted && !limits.rejects_logged_jobs.value_or(false);
    add_group(owner, "total", "", limits.total);
    add_group(owner, "per_user", user, limits.per_user);
    add_group(owner, "per_job", job_.name, {limits.per_job});
  }

  double amount_alone(double amount, LimitedUse::Kind kind) const {
    if (kind == LimitedUse::Kind::kNodes) return static_cast<double>(placed_.allocation.holdings.size());
    return kind == LimitedUse::Kind::kHoursLeft ? amount * hours(job_.limit) : amount;
  }

  void add_group(const std::string& owner, const std::string& kind, const std::string& member,
                 const GroupLimit& limit) {
    const auto add_first = [&](const std::string& resource, double most, double amount,
                               LimitedUse::Kind counted = LimitedUse::Kind::kSum) {
      const std::string key = kind + '.' + resource;
      const std::string name = key + " of " + owner + " for " + member;
      if (decided_.insert(key).second && !(is_spared_ && amount_alone(amount, counted) > most)) {
        add(name, most, amount, counted);
      } else if (counted == LimitedUse::Kind::kNodes) {
        uses_[name].overriding.push_back(&placed_);
      }
    };
    if (limit.gpus) add_first("gpus", *limit.gpus, job_.held_gpus());
    if (limit.cpus) add_first("cpus", *limit.cpus, host_.cpus);
    if (limit.memory) add_first("memory", limit.memory->value(), host_.memory_bytes);
    if (limit.nodes) add_first("nodes", *limit.nodes, 0, LimitedUse::Kind::kNodes);
    if (limit.jobs) add_first("jobs", *limit.jobs, 1);
    // The limit of a later attempt depends on the work that is left, and a faster or slower pool changes it too.
    const bool has_own_limit =
        placed_.record->attempts.size() == 1 && placed_.pool == job_.pool && !placed_.record->start_before_zero();
    if (limit.running_gpu_hours)
      add_first("running_gpu_hours", *limit.running_gpu_hours, has_own_limit ? job_.held_gpus() : 0,
                LimitedUse::Kind::kHoursLeft);
    // The generator names only the type of the first pool.
    if (!limit.gpu_types.empty())
      add_first("gpu_types", limit.gpu_types.front().value, placed_.pool == PoolId(0) ? job_.held_gpus() : 0);
  }

  const SimulatedRun& simulated_;
  const PlacedAttempt& placed_;
  const PackedJob& job_;
  std::map<std::string, LimitedUse>& uses_;
  HostUse host_;
  std::vector<const Named<AccountConfig>*> accounts_;  ///< The entries of its account and of those above it.
  std::set<std::string> decided_;
  bool is_spared_ = false;  ///< By the owner that was added last: a logged job may be larger than its limits.
};

}  // namespace

void check_limits(const SimulatedRun& simulated, std::span<const PlacedAttempt> attempts) {
  const PreparedScenario& setup = *simulated.setup;
  std::optional<SlurmSite> site;
  if (setup.scenario.scheduler.slurm) site.emplace(setup.scenario.scheduler, setup.layout);
  std::map<std::string, LimitedUse> uses;
  for (const PlacedAttempt& placed : attempts) {
    LimitEntries entries(simulated, placed, uses);
    entries.add_throttle();
    entries.add_quotas();
    if (site) entries.add_slurm_limits(*site);
  }
  for (const auto& [name, use] : uses) {
    for (const auto& [begun, amount] : use.amounts) {
      if (use.adds_no_node(*begun)) continue;
      EXPECT_LE(use.at(begun->attempt->start), use.most * (1 + 1e-9))
          << name << ", as " << begun->job->name << " starts";
    }
  }
}

}  // namespace tenantsim::testing
