// Every GPU sends the same amount to every other: directly through its own NIC, or inside the node.

#include <algorithm>

#include "models/collectives/pattern.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

Transfer plan_all_to_all(const RankGroup& group, double bytes) {
  Transfer transfer{.sender_bytes = bytes, .lockstep = true};
  std::size_t ranks = 0;
  for (const std::vector<EndpointId>& gpus : group.nodes) ranks += gpus.size();
  // The busiest GPUs are on the node with the fewest, since they have the most peers elsewhere.
  const auto [fewest, most] = std::ranges::minmax_element(group.nodes, {}, &std::vector<EndpointId>::size);
  const double bytes_per_peer = bytes / static_cast<double>(ranks - fewest->size());
  for (int stripe = 0; stripe < group.nics_per_gpu; ++stripe) {
    int node = 0;
    for (const std::vector<EndpointId>& gpus : group.nodes) {
      for (const EndpointId nic : gpus) {
        transfer.mesh.members.push_back(
            {EndpointId(nic.value() + stripe), node, stripe, bytes_per_peer / group.nics_per_gpu});
      }
      ++node;
    }
  }
  transfer.least_s = group.inside_s(bytes_per_peer * static_cast<double>(most->size() - 1));
  return transfer;
}

const Registry<Pattern>::Add kAllToAll({"all-to-all", "every GPU sends equally to every other", plan_all_to_all});

}  // namespace
}  // namespace tenantsim
