#include "studies/forecast/past_usage.hpp"

#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <tuple>

#include "engine/scheduler_setup.hpp"
#include "models/scheduler/slurm/priority.hpp"

namespace tenantsim {

std::vector<InitialState::Usage> usage_in_sshare(std::span<const ShareUsage> rows, const Scenario& scenario) {
  std::set<std::string> parents{"root"};
  for (const auto& [name, tenant] : scenario.tenants) {
    if (tenant.parent) parents.insert(*tenant.parent);
  }
  std::vector<InitialState::Usage> usage;
  std::map<std::string, double> beyond_users;
  for (const ShareUsage& row : rows) {
    if (row.account.empty() || row.billing_seconds == 0) continue;
    if (!row.user.empty()) usage.push_back({row.account, "", row.user, row.billing_seconds});
    beyond_users[row.account] += row.user.empty() ? row.billing_seconds : -row.billing_seconds;
  }
  for (const auto& [account, rest] : beyond_users) {
    if (rest > 0 && !parents.contains(account)) usage.push_back({account, "", "", rest});
  }
  return usage;
}

std::vector<InitialState::Usage> usage_of_runs(std::span<const BilledRun> runs, std::span<const std::string> tenants,
                                               const Inputs& inputs) {
  const SchedulerConfig& scheduler = inputs.scenario.scheduler;
  const SlurmSite site(scheduler, inputs.layout);
  const std::vector<int> capacity(inputs.layout.pools().size());
  const Accounts no_accounts({}, inputs.layout, capacity, inputs.scenario.prices, scheduler.half_life);
  const SlurmPriority priority(scheduler_setup(inputs, tenants, {}, 0), no_accounts, site);
  const double mean_life_s = scheduler.half_life.seconds() / std::numbers::ln2;
  std::map<std::tuple<std::string, std::string, std::string>, double> sums;
  for (const auto& [job, observed] : runs) {
    const double start_s = observed->start.value_or(Time{}).seconds();
    const double decayed_s =
        mean_life_s * (std::exp((start_s + observed->ran.seconds()) / mean_life_s) - std::exp(start_s / mean_life_s));
    sums[{tenants[job->tenant.index()], job->project, job->user}] +=
        decayed_s * priority.billing(*job, job->route->partitions.front(), job->pool);
  }
  std::vector<InitialState::Usage> usage;
  usage.reserve(sums.size());
  for (const auto& [account, sum] : sums) {
    const auto& [tenant, project, user] = account;
    usage.push_back({tenant, project, user, sum});
  }
  return usage;
}

}  // namespace tenantsim
