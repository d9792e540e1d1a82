#include "io/site/graph_file.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "io/site/graph_formats.hpp"
#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// A misspelled name makes a new switch, whose cables lead nowhere.
void note_dead_ends(const TextFile& file, const Graph& graph, std::vector<std::string>& notes) {
  std::set<int> leaves;
  for (const Graph::Node& node : graph.nodes()) {
    for (const Graph::Cable& nic : node.nics) leaves.insert(nic.to);
  }
  if (leaves.size() < 2) return;
  std::map<int, std::set<int>> neighbours;
  for (const Graph::Cable& cable : graph.cables()) {
    neighbours[cable.from].insert(cable.to);
    neighbours[cable.to].insert(cable.from);
  }
  std::vector<std::string> names;
  for (const auto& [number, others] : neighbours) {
    if (others.size() == 1 && !leaves.contains(number))
      names.push_back(graph.switches()[static_cast<std::size_t>(number)]);
  }
  if (names.empty()) return;
  notes.push_back(fmt::format(
      "{}: no traffic can pass through {} with no NIC and only one neighbour, such as {}. Check the spelling.",
      file.name, counted(std::ssize(names), "switch", "switches"), quote(names.front())));
}

}  // namespace

Graph read_graph(const TextFile& file, std::vector<std::string>& notes) {
  const bool is_xml = trim(file.text).starts_with('<');
  Graph graph = is_xml ? read_graphml(file) : read_cable_list(file, notes);
  note_dead_ends(file, graph, notes);
  if (!graph.nodes().empty()) return graph;
  throw InputError(fmt::format("{}:1: the network has no nodes. {}", file.name,
                               is_xml ? "Give each compute node the attribute kind, with the value node."
                                      : "Give each NIC a row, with its number in the column nic."));
}

std::optional<Rate> parse_cable_rate(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const Rate rate = parse_rate(text);
  if (rate < Rate{1}) throw ValueError("the cable's rate is zero. Give it a rate, or remove it.");
  return rate;
}

std::optional<Duration> parse_cable_latency(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const Duration latency = parse_duration(text);
  if (latency > kSecond) throw ValueError(fmt::format("the latency {} is too long. Write at most 1s.", quote(text)));
  return latency;
}

bool is_misnamed_cable_field(const std::string& name, bool has_rate) {
  const std::string folded = lower(name);
  if (folded.starts_with("rate_") || folded.starts_with("latency_")) return true;
  constexpr std::array kRates{"rate", "speed", "bandwidth", "capacity", "gbps", "bw", "linkspeed", "datarate"};
  const std::vector<std::string> words = split_words(folded, "_-. ()[]");
  return !has_rate && std::ranges::find_first_of(words, kRates) != words.end();
}

}  // namespace tenantsim
