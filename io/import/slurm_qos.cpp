#include "io/import/slurm_qos.hpp"

#include <fmt/core.h>

namespace tenantsim {
namespace {

void define_named_qos(Site& site, const SlurmPolicy& policy) {
  std::set<std::string> named;
  for (const auto& [name, partition] : site.partitions) {
    for (const auto& [key, names] : partition.name_lists) {
      if (key.ends_with("qos")) named.insert(names.begin(), names.end());
    }
  }
  for (const auto& [name, qos] : site.qos) {
    if (policy.preempt == "qos") named.insert(qos.preempt.begin(), qos.preempt.end());
  }
  std::erase_if(named, [&](const std::string& name) { return !site.qos.try_emplace(name).second; });
  if (named.empty()) return;
  site.assumed.push_back(fmt::format("these QOS are named but not listed, so they have no priority or limits: {}.",
                                     abbreviated_list({named.begin(), named.end()})));
}

}  // namespace

void add_qos(Site& site, const SlurmPolicy& policy) {
  if (!policy.knows_qos) return;
  define_named_qos(site, policy);
  std::set<std::string> lost;
  for (const auto& [name, qos] : site.qos) {
    SectionSettings settings = qos.settings;
    settings.insert(qos.limits.settings.begin(), qos.limits.settings.end());
    lost.insert(qos.limits.lost.begin(), qos.limits.lost.end());
    if (qos.priority > 0) settings[{"priority"}] = std::to_string(qos.priority);
    if (policy.preempt == "qos") {
      for (const auto& [key, yaml] : qos.as_victim) settings[key] = policy.mode_in_effect(yaml);
      if (!qos.preempt.empty()) settings[{"preempt"}] = yaml_list(qos.preempt);
      if (policy.preempts_within) settings[{"preempt_within"}] = "true";
    } else if (!qos.preempt.empty()) {
      lost.insert("Preempt, since no file sets PreemptType=preempt/qos");
    }
    site.set_scheduler_section({"slurm", "qos", name}, settings);
  }
  site.leave_out("QOS settings", lost);
}

}  // namespace tenantsim
