#include "topologies/switch_graph.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/connected_components.hpp>

namespace tenantsim {

/// Parallel links are one edge here: they change no distance and no component.
struct SwitchGraph::Graph {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> edges;
};

SwitchGraph::SwitchGraph(const Topology& topology, int top_tier, const std::vector<bool>& down)
    : graph_(std::make_unique<Graph>()) {
  graph_->edges = decltype(Graph::edges)(topology.switches());
  std::vector<VertexId> last_lower(topology.switches());
  for (std::size_t i = 0; i < topology.links().size(); ++i) {
    const Link& link = topology.links()[i];
    if (!down.empty() && down[i]) continue;
    if (!topology.between_switches(link) || topology[link.upper].tier > top_tier) continue;
    if (std::exchange(last_lower[link.upper.index()], link.lower) == link.lower) continue;
    boost::add_edge(link.lower.index(), link.upper.index(), graph_->edges);
  }
}

SwitchGraph::~SwitchGraph() = default;

std::vector<std::uint8_t> SwitchGraph::distances_to(VertexId target) const {
  std::vector<std::uint8_t> distances(boost::num_vertices(graph_->edges), kUnreachable);
  std::vector<boost::default_color_type> colours(distances.size());
  distances[target.index()] = 0;
  boost::breadth_first_search(
      graph_->edges, target.index(),
      boost::visitor(boost::make_bfs_visitor(boost::record_distances(distances.data(), boost::on_tree_edge())))
          .color_map(colours.data()));
  return distances;
}

std::vector<int> SwitchGraph::components() const {
  std::vector<int> numbers(boost::num_vertices(graph_->edges));
  std::vector<boost::default_color_type> colours(numbers.size());
  boost::connected_components(graph_->edges, numbers.data(), boost::color_map(colours.data()));
  return numbers;
}

}  // namespace tenantsim
