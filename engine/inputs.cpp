#include "engine/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "engine/reachability.hpp"
#include "engine/service_models.hpp"
#include "engine/tenant_tree.hpp"
#include "models/cluster/node_names.hpp"
#include "models/reliability/script.hpp"
#include "models/scheduler/kueue/flavor_router.hpp"
#include "models/scheduler/slurm/job_router.hpp"
#include "models/storage/io_plan.hpp"
#include "models/workload/gpu_speed.hpp"
#include "models/workload/steps/step_plan.hpp"
#include "sim/error.hpp"
#include "topologies/graph.hpp"

namespace tenantsim {
namespace {

/// The node of each host, by the topology's file or else by the pools' `names`. Empty if any host is unknown.
std::vector<std::size_t> nodes_of_hosts(const std::vector<std::string>& hosts, const Graph* graph,
                                        const Layout& layout) {
  // The file's nodes are the scenario's, in order, apart from the new ones.
  const std::vector<NodePorts> ports = layout.ports();
  std::vector<std::size_t> in_file;
  for (std::size_t node = 0; graph != nullptr && in_file.size() < graph->nodes().size(); ++node) {
    if (node >= ports.size() || !ports[node].is_new) in_file.push_back(node);
  }
  const NodeNames names(layout);
  std::vector<std::size_t> nodes;
  for (const std::string& host : hosts) {
    const Graph::Node* cabled = graph != nullptr ? graph->find_node(host) : nullptr;
    if (cabled == nullptr && !names.find(host).valid()) return {};
    nodes.push_back(cabled != nullptr ? in_file[to_index(cabled - graph->nodes().data())] : names.find(host).index());
  }
  return nodes;
}

/// If every host in the trace is a node of the scenario, its faults strike those nodes instead of random ones.
std::shared_ptr<const FaultTrace> map_to_own_hosts(std::shared_ptr<const FaultTrace> trace, const Graph* graph,
                                                   const Layout& layout) {
  const std::vector<std::size_t> nodes = nodes_of_hosts(trace->hosts, graph, layout);
  if (nodes.empty()) return trace;
  const auto own = std::make_shared<FaultTrace>(*trace);
  own->literal = true;
  own->notes.pop_back();  // The note that its nodes are assigned at random.
  own->nodes.assign(std::ranges::max(nodes) + 1, {});
  for (std::size_t i = 0; i < nodes.size(); ++i) own->nodes[nodes[i]] = trace->nodes[i];
  if (std::ranges::any_of(layout.ports(), &NodePorts::is_new))
    own->notes.emplace_back("faults.trace names the site's hosts, so none of its faults strikes a new node.");
  return own;
}

bool has_dated_events(const FaultsConfig& faults) {
  return std::ranges::any_of(faults.events, [](const FaultEvent& event) { return !event.at.date.empty(); });
}

void script_fault_events(Inputs& inputs) {
  Scenario& scenario = inputs.scenario;
  for (FaultEvent& event : scenario.faults.events) {  // Slurm keeps a reservation's nodes from when it is made.
    if (scenario.scheduler.slurm && !event.notice) event.notice = kNever;
  }
  inputs.scripted_faults =
      script_faults(scenario.faults, inputs.layout, scenario.links_fail() ? &*inputs.topology : nullptr);
}

double gpu_speed_of(const ServiceConfig& service, const Layout& layout, std::span<const Named<GpuSpec>> gpus) {
  const auto pool =
      service.pool.empty() ? layout.pools().begin() : std::ranges::find(layout.pools(), service.pool, &Pool::name);
  return pool == layout.pools().end() ? 1 : relative_speed(*pool, gpus);  // The scheduler refuses an unknown pool.
}

/// A service's times were stated on its pool's reference node.
void scale_to_gpu(ServingConfig& service, double speed) {
  if (speed == 1 || !service.requests) return;
  for (Duration* time : {&service.requests->service_time, &service.requests->first_response})
    *time = from_seconds(time->seconds() / speed);
}

/// Call this once the service's requests are known.
void add_serving_plan(Inputs& inputs, std::size_t number) {
  Named<ServingConfig>& service = inputs.scenario.services[number];
  if (!service.value.model) return;
  ServiceSetup& setup = inputs.service_setups[number];
  try {
    setup.plan = plan_service(inputs, number);
  } catch (const SettingError& error) {  // An unknown GPU is its pool's error.
    throw SettingError(error.key().find("pools.") == std::string::npos ? "services." + service.name + '.' + error.key()
                                                                       : error.key().substr(error.key().find("pools.")),
                       error.what());
  }
  if (setup.prefill) inputs.service_setups[*setup.prefill].plan = setup.plan;
  if (service.value.requests) service.value.requests->kv_cache = Bytes{std::llround(setup.plan->moved_cache_bytes())};
}

void add_services(Inputs& inputs) {
  Scenario& scenario = inputs.scenario;
  for (auto& [name, service] : scenario.services) {
    within("services." + name,
           [&, &own = service] { own.check(scenario.duration.has_value() || scenario.has_jobs()); });
    inputs.services.push_back({name, static_cast<const ServiceConfig&>(service)});
    inputs.service_setups.push_back({.gpu_speed = gpu_speed_of(service, inputs.layout, scenario.gpus)});
    scale_to_gpu(service, inputs.service_setups.back().gpu_speed);
  }
  for (std::size_t i = 0; i < scenario.services.size(); ++i) {
    const auto& [name, service] = scenario.services[i];
    if (service.model && service.prefill) {
      const PrefillConfig& prefill = *service.prefill;
      inputs.service_setups[i].prefill = inputs.services.size();
      inputs.services.push_back({name + ".prefill",
                                 {.tenant = service.tenant,
                                  .gpus = prefill.gpus.value_or(service.gpus),
                                  .pool = prefill.pool.empty() ? service.pool : prefill.pool,
                                  .replicas = prefill.replicas}});
      inputs.service_setups.push_back({.is_prefill = true});
    }
    if (!service.requests || !service.requests->trace) add_serving_plan(inputs, i);
  }
}

void require_some_work(const Scenario& scenario, bool has_list) {
  if (!scenario.has_jobs() && !has_list && scenario.workload.patterns.empty() && scenario.services.empty()) {
    throw SettingError("workload",
                       "there is nothing to run. Give it `jobs`, a `trace`, `flows`, `patterns` or a `load`, or give a "
                       "tenant `arrivals`.");
  }
  if (scenario.workload.has_flows() && !scenario.fabric.has_network()) {
    throw SettingError(has_list ? "workload.flows" : "workload.patterns",
                       "flows need a network. Set fabric.fidelity to flow.");
  }
  if (scenario.workload.backlog && !scenario.duration) {
    throw SettingError("workload.backlog", "it would never end. Add `duration: 30d`, or the like, to the scenario.");
  }
}

/// A backlog of jobs that take no time would resubmit them endlessly, without the clock advancing.
void check_backlog(const JobList& jobs, const Layout& layout) {
  std::map<PoolId, Duration> longest;
  for (const PackedJob& job : jobs.packed()) {
    if (job.gpus <= layout[job.pool].gpus()) longest[job.pool] = std::max(longest[job.pool], job.runtime);
  }
  for (const auto& [pool, runtime] : longest) {
    if (runtime > Duration{}) continue;
    throw SettingError("workload.backlog",
                       fmt::format("no job of the pool {} takes any time. Give one a runtime.", layout[pool].name));
  }
}

}  // namespace

double ServiceSetup::speed() const { return plan ? plan->replicas(is_prefill).speed() : gpu_speed; }

Inputs::Inputs(Scenario settings)
    : scenario(std::move(settings)), layout(scenario.pools), storage(scenario.storage.value_or(StorageConfig{})) {
  if (scenario.needs_topology()) topology = scenario.cable(layout);
  if (!has_dated_events(scenario.faults)) script_fault_events(*this);
  add_services(*this);
  const TenantTree tree(scenario.tenants);
  for (const auto& [name, tenant] : scenario.tenants) {
    accounts.push_back({name, static_cast<const AccountConfig&>(tenant)});
    partitions.add(name, tenant.network.partition, layout);
    if (tenant.arrivals || !tree.is_department(name))
      tenants.push_back({name, static_cast<const TenantWorkload&>(tenant)});
  }
  if (scenario.warmup >= scenario.duration.value_or(kNever))
    throw SettingError("warmup", "it is not shorter than `duration`, so nothing would be measured. Shorten it.");
  streams = resolve_streams(scenario.workload, tenants, layout, scenario.duration);
  if (topology) patterns = resolve_patterns(scenario.workload.patterns, partitions, *topology);
}

void Inputs::set_flows(std::shared_ptr<const FlowList> listed) {
  flows = std::move(listed);
  if (!topology) return;
  check_flows(*flows, *topology);
  partitions.check(*flows);
}

void Inputs::set_fault_events(std::vector<FaultEvent> events) {
  if (!has_dated_events(scenario.faults)) return;
  scenario.faults.events = std::move(events);
  script_fault_events(*this);
}

void Inputs::set_fault_trace(std::shared_ptr<const FaultTrace> recorded) {
  fault_trace = map_to_own_hosts(std::move(recorded), scenario.topology.graph.get(), layout);
  if (fault_trace->literal && std::ssize(fault_trace->nodes) > layout.nodes()) {
    throw SettingError("faults.trace.file", fmt::format("it names node {}, and the last is {}. Give faults.trace.nodes "
                                                        "to assign its nodes to this cluster's at random.",
                                                        fault_trace->nodes.size() - 1, layout.nodes() - 1));
  }
}

void Inputs::set_request_trace(std::size_t service, std::shared_ptr<const RequestTrace> recorded) {
  std::optional<RequestsConfig>& requests = scenario.services[service].value.requests;
  if (requests && !requests->per_second) requests->per_second = recorded->mean_rate();
  service_setups[service].trace = std::move(recorded);
  add_serving_plan(*this, service);
}

std::shared_ptr<const FlowList> Inputs::all_flows(std::uint64_t seed) const {
  if (patterns.empty()) return flows;
  const auto all = std::make_shared<FlowList>(flows ? *flows : FlowList{});
  draw_flows(patterns, seed, all->flows);
  return all;
}

FaultSources Inputs::fault_sources() const {
  return {scenario.faults, layout, scenario.links_fail() ? &*topology : nullptr, scripted_faults, fault_trace.get()};
}

double Inputs::checkpoint_bytes(const Job& job) const {
  if (!job.io) return 0;
  return job.io->checkpoint_bytes(job.gpus, job.plan && scenario.storage ? job.plan->work.checkpoint_bytes : 0);
}

std::vector<Named<ReservationOwner>> reservation_owners(const Scenario& scenario) {
  std::vector<Named<ReservationOwner>> owners;
  owners.reserve(scenario.reservations.size());
  for (const auto& [name, reservation] : scenario.reservations)
    owners.push_back({name, {reservation.tenant, reservation.pool, reservation.open_to}});
  return owners;
}

Workload workload_of(const Inputs& inputs, std::uint64_t seed, const std::function<void(Job&)>& edit) {
  const Scenario& scenario = inputs.scenario;
  require_some_work(scenario, inputs.flows != nullptr);
  std::vector<std::string> other_tenants;
  other_tenants.reserve(scenario.reservations.size() + scenario.services.size());
  for (const auto& [name, reservation] : scenario.reservations) other_tenants.push_back(reservation.tenant);
  for (const auto& [name, service] : scenario.services) other_tenants.push_back(service.tenant);
  Workload built = build_workload(
      {scenario.workload, inputs.tenants, inputs.trace.get(), inputs.streams, scenario.duration.value_or(kNever),
       reservation_owners(scenario), other_tenants, scenario.gpus, scenario.gpu_sharing, scenario.fabric.has_network(),
       scenario.scheduler.kueue ? FlavorRouter(inputs.accounts, inputs.layout)
                                : job_routing(scenario.scheduler, inputs.layout),
       scenario.scheduler.changes_pools()},
      inputs.layout, seed);
  if (edit) built.jobs.edit_each(edit);
  if (scenario.workload.backlog) check_backlog(built.jobs, inputs.layout);
  if (inputs.topology && scenario.fabric.has_network()) {
    check_jobs(built.jobs, inputs.layout, *inputs.topology, scenario.topology.kind == "file");
    inputs.partitions.check(built.jobs, built.tenants, inputs.layout);
  }
  return built;
}

}  // namespace tenantsim
