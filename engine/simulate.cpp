#include "engine/simulate.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "engine/arrival_jitter.hpp"
#include "engine/fault_injector.hpp"
#include "engine/flow_injector.hpp"
#include "engine/job_lifecycle.hpp"
#include "engine/live_run.hpp"
#include "engine/network.hpp"
#include "engine/packet_budget.hpp"
#include "engine/storage_system.hpp"
#include "engine/time_steps.hpp"
#include "engine/unfinished.hpp"
#include "engine/work_limits.hpp"
#include "models/reliability/script.hpp"
#include "models/storage/io_plan.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::uint64_t kEventsPerProgressReport = 4096;

bool has_stepped_traffic(const Inputs& inputs, const JobList& jobs) {
  const auto moves_caches = [](const Named<ServingConfig>& service) {
    return service.value.requests && service.value.requests->kv_cache.count > 0;
  };
  return std::ranges::any_of(inputs.scenario.services, moves_caches) ||
         std::ranges::any_of(jobs.packed(), [&](const PackedJob& job) {
           return job.spec->plan || (job.spec->communicates() && job.spans_nodes(inputs.layout[job.pool]));
         });
}

TrafficPlan traffic_of(const Inputs& inputs, std::vector<std::string> tenants, const FlowList* flows) {
  if (flows != nullptr) {
    std::set<std::string> known(tenants.begin(), tenants.end());
    for (const ListedFlow& flow : flows->flows) {
      if (known.emplace(flow.owner()).second) tenants.emplace_back(flow.owner());
    }
  }
  if (inputs.scenario.converges()) tenants.emplace_back(kPlanesTenant);
  return inputs.scenario.traffic_of(tenants);
}

/// The scenario's parts, except those that a plug-in or the caller replaces.
SchedulerParts scheduler_parts_of(const Inputs& inputs, const RunHooks& hooks) {
  const SchedulerConfig& config = inputs.scenario.scheduler;
  if (config.plugin && config.plugin->file.path.empty() && !hooks.edit_scheduler) {
    throw SettingError("scheduler.plugin.file",
                       "it is missing. Name the plug-in's shared library or, if the rule is a Python class, simulate "
                       "from Python and pass it as scheduler=.");
  }
  SchedulerParts parts = config.make_parts();
  const QueueOrder* const stated_order = parts.order.get();
  if (inputs.install_plugin && !hooks.only_check) inputs.install_plugin(parts);
  if (hooks.edit_scheduler) hooks.edit_scheduler(parts);
  if (config.kueue && inputs.scenario.reservations.empty() && parts.order.get() != stated_order) {
    throw SettingError(
        "scheduler.kueue",
        fmt::format(
            "Kueue orders its own queues, so the queue order of {} would have no effect. Remove one or the other.",
            quote(parts.name)));
  }
  return parts;
}

/// The components of one run. Those that the scenario does not need are left empty.
struct Simulation {
  Simulation(const Inputs& inputs, Workload workload, SchedulerParts parts, Outcome& outcome) {
    const Scenario& scenario = inputs.scenario;
    if (StorageSystem::is_needed(inputs, workload.jobs)) {
      storage_system.emplace(events, inputs, outcome.tenants, outcome.traffic).time_checkpoints(workload.jobs);
    }
    check_work_limits(inputs, workload.jobs, storage_system.has_value());
    outcome.job_source = std::make_unique<JobSource>(std::move(workload.jobs));
    make_network(inputs, outcome);
    if (network && outcome.flows) {
      flows.emplace(events, network->for_flows(), outcome.flows->flows, outcome.traffic,
                    scenario.duration.value_or(kNever));
    }
    jobs.emplace(events, inputs, std::move(parts), network ? &*network : nullptr,
                 storage_system ? &storage_system->storage() : nullptr, outcome);
    const Planes* planes = storage_system ? &storage_system->planes() : nullptr;
    outcome.services.resize(inputs.services.size());
    for (std::size_t i = 0; i < scenario.services.size(); ++i) services.emplace_back(i, *jobs, planes, outcome);
    if (scenario.faults.any()) faults.emplace(*jobs, services, planes, outcome);
  }

  bool idle() const { return jobs->idle() && (!flows || flows->all_ended()); }

  void finish(Outcome& outcome) {
    if (network) {
      outcome.network = network->report();
      outcome.iteration_counts = network->iteration_counts();
    }
    for (ServiceLifecycle& service : services) service.finish();
    jobs->finish();
    if (flows) outcome.flow_ends = flows->ends();
    if (!storage_system) return;
    Storage& storage = storage_system->storage();
    StorageRecord& record = outcome.storage.emplace(
        StorageRecord{std::move(storage.log),
                      storage.data_bytes,
                      {storage.space.of(Tier::kShared).peak, storage.space.of(Tier::kObject).peak}});
    for (const Space::Fill& volume : storage.space.volumes()) record.volume_peaks.push_back(volume.peak);
  }

  void make_network(const Inputs& inputs, const Outcome& outcome) {
    const Scenario& scenario = inputs.scenario;
    const auto gathers = [](const PackedJob& job) { return job.spec->io && job.spec->io->gathers; };
    const bool streams_cross =
        storage_system && (scenario.converges() || std::ranges::any_of(outcome.job_source->all().packed(), gathers));
    Streams* streams = streams_cross ? &storage_system->streams() : nullptr;
    if (scenario.fabric.simulates_packets()) {
      check_packet_budget(inputs, outcome.job_source->all(),
                          outcome.flows ? outcome.flows->flows : std::span<const ListedFlow>());
      network.emplace(events, *inputs.topology, scenario.fabric, scenario.workload.jitter,
                      PacketEngine::Options{outcome.traffic, locate_faults(scenario.faults, *inputs.topology),
                                            outcome.seed, scenario.cut()},
                      streams);
    } else if (const bool steps = has_stepped_traffic(inputs, outcome.job_source->all());
               scenario.fabric.has_network() && (steps || outcome.flows || streams != nullptr)) {
      network.emplace(events, *inputs.topology, scenario.fabric.model(),
                      Network::Options{scenario.fabric.fast_forward && steps, outcome.flows != nullptr,
                                       scenario.workload.jitter, outcome.seed, outcome.traffic, scenario.fabric.tcp,
                                       streams, scenario.links_fail(), scenario.fabric.sample_crowds});
    }
  }

  // A member may use those above it until it is destroyed.
  EventQueue events;
  std::optional<StorageSystem> storage_system;
  std::optional<Network> network;
  std::optional<FlowInjector> flows;
  std::optional<JobLifecycle> jobs;
  std::deque<ServiceLifecycle> services;
  std::optional<FaultInjector> faults;
};

}  // namespace

Outcome simulate(const Inputs& inputs, std::uint64_t seed, const RunHooks& hooks, const InitialState& initial) {
  const Scenario& scenario = inputs.scenario;
  Workload workload = workload_of(inputs, seed, hooks.edit_job);
  if (hooks.jitters_arrivals) jitter_arrivals(scenario, seed, workload.jobs);
  apply_initial_state(initial, scenario.workload.backlog, workload.jobs);
  SchedulerParts parts = scheduler_parts_of(inputs, hooks);
  Outcome outcome{.seed = seed, .tenants = std::move(workload.tenants), .flows = inputs.all_flows(seed)};
  outcome.traffic = traffic_of(inputs, outcome.tenants, outcome.flows.get());
  Simulation simulation(inputs, std::move(workload), std::move(parts), outcome);
  simulation.jobs->restore(initial);
  EventQueue& events = simulation.events;
  const std::optional<FlowInjector>& flows = simulation.flows;
  if (hooks.only_check) return outcome;

  const auto fraction_done = [&] {
    if (scenario.duration) return std::min(1.0, events.now().seconds() / scenario.duration->seconds());
    return static_cast<double>(simulation.jobs->ended() + (flows ? flows->ended() : 0)) /
           static_cast<double>(outcome.job_source->all().size() + (flows ? flows->ends().size() : 0));
  };
  Time stop = scenario.cut();
  Stage last_stage = Stage::kFault;
  for (std::uint64_t fired = 1; events.fire_next(stop, last_stage); ++fired) {
    // Timers of reservations, plug-ins, faults and services may outlast the work, so the run stops once it is idle.
    if (stop == kNever && simulation.idle()) {
      stop = std::max(events.now(), scenario.duration.value_or(Time{}));
      last_stage = Stage::kShare;
    }
    if (hooks.progress && fired % kEventsPerProgressReport == 0) hooks.progress(fraction_done());
  }
  outcome.end = std::max(events.now(), scenario.duration.value_or(Time{}));
  events.advance_to(outcome.end);

  simulation.finish(outcome);
  if (!scenario.workload.backlog) outcome.never_submitted = outcome.job_source->all().size() - outcome.jobs.size();
  if (scenario.cut() == kNever) {
    require_all_ended(inputs.layout, outcome, flows ? flows->under_way() : std::nullopt,
                      simulation.network ? &simulation.network->links() : nullptr,
                      simulation.faults ? &*simulation.faults : nullptr);
  }
  if (hooks.on_outcome) hooks.on_outcome(inputs, outcome);
  return outcome;
}

Outcome simulate_live(const Inputs& inputs, std::uint64_t seed, Workload workload, const InitialState& initial,
                      LiveRunDriver& driver, StepLengths steps) {
  apply_initial_state(initial, /*has_backlog=*/false, workload.jobs);
  SchedulerParts parts = scheduler_parts_of(inputs, {});
  Outcome outcome{.seed = seed, .tenants = std::move(workload.tenants)};
  outcome.traffic = traffic_of(inputs, outcome.tenants, nullptr);
  Simulation simulation(inputs, std::move(workload), std::move(parts), outcome);
  simulation.jobs->restore(initial, JobLifecycle::Misfits::kReject);
  EventQueue& events = simulation.events;
  Timer arrival(events, Stage::kArrival, [&] {
    if (std::optional<Job> job = driver.take_arrival(outcome)) simulation.jobs->submit_unlisted(std::move(*job));
    arrival.set(driver.next_arrival());
  });
  arrival.set(driver.next_arrival());
  std::optional<TimeSteps> time_steps;
  if (steps.longest > Duration{}) time_steps.emplace(*simulation.jobs, outcome, steps.shortest, steps.longest);
  const Time horizon = inputs.scenario.cut();
  while (!driver.has_seen_enough(outcome)) {
    if (events.fire_next(horizon)) continue;
    events.advance_to(horizon);
    break;
  }
  outcome.end = events.now();
  simulation.finish(outcome);
  return outcome;
}

}  // namespace tenantsim
