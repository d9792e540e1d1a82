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
      ports_(topology.switches()),
      sets_at_(topology.switches()),
      destinations_(static_cast<std::size_t>(topology.count(kLeafTier))) {
  for (std::size_t i = 0; i < topology.links().size(); ++i) {
    const Link& link = topology.links()[i];
    if (!topology.between_switches(link) || (!down.empty() && down[i])) continue;
    ports_[link.lower.index()].push_back({upward(LinkId(i)), link.upper});
    ports_[link.upper.index()].push_back({downward(LinkId(i)), link.lower});
  }
  std::vector<std::size_t> next_address(destinations_.size() + 1);
  const auto nics = std::span(topology.endpoints()).first(topology.nics());
  for (const Endpoint& endpoint : nics) ++next_address[endpoint.leaf.index() + 1];
  std::partial_sum(next_address.begin(), next_address.end(), next_address.begin());
  for (const Endpoint& endpoint : nics) address_.push_back(next_address[endpoint.leaf.index()]++);
  while (address_.size() < topology.endpoints().size()) address_.push_back(address_.size());
}

void Routes::set_down(LinkId id, bool down) {
  const Link& link = topology_[id];
  if (!topology_.between_switches(link)) return;
  for (const auto& [at, port] :
       {std::pair(link.lower, Port{upward(id), link.upper}), std::pair(link.upper, Port{downward(id), link.lower})}) {
    std::vector<Port>& ports = ports_[at.index()];
    std::erase(ports, port);
    if (!down) ports.insert(std::ranges::lower_bound(ports, port.channel, {}, &Port::channel), port);
  }
  tables_.clear();
  for (Destination& each : destinations_) each.table = nullptr;
}

/// A breadth-first search, which begins one link from the destination.
Routes::Table Routes::table_toward(const std::vector<VertexId>& neighbours) const {
  Table table{std::vector<std::uint8_t>(ports_.size(), kUnreachable), std::vector<Entry>(ports_.size())};
  for (std::uint32_t n = 0; n < neighbours.size(); ++n) {
    table.distances[neighbours[n].index()] = 1;
    table.entries[neighbours[n].index()].index = Entry::kLastHop + n;
  }
  std::vector<VertexId> reached = neighbours;
  for (std::size_t next = 0; next < reached.size() && reached.size() < ports_.size(); ++next) {
    const auto further = static_cast<std::uint8_t>(table.distances[reached[next].index()] + 1);
    for (const Port& port : ports_[reached[next].index()]) {
      if (table.distances[port.next.index()] != kUnreachable) continue;
      table.distances[port.next.index()] = further;
      reached.push_back(port.next);
    }
  }
  return table;
}

const Routes::Destination& Routes::add_destination(VertexId leaf) {
  std::vector<Port> own = ports_[leaf.index()];
  std::ranges::sort(own, {}, [](const Port& port) { return std::pair(port.next, port.channel); });
  Destination& added = destinations_[leaf.index()];
  added.last_hops.clear();
  std::vector<VertexId> neighbours;
  for (auto port = own.begin(); port != own.end();) {
    const VertexId neighbour = neighbours.emplace_back(port->next);
    chosen_.clear();
    for (; port != own.end() && port->next == neighbour; ++port)
      chosen_.push_back({ChannelId(port->channel.index() ^ 1U), leaf});
    added.last_hops.push_back(entry_for(neighbour, chosen_));
  }
  const auto [known, is_new] = tables_.try_emplace(std::move(neighbours));
  if (is_new) known->second = table_toward(known->first);
  added.table = &known->second;
  return added;
}

Routes::Entry Routes::compute(VertexId at, VertexId leaf) {
  if (!reaches(at, leaf)) {
    throw RunError(fmt::format("no path leads from switch {} to leaf {}.", at.value(), leaf.value()));
  }
  Table& table = *destination(leaf).table;
  chosen_.clear();
  for (const Port& port : ports_[at.index()]) {
    if (table.distances[port.next.index()] < table.distances[at.index()]) chosen_.push_back(port);
  }
  return table.entries[at.index()] = entry_for(at, chosen_);
}

Routes::Entry Routes::entry_for(VertexId at, const std::vector<Port>& ports) {
  if (ports.size() == 1) return {static_cast<std::uint32_t>(ports.front().channel.index()), ports.front().next};
  std::vector<std::uint32_t>& known = sets_at_[at.index()];
  const auto found = std::ranges::find_if(known, [&](std::uint32_t set) { return sets_[set]->ports == ports; });
  if (found != known.end()) return {*found};
  NextHops hops{ports};
  for (auto port = ports.begin(); port != ports.end(); ++port) {
    if (std::ranges::find(ports.begin(), port, port->next, &Port::next) == port) ++hops.neighbours;
  }
  known.push_back(static_cast<std::uint32_t>(sets_.size()));
  sets_.push_back(std::make_unique<NextHops>(std::move(hops)));
  return {known.back()};
}

const Routes::NextHops& Routes::set_of_one(Entry entry) {
  sets_of_one_.resize(2 * topology_.links().size());
  std::unique_ptr<NextHops>& set = sets_of_one_[entry.index];
  if (!set) set = std::make_unique<NextHops>(std::vector<Port>{{ChannelId(entry.index), entry.next}}, 1);
  return *set;
}

}  // namespace tenantsim
