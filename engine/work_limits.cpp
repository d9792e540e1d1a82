#include "engine/work_limits.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "models/workload/steps/step_plan.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::int64_t kMaxSimulatedSteps = 1'000'000'000;
constexpr std::int64_t kMaxSimulatedCheckpoints = 20'000'000;

/// The totals of a pool's jobs if each runs once. A backlog repeats them.
struct PoolWork {
  double jobs = 0;
  double steps = 0;
  double checkpoints = 0;
  double length_s = 0;  ///< The time that they take if they keep the pool full.
};

/// The fewest GPUs to which the pool's jobs might be limited: the lowest ceiling of any tenant.
int fewest_gpus(const Scenario& scenario, const Pool& pool) {
  int gpus = pool.gpus();
  for (const auto& [name, entry] : scenario.tenants) {
    gpus = std::min(gpus, entry.quota.most());
    for (const auto& [of, caps] : entry.quota.pools) gpus = of == pool.name ? std::min(gpus, caps.most()) : gpus;
  }
  return gpus;
}

bool simulates_every_step(const FabricConfig& fabric) {
  return fabric.has_network() && (!fabric.fast_forward || fabric.simulates_packets());
}

std::vector<PoolWork> work_by_pool(const Inputs& inputs, const JobList& jobs) {
  const Scenario& scenario = inputs.scenario;
  const bool counts_steps = simulates_every_step(scenario.fabric);
  std::vector<int> usable_gpus;
  for (const Pool& pool : inputs.layout.pools())
    usable_gpus.push_back(scenario.workload.backlog ? fewest_gpus(scenario, pool) : pool.gpus());
  std::vector<PoolWork> totals(usable_gpus.size());
  for (const Job& job : jobs) {
    const Pool& pool = inputs.layout[job.pool];
    const Time submit = scenario.workload.backlog ? Time{} : job.submit;
    if (submit >= scenario.duration.value_or(kNever)) continue;
    PoolWork& work = totals[job.pool.index()];
    ++work.jobs;
    if (job.gpus > (scenario.scheduler.fallback.empty() ? pool.gpus() : inputs.layout.gpus()) || job.refusal) continue;
    const bool is_killed = scenario.scheduler.enforce_limits && job.states_limit;
    const double running_s = std::min({job.runtime, is_killed ? job.limit : kNever, scenario.cut() - submit}).seconds();
    const double part = job.held_gpus() / std::max(usable_gpus[job.pool.index()], job.gpus);
    work.length_s += part * std::max(running_s, scenario.scheduler.interval.seconds());
    if (counts_steps && (job.plan || (job.communicates() && job.spans_nodes(pool))))
      work.steps += running_s / job.comm.step.seconds() * (job.plan ? job.plan->rounds : 1);
    if (job.checkpoint_every && inputs.checkpoint_bytes(job) > 0)
      work.checkpoints += std::floor(running_s / job.checkpoint_every->seconds());
  }
  return totals;
}

void require_within(double count, std::int64_t limit, std::string_view what, const std::string& key,
                    std::string_view fix) {
  if (count <= static_cast<double>(limit)) return;
  throw SettingError(key, fmt::format("the run would simulate about {:.2g} {}, past the limit of {}. {}", count, what,
                                      with_commas(limit), fix));
}

}  // namespace

void check_work_limits(const Inputs& inputs, const JobList& jobs, bool has_storage) {
  const Scenario& scenario = inputs.scenario;
  const bool backlog = scenario.workload.backlog;
  if (!backlog && !has_storage && !simulates_every_step(scenario.fabric)) return;  // No limit could be reached.
  PoolWork all;
  for (const PoolWork& work : work_by_pool(inputs, jobs)) {
    const double fit = ratio((backlog ? *scenario.duration : scenario.cut()).seconds(), work.length_s);
    const double times = backlog ? fit : std::min(1.0, fit);
    all.jobs += times * work.jobs;
    all.steps += times * work.steps;
    all.checkpoints += times * work.checkpoints;
  }
  const auto has_budget = [](const Named<TenantConfig>& entry) { return entry.value.quota.budget.has_value(); };
  if (backlog && std::ranges::none_of(scenario.tenants, has_budget))
    require_within(all.jobs, kMaxJobs, "jobs", "workload.backlog", "Shorten the duration, or lengthen the jobs.");
  const bool as_packets = scenario.fabric.simulates_packets();
  require_within(
      all.steps, kMaxSimulatedSteps, "steps", as_packets ? "fabric.fidelity" : "fabric.fast_forward",
      fmt::format("Set it to {}, or shorten the duration, or lengthen the steps.", as_packets ? "flow" : "true"));
  require_within(all.checkpoints, kMaxSimulatedCheckpoints, "checkpoints", "workload", "Lengthen `checkpoint.every`.");
}

}  // namespace tenantsim
