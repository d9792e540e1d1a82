#include "io/site/topology_files.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <numeric>
#include <sstream>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "metrics/table/table_builder.hpp"
#include "sim/hostlist.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The link's NIC number within its node. NIC links come first among the links.
std::optional<int> nic_of_link(const Topology& topology, std::size_t link) {
  if (link >= topology.nics()) return std::nullopt;
  return static_cast<int>(link) - topology.first_nic_of(topology.node_of(EndpointId(link))).value();
}

std::string lower_end_label(const Topology& topology, std::size_t link) {
  return link < topology.nics() ? topology.node_label(topology.node_of(EndpointId(link)))
                                : topology.label(topology.links()[link].lower);
}

void add_graphml_data(pugi::xml_node element, const char* key, const std::string& value) {
  pugi::xml_node data = element.append_child("data");
  data.append_attribute("key") = key;
  data.text() = value.c_str();
}

/// Replaces characters that Slurm would read as a separator, a range or a comment.
std::string slurm_name(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return name;
}

}  // namespace

Table cables_table(const Topology& cabled, const Bill& bill) {
  const std::vector<Link>& links = cabled.links();
  std::vector<std::size_t> rows(links.size());
  std::iota(rows.begin(), rows.end(), 0);
  TableBuilder table("cables", rows);
  table.text("from", [&](std::size_t i) { return lower_end_label(cabled, i); });
  table.integer("nic", "index", [&](std::size_t i) { return nic_of_link(cabled, i); });
  table.text("to", [&](std::size_t i) { return cabled.label(links[i].upper); });
  table.text("rate", [&](std::size_t i) { return to_text(links[i].rate); });
  table.text("latency", [&](std::size_t i) { return to_text(links[i].latency); });
  table.text("plane", [&](std::size_t i) { return links[i].plane == Plane::kCompute ? "compute" : "storage"; });
  table.integer("from_rack", "index", [&](std::size_t i) { return bill.cables[i].from_rack; });
  table.integer("to_rack", "index", [&](std::size_t i) { return bill.cables[i].to_rack; });
  table.integer("length_m", "m",
                [&](std::size_t i) { return only_if(bill.cables[i].metres > 0, bill.cables[i].metres); });
  table.text("medium", [&](std::size_t i) {
    return std::array{"copper", "optical", "long"}.at(to_index(bill.cables[i].medium));
  });
  return table.finish();
}

std::string graphml_of(const Topology& topology) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("graphml");
  root.append_attribute("xmlns") = "http://graphml.graphdrawing.org/xmlns";
  for (const std::string name : {"kind", "nic", "rate", "latency"}) {
    pugi::xml_node key = root.append_child("key");
    key.append_attribute("id") = name.c_str();
    key.append_attribute("for") = name == "kind" ? "node" : "edge";
    key.append_attribute("attr.name") = name.c_str();
    key.append_attribute("attr.type") = name == "nic" ? "int" : "string";
  }
  pugi::xml_node graph = root.append_child("graph");
  graph.append_attribute("edgedefault") = "undirected";
  const auto add_vertex = [&](const std::string& name, std::string_view kind) {
    pugi::xml_node node = graph.append_child("node");
    node.append_attribute("id") = printable(name).c_str();
    add_graphml_data(node, "kind", std::string(kind));
  };
  for (int node = 0; node < std::ssize(topology.nodes()); ++node) add_vertex(topology.node_label(node), "node");
  for (std::size_t s = 0; s < topology.switches(); ++s)
    add_vertex(topology.label(VertexId(s)), kTierNames.at(to_index(topology[VertexId(s)].tier)));
  for (std::size_t i = 0; i < topology.links().size(); ++i) {
    const Link& link = topology.links()[i];
    if (link.plane != Plane::kCompute) continue;
    pugi::xml_node edge = graph.append_child("edge");
    edge.append_attribute("source") = printable(lower_end_label(topology, i)).c_str();
    edge.append_attribute("target") = printable(topology.label(link.upper)).c_str();
    if (const std::optional<int> nic = nic_of_link(topology, i)) add_graphml_data(edge, "nic", std::to_string(*nic));
    add_graphml_data(edge, "rate", to_text(link.rate));
    add_graphml_data(edge, "latency", to_text(link.latency));
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string slurm_topology_of(const Topology& topology, bool connected) {
  std::map<int, std::map<int, std::vector<std::string>>> pods;
  for (int node = 0; node < std::ssize(topology.nodes()); ++node) {
    const Locality& place = topology.nodes()[to_index(node)];
    pods[place.pod][place.group].push_back(slurm_name(topology.node_label(node)));
  }
  std::string text =
      "# For TopologyPlugin=topology/tree. Each group is a set of nodes that share the same leaf switches.\n";
  std::vector<std::string> pod_names;
  for (const auto& [pod, groups] : pods) {
    std::vector<std::string> names;
    for (const auto& [group, nodes] : groups) {
      names.push_back(fmt::format("group-{}", group));
      text += fmt::format("SwitchName={} Nodes={}\n", names.back(), hostlist_of(nodes));
    }
    if (topology.links().size() == topology.endpoints().size()) continue;
    pod_names.push_back(fmt::format("pod-{}", pod));
    text += fmt::format("SwitchName={} Switches={}\n", pod_names.back(), hostlist_of(names));
  }
  if (connected && pod_names.size() > 1) text += fmt::format("SwitchName=core Switches={}\n", hostlist_of(pod_names));
  return text;
}

}  // namespace tenantsim
