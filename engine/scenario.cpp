#include "engine/scenario.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "sim/error.hpp"

namespace tenantsim {
namespace {

/// In the order of Isolation.
constexpr auto kIsolations =
    std::to_array<Choice>({{"none", "it may share any hardware with other tenants"},
                           {"gpu", "no other tenant uses a GPU of which its jobs take a fraction"},
                           {"node", "no other tenant uses the nodes of its jobs and services"},
                           {"leaf", "no other tenant uses any node under the same leaf switches"}});

}  // namespace

void TenantConfig::declare(Parameters& p) {
  AccountConfig::declare(p);
  TenantWorkload::declare(p);
  p.add("network", network, "how the fabric treats the tenant's traffic");
  p.add("storage", storage, "the tenant's storage volume and its limits on throughput");
  p.add("isolation", isolation, "the hardware that the tenant shares with no other tenant")
      .one_of({kIsolations.begin(), kIsolations.end()});
}

Isolation TenantConfig::isolated() const {
  return static_cast<Isolation>(std::ranges::find(kIsolations, isolation, &Choice::name) - kIsolations.begin());
}

void ServingConfig::declare(Parameters& p) {
  ServiceConfig::declare(p);
  InferenceConfig::declare(p);
  Parameter& answered =
      p.add("requests", requests, "the requests that the service answers; without them, it only occupies its GPUs");
  for (const std::string_view key : {"service_time", "concurrency", "first_response", "kv_cache"})
    answered.unused_when(model.has_value(), "it follows from the service's model", key);
  for (const std::string_view key : {"input_tokens", "output_tokens", "length_spread", "token_objective"})
    answered.unused_when(!model, "the service has no model", key);
  p.add("autoscale", autoscale, "how the service adds replicas under load, and replaces those that are down")
      .unused_when(!requests, "there are no requests");
}

void ServingConfig::check(bool run_has_length) const {
  if (autoscale.max_replicas.value_or(replicas) < replicas) {
    throw SettingError("autoscale.max_replicas", fmt::format("it is below the {} replicas. Raise it.", replicas));
  }
  if (prefill && prefill->max_replicas.value_or(prefill->replicas) < prefill->replicas) {
    throw SettingError("prefill.max_replicas",
                       fmt::format("it is below the {} replicas. Raise it.", prefill->replicas));
  }
  if (!requests) return;
  if (!model && requests->objective < requests->first_response) {
    throw SettingError("requests.objective", "no request could meet it, since first_response is longer. Raise it.");
  }
  if (!run_has_length)
    throw SettingError("requests", "the run would end at once. Add `duration: 7d`, or the like, to the scenario.");
}

Scenario::Scenario() = default;
Scenario::Scenario(Scenario&&) noexcept = default;
Scenario& Scenario::operator=(Scenario&&) noexcept = default;
Scenario::~Scenario() = default;

void Scenario::declare(Parameters& p) {
  constexpr std::string_view kNoNetwork = "fabric.fidelity is none";
  constexpr std::string_view kNoArrivals = "no tenant has arrivals";
  constexpr std::string_view kNoModels = "no job has a model, a halo or a collective";
  const bool no_models = !plans_steps() && !serves_models();
  const bool offline = !fabric.has_network();
  const bool serves = std::ranges::any_of(services, [](const auto& entry) { return entry.value.requests.has_value(); });
  p.add("seed", seed, "the seed of all random numbers").at_least(0);
  p.add("duration", duration, "the simulated time at which the run ends; by default it ends when all work has finished")
      .at_least(Duration{1});
  p.add("drain", drain,
        "if true, `duration` only stops new arrivals, and the run continues until all work has finished")
      .unused_when(!duration, "there is no duration");
  p.add("warmup", warmup,
        "time at the start of the run that the summary leaves out, along with the jobs submitted in it");
  p.add("pools", pools, "the nodes, by pool; nodes and NICs are numbered from 0 across pools, in this order")
      .required()
      .unused_when(offline && no_models, kNoNetwork, "*.node.gpu_link_rate")
      .unused_when(offline && no_models, kNoNetwork, "*.node.pcie_rate");
  p.add("gpus", gpus,
        "specifications of the pools' GPU types, by name; needed only where they differ from the built-in catalog")
      .from_catalog("gpus", "like");
  p.add("calibration", calibration,
        "a file that `tenantsim calibrate` wrote; it supplies the constants of `gpus` and the settings of the queue "
        "that the scenario leaves out")
      .unused_when(no_models, kNoModels);
  p.add("collectives", collectives, "settings of the collective communication library, such as NCCL")
      .unused_when(collectives.algorithms == std::vector<std::string>{"sharp"} && !fabric.model().reduces,
                   "the fabric's switches do not reduce (see fabric.infiniband.sharp), so a ring is used", "algorithms")
      .unused_when(no_models, kNoModels)
      .unused_when(offline, kNoNetwork);
  p.add("topology", topology, "switches and cables")
      .unused_when(!needs_topology(), "fabric.fidelity is none, so it affects only the price")
      .unused_when(!workload.has_flows() && !fabric.simulates_packets() && no_models,
                   "a job's communication share already includes its latency", "link_latency");
  p.add("fabric", fabric, "how the network carries traffic").unused_when(no_models, kNoModels, "infiniband.sharp");
  p.add("planes", planes, "the networks other than the compute fabric, for storage and management");
  p.add("storage", storage, "the shared file system's total throughput and capacity, and the other storage tiers");
  p.add("scheduler", scheduler, "which jobs run when, and on which nodes")
      .unused_when(!has_jobs() && !serves, "there are no jobs")
      .unused_when(topology.sites == 1 || !needs_topology(), "there is one site", "sites");
  p.add("gpu_sharing", gpu_sharing, "how jobs that need less than a GPU share one");
  p.add("exposure", exposure,
        "if true, the summary reports how long tenants shared hardware; it always does if a tenant sets `isolation`");
  p.add("tenants", tenants,
        "departments, tenants, and their projects and users (tenant/project/user); a tenant without an entry has no "
        "quota")
      .unused_when(offline, kNoNetwork, "*.comm")
      .unused_when(offline, kNoNetwork, "*.network");
  p.add("services", services, "inference services, whose GPUs are allocated before any job's and are never preempted");
  p.add("reservations", reservations, "nodes that are reserved for one tenant for a period");
  p.add("prices", prices, "what tenants are charged for GPU time in the ledger");
  p.add("costs", costs, "what the design costs to buy and to run");
  p.add("plan", plan,
        "the objectives and candidate designs for `tenantsim plan`, and the limits that every study observes");
  Parameter& failing = p.add("faults", faults, "failures, slowdowns and maintenance")
                           .unused_when(!faults.any(), "nothing is set to fail");
  for (const std::string_view key : {"nic_mtbf", "link_mtbf", "switch_mtbf", "slow_link_mtbf", "transport_timeout"}) {
    failing.unused_when(offline || fabric.simulates_packets(), "it acts only at flow fidelity", key);
  }
  for (const std::string_view key : {"events.*.nic", "events.*.leaf", "events.*.spine", "events.*.core"}) {
    failing.unused_when(offline, kNoNetwork, key);
  }
  p.add("workload", workload, "the jobs and flows to simulate")
      .unused_when(offline, kNoNetwork, "comm")
      .unused_when(offline, kNoNetwork, "jobs.*.comm")
      .unused_when(offline && no_models, kNoNetwork, "reference_rate")
      .unused_when(offline, kNoNetwork, "jitter")
      .unused_when(fabric.fast_forward && !fabric.simulates_packets(), "fabric.fast_forward is on", "jitter")
      .unused_when(!draws_jobs(), kNoArrivals, "load")
      .unused_when(!draws_jobs(), kNoArrivals, "load_gpus");
  p.add("variants", variants, "the designs for `tenantsim compare`; each is a set of dotted keys with their values");
  p.add("study", study, "the settings that `tenantsim sweep` varies");
  p.add("checks", checks, "conditions that `tenantsim check` requires the summary to meet, such as `wait_s.p95 <= 2h`");
  p.add("gate", gate, "how `tenantsim check` evaluates `checks`, and how it compares with a baseline");
}

const TenantConfig& Scenario::tenant(const std::string& name) const {
  static const TenantConfig defaults;
  const auto entry = std::ranges::find(tenants, name, &Named<TenantConfig>::name);
  return entry == tenants.end() ? defaults : entry->value;
}

const CostsConfig& Scenario::costing() const {
  static const CostsConfig defaults;
  return costs ? *costs : defaults;
}

bool Scenario::isolates(Isolation at_least) const {
  return std::ranges::any_of(tenants, [&](const auto& entry) { return entry.value.isolated() >= at_least; });
}

bool Scenario::needs_topology() const {
  return fabric.has_network() || scheduler.reads_topology() || isolates(Isolation::kLeaf);
}

Topology Scenario::cable(const Layout& layout, const TopologyConfig& config) const {
  Topology built = build_topology(config, layout.ports());
  if (!converges()) return built;
  const StorageConfig tiers = storage.value_or(StorageConfig{});
  Rate needed;
  for (const Tier tier : {Tier::kShared, Tier::kObject}) {
    const RemoteTierConfig& remote = tiers.remote(tier);
    if (planes.carrier(plane_named(remote.plane)) == Plane::kCompute)
      needed.bytes_per_s += std::max(remote.read_rate, remote.write_rate).bytes_per_s;
  }
  add_server_ports(built, planes, needed);
  return built;
}

bool Scenario::links_fail() const {
  return fabric.has_network() && !fabric.simulates_packets() &&
         (faults.draws_link_faults() || faults.scripts_link_faults());
}

bool Scenario::draws_jobs() const {
  return std::ranges::any_of(tenants, [](const auto& entry) { return entry.value.arrivals.has_value(); });
}

bool Scenario::plans_steps() const {
  return !workload.training.empty() || std::ranges::any_of(tenants, [](const auto& entry) {
    return !entry.value.training.empty() || entry.value.collective;
  }) || std::ranges::any_of(workload.jobs, [](const JobRequest& job) { return job.has_plan(); });
}

bool Scenario::serves_models() const {
  return std::ranges::any_of(services, [](const auto& entry) { return entry.value.model.has_value(); });
}

std::vector<Named<const TrainingConfig*>> Scenario::models() const {
  std::vector<Named<const TrainingConfig*>> all;
  const auto add_list = [&](const std::string& section, const std::vector<ModelChoice>& list) {
    for (std::size_t i = 0; i < list.size(); ++i) all.push_back({fmt::format("{}.training.{}", section, i), &list[i]});
  };
  add_list("workload", workload.training);
  for (const auto& [name, entry] : tenants) add_list("tenants." + name, entry.training);
  for (std::size_t i = 0; i < workload.jobs.size(); ++i) {
    if (workload.jobs[i].training)
      all.push_back({fmt::format("workload.jobs.{}.training", i), workload.jobs[i].training.get()});
  }
  return all;
}

TrafficPlan Scenario::traffic_of(std::span<const std::string> names) const {
  const std::optional<Mechanisms> mechanisms = fabric.model().mechanisms;
  std::vector<Named<TenantNetwork>> settings;
  for (const std::string& name : names) {
    settings.push_back({name, name == kPlanesTenant ? TenantNetwork{planes.traffic_class} : tenant(name).network});
    if (settings.back().value.transport == "tcp" && mechanisms && !mechanisms->ethernet) {
      throw SettingError(
          fmt::format("tenants.{}.network.transport", name),
          fmt::format("TCP needs Ethernet, and the fabric is {}. Write rdma, or change fabric.kind.", fabric.kind));
    }
  }
  try {
    return plan_traffic(fabric.classes, settings);
  } catch (const SettingError& error) {
    throw SettingError(error.key().find(kPlanesTenant) == std::string::npos ? error.key() : "planes.class",
                       error.what());
  }
}

}  // namespace tenantsim
