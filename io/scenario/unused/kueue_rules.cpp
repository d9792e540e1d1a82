#include <algorithm>

#include "io/scenario/unused/rules.hpp"
#include "models/scheduler/kueue/config.hpp"

namespace tenantsim {

void note_unused_kueue(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  const auto never = [](std::size_t) { return false; };
  if (!scenario.scheduler.kueue) return rules.unused_in_tenants({"kueue"}, "scheduler.kueue is not set", never);

  constexpr std::string_view kKueueDecides = "Kueue's own rules decide that under scheduler.kueue";
  rules.unused_unless(false, kKueueDecides, "scheduler", {"reclaim_after"});
  // Reservations keep their own queues, and emergency jobs choose their own victims.
  rules.unused_unless(!scenario.reservations.empty(), kKueueDecides, "scheduler",
                      {"policy", "backfill", "backfill_depth", "overtake_at_ceiling", "half_life", "quantum",
                       "multifactor", "preemption.by_priority"});
  const auto is_emergency = [](const SampleJob& one) { return one.job.job_class == JobClass::kEmergency; };
  rules.unused_unless(!scenario.reservations.empty() || rules.demands.any(is_emergency), kKueueDecides, "scheduler",
                      {"preemption.victims"});

  const auto is_tenant = [&](std::size_t entry) { return !is_project_or_user(scenario.tenants[entry].name); };
  rules.unused_in_tenants({"kueue", "quota.floor", "quota.lending_limit", "strict_order", "preempt_own", "reclaim"},
                          "a project or user is no queue of Kueue's", is_tenant);
  const auto has_others_to_share_with = [&](std::size_t entry) {
    const auto& [name, own] = scenario.tenants[entry];
    const auto is_fenced = [](const Caps& caps) { return caps.ceiling == caps.floor; };
    const bool is_fenced_in_each = own.quota.pools.size() == rules.inputs.layout.pools().size() &&
                                   std::ranges::all_of(own.quota.pools, is_fenced, &Named<Caps>::value);
    return rules.tenant_tree.parent(entry) || rules.tenant_tree.is_department(name) ||
           !(is_fenced(own.quota) || is_fenced_in_each);
  };
  rules.unused_in_tenants({"reclaim", "quota.borrowing_limit", "kueue.preempt_to_borrow"},
                          "the queue has no cohort, and its ceiling is its floor", has_others_to_share_with);
  rules.unused_in_tenants({"share"}, "the queue has no cohort, so it affects only the fairness index",
                          has_others_to_share_with);
  const auto preempts_own = [&](std::size_t entry) {
    return std::ranges::any_of(rules.tenant_tree.above(scenario.tenants[entry].name), [&](std::size_t above) {
      return scenario.tenants[above].value.rules.preempt_own.value_or(false);
    });
  };
  rules.unused_in_tenants({"kueue.preempt_newer"}, "preempt_own is false", preempts_own);
  rules.unused_in_tenants({"kueue.preempt_to_borrow"}, "fair sharing decides that",
                          [&](std::size_t) { return !scenario.scheduler.kueue->fair_sharing; });
  rules.unused_in_tenants({"kueue.flavors", "kueue.when_can_borrow", "kueue.when_can_preempt", "kueue.prefer"},
                          "there is one pool", [&](std::size_t) { return rules.inputs.layout.pools().size() > 1; });
  rules.unused_in_tenants({"kueue.flavors", "kueue.when_can_borrow", "kueue.when_can_preempt", "kueue.prefer",
                           "kueue.preempt_newer", "kueue.preempt_to_borrow", "kueue.stopped"},
                          "the queues of a cohort do not inherit it", [&](std::size_t entry) {
                            return !rules.tenant_tree.is_department(scenario.tenants[entry].name) ||
                                   rules.has_job(entry, [&](const SampleJob& one) {
                                     return std::ranges::none_of(one.entries, [&](std::size_t other) {
                                       return other != entry && is_tenant(other) &&
                                              std::ranges::count(rules.tenant_tree.above(scenario.tenants[other].name),
                                                                 entry) > 0;
                                     });
                                   });
                          });
}

}  // namespace tenantsim
