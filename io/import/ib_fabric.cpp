#include "io/import/ib_fabric.hpp"

#include <fmt/core.h>

#include "io/import/components.hpp"
#include "sim/ids.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using Adapter = IbFabric::Adapter;
using IbHosts = std::vector<Named<std::vector<Adapter>>>;

class IbHostFinder {
 public:
  IbHostFinder(const IbFabric& fabric, Site& site) : fabric_(fabric), site_(site) {}

  Graph graph() {
    IbHosts hosts = gather_hosts();
    keep_compute_nodes(hosts);
    Graph graph;
    for (const auto& [name, adapters] : hosts) {
      for (const Adapter& nic : adapters) graph.plug(name, {}, {-1, graph.switch_named(label(nic.leaf)), nic.rate});
    }
    std::vector<Graph::Cable> wires = fabric_.wires;
    for (Graph::Cable& wire : wires) {
      if (before(wire.to, wire.from)) std::swap(wire.from, wire.to);
    }
    stable_sort_indirect(wires, [&](const Graph::Cable& a, const Graph::Cable& b) {
      return a.from != b.from ? before(a.from, b.from) : before(a.to, b.to);
    });
    for (const Graph::Cable& wire : wires)
      graph.join({graph.switch_named(label(wire.from)), graph.switch_named(label(wire.to)), wire.rate});
    return graph;
  }

 private:
  const std::string& label(int number) const { return fabric_.switches[to_index(number)]; }
  bool before(int a, int b) const { return naturally_before(label(a), label(b)); }
  void assume(const std::string& what) { site_.assumed.push_back(fmt::format("{}: {}", fabric_.file, what)); }

  /// Groups adapters by host name. Leaves that share a named host form a group, and unnamed adapters on the same port
  /// number of a group's leaves are assumed to be one host.
  IbHosts gather_hosts() {
    std::set<std::pair<std::string, std::string>> seen;
    std::set<std::string> ambiguous{""};
    for (const Adapter& nic : fabric_.adapters) {
      if (!seen.emplace(nic.host, nic.device).second) ambiguous.insert(nic.host);
    }
    std::map<std::string, std::vector<Adapter>> named;
    std::vector<VertexPair> leaves_of_one_host;
    for (const Adapter& nic : fabric_.adapters) {
      if (ambiguous.contains(nic.host)) continue;
      named[nic.host].push_back(nic);
      leaves_of_one_host.emplace_back(to_index(named[nic.host].front().leaf), to_index(nic.leaf));
    }
    const std::vector<std::size_t> leaf_groups = component_representatives(fabric_.switches.size(), leaves_of_one_host);
    std::map<std::pair<std::size_t, std::string>, std::vector<Adapter>> unnamed;
    int count = 0;
    for (Adapter nic : fabric_.adapters) {
      if (!ambiguous.contains(nic.host)) continue;
      nic.device = label(nic.leaf);
      unnamed[{leaf_groups[to_index(nic.leaf)], nic.port}].push_back(nic);
      ++count;
    }
    if (count > 0) {
      assume(
          fmt::format("the host name is missing for {}. Those on the same port number of neighbouring leaves are "
                      "assumed to be one node, which makes {} in all.",
                      counted(count, "adapter"), unnamed.size()));
    }
    IbHosts hosts;
    for (auto& [name, adapters] : named) hosts.push_back({name, std::move(adapters)});
    for (auto& [place, adapters] : unnamed)
      hosts.push_back({fmt::format("unnamed-{}", hosts.size() - named.size()), std::move(adapters)});
    for (auto& [name, adapters] : hosts) stable_sort_indirect(adapters, naturally_before, &Adapter::device);
    stable_sort_indirect(hosts, [&](const auto& a, const auto& b) {
      const int leaf = a.value.front().leaf;
      const int other = b.value.front().leaf;
      return leaf != other ? before(leaf, other) : naturally_before(a.name, b.name);
    });
    return hosts;
  }

  /// Adds the missing adapters: on the leaves where `sibling`, a complete node, has them, or else on the leaf of the
  /// last adapter.
  static void add_missing_adapters(std::vector<Adapter>& adapters, std::size_t width,
                                   const std::vector<Adapter>* sibling) {
    for (std::size_t k = 0; sibling != nullptr && k < width && adapters.size() < width; ++k) {
      if (std::ranges::count(adapters, (*sibling)[k].leaf, &Adapter::leaf) > 0) continue;
      adapters.insert(adapters.begin() + static_cast<std::ptrdiff_t>(std::min(k, adapters.size())), (*sibling)[k]);
    }
    adapters.resize(width, Adapter(adapters.back()));
  }

  /// An adapter count defines a node type if a quarter of the hosts have it, or if it is at least the most common
  /// count. A host with over half of a type's adapters is a node with links down. Other hosts are storage or management
  /// servers, and are dropped.
  void keep_compute_nodes(IbHosts& hosts) {
    std::map<std::size_t, std::size_t> widths;
    for (const auto& [name, adapters] : hosts) ++widths[adapters.size()];
    const std::size_t usual =
        std::ranges::max_element(widths, {}, [](const auto& w) { return std::pair(w.second, w.first); })->first;
    std::erase_if(widths, [&](const auto& w) { return w.first < usual && 4 * w.second < hosts.size(); });
    std::map<std::pair<int, std::size_t>, std::vector<Adapter>> complete_nodes;
    for (const auto& [name, adapters] : hosts) {
      for (const Adapter& nic : adapters) complete_nodes.try_emplace({nic.leaf, adapters.size()}, adapters);
    }
    std::vector<std::string> completed;
    std::vector<std::string> servers;
    for (auto& [name, adapters] : hosts) {
      const std::size_t width = widths.lower_bound(adapters.size())->first;
      if (width == adapters.size()) continue;
      const bool is_server = 2 * adapters.size() <= width;
      (is_server ? servers : completed).push_back(name);
      const auto sibling = complete_nodes.find({adapters.front().leaf, width});
      add_missing_adapters(adapters, is_server ? adapters.size() : width,
                           sibling == complete_nodes.end() ? nullptr : &sibling->second);
      if (is_server) adapters.clear();
    }
    std::erase_if(hosts, [](const auto& host) { return host.value.empty(); });
    if (!completed.empty()) {
      assume(
          fmt::format("adapters are missing from {}, as when a cable or a leaf switch is down. They are added back, on "
                      "the leaves that the neighbouring nodes use: {}.",
                      counted(std::ssize(completed), "node"), abbreviated_list(completed)));
    }
    if (!servers.empty()) {
      site_.left_out.push_back(
          {fmt::format("{}: {} with few adapters, assumed to be for storage or management: {}.", fabric_.file,
                       counted(std::ssize(servers), "host"), abbreviated_list(servers))});
    }
  }

  const IbFabric& fabric_;
  Site& site_;
};

}  // namespace

Graph graph_of(const IbFabric& fabric, Site& site) { return IbHostFinder(fabric, site).graph(); }

}  // namespace tenantsim
