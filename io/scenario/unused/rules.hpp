// Rules for settings whose effect depends on the workload. Each has the form of Parameter::unused_when(), a condition
// and a reason, and adds to the same list of notes. They are not part of the declarations because they need the trace.

#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "engine/tenant_tree.hpp"
#include "io/scenario/unused.hpp"
#include "io/scenario/unused/demands.hpp"

namespace tenantsim {

inline constexpr std::string_view kNoJobCommunicates = "no job communicates across nodes";

/// What the rules look at, and the forms in which they are written. `because` ends "has no effect, since ...".
struct UnusedRules {
  using Keys = std::initializer_list<std::string_view>;

  const Inputs& inputs;
  const KeyLocations& origins;
  const WorkloadDemands& demands;
  const UnusedNotes& notes;
  const Scenario& scenario = inputs.scenario;
  TenantTree tenant_tree{scenario.tenants};

  /// Notes these keys of a section, unless they have an effect.
  void unused_unless(bool has_effect, std::string_view because, std::string_view section, Keys keys) const {
    if (has_effect) return;
    for (const std::string_view key : keys) notes.add({dotted(section, key)}, because);
  }

  /// Notes these keys in each item of a list for which `has_effect(item)` is false. The key "" is the whole item.
  template <class Item>
  void unused_items(const std::vector<Item>& list, std::string_view section, Keys keys, std::string_view because,
                    auto has_effect) const {
    for (const std::string_view key : keys) {
      std::vector<std::string> unused;
      for (std::size_t i = 0; i < list.size(); ++i) {
        if (!has_effect(list[i])) unused.push_back(dotted(fmt::format("{}.{}", section, i), key));
      }
      notes.add(std::move(unused), because);
    }
  }

  /// Notes these keys in each entry of `tenants` for which `has_effect(position)` is false. An entry with no work at
  /// all is skipped, since it gets a warning of its own.
  void unused_in_tenants(Keys keys, std::string_view because, auto has_effect) const {
    for (const std::string_view key : keys) {
      std::vector<std::string> unused;
      for (std::size_t entry = 0; entry < scenario.tenants.size(); ++entry) {
        std::string whole = fmt::format("tenants.{}.{}", scenario.tenants[entry].name, key);
        if (origins.has(whole) && !has_effect(entry) && has_work(entry)) unused.push_back(std::move(whole));
      }
      notes.add(std::move(unused), because);
    }
  }

  /// Whether this entry of `tenants` applies to some job that matches.
  bool has_job(std::size_t entry, auto matches) const {
    return demands.any(
        [&](const SampleJob& one) { return std::ranges::count(one.entries, entry) > 0 && matches(one); });
  }
  bool has_job(std::size_t entry) const {
    return has_job(entry, [](const SampleJob&) { return true; });
  }
  /// Whether it applies to the tenant of any of these services or reservations.
  bool owns_any(std::size_t entry, const auto& owned) const {
    return std::ranges::any_of(
        owned, [&](const auto& one) { return std::ranges::count(tenant_tree.above(one.value.tenant), entry) > 0; });
  }
  bool has_work(std::size_t entry) const {
    return scenario.workload.has_flows() || has_job(entry) || owns_any(entry, scenario.services) ||
           owns_any(entry, scenario.reservations);
  }
  /// Whether replicas of a service with a model run in the pool.
  bool serves_model_in(const Pool& pool) const {
    for (std::size_t i = 0; i < inputs.services.size(); ++i) {
      if (inputs.service_setups[i].plan &&
          &inputs.layout[inputs.layout.pool_or_first(inputs.services[i].value.pool)] == &pool)
        return true;
    }
    return false;
  }
  bool allocates_gpus() const {
    return !demands.jobs.empty() || !scenario.services.empty() || !scenario.reservations.empty();
  }
};

// workload_rules.cpp
void note_unused_workload(const UnusedRules& rules);
void note_unused_services(const UnusedRules& rules);
// job_rules.cpp
void note_unused_job_settings(const UnusedRules& rules);
// kueue_rules.cpp
void note_unused_kueue(const UnusedRules& rules);
// scheduler_rules.cpp
void note_unused_scheduler(const UnusedRules& rules);
void note_unused_tenants(const UnusedRules& rules);
// slurm_rules.cpp
void note_unused_slurm(const UnusedRules& rules);
// hardware_rules.cpp
void note_unused_network(const UnusedRules& rules);
void note_unused_nodes(const UnusedRules& rules);
// model_rules.cpp
void note_unused_models(const UnusedRules& rules);
// operations_rules.cpp
void note_unused_storage(const UnusedRules& rules);
void note_unused_faults(const UnusedRules& rules);

}  // namespace tenantsim
