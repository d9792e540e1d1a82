#include "engine/unfinished.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "engine/fault_injector.hpp"
#include "engine/flow_injector.hpp"
#include "engine/window.hpp"
#include "models/network/flow/link_map.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::string_view kTooSlow =
    "would not end within 100 years. Check the rates and runtimes, or set a duration.";
constexpr std::string_view kNeverRepaired = "never repaired. Give the fault a `for`, or set a duration.";

/// "the fault of NIC 3, which is never repaired...". Empty if no active fault `matters`.
std::string name_faults(const FaultInjector* faults, auto matters) {
  constexpr std::size_t kMaxNamed = 3;
  std::vector<std::string> places;
  for (const Fault* fault : faults == nullptr ? std::vector<const Fault*>() : faults->standing()) {
    if (matters(*fault)) places.push_back(fault->place);
  }
  if (places.empty()) return "";
  if (places.size() == 1) return fmt::format("the fault of {}, which is {}", places.front(), kNeverRepaired);
  const std::size_t more = places.size() - std::min(places.size(), kMaxNamed);
  places.resize(places.size() - more);
  return fmt::format("the faults of {}{}, which are {}", join(places, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "", kNeverRepaired);
}

std::string why_running(const FaultInjector* faults) {
  const std::string failed =
      name_faults(faults, [](const Fault& fault) { return fault.kind == Fault::Kind::kLinkDown; });
  return failed.empty() ? std::string(kTooSlow) : "is stalled by " + failed;
}

std::string why_waiting(const JobRecord& record, const Outcome& outcome, const Layout& layout,
                        const FaultInjector* faults) {
  const Job job = record.job->unpacked();
  const auto could_use = [&](const Unit& unit) {
    return job.pins.empty() ? layout[job.pool].contains(unit.node)
                            : std::ranges::count(job.pins, unit.node, &NodeShare::node) > 0;
  };
  const std::string faults_on_nodes = name_faults(faults, [&](const Fault& fault) {
    return fault.kind != Fault::Kind::kSlowNode && std::ranges::any_of(fault.units, could_use);
  });
  if (!faults_on_nodes.empty()) return "waits for nodes that are out of service after " + faults_on_nodes;
  const auto replica = std::ranges::find(outcome.replicas, JobState::kRunning, &JobRecord::state);
  if (replica != outcome.replicas.end()) {
    return fmt::format(
        "waits for GPUs or quota that added replicas, such as {}, never give up. Lower the service's "
        "autoscale.max_replicas, or set drain to false.",
        quote(replica->job->name));
  }
  const WaitTimes waited = record.waited.all();
  return fmt::format("waits ({}), and nothing is running or due to happen that would let it start.",
                     kWaitCauses[to_index(std::ranges::max_element(waited) - waited.begin())]);
}

std::string why_flow_unfinished(const Outcome& outcome, std::size_t row, LinkMap& links) {
  const ListedFlow& flow = outcome.flows->flows[row];
  const std::vector<TenantTraffic>& tenants = outcome.traffic.tenants;
  const auto tenant = std::ranges::find(tenants, flow.owner(), &TenantTraffic::name) - tenants.begin();
  const std::optional<LinkId> failed =
      links.dead_link(single_flow({flow.source, flow.destination, flow.size.value()}, flow_key(row), to_index(tenant)));
  if (!failed) return fmt::format("flow {} {}", row, kTooSlow);
  const Topology& topology = links.topology();
  return fmt::format("flow {}, from NIC {} to NIC {}, waits for the link between {} and {}, which is down and {}", row,
                     flow.source.value(), flow.destination.value(), topology.name(topology[*failed].lower),
                     topology.name(topology[*failed].upper), kNeverRepaired);
}

}  // namespace

void require_all_ended(const Layout& layout, const Outcome& outcome, std::optional<std::size_t> flow_under_way,
                       LinkMap* links, const FaultInjector* faults) {
  const auto in_state = [&](JobState state) { return std::ranges::find(outcome.jobs, state, &JobRecord::state); };
  const auto waiting = in_state(JobState::kWaiting);
  const auto running = in_state(JobState::kRunning);
  if (running != outcome.jobs.end()) {
    const std::string behind =
        waiting == outcome.jobs.end() ? "" : fmt::format(", which {} waits for,", quote(waiting->job->name));
    throw RunError(fmt::format("the job {}{} {}", quote(running->job->name), behind, why_running(faults)));
  }
  if (waiting != outcome.jobs.end()) {
    throw RunError(
        fmt::format("the job {} {}", quote(waiting->job->name), why_waiting(*waiting, outcome, layout, faults)));
  }
  if (flow_under_way) throw RunError(why_flow_unfinished(outcome, *flow_under_way, *links));
}

}  // namespace tenantsim
