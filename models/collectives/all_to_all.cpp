// Every GPU sends the same amount to every other: directly through its own NIC, or inside the node.

#include <algorithm>
#include <map>

#include "models/collectives/pattern.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

Transfer plan_all_to_all(const RankGroup& group, double bytes) {
  std::size_t ranks = 0;
  std::map<int, std::size_t> in_domain;
  for (std::size_t node = 0; node < group.nodes.size(); ++node) {
    ranks += group.nodes[node].size();
    in_domain[group.domain_of(node)] += group.nodes[node].size();
  }
  // The busiest GPUs are on the node with the fewest, since they have the most peers elsewhere.
  const std::size_t peers = ranks - std::ranges::min_element(group.nodes, {}, &std::vector<EndpointId>::size)->size();
  const double bytes_per_peer = bytes / static_cast<double>(peers);
  const auto [fewest, most] = std::ranges::minmax_element(in_domain, {}, [](const auto& each) { return each.second; });
  const double on_fabric = static_cast<double>(ranks - fewest->second) / static_cast<double>(peers);
  Transfer transfer{.sender_bytes = bytes * on_fabric, .lockstep = true};
  for (int stripe = 0; stripe < group.nics_per_gpu; ++stripe) {
    for (std::size_t node = 0; node < group.nodes.size(); ++node) {
      for (const EndpointId nic : group.nodes[node]) {
        transfer.mesh.members.push_back(
            {EndpointId(nic.value() + stripe), group.domain_of(node), stripe, bytes_per_peer / group.nics_per_gpu});
      }
    }
  }
  transfer.least_s = group.inside_s(bytes_per_peer * static_cast<double>(most->second - 1));
  return transfer;
}

const Registry<Pattern>::Add kAllToAll({"all-to-all", "every GPU sends equally to every other", plan_all_to_all});

}  // namespace
}  // namespace tenantsim
