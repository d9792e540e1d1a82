#include <algorithm>
#include <set>

#include "io/scenario/unused/rules.hpp"

namespace tenantsim {

void note_unused_storage(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  const WorkloadDemands& demands = rules.demands;
  const bool has_checkpoint_size = demands.any([](const SampleJob& one) { return one.has_checkpoint_size; });
  rules.unused_unless(has_checkpoint_size || demands.any([](const SampleJob& one) { return one.reads_data(); }),
                      "no job has a dataset, or checkpoints with a size, so it affects only the price", "",
                      {"storage"});
  rules.unused_unless(has_checkpoint_size, "no job has checkpoints with a size", "storage", {"stagger", "window"});
  rules.unused_unless(demands.any([](const SampleJob& one) {
    return one.has_checkpoint_size && one.job.io->mode == IoPlan::Mode::kAsync;
  }),
                      "no checkpoint is async", "storage", {"snapshot_rate"});
  rules.unused_unless(demands.uses(Tier::kShared), "no job uses the shared tier", "storage",
                      {"per_file", "node_rate", "plane"});
  rules.unused_unless(demands.writes(Tier::kShared), "no job writes to the shared tier", "storage", {"protection"});
  rules.unused_unless(demands.uses(Tier::kLocal), "no checkpoint is staged, and no dataset is cached", "storage",
                      {"local"});
  rules.unused_unless(demands.writes(Tier::kLocal), "no checkpoint is staged", "storage", {"local.write_rate"});
  rules.unused_unless(demands.uses(Tier::kObject), "no job uses the object store", "storage.object",
                      {"write_rate", "read_rate", "per_file", "protection", "node_rate", "plane"});
  rules.unused_unless(demands.writes(Tier::kObject), "no job writes to the object store", "storage.object",
                      {"write_rate", "protection"});
  rules.unused_unless(scenario.storage.has_value(), "there is no `storage` to price", "costs", {"storage_server"});
  rules.unused_unless(rules.inputs.storage.capacity || rules.inputs.storage.object.capacity,
                      "the storage has no capacity", "costs", {"storage_server.capacity"});

  std::set<Plane> loaded;
  const auto load = [&](bool carries, Plane plane) {
    if (carries) loaded.insert(scenario.planes.carrier(plane));
  };
  for (const Tier tier : {Tier::kShared, Tier::kObject})
    load(demands.uses(tier), plane_named(rules.inputs.storage.remote(tier).plane));
  for (const auto& [name, service] : scenario.services)
    load(service.requests && service.requests->size.count > 0, Plane::kInBand);
  load(scenario.faults.any() && scenario.faults.image.count > 0, Plane::kInBand);
  load(scenario.faults.any() && scenario.faults.diagnostics.count > 0, Plane::kOutOfBand);
  for (const Choice& plane : side_planes()) {
    rules.unused_unless(loaded.contains(plane_named(plane.name)), "nothing crosses that plane",
                        dotted("planes", plane.name), {"node_rate", "total_rate"});
  }
  rules.unused_unless(loaded.contains(Plane::kCompute), "no other plane's traffic crosses the compute fabric", "planes",
                      {"class"});
}

void note_unused_faults(const UnusedRules& rules) {
  const Scenario& scenario = rules.scenario;
  const WorkloadDemands& demands = rules.demands;
  const FaultsConfig& config = scenario.faults;
  const auto any_event = [&](auto matches) { return std::ranges::any_of(config.events, matches); };
  rules.unused_unless(demands.breaks_nodes, "no node fails", "faults",
                      {"repair", "diagnostics", "acceptance_test", "acceptance_failure"});
  rules.unused_unless((config.node_mtbf && config.software > 0) || config.trace ||
                          any_event([](const FaultEvent& event) { return event.kind == "software"; }),
                      "there are no software faults", "faults", {"reprovision", "image"});
  rules.unused_unless(config.rack_mtbf || any_event([](const FaultEvent& event) { return event.rack.has_value(); }),
                      "no rack fails", "faults", {"rack_nodes"});
  rules.unused_unless(scenario.links_fail(), "no link fails at flow fidelity", "faults",
                      {"link_repair", "transport_timeout"});
  rules.unused_unless(demands.breaks_nodes || scenario.links_fail() || demands.has_slowdowns,
                      "no fault interrupts a job", "faults", {"restart"});
  rules.unused_unless(demands.has_slowdowns || scenario.links_fail(), "nothing slows down", "faults.checks",
                      {"asked_after", "asked_above", "miss"});
  rules.unused_unless(
      config.draws_link_faults() || config.node_mtbf || config.gpu_mtbf || config.rack_mtbf || config.slow_node_mtbf,
      "there is no MTBF", "faults", {"shape"});
  rules.unused_items(config.events, "faults.events", {""}, "it comes after the duration", [&](const FaultEvent& event) {
    return event.at.time - (event.kind == "maintenance" ? event.notice_in_run() : Duration{}) <= scenario.cut();
  });
  rules.unused_items(config.events, "faults.events", {""}, "it is over before time 0",
                     [](const FaultEvent& event) { return event.is_in_run(); });
}

}  // namespace tenantsim
