#include "models/scheduler/quotas/quota.hpp"

#include <algorithm>

#include "models/cluster/pool.hpp"
#include "models/scheduler/kueue/config.hpp"
#include "models/scheduler/slurm/config.hpp"

namespace tenantsim {

void Caps::declare(Parameters& p) {
  p.add("floor", floor, "GPUs that the account is guaranteed; its jobs reclaim them after scheduler.reclaim_after")
      .between(0, kMaxDevices);
  p.add("ceiling", ceiling, "the most GPUs that the account may use at once").between(0, kMaxDevices);
  p.add("borrowing_limit", borrowing_limit, "the most GPUs that the account may use above its floor")
      .between(0, kMaxDevices);
  p.add("lending_limit", lending_limit,
        "the most idle GPUs of its floor that other accounts may borrow; by default all")
      .between(0, kMaxDevices)
      .unused_when(floor == 0, "there is no floor");
}

int Caps::most() const {
  return std::min(ceiling.value_or(kMaxDevices), floor + borrowing_limit.value_or(kMaxDevices));
}

int Caps::unlent() const { return std::max(0, floor - lending_limit.value_or(floor)); }

void BudgetConfig::declare(Parameters& p) {
  p.add("gpu_hours", gpu_hours, "the budget in GPU-hours; give only one of gpu_hours, node_hours and usd")
      .between(0, 1e15);
  p.add("node_hours", node_hours, "the budget in node-hours; a partly used node counts as a whole one")
      .between(0, 1e15);
  p.add("usd", usd, "the budget in dollars, at prices.gpu_hour").between(0, 1e15);
  p.add("per", per, "how often the budget is renewed, counted from time 0").at_least(kMinute);
  p.add("over", over, "what happens to a job that costs more than is left of the budget")
      .one_of({{"queue", "it waits until the budget can pay for it"},
               {"reject", "it is rejected on arrival"},
               {"on-demand", "it runs, and the hours above the budget cost the on-demand price"}});
}

void Quota::declare(Parameters& p) {
  Caps::declare(p);
  p.add("pools", pools, "floors and ceilings for single pools, which apply in addition to those for the whole cluster");
  p.add("budget", budget, "what the account may use in each period");
  p.add("max_reservation", max_reservation, "the longest reservation that the account may have");
}

void QueueRules::declare(Parameters& p) {
  p.add("strict_order", strict_order,
        "while one of the account's jobs waits, none of its later jobs starts, even by backfill; by default false");
  p.add("preempt_own", preempt_own,
        "lets the account's jobs preempt the tenant's own jobs of a lower priority; by default false");
  p.add("reclaim", reclaim, "which jobs on borrowed GPUs the account may preempt to get its floor; by default any")
      .one_of({{"any", "all of them"},
               {"lower-priority", "those of a lower priority than the waiting job"},
               {"never", "none; its jobs only go first when GPUs are free"}});
}

QueueRules QueueRules::over(const QueueRules& above) const {
  return {strict_order ? strict_order : above.strict_order, preempt_own ? preempt_own : above.preempt_own,
          reclaim ? reclaim : above.reclaim};
}

void AccountConfig::declare(Parameters& p) {
  p.add("parent", parent, "the account above this one, such as its department, whose quota also applies");
  p.add("share", share,
        "the account's weight relative to those with the same parent, for fair-share, multifactor and drf")
      .between(1e-6, 1e9);
  p.add("quota", quota, "the account's limits, which also count the jobs of all accounts below it");
  rules.declare(p);
  p.add("slurm", slurm, "under scheduler.slurm: the settings of the account's association");
  p.add("kueue", kueue, "under scheduler.kueue: the other settings of the tenant's ClusterQueue or Cohort");
}

void Prices::declare(Parameters& p) {
  p.add("gpu_hour", gpu_hour, "dollars charged for a GPU-hour").between(0, 1e6);
  p.add("on_demand_gpu_hour", on_demand_gpu_hour,
        "dollars charged for a GPU-hour above an on-demand budget; by default gpu_hour")
      .between(0, 1e6);
}

}  // namespace tenantsim
