#include "engine/scheduler_setup.hpp"

#include <set>
#include <utility>

namespace tenantsim {

SchedulerSetup scheduler_setup(const Inputs& inputs, std::span<const std::string> tenant_names, const JobList& jobs,
                               std::uint64_t seed) {
  const Scenario& scenario = inputs.scenario;
  std::vector<Isolation> isolation;
  for (const std::string& name : scenario.isolates() ? tenant_names : std::span<const std::string>()) {
    isolation.push_back(scenario.tenant(name).isolated());
  }
  std::set<NodeId> pinned;
  for (const PackedJob& job : scenario.faults.any() ? jobs.packed() : std::span<const PackedJob>()) {
    for (const NodeShare& pin : job.spec->pins) pinned.insert(pin.node);
  }
  return {scenario.scheduler,
          inputs.layout,
          inputs.topology ? std::span(inputs.topology->nodes()) : std::span<const Locality>(),
          inputs.accounts,
          inputs.services,
          scenario.reservations,
          scenario.prices,
          tenant_names,
          seed,
          std::move(isolation),
          {pinned.begin(), pinned.end()},
          inputs.topology ? scenario.topology.sites : 1,
          scenario.warmup};
}

}  // namespace tenantsim
