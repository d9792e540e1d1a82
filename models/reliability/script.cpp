#include "models/reliability/script.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include <fmt/core.h>

#include "models/cluster/node_names.hpp"
#include "sim/error.hpp"
#include "sim/random.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::string key_of_event(const FaultsConfig& config, const FaultEvent& event) {
  return fmt::format("faults.events.{}", &event - config.events.data());
}

void check_number(const std::string& key, std::string_view name, int number, int count) {
  if (number < count) return;
  throw SettingError(fmt::format("{}.{}", key, name),
                     fmt::format("there is no {} {}. {}", name, number,
                                 count > 0 ? fmt::format("Write 0 to {}.", count - 1) : "The topology has none."));
}

std::vector<VertexId> places_of(const FaultEvent& event, const std::string& key, const Topology& topology) {
  constexpr std::array<std::string_view, 4> kKeys{"nic", "leaf", "spine", "core"};
  const std::array numbers{event.nic, event.leaf, event.spine, event.core};
  std::vector<VertexId> places;
  for (int tier = kEndpointTier; tier <= kCoreTier; ++tier) {
    const std::optional<int> number = numbers[static_cast<std::size_t>(tier)];
    if (!number) continue;
    const std::string_view name = kKeys[static_cast<std::size_t>(tier)];
    check_number(key, name, *number, tier == kEndpointTier ? static_cast<int>(topology.nics()) : topology.count(tier));
    places.push_back(topology.vertex(tier, *number));
  }
  if (places.size() > 2) {
    throw SettingError(key, "give one of nic, leaf, spine and core, or two for the link between them.");
  }
  return places;
}

LinkFault locate(const FaultEvent& event, const std::string& key, const Topology& topology) {
  using enum LinkFault::Kind;
  const std::map<std::string_view, LinkFault::Kind> kinds{
      {"down", kDown}, {"hardware", kDown},   {"degrade", kDegrade}, {"slow", kDegrade},
      {"flap", kFlap}, {"corrupt", kCorrupt}, {"storm", kStorm}};
  if (event.targets_nodes() || event.gpu)
    throw SettingError(key, "the event names both nodes and links. Make it two events.");
  if (!kinds.contains(event.kind)) {
    throw SettingError(
        key + ".kind",
        fmt::format("the kind {} does not apply to links. Write down or degrade, or name a node.", event.kind));
  }
  LinkFault fault{.kind = kinds.at(event.kind),
                  .from = event.at.time,
                  .until = event.length ? std::min(kNever, event.at.time + *event.length) : kNever,
                  .speed = event.speed,
                  .loss = event.loss,
                  .period = event.period};
  const std::vector<VertexId> places = places_of(event, key, topology);
  if (fault.kind == LinkFault::Kind::kStorm && !event.nic) {
    throw SettingError(key + ".kind", "a storm comes from a NIC. Give `nic`.");
  }
  fault.links = links_at(topology, places.front());
  std::erase_if(fault.links,
                [&](LinkId id) { return topology[id].lower != places.back() && topology[id].upper != places.back(); });
  if (fault.links.empty()) {
    throw SettingError(key, fmt::format("no link joins {} and {}. Name two that are cabled to each other.",
                                        topology.name(places.front()), topology.name(places.back())));
  }
  if (places.size() == 2) fault.links.resize(1);
  return fault;
}

/// The fault as the flow model represents it, where a flapping link has half its rate. Nothing for a fault that only
/// packets simulate.
std::optional<Fault> flow_level_fault(const FaultEvent& event, const std::string& key, const Topology& topology) {
  using enum LinkFault::Kind;
  const LinkFault located = locate(event, key, topology);
  if (located.kind == kCorrupt || located.kind == kStorm) return std::nullopt;
  std::vector<std::string> names;
  for (const VertexId place : places_of(event, key, topology)) names.push_back(topology.name(place));
  return Fault{.kind = located.kind == kDown ? Fault::Kind::kLinkDown : Fault::Kind::kSlowLink,
               .place = join(names, " to "),
               .length = event.length.value_or(kNever),
               .links = located.links,
               .speed = located.kind == kFlap ? 0.5 : event.speed};
}

NodeId node_of_event(const NumberOrName& stated, const std::string& key, const Layout& layout) {
  if (stated.name.empty()) {
    check_number(key, "node", stated.number, layout.nodes());
    return NodeId(stated.number);
  }
  if (const NodeId node = NodeNames(layout).find(stated.name); node.valid()) return node;
  throw SettingError(key + ".node",
                     fmt::format("no node is called {}. Write its number or one of a pool's `names`, or list several "
                                 "under `nodes`.",
                                 quote(stated.name)));
}

void find_units(const FaultsConfig& config, const FaultEvent& event, const std::string& key, const Layout& layout,
                Fault& fault) {
  if ((event.node ? 1 : 0) + (event.rack ? 1 : 0) + (event.nodes.empty() ? 0 : 1) > 1) {
    throw SettingError(key, "the event names its nodes twice. Give one of node, nodes and rack.");
  }
  if (event.gpu && (!event.node || fault.kind != Fault::Kind::kHardware)) {
    throw SettingError(key + ".gpu",
                       "a GPU fault needs a `node`, and the kind hardware. Give those, or leave `gpu` out.");
  }
  if (event.node) {
    const NodeId node = node_of_event(*event.node, key, layout);
    if (event.gpu) check_number(key, "gpu", *event.gpu, layout.pool_at(node).node.gpus);
    fault.units = {{node, event.gpu}};
    fault.place = fmt::format("{}node {}", event.gpu ? fmt::format("GPU {} of ", *event.gpu) : "",
                              event.node->name.empty() ? std::to_string(node.value()) : event.node->name);
  } else if (event.rack) {
    const std::vector<int> bounds = rack_bounds(config, layout);
    check_number(key, "rack", *event.rack, static_cast<int>(bounds.size()) - 1);
    fault.units = nodes_of_rack(bounds, *event.rack);
    fault.place = fmt::format("rack {}", *event.rack);
  } else {
    const std::vector items = event.nodes.empty() ? std::vector{fmt::format("0-{}", layout.nodes() - 1)} : event.nodes;
    for (const NodeId node : NodeNames(layout).resolve(items, key + ".nodes")) fault.units.push_back({node});
    fault.place = "nodes " + join(items, ", ");
  }
}

Fault fault_of_nodes(const FaultsConfig& config, const FaultEvent& event, const std::string& key,
                     const Layout& layout) {
  using enum Fault::Kind;
  const std::map<std::string_view, Fault::Kind> kinds{
      {"down", kHardware},    {"hardware", kHardware},       {"software", kSoftware},         {"slow", kSlowNode},
      {"degrade", kSlowNode}, {"maintenance", kMaintenance}, {"control-plane", kControlPlane}};
  if (!kinds.contains(event.kind))
    throw SettingError(key, "this kind of fault applies to links. Give one of nic, leaf, spine and core.");
  Fault fault{.kind = kinds.at(event.kind), .length = event.length, .speed = event.speed};
  const bool is_window = fault.kind == kMaintenance || fault.kind == kControlPlane;
  if (is_window && !event.length) throw SettingError(key, "the event would never end. Give it `for`, such as 2h.");
  if (fault.kind == kControlPlane) {
    if (event.targets_nodes() || event.gpu)
      throw SettingError(key, "a control-plane fault affects the whole cluster. Name no node.");
    fault.place = "the control plane";
    return fault;
  }
  if (!is_window && !event.targets_nodes()) {
    throw SettingError(key,
                       "the event does not say what fails. Give one of node, nodes, rack, nic, leaf, spine and core, "
                       "or two of the last four for the link between them.");
  }
  if (fault.kind == kMaintenance) fault.notice = event.notice_in_run();
  find_units(config, event, key, layout, fault);
  return fault;
}

}  // namespace

int nodes_per_rack(const FaultsConfig& config, const Pool& pool) {
  constexpr int kAirCooledNodes = 4;
  return config.rack_nodes.value_or(pool.node.has_racks() ? pool.node.domain_nodes() : kAirCooledNodes);
}

std::vector<int> rack_bounds(const FaultsConfig& config, const Layout& layout) {
  std::vector<int> bounds;
  int next = 0;
  bool after_nvlink = false;
  for (const Pool& pool : layout.pools()) {
    // Other racks may hold the nodes of two pools.
    const bool is_nvlink = !config.rack_nodes && pool.node.has_racks();
    if (is_nvlink || after_nvlink) next = pool.first_node;
    for (; next < pool.first_node + pool.nodes; next += nodes_per_rack(config, pool)) bounds.push_back(next);
    after_nvlink = is_nvlink;
  }
  bounds.push_back(layout.nodes());
  return bounds;
}

std::vector<Unit> nodes_of_rack(std::span<const int> bounds, int rack) {
  std::vector<Unit> units;
  for (int node = bounds[to_index(rack)]; node < bounds[to_index(rack) + 1]; ++node) {
    units.push_back({NodeId(node)});
  }
  return units;
}

std::vector<LinkId> links_at(const Topology& topology, VertexId place) {
  std::vector<LinkId> links;
  for (std::size_t i = 0; i < topology.links().size(); ++i) {
    if (topology.links()[i].lower == place || topology.links()[i].upper == place) links.emplace_back(i);
  }
  return links;
}

std::vector<LinkFault> locate_faults(const FaultsConfig& config, const Topology& topology) {
  std::vector<LinkFault> faults;
  for (const FaultEvent& event : config.events) {
    if (event.targets_links() && event.is_in_run())
      faults.push_back(locate(event, key_of_event(config, event), topology));
  }
  return faults;
}

std::vector<Fault> script_faults(const FaultsConfig& config, const Layout& layout, const Topology* topology) {
  std::vector<Fault> faults;
  for (const FaultEvent& event : config.events) {
    const std::string key = key_of_event(config, event);
    std::optional<Fault> fault;
    if (!event.targets_links()) {
      fault = fault_of_nodes(config, event, key, layout);
    } else if (topology != nullptr) {
      fault = flow_level_fault(event, key, *topology);
    }
    // A smaller variant may have none of the nodes that the event names.
    if (!fault || !event.is_in_run() || (!event.nodes.empty() && fault->units.empty())) continue;
    fault->at = event.at.time;
    fault->key = key_of(key);
    faults.push_back(std::move(*fault));
  }
  return faults;
}

}  // namespace tenantsim
