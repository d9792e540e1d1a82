#include <fmt/core.h>

#include "tests/settings/setting_cases.hpp"
#include "tests/support/collectives.hpp"

namespace tenantsim::testing {

std::vector<Group> kueue_groups() {
  const auto only = [](const std::string& tenants, const std::string& jobs, const std::vector<std::string>& more) {
    return with({"scheduler.kueue={}", "tenants={" + tenants + "}", "workload.trace=null", "workload.flows=null",
                 "workload.jobs=[" + jobs + "]"},
                more);
  };
  // The late job would borrow 3 of the 4 GPUs that the early one has borrowed.
  const std::string cohort = "lab: {quota: {floor: 4, ceiling: 4}}, a: {parent: lab}, b: {parent: lab}";
  const std::string rivals =
      "{tenant: b, gpus: 4, runtime: 1h}, {tenant: a, gpus: 3, submit: 1m, runtime: 1h, priority: 1}";
  const std::string own = "a: {quota: {floor: 4, ceiling: 4}, preempt_own: true}";
  // In `main`, the late job can preempt, or borrow if `main` has 8.
  const auto flavors = [&](int in_main, int own_in_dev, const std::vector<std::string>& more) {
    return only(
        fmt::format(
            "lab: {{quota: {{pools: {{main: {{floor: {0}, ceiling: {0}}}, dev: {{floor: 4, ceiling: 4}}}}}}}}, "
            "a: {{parent: lab, preempt_own: true, quota: {{pools: {{main: {{floor: 4}}, dev: {{floor: {1}}}}}}}}}",
            in_main, own_in_dev),
        "{tenant: a, gpus: 4, runtime: 1h}, {tenant: a, gpus: 4, submit: 1m, runtime: 1h, priority: 1}",
        with({"scheduler.fallback.main=dev"}, more));
  };
  std::vector<Group> groups{
      {only(cohort, rivals, {}),
       {"scheduler.kueue.fair_sharing=true", "tenants.a.kueue.preempt_to_borrow=true", "tenants.a.kueue.stopped=true"}},
      {only(cohort, rivals, {"scheduler.kueue.fair_sharing=true"}), {"scheduler.kueue.fair_preemption=final-share"}},
      {only(cohort, rivals, {"tenants.a.kueue.preempt_to_borrow=true"}), {"tenants.a.kueue.max_priority_threshold=-1"}},
      {only(own,
            "{tenant: a, gpus: 4, runtime: 1h}, {tenant: a, gpus: 4, submit: 1m, runtime: 1h, qos: high}, {tenant: "
            "local, gpus: 4, runtime: 1h}",
            {"scheduler.kueue.priority_classes.high=0"}),
       {"scheduler.kueue.priority_classes.high=1", "scheduler.kueue.local_queues.local=a"}},
      {only(own,
            "{tenant: a, gpus: 2, runtime: 1h}, {tenant: a, gpus: 4, runtime: 1h}, {tenant: a, gpus: 2, submit: 1m, "
            "runtime: 2h}",
            {}),
       {"tenants.a.kueue.preempt_newer=true"}},
      {only("a: {}", "{tenant: a, gpus: 64, runtime: 1h}",
            {"scheduler.fallback.main=dev", "pools.dev.nodes=8", "faults.events=[{at: 0s, node: 0, for: 1h}]"}),
       {"scheduler.kueue.topology_aware=true"}},
      {flavors(8, 4, {}), prefixed("tenants.a.kueue.", {"flavors=[dev, main]", "when_can_borrow=try-next"})},
      {flavors(4, 4, {}), {"tenants.a.kueue.when_can_preempt=stop"}},
      {flavors(4, 0, {"tenants.a.kueue.when_can_borrow=try-next"}), {"tenants.a.kueue.prefer=preemption"}},
  };
  // The job needs its queue's quota and all of the other's.
  for (const std::string section : {"cpus", "memory", "pools.main.cpus", "pools.main.memory"}) {
    const std::string unit = section.ends_with("cpus") ? "" : "GB";
    const auto key = [&](const char* tenant, const char* name, int amount) {
      return fmt::format("tenants.{}.kueue.{}.{}={}{}", tenant, section, name, amount, unit);
    };
    groups.push_back({only(cohort, "{tenant: a, gpus: 1, cpus: 4, memory: 4GB, runtime: 1h}",
                           {key("a", "nominal", 2), key("b", "nominal", 2)}),
                      {key("a", "nominal", 1), key("a", "borrowing_limit", 1), key("b", "lending_limit", 1)}});
  }
  return groups;
}

}  // namespace tenantsim::testing
