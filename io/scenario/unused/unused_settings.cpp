#include "io/scenario/unused/unused_settings.hpp"

#include "io/scenario/unused/rules.hpp"

namespace tenantsim {

void note_unused_settings(const Inputs& inputs, const KeyLocations& origins, std::span<const JobRequest> kinds,
                          const UnusedNotes& notes) {
  const Scenario& scenario = inputs.scenario;
  if (!scenario.has_jobs() && !scenario.workload.has_flows() && scenario.services.empty()) return;
  const std::optional<WorkloadDemands> demands = demands_of(inputs, kinds);
  if (!demands) return;
  const UnusedRules rules{inputs, origins, *demands, notes};
  // A key gets the note of the first rule that finds it unused.
  note_unused_workload(rules);
  note_unused_job_settings(rules);
  note_unused_slurm(rules);
  note_unused_kueue(rules);
  note_unused_scheduler(rules);
  note_unused_tenants(rules);
  note_unused_services(rules);
  note_unused_network(rules);
  note_unused_nodes(rules);
  note_unused_models(rules);
  note_unused_storage(rules);
  note_unused_faults(rules);
}

}  // namespace tenantsim
