#include "models/scheduler/quotas/quota.hpp"

#include <algorithm>

#include "models/cluster/pool.hpp"

namespace tenantsim {

void Caps::declare(Parameters& p) {
  p.add("floor", floor, "GPUs that it gets within the reclaim time").between(0, kMaxDevices);
  p.add("ceiling", ceiling, "most GPUs that it may hold at once").between(0, kMaxDevices);
  p.add("borrowing_limit", borrowing_limit, "most GPUs that it may hold above its floor").between(0, kMaxDevices);
  p.add("lending_limit", lending_limit, "most of its idle floor that others may use; by default all")
      .between(0, kMaxDevices)
      .unused_when(floor == 0, "there is no floor");
}

int Caps::most() const {
  return std::min(ceiling.value_or(kMaxDevices), floor + borrowing_limit.value_or(kMaxDevices));
}

int Caps::unlent() const { return std::max(0, floor - lending_limit.value_or(floor)); }

void BudgetConfig::declare(Parameters& p) {
  p.add("gpu_hours", gpu_hours, "the budget in GPU-hours; give one of the three").between(0, 1e15);
  p.add("node_hours", node_hours, "the budget in node-hours; a part of a node counts whole").between(0, 1e15);
  p.add("usd", usd, "the budget in dollars, at prices.gpu_hour").between(0, 1e15);
  p.add("per", per, "its period; periods start at time 0").at_least(kMinute);
  p.add("over", over, "what becomes of a job that the rest of the budget does not cover")
      .one_of({{"queue", "it waits"},
               {"reject", "it is rejected on arrival"},
               {"on-demand", "it runs, and the hours above the budget cost the on-demand price"}});
}

void Quota::declare(Parameters& p) {
  Caps::declare(p);
  p.add("pools", pools, "the same caps for single pools, on top of those for the whole cluster");
  p.add("budget", budget, "what it may use in each period");
  p.add("max_reservation", max_reservation, "its longest reservation");
}

void QueueRules::declare(Parameters& p) {
  p.add("strict_order", strict_order,
        "while one of its jobs waits, none of its later ones starts, whatever the backfill; by default false");
  p.add("preempt_own", preempt_own, "lets its jobs evict the tenant's own jobs of a lower priority; by default false");
  p.add("reclaim", reclaim, "which borrowers its jobs inside a floor may evict; by default any")
      .one_of({{"any", "all of them"},
               {"lower-priority", "those of a lower priority than the waiting job"},
               {"never", "none; it only goes first when GPUs are free"}});
}

QueueRules QueueRules::over(const QueueRules& above) const {
  return {strict_order ? strict_order : above.strict_order, preempt_own ? preempt_own : above.preempt_own,
          reclaim ? reclaim : above.reclaim};
}

void AccountConfig::declare(Parameters& p) {
  p.add("parent", parent, "the entry above it, such as its department, whose quota applies to it too");
  p.add("share", share, "its weight against its siblings, for fair-share, multifactor and drf").between(1e-6, 1e9);
  p.add("quota", quota, "its limits, which count everything below it");
  rules.declare(p);
}

void Prices::declare(Parameters& p) {
  p.add("gpu_hour", gpu_hour, "dollars charged for a GPU-hour").between(0, 1e6);
  p.add("on_demand_gpu_hour", on_demand_gpu_hour, "the same above a budget; by default no more").between(0, 1e6);
}

}  // namespace tenantsim
