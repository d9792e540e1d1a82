#include "models/cluster/cluster.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace tenantsim {
namespace {

template <class Values>
auto of_node(Values& by_gpu, const Layout& layout, NodeId node) {
  return std::span(by_gpu).subspan(static_cast<std::size_t>(layout.first_gpu_of(node)),
                                   static_cast<std::size_t>(layout.pool_at(node).node.gpus));
}

}  // namespace

std::vector<NodeShare> Allocation::shares() const {
  std::vector<NodeShare> all;
  all.reserve(holdings.size());
  for (const Holding& holding : holdings) all.push_back({holding.node, holding.gpus});
  std::ranges::sort(all);
  return all;
}

bool Allocation::touches(std::span<const Unit> units) const {
  bool found = false;
  for_each_node([&](const Holding& holding, std::span<const Device> held) {
    if (holding.node < units.front().node || holding.node > units.back().node) return;
    for (const Unit& unit : std::ranges::equal_range(units, holding.node, {}, &Unit::node)) {
      found = found || !unit.gpu || std::ranges::count(held, *unit.gpu, &Device::gpu) > 0;
    }
  });
  return found;
}

Cluster::Cluster(const Layout& layout, IsolationRules isolation)
    : layout_(layout),
      all_free_(layout.gpus()),
      closed_idle_(layout.pools().size()),
      held_slices_(static_cast<std::size_t>(layout.gpus())),
      hosts_(static_cast<std::size_t>(layout.nodes())),
      isolation_(std::move(isolation)) {
  for (const Pool& pool : layout.pools()) free_.emplace_back(pool);
}

Holding Cluster::holding_of(NodeId node, int gpus, GpuPart part, const HostRequest& host) const {
  return {node, gpus, HostUse::of(host, layout_.pool_at(node).node, gpus, part ? part.fraction() : 1)};
}

Allocation Cluster::choose(std::span<const NodeShare> shares, TenantId tenant, GpuPart part,
                           const HostRequest& host) const {
  Allocation allocation{.tenant = tenant, .part = part};
  allocation.holdings.reserve(shares.size());
  allocation.devices.reserve(shares.size() * static_cast<std::size_t>(shares.front().gpus));
  for (const NodeShare& share : shares) {
    if (free_nodes(layout_.pool_of(share.node)).free_gpus(share.node) < share.gpus) {
      throw std::logic_error("a GPU was allocated twice");
    }
    const auto first = static_cast<std::size_t>(layout_.first_gpu_of(share.node));
    int wanted = share.gpus;
    for (std::size_t gpu = 0; wanted > 0; ++gpu) {
      if (held_slices_[first + gpu] != 0 || is_closed(first + gpu)) continue;
      allocation.devices.push_back({static_cast<std::int16_t>(gpu)});
      --wanted;
    }
    allocation.holdings.push_back(holding_of(share.node, share.gpus, part, host));
  }
  if (part.is_mig()) allocation.devices.front().slices = *place_instance(part, 0);
  return allocation;
}

std::optional<Allocation> Cluster::choose_shared(PoolId pool, TenantId tenant, GpuPart part,
                                                 const std::function<bool(NodeId)>& allowed,
                                                 const HostRequest& host) const {
  const Pool& in = layout_[pool];
  std::optional<Allocation> best;
  int fullest = 0;
  for (auto at = shared_.lower_bound(in.first_gpu); at != shared_.end() && in.contains(at->second.node); ++at) {
    const auto& [number, gpu] = *at;
    const auto index = static_cast<std::size_t>(number);
    if (gpu.used <= fullest || gpu.used + part.size > GpuPart::kWhole || gpu.mig != part.is_mig()) continue;
    if (is_closed(index) || isolation_.bars(tenant, gpu.occupants, Isolation::kGpu) || !allowed(gpu.node)) continue;
    if (!host_has_room(gpu.node, 1, part, host)) continue;
    const std::optional<std::uint8_t> slices = gpu.mig ? place_instance(part, held_slices_[index]) : Device::kWhole;
    if (!slices) continue;
    const Device device{static_cast<std::int16_t>(number - layout_.first_gpu_of(gpu.node)), *slices};
    best = {{holding_of(gpu.node, 1, part, host)}, {device}, tenant, part};
    fullest = gpu.used;
  }
  return best;
}

bool Cluster::change_part(const Allocation& allocation, int sign) {
  const NodeId node = allocation.holdings.front().node;
  const int number = layout_.first_gpu_of(node) + allocation.devices.front().gpu;
  const auto [entry, opened] = shared_.try_emplace(number, SharedGpu{node, allocation.part.is_mig()});
  entry->second.occupants.change(allocation.tenant, sign);
  entry->second.used += sign * allocation.part.size;
  const bool emptied = entry->second.used == 0;
  if (emptied) shared_.erase(entry);
  if (allocation.part.is_mig() || opened || emptied) {
    held_slices_[static_cast<std::size_t>(number)] ^= allocation.devices.front().slices;
  }
  return opened || emptied;
}

void Cluster::change(const Allocation& allocation, int sign) {
  allocation.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
    isolation_.change(holding.node, allocation.tenant, sign);
    hosts_[holding.node.index()].add(holding.host, sign);
    if (allocation.part && !change_part(allocation, sign)) return;
    const auto first = static_cast<std::size_t>(layout_.first_gpu_of(holding.node));
    int closed = 0;
    for (const Device& device : devices) {
      const std::size_t gpu = first + static_cast<std::size_t>(device.gpu);
      if (!allocation.part) held_slices_[gpu] ^= Device::kWhole;
      closed += is_closed(gpu) ? 1 : 0;
    }
    count(holding.node, -sign * (holding.gpus - closed), -sign * closed);
  });
}

void Cluster::change_closures(Unit unit, int sign) {
  closures_.resize(held_slices_.size());
  const int idle_before = closed_idle(unit.node);
  std::span<std::int32_t> counts = of_node(closures_, layout_, unit.node);
  if (unit.gpu) counts = counts.subspan(static_cast<std::size_t>(*unit.gpu), 1);
  for (std::int32_t& times : counts) times += sign;
  const int more = closed_idle(unit.node) - idle_before;
  count(unit.node, -more, more);
}

void Cluster::count(NodeId node, int free, int closed_idle) {
  const PoolId pool = layout_.pool_of(node);
  free_[pool.index()].change(node, free);
  closed_idle_[pool.index()] += closed_idle;
  all_free_ += free;
  all_closed_idle_ += closed_idle;
}

int Cluster::closures(NodeId node) const {
  return any_closed() ? std::ranges::max(of_node(closures_, layout_, node)) : 0;
}

int Cluster::closed_idle(NodeId node) const {
  if (!any_closed()) return 0;
  const auto held = of_node(held_slices_, layout_, node);
  const auto closed = of_node(closures_, layout_, node);
  int idle = 0;
  for (std::size_t gpu = 0; gpu < held.size(); ++gpu) idle += held[gpu] == 0 && closed[gpu] > 0 ? 1 : 0;
  return idle;
}

}  // namespace tenantsim
