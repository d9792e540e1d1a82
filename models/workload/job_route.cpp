#include "models/workload/job_route.hpp"

#include <utility>

namespace tenantsim {

std::shared_ptr<const JobRoute> route_without(const JobRoute* route, std::span<const PoolId> closed,
                                              const Layout& layout, int number) {
  JobRoute narrowed = route != nullptr ? *route : JobRoute{.nodes = ~NodeBits(to_index(layout.nodes()))};
  for (const PoolId pool : closed)
    narrowed.nodes.reset(to_index(layout[pool].first_node), to_index(layout[pool].nodes));
  narrowed.number = number;
  return std::make_shared<const JobRoute>(std::move(narrowed));
}

}  // namespace tenantsim
