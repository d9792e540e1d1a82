#include "models/workload/serving/caches.hpp"

#include <vector>

namespace tenantsim {
namespace {

/// The ports of a replica's GPUs, in their order.
struct Ports {
  std::vector<EndpointId> ids;
  std::vector<int> domains;
};

Ports ports_of(const Allocation& replica, const Layout& layout) {
  Ports ports;
  replica.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
    const Pool& pool = layout.pool_at(holding.node);
    for (const Device& device : devices) pool.add_ports_of(holding.node, device.gpu, ports.ids);
    ports.domains.resize(ports.ids.size(), pool.first_node + pool.domain_of(holding.node));
  });
  return ports;
}

}  // namespace

Transfer cache_transfer(std::span<const Allocation* const> replicas, const Layout& layout, Bytes kv_cache,
                        std::uint64_t key) {
  Transfer transfer{.key = key, .lockstep = true};
  for (std::size_t i = 0; i < replicas.size(); ++i) {
    const Ports from = ports_of(*replicas[i], layout);
    const Ports to = ports_of(*replicas[(i + 1) % replicas.size()], layout);
    const double bytes = kv_cache.value() / static_cast<double>(from.ids.size());
    for (std::size_t port = 0; port < from.ids.size(); ++port) {
      if (from.domains[port] == to.domains[port]) continue;  // They share NVLink.
      transfer.sender_bytes = kv_cache.value() / static_cast<double>(replicas[i]->devices.size());
      transfer.flows.push_back({from.ids[port], to.ids[port], bytes});
    }
  }
  return transfer;
}

}  // namespace tenantsim
