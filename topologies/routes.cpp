#include "topologies/routes.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "sim/error.hpp"

namespace tenantsim {

Routes::Routes(const Topology& topology, const std::vector<bool>& down)
    : topology_(topology),
      graph_(topology, kCoreTier, down),
      ports_(topology.switches()),
      sets_at_(topology.switches()),
      sets_of_one_(2 * topology.links().size()),
      tables_(static_cast<std::size_t>(topology.count(kLeafTier))) {
  for (std::size_t i = 0; i < topology.links().size(); ++i) {
    const Link& link = topology.links()[i];
    if (!topology.between_switches(link) || (!down.empty() && down[i])) continue;
    ports_[link.lower.index()].push_back({upward(LinkId(i)), link.upper});
    ports_[link.upper.index()].push_back({downward(LinkId(i)), link.lower});
  }
  std::vector<std::size_t> next_address(tables_.size() + 1);
  const auto nics = std::span(topology.endpoints()).first(topology.nics());
  for (const Endpoint& endpoint : nics) ++next_address[endpoint.leaf.index() + 1];
  std::partial_sum(next_address.begin(), next_address.end(), next_address.begin());
  for (const Endpoint& endpoint : nics) address_.push_back(next_address[endpoint.leaf.index()]++);
  while (address_.size() < topology.endpoints().size()) address_.push_back(address_.size());
}

Routes::Table& Routes::table_of(VertexId leaf) {
  Table& table = tables_[leaf.index()];
  if (table.distances.empty()) table = {graph_.distances_to(leaf), std::vector<Entry>(ports_.size())};
  return table;
}

Routes::Entry Routes::compute(VertexId at, VertexId leaf) {
  Table& table = table_of(leaf);
  if (!reaches(at, leaf)) {
    throw RunError(fmt::format("no path leads from switch {} to leaf {}.", at.value(), leaf.value()));
  }
  NextHops hops;
  for (const Port& port : ports_[at.index()]) {
    if (table.distances[port.next.index()] < table.distances[at.index()]) hops.ports.push_back(port);
  }
  Entry& entry = table.entries[at.index()];
  if (hops.ports.size() == 1) {
    const Port port = hops.ports.front();
    std::unique_ptr<NextHops>& set = sets_of_one_[port.channel.index()];
    if (!set) set = std::make_unique<NextHops>(std::move(hops.ports), 1);
    return entry = {static_cast<std::uint32_t>(port.channel.index()), port.next};
  }
  std::vector<std::uint32_t>& known = sets_at_[at.index()];
  const auto found = std::ranges::find_if(known, [&](std::uint32_t set) { return sets_[set]->ports == hops.ports; });
  if (found != known.end()) return entry = {*found};
  for (auto port = hops.ports.begin(); port != hops.ports.end(); ++port) {
    if (std::ranges::find(hops.ports.begin(), port, port->next, &Port::next) == port) ++hops.neighbours;
  }
  known.push_back(static_cast<std::uint32_t>(sets_.size()));
  sets_.push_back(std::make_unique<NextHops>(std::move(hops)));
  return entry = {known.back()};
}

}  // namespace tenantsim
