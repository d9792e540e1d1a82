#include "engine/fault_injector.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "sim/text.hpp"

namespace tenantsim {
namespace {

using Kind = Fault::Kind;

/// Every fault is kept for the results, and this many take about a gigabyte. More usually means a mistaken MTBF.
constexpr std::size_t kMaxFaults = 10'000'000;

bool is_slowdown(const Fault& fault) { return fault.kind == Kind::kSlowNode || fault.kind == Kind::kSlowLink; }

std::vector<NodeId> nodes_of_units(std::span<const Unit> units) {
  std::vector<NodeId> nodes;
  nodes.reserve(units.size());
  for (const Unit& unit : units) nodes.push_back(unit.node);
  return nodes;
}

/// The nodes as storage clients. Each is represented by its first GPU.
Clients clients_of_nodes(std::span<const Unit> units, const Planes& planes, std::uint64_t key) {
  Allocation nodes;
  for (const Unit& unit : units) {
    nodes.holdings.push_back({unit.node, 1});
    nodes.devices.emplace_back();
  }
  return planes.clients(nodes, key);
}

}  // namespace

FaultInjector::FaultInjector(JobLifecycle& jobs, std::deque<ServiceLifecycle>& services, const Planes* planes,
                             Outcome& outcome)
    : jobs_(jobs),
      context_(jobs.context()),
      config_(context_.inputs.scenario.faults),
      services_(services),
      planes_(planes),
      outcome_(outcome),
      generator_(context_.inputs.fault_sources(), outcome.seed),
      outages_of_node_(static_cast<std::size_t>(context_.inputs.layout.nodes())),
      next_fault_(context_.events, Stage::kFault, [this] { inject_due(); }),
      next_check_(context_.events, Stage::kFault, [this] { check_all(); }) {
  const double expected = generator_.faults_per_s() * context_.inputs.scenario.duration.value_or(kDay).seconds();
  if (expected > kMaxFaults) {
    throw SettingError("faults", fmt::format("these rates give about {:.2g} faults, past the limit of {}. Each MTBF "
                                             "applies to a single component, not to the whole cluster: lengthen it.",
                                             expected, with_commas(kMaxFaults)));
  }
  if (config_.checks.length >= config_.checks.every.value_or(kNever)) {
    throw SettingError("faults.checks.length", "it leaves no time between checks. Shorten it.");
  }
  context_.on_timeout = [this](JobId job) { time_out(job); };
  if (planes_ != nullptr) {
    planes_->streams().time_out_after(
        [this](int job) {
          return jobs_.scheduler().state().jobs[JobId(job)].job->transport_timeout.value_or(config_.transport_timeout);
        },
        [this](int job, LinkId link) { time_out(JobId(job), link); });
  }
  context_.on_slow = [this](JobId job) { check_job(job); };
  next_fault_.set(generator_.next());
  next_check_.set(config_.checks.every.value_or(kNever));
}

std::vector<const Fault*> FaultInjector::standing() const {
  std::vector<const Fault*> faults;
  faults.reserve(active_.size());
  for (const auto& [record, active] : active_) faults.push_back(&active.fault);
  return faults;
}

void FaultInjector::schedule_next(ActiveFault& active, Duration time, std::function<void()> action) {
  active.next.emplace(context_.events, Stage::kFault, std::move(action)).set(now() + time);
}

/// A random fault is skipped if its component is already out of service.
bool FaultInjector::is_redundant(const Fault& fault) const {
  if (!fault.drawn) return false;
  if (fault.links.size() == 1) return on_links_.contains(fault.links.front());
  return fault.units.size() == 1 && outages_of_node_[fault.units.front().node.index()] > 0;
}

void FaultInjector::inject_due() {
  while (generator_.next() <= now()) {
    Fault fault = generator_.take();
    if (is_redundant(fault)) continue;
    const std::size_t record = outcome_.faults.size();
    if (record == kMaxFaults) {
      throw RunError(fmt::format("there were {} faults by {}, and the jobs have still not ended. Set a duration.",
                                 with_commas(kMaxFaults), readable_seconds(now().seconds())));
    }
    outcome_.faults.push_back({fault.kind, fault.place, fault.at});
    ActiveFault& active = active_[record];
    active.record = record;
    active.random = Random(outcome_.seed, "repairs and checks", fault.key);
    active.fault = std::move(fault);
    inject(active);
  }
  next_fault_.set(generator_.next());
}

void FaultInjector::inject(ActiveFault& active) {
  const Fault& fault = active.fault;
  const Duration length = fault.length.value_or(kNever);
  switch (fault.kind) {
    case Kind::kHardware:
    case Kind::kSoftware:
      return fail_nodes(active);
    case Kind::kLinkDown:
      return fail_links(active);
    case Kind::kMaintenance:
      jobs_.scheduler().announce({nodes_of_units(fault.units), fault.at, fault.at + length});
      return schedule_next(active, fault.at - now(), [this, &active, length] {
        take_out_of_service(active, length);
        schedule_next(active, length, [this, &active] { return_to_service(active); });
      });
    case Kind::kControlPlane:
      jobs_.scheduler().change_control_outages(1);
      return schedule_next(active, length, [this, &active] {
        jobs_.scheduler().change_control_outages(-1);
        end(active);
      });
    case Kind::kSlowNode:
    case Kind::kSlowLink:
      for (const Unit& unit : fault.units) jobs_.slow_down(unit.node, fault.speed, 1);
      change_links(active, 1);
      return schedule_next(active, length, [this, &active] {
        for (const Unit& unit : active.fault.units) jobs_.slow_down(unit.node, active.fault.speed, -1);
        change_links(active, -1);
        end(active);
      });
  }
}

void FaultInjector::end(ActiveFault& active) {
  for (const ClosureId& closure : active.closures) jobs_.scheduler().reopen(closure);
  outcome_.faults[active.record].end = now();
  active_.erase(active.record);
}

void FaultInjector::take_out_of_service(ActiveFault& active, Duration expected) {
  const Fault& fault = active.fault;
  for (const Unit& unit : fault.units) {
    active.closures.push_back(jobs_.scheduler().close(unit, now() + std::min(kNever, expected)));
    outages_of_node_[unit.node.index()] += unit.gpu ? 0 : 1;
  }
  for (ServiceLifecycle& service : services_) service.change_faults(fault.units, 1);
  jobs_.interrupt(jobs_.scheduler().state().jobs.running_on(fault.units),
                  fault.kind == Kind::kHardware ? nodes_of_units(fault.units) : std::vector<NodeId>(), active.record,
                  fault.length == kNever);
}

void FaultInjector::return_to_service(ActiveFault& active) {
  for (const Unit& unit : active.fault.units) outages_of_node_[unit.node.index()] -= unit.gpu ? 0 : 1;
  for (ServiceLifecycle& service : services_) service.change_faults(active.fault.units, -1);
  end(active);
}

Duration FaultInjector::repair_time(const Fault& fault) const {
  return fault.length.value_or(fault.kind == Kind::kSoftware ? config_.reprovision : config_.repair);
}

void FaultInjector::fail_nodes(ActiveFault& active) {
  take_out_of_service(active, repair_time(active.fault) + config_.acceptance_test);
  repair(active);
}

/// If the fault states its length, that includes the time to transfer the image or the diagnostics.
void FaultInjector::repair(ActiveFault& active) {
  const Fault& fault = active.fault;
  const auto start_repair = [this, &active] {
    active.stream.reset();
    schedule_next(active, repair_time(active.fault), [this, &active] { run_acceptance_test(active); });
  };
  const bool reprovisions = fault.kind == Kind::kSoftware;
  const double bytes =
      (reprovisions ? config_.image : config_.diagnostics).value() * static_cast<double>(fault.units.size());
  if (bytes == 0 || fault.length) return start_repair();
  active.stream.emplace(planes_->streams(),
                        planes_->stream(reprovisions ? Plane::kInBand : Plane::kOutOfBand,
                                        reprovisions ? IoDirection::kRead : IoDirection::kWrite,
                                        clients_of_nodes(fault.units, *planes_, fault.key), bytes),
                        start_repair);
}

void FaultInjector::run_acceptance_test(ActiveFault& active) {
  schedule_next(active, config_.acceptance_test, [this, &active] {
    if (active.random.uniform() < config_.acceptance_failure) return repair(active);
    return_to_service(active);
  });
}

/// The node whose NIC the link belongs to. Invalid for a link between switches.
NodeId FaultInjector::node_of(LinkId link) const {
  if (link.index() >= context_.inputs.topology->nics()) return {};
  const Pool& pool =
      *(std::ranges::upper_bound(context_.inputs.layout.pools(), link.value(), {}, &Pool::first_nic) - 1);
  return NodeId(pool.first_node + (link.value() - pool.first_nic) / pool.node.nic_count());
}

void FaultInjector::change_links(ActiveFault& active, int sign) {
  for (const LinkId link : active.fault.links) {
    std::vector<const ActiveFault*>& faults = on_links_[link];
    if (sign > 0) faults.push_back(&active);
    if (sign < 0) std::erase(faults, &active);
    if (faults.empty()) on_links_.erase(link);
  }
  update_links(active.fault.links);
}

void FaultInjector::update_links(std::span<const LinkId> links) {
  if (context_.network == nullptr || links.empty()) return;
  for (const LinkId link : links) {
    LinkState state;
    const auto found = on_links_.find(link);
    for (const ActiveFault* active : found == on_links_.end() ? std::span<const ActiveFault*>() : found->second) {
      state.speed = std::min(state.speed, active->fault.kind == Kind::kLinkDown ? 0 : active->fault.speed);
      state.avoided = state.avoided || active->avoided;
    }
    context_.network->links().set_state(link, state);
  }
  context_.network->reroute(links);
}

/// Nodes that lose a NIC take no new jobs. Their jobs run on for as long as they can do without it.
void FaultInjector::fail_links(ActiveFault& active) {
  Fault& fault = active.fault;
  const Duration length = fault.length.value_or(config_.link_repair);
  for (const LinkId link : fault.links) {
    const NodeId node = node_of(link);
    if (!node.valid() || (!fault.units.empty() && fault.units.back().node == node)) continue;
    active.closures.push_back(jobs_.scheduler().close(fault.units.emplace_back(node), now() + length));
  }
  change_links(active, 1);
  if (context_.network != nullptr) {
    active.converge
        .emplace(context_.events, Stage::kFault,
                 [this, &active] {
                   active.avoided = true;
                   update_links(active.fault.links);
                 })
        .set(now() + context_.network->convergence());
  }
  schedule_next(active, length, [this, &active] {
    change_links(active, -1);
    end(active);
  });
}

void FaultInjector::time_out(JobId job, LinkId under_storage) {
  const Execution& stalled = jobs_.execution(job);
  std::size_t cause = 0;
  bool is_permanent = false;
  std::vector<NodeId> broken;
  for (const auto& [record, active] : active_) {
    const std::vector<LinkId>& links = active.fault.links;
    if (active.fault.kind != Kind::kLinkDown ||
        (!stalled.crosses(links) && std::ranges::count(links, under_storage) == 0))
      continue;
    cause = record;
    is_permanent = active.fault.length == kNever;
    for (const Unit& unit : active.fault.units) {
      if (stalled.allocation().touches({&unit, 1})) broken.push_back(unit.node);
    }
  }
  jobs_.interrupt({&job, 1}, broken, cause, is_permanent);
}

void FaultInjector::check_all() {
  std::vector<std::size_t> suspects;
  for (const auto& [record, active] : active_) {
    if (is_slowdown(active.fault)) suspects.push_back(record);
  }
  jobs_.check_all_until(now() + config_.checks.length);
  check(std::move(suspects));
  next_check_.set(now() + std::min(kNever, *config_.checks.every));
}

void FaultInjector::check_job(JobId job) {
  Execution& slow = jobs_.execution(job);
  std::vector<std::size_t> suspects;
  for (const auto& [record, active] : active_) {
    const Fault& fault = active.fault;
    if (!is_slowdown(fault)) continue;
    if (fault.links.empty() ? slow.allocation().touches(fault.units) : slow.crosses(fault.links))
      suspects.push_back(record);
  }
  slow.check_until(now() + config_.checks.length);
  check(std::move(suspects));
}

void FaultInjector::check(std::vector<std::size_t> suspects) {
  ++outcome_.health_checks;
  // All checks have the same length, so they end in the order in which they were added.
  checks_
      .emplace_back(context_.events, Stage::kFault,
                    [this, records = std::move(suspects)] {
                      checks_.pop_front();
                      for (const std::size_t record : records) {
                        const auto found = active_.find(record);
                        if (found == active_.end() || !is_slowdown(found->second.fault)) continue;
                        if (found->second.random.uniform() >= config_.checks.miss) detect(found->second);
                      }
                    })
      .set(now() + config_.checks.length);
}

/// A health check has found a slow component, which now goes to repair. For a NIC's link, the whole node does.
void FaultInjector::detect(ActiveFault& active) {
  Fault& fault = active.fault;
  outcome_.faults[active.record].found = now();
  for (const Unit& unit : fault.units) jobs_.slow_down(unit.node, fault.speed, -1);
  change_links(active, -1);
  fault.length.reset();
  if (const NodeId node = fault.links.size() == 1 ? node_of(fault.links.front()) : NodeId(); node.valid())
    fault.units = {{node}};
  fault.kind = fault.units.empty() ? Kind::kLinkDown : Kind::kHardware;
  active.avoided = true;  // Traffic is moved off a link before it is unplugged.
  active.next.reset();
  inject(active);
}

}  // namespace tenantsim
