#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/scenario.hpp"
#include "models/cluster/layout.hpp"
#include "models/cost/bill.hpp"
#include "models/reliability/fault_generator.hpp"
#include "models/workload/workload.hpp"
#include "sim/error.hpp"
#include "topologies/topology.hpp"

namespace tenantsim {

class ServingPlan;
struct RequestTrace;

/// What Inputs works out for one of its `services`.
struct ServiceSetup {
  double gpu_speed = 1;                     ///< As for a job. The times of `requests` are already divided by it.
  std::shared_ptr<const ServingPlan> plan;  ///< Null without a model.
  std::shared_ptr<const RequestTrace> trace;
  std::optional<std::size_t> prefill;  ///< The position of its prefill replicas in `services`.
  bool is_prefill = false;

  /// The useful work of a busy GPU-hour of its replicas, in hours of their pool's reference GPU.
  double speed() const;
};

/// Everything that a simulation needs, already in memory: the settings, the cluster and network that they describe,
/// and the contents of the files that they name. It does not depend on the seed and no run changes it, so any number
/// of runs and threads can share one.
struct Inputs {
  /// Builds all that follows from the settings alone. The caller then supplies the members that come from files.
  /// Throws SettingError.
  explicit Inputs(Scenario settings);

  /// Throws InputError for a flow that the network could never deliver.
  void set_flows(std::shared_ptr<const FlowList> listed);
  /// The scenario's, once their dates have become times. If any has a date, there are no `scripted_faults` until then.
  /// Throws SettingError.
  void set_fault_events(std::vector<FaultEvent> events);
  /// A trace that names the scenario's hosts is mapped to those nodes. Throws SettingError.
  void set_fault_trace(std::shared_ptr<const FaultTrace> recorded);
  /// For the scenario's service with this number. Throws SettingError.
  void set_request_trace(std::size_t service, std::shared_ptr<const RequestTrace> recorded);

  /// The listed flows and then those drawn from the patterns; null if there are neither.
  std::shared_ptr<const FlowList> all_flows(std::uint64_t seed) const;
  FaultSources fault_sources() const;
  /// The size of the job's checkpoint; 0 if it has no checkpoints, or if they take no time.
  double checkpoint_bytes(const Job& job) const;

  Scenario scenario;

  // Built from the settings.
  Layout layout;
  std::optional<Topology> topology;  ///< Only if the scenario needs_topology().
  std::vector<FlowPattern> patterns;
  Partitions partitions;
  std::vector<Named<TenantWorkload>> tenants;
  std::vector<Named<AccountConfig>> accounts;
  /// The scenario's services, and then the prefill replicas of those that have them, named SERVICE.prefill.
  std::vector<Named<ServiceConfig>> services;
  std::vector<ServiceSetup> service_setups;  ///< One for each of `services`.
  std::vector<ArrivalStream> streams;
  StorageConfig storage;  ///< The scenario's, or the default.
  std::vector<Fault> scripted_faults;

  // Supplied from files.
  std::shared_ptr<const Trace> trace;
  std::shared_ptr<const FlowList> flows;  ///< The listed flows, without those of the patterns.
  std::shared_ptr<const FaultTrace> fault_trace;
  Bill bill;  ///< The hardware and its prices.
  /// Lets a plug-in replace parts of the scheduler; empty if there is no plug-in. It may throw SettingError.
  std::function<void(SchedulerParts&)> install_plugin;
};

/// The scenario's reservations, as build_workload() takes them.
std::vector<Named<ReservationOwner>> reservation_owners(const Scenario& scenario);

/// The jobs of one seed, each changed by `edit` if that is given. Throws InputError or SettingError.
Workload workload_of(const Inputs& inputs, std::uint64_t seed, const std::function<void(Job&)>& edit = {});

}  // namespace tenantsim
