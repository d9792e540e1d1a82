#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "topologies/topology.hpp"

namespace tenantsim {

/// The switches and the links between them, for graph algorithms. It keeps Boost.Graph out of headers.
class SwitchGraph {
 public:
  static constexpr std::uint8_t kUnreachable = UINT8_MAX;

  /// Leaves out the links to switches above `top_tier`, and those that are `down`.
  explicit SwitchGraph(const Topology& topology, int top_tier = kCoreTier, const std::vector<bool>& down = {});
  SwitchGraph(const SwitchGraph&) = delete;
  SwitchGraph& operator=(const SwitchGraph&) = delete;
  ~SwitchGraph();

  /// For each switch, the links on a shortest path from it to `target`.
  std::vector<std::uint8_t> distances_to(VertexId target) const;

  /// For each switch, the number of its connected component.
  std::vector<int> components() const;

 private:
  struct Graph;
  std::unique_ptr<Graph> graph_;
};

}  // namespace tenantsim
