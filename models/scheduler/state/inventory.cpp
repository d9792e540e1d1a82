#include "models/scheduler/state/inventory.hpp"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

FreeNodes nodes_open_to_tenant(const FreeNodes& nodes, const IsolationRules& isolation, TenantId tenant) {
  if (!isolation.any()) return nodes;
  return nodes.only([&](NodeId node) { return !isolation.bars(tenant, node); });
}

}  // namespace

Inventory::Inventory(const SchedulerSetup& setup)
    : layout_(setup.layout),
      cluster_(layout_, IsolationRules(setup.isolation, layout_.nodes(), setup.localities)),
      free_gpus_(layout_.pools().size()),
      pinned_(setup.pinned) {
  for (const Pool& pool : layout_.pools()) {
    for (const NodeId spare : pool.first_spares()) cluster_.close({spares_.emplace_back(spare)});
  }
  for (const auto& [name, service] : setup.services) {
    try {
      place_service(service, setup.tenant_named(service.tenant));
    } catch (const ValueError& error) {
      throw SettingError("services." + name, error.what());
    }
  }
  std::ranges::sort(pinned_);
  service_isolation_ = cluster_.isolation_rules();
  recount();
  for (std::size_t pool = 0; pool < free_gpus_.size(); ++pool) capacity_.push_back(free_nodes(PoolId(pool)));
}

void Inventory::place_service(const ServiceConfig& service, TenantId tenant) {
  const std::unique_ptr<Placement> pack = Registry<PlacementKind>::get("pack").make();
  const PoolId pool = layout_.pool_or_first(service.pool);
  std::vector<Allocation>& replicas = services_.emplace_back();
  while (std::ssize(replicas) < service.replicas) {
    const FreeNodes nodes = nodes_open_to_tenant(free_nodes(pool), cluster_.isolation_rules(), tenant);
    if (!nodes.fits(service.gpus)) throw ValueError("its pool has no room for it. Give it fewer replicas or GPUs.");
    const bool by_racks = nodes.has_racks() && service.gpus > nodes.gpus_per_node();
    const std::vector<NodeShare> shares = by_racks ? place_in_racks(nodes, {service.gpus, {.even = true}}, 1)
                                                   : pack->place({{.gpus = service.gpus}}, {nodes});
    cluster_.hold(replicas.emplace_back(cluster_.choose(shares, tenant)));
    for (const Holding& holding : replicas.back().holdings) {
      pinned_.push_back(holding.node);
      service_hosts_[holding.node].add(holding.host, 1);
    }
  }
}

std::optional<FreeNodes> Inventory::capacity_under_isolation(PoolId pool, TenantId tenant) const {
  if (!service_isolation_.any()) return std::nullopt;
  return nodes_open_to_tenant(capacity_[pool.index()], service_isolation_, tenant);
}

FreeNodes Inventory::free_once_repaired(PoolId pool) const {
  const FreeNodes& free = free_nodes(pool);
  FreeNodes repaired = free;
  for (const auto& [closure, unit] : closures_) {
    const NodeId node = unit.node;
    if (!layout_[pool].contains(node) || is_spare(node)) continue;
    repaired.change(node, free.free_gpus(node) + cluster_.closed_idle(node) - repaired.free_gpus(node));
  }
  return repaired;
}

FreeNodes Inventory::ever_free_for(const Job& job, PoolId pool, const NodeBits* partition) const {
  const NodeConfig& config = layout_[pool].node;
  FreeNodes nodes = nodes_open_to_tenant(capacity_[pool.index()], service_isolation_, job.tenant);
  if (partition == nullptr && job.route) partition = &job.route->nodes;
  if (partition != nullptr) nodes = nodes.only([&](NodeId node) { return (*partition)[node.index()]; });
  for (const auto& [node, host] : service_hosts_) {
    while (layout_[pool].contains(node) && nodes.free_gpus(node) > 0 &&
           !host.has_room_for(HostUse::of(job.host, config, std::min(job.gpus, nodes.free_gpus(node))), config)) {
      nodes.change(node, -1);
    }
  }
  return nodes;
}

bool Inventory::can_ever_hold(const Job& job, PoolId pool, const NodeBits* partition) const {
  const FreeNodes nodes = ever_free_for(job, pool, partition);
  return job.gpus == 0 ? layout_[pool].nodes - nodes.count_with(0) >= std::ssize(job.shape) : job.fits(nodes);
}

std::optional<std::string> Inventory::refusal(const Job& job, PoolId pool) const {
  const Pool& in = layout_[pool];
  const FreeNodes& nodes = capacity_[pool.index()];
  if (job.gpus > in.gpus()) return fmt::format("needs {} GPUs, and the pool {} has {}", job.gpus, in.name, in.gpus());
  if (job.route && !job.route->is_under_slurm() && !job.route->nodes[to_index(in.first_node)])
    return fmt::format("has steps that the GPUs of the pool {} cannot run", in.name);
  if (!job.fits(nodes)) {
    if (!job.pins.empty()) return "needs more GPUs on one of its nodes than are ever free";
    return fmt::format("needs {} GPUs{}, which the pool {} does not have beside its services{}", job.gpus,
                       job.shape.empty() ? "" : fmt::format(" on {} nodes", job.shape.size()), in.name,
                       cluster_.any_closed() ? ", spares and lost nodes" : "");
  }
  int most = job.shape.empty() ? std::min(job.gpus, in.node.gpus) : job.shape.front();
  if (!job.pins.empty()) most = job.pins.front().gpus;
  if (!HostUse().has_room_for(HostUse::of(job.host, in.node, most), in.node))
    return fmt::format("needs more CPUs or memory on a node than those of the pool {} have", in.name);
  if (const std::optional<FreeNodes> open = capacity_under_isolation(pool, job.tenant); open && !job.fits(*open)) {
    return "needs nodes that isolation closes to it, since other tenants' services are there";
  }
  if (!service_hosts_.empty() && (job.host.is_stated() || job.route) && !can_ever_hold(job, pool))
    return "needs more nodes of its kind than the services leave it";
  return std::nullopt;
}

bool Inventory::is_spare(NodeId node) const { return std::ranges::count(spares_, node) > 0; }

ClosureId Inventory::close(Unit unit, Time expected_back) {
  cluster_.close(unit);
  recount();
  if (expected_back >= kNever) {
    FreeNodes& nodes = capacity_[layout_.pool_of(unit.node).index()];
    nodes.change(unit.node, -std::min(unit.gpu ? 1 : kMaxDevices, nodes.free_gpus(unit.node)));
  }
  return closures_.emplace(ClosureId(expected_back, ++closures_made_), unit).first->first;
}

void Inventory::reopen(ClosureId closure) {
  cluster_.open(closures_.extract(closure).mapped());
  recount();
}

NodeId Inventory::replace_with_spare(NodeId broken, const std::function<bool(NodeId)>& suits) {
  const PoolId pool = layout_.pool_of(broken);
  const Pool& in = layout_[pool];
  const auto found = std::ranges::find_if(spares_, [&](NodeId node) {
    return in.contains(node) && (!in.node.has_racks() || in.domain_of(node) == in.domain_of(broken)) &&
           is_ready(node) && suits(node);
  });
  if (found == spares_.end() || !cluster_.is_empty(broken) || is_spare(broken) ||
      std::ranges::binary_search(pinned_, broken)) {
    return {};
  }
  const NodeId spare = std::exchange(*found, broken);
  cluster_.open({spare});
  cluster_.close({broken});
  recount();
  FreeNodes& nodes = capacity_[pool.index()];
  nodes.change(broken, -nodes.free_gpus(broken));
  nodes.change(spare, nodes.gpus_per_node());
  return spare;
}

void Inventory::recount() {
  for (std::size_t pool = 0; pool < free_gpus_.size(); ++pool) free_gpus_[pool] = free_nodes(PoolId(pool)).total();
  ready_spare_gpus_ = 0;
  for (const NodeId spare : spares_) ready_spare_gpus_ += is_ready(spare) ? layout_.pool_at(spare).node.gpus : 0;
}

}  // namespace tenantsim
