#include "metrics/link_loads.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "engine/flow_injector.hpp"
#include "engine/inputs.hpp"
#include "engine/window.hpp"
#include "metrics/table/table_builder.hpp"
#include "models/network/flow/link_map.hpp"
#include "models/workload/steps/program_factory.hpp"
#include "sim/indexed_heap.hpp"
#include "sim/slab.hpp"

namespace tenantsim {
namespace {

/// The load on one direction of a link, as fractions of its capacity.
struct LinkLoad {
  double mean = 0;
  double peak = 0;
};

Table trunk_table(const Topology& topology, std::span<const LinkLoad> by_channel) {
  struct Trunk {
    int group = -1;  ///< The group of nodes at the lower end; -1 if that is a switch.
    const Link* link = nullptr;
    int cables = 0;
    double bytes_per_s = 0;
    std::array<double, 2> carried{};
    double peak = 0;
  };
  std::vector<Trunk> rows;
  std::map<std::tuple<int, VertexId, VertexId>, std::size_t> known;
  for (std::size_t i = 0; i < topology.links().size(); ++i) {
    const Link& link = topology.links()[i];
    if (link.plane != Plane::kCompute) continue;
    const int group = i < topology.nics() ? topology[link.upper].rack : -1;
    const auto [entry, added] =
        known.try_emplace({group, group < 0 ? link.lower : VertexId(), link.upper}, rows.size());
    Trunk& trunk = added ? rows.emplace_back(Trunk{group, &link}) : rows[entry->second];
    ++trunk.cables;
    trunk.bytes_per_s += link.rate.bytes_per_s;
    for (std::size_t way = 0; way < 2 && !by_channel.empty(); ++way) {
      trunk.carried.at(way) += by_channel[2 * i + way].mean * link.rate.bytes_per_s;
      trunk.peak = std::max(trunk.peak, by_channel[2 * i + way].peak);
    }
  }
  using Row = const Trunk&;
  const auto number = [&](VertexId id) { return id.value() - topology.vertex(topology[id].tier, 0).value(); };
  const auto load = [&](double part) { return only_if(!by_channel.empty(), std::min(1.0, part)); };
  TableBuilder table("link_loads", rows);
  table.text("from",
             [&](Row r) { return r.group < 0 ? topology.label(r.link->lower) : fmt::format("group-{}", r.group); });
  table.text("to", [&](Row r) { return topology.label(r.link->upper); });
  table.integer("cables", "count", [](Row r) { return r.cables; });
  table.number("rate_gbps", "Gb/s", [](Row r) { return Rate{r.bytes_per_s}.gbps(); });
  table.number("mean_load", "ratio", [&](Row r) { return load(std::ranges::max(r.carried) / r.bytes_per_s); });
  table.number("peak_load", "ratio", [&](Row r) { return load(r.peak); });
  table.integer("from_tier", "index", [&](Row r) { return topology[r.link->lower].tier; });
  table.integer("from_number", "index", [&](Row r) { return r.group < 0 ? number(r.link->lower) : r.group; });
  table.integer("to_tier", "index", [&](Row r) { return topology[r.link->upper].tier; });
  table.integer("to_number", "index", [&](Row r) { return number(r.link->upper); });
  return table.finish();
}

/// An attempt of a job, or a flow.
struct TrafficSource {
  Time start;
  Time end;
  const JobRecord* record = nullptr;
  std::size_t number = 0;
};

std::vector<TrafficSource> traffic_sources(const Outcome& outcome) {
  std::vector<TrafficSource> senders;
  for (const JobRecord& record : outcome.jobs) {
    for (std::size_t i = 0; i < record.attempts.size() && record.job->spec->communicates(); ++i) {
      const Attempt& attempt = record.attempts[i];
      if (attempt.allocation.nodes() > 1 && attempt.work > Duration{})
        senders.push_back({attempt.start, attempt.end, &record, i});
    }
  }
  for (std::size_t i = 0; i < outcome.flow_ends.size(); ++i) {
    if (outcome.flow_ends[i]) senders.push_back({outcome.flows->flows[i].start, *outcome.flow_ends[i], nullptr, i});
  }
  std::erase_if(senders, [](const TrafficSource& sender) { return sender.end <= sender.start; });
  if (!std::ranges::is_sorted(senders, {}, &TrafficSource::start))
    std::ranges::stable_sort(senders, {}, &TrafficSource::start);
  return senders;
}

std::vector<LinkLoad> flow_loads(const Inputs& inputs, const Outcome& outcome) {
  const Scenario& scenario = inputs.scenario;
  LinkMap links(*inputs.topology, scenario.fabric.model(), outcome.seed, outcome.traffic, scenario.fabric.tcp);
  ProgramFactory programs(inputs.layout, scenario.collectives, links, scenario.workload.reference_rate);
  std::vector<LinkLoad> loads(2 * links.bundles().size());
  std::vector<double> now(loads.size());
  using UsesId = Id<Use>;
  Slab<UsesId, std::vector<Use>> uses;
  IndexedHeap<UsesId, std::pair<Time, std::size_t>> running;  // By their ends, and then in the order of their starts.
  std::size_t started = 0;
  for (const TrafficSource& sender : traffic_sources(outcome)) {
    for (; !running.empty() && running.top_priority().first <= sender.start; running.erase(running.top())) {
      for (const Use& use : uses[running.top()]) now[use.resource.index()] -= use.amount;
      uses.release(running.top());
    }
    const UsesId id = uses.acquire();
    running.set(id, {sender.end, started++});
    std::vector<Use>& own = uses[id];
    own.clear();
    const double length_s = (sender.end - sender.start).seconds();
    const auto add = [&](const Transfer& transfer, std::int64_t times) {
      for (const Use& use : links.uses(transfer)) {
        const std::size_t at = use.resource.index();
        if (at >= loads.size()) continue;
        const double busy_s = use.amount * transfer.sender_bytes * static_cast<double>(times) / links.capacities()[at];
        own.push_back({use.resource, busy_s / length_s});
        loads[at] = {loads[at].mean + busy_s / outcome.end.seconds(),
                     std::max(loads[at].peak, now[at] += busy_s / length_s)};
      }
    };
    if (sender.record == nullptr) {
      const ListedFlow& flow = outcome.flows->flows[sender.number];
      add(single_flow({flow.source, flow.destination, flow.size.value()}, flow_key(sender.number), 0), 1);
      continue;
    }
    const Job job = sender.record->job->unpacked();
    const Attempt& attempt = sender.record->attempts[sender.number];
    const Program program =
        programs.of(job, attempt.work, attempt.allocation.unpacked(), attempt_key(job, sender.number));
    for (const Phase& phase : program.phases) {
      if (phase.transfer) add(*phase.transfer, program.steps);
    }
  }
  std::vector<LinkLoad> by_channel(2 * inputs.topology->links().size());
  for (std::size_t at = 0; at < loads.size(); ++at) {
    for (const LinkId link : links.bundles()[at / 2]) by_channel[2 * link.index() + at % 2] = loads[at];
  }
  return by_channel;
}

}  // namespace

Table link_loads_table(const Topology& topology) { return trunk_table(topology, {}); }

Table link_loads_table(const Topology& topology, const NetworkReport& report) {
  std::vector<LinkLoad> loads(2 * topology.links().size());
  for (std::size_t i = 0; i < report.links.size(); ++i)
    loads[i].mean = loads[i].peak = report.use(ChannelId(i), report.links[i], report.until - report.from);
  for (const LinkSample& sample : report.samples) {
    double& peak = loads[sample.channel.index()].peak;
    peak = std::max(peak, report.use(sample.channel, sample.counts, report.step));
  }
  return trunk_table(topology, loads);
}

Table link_loads_table(const Inputs& inputs, const Outcome& outcome) {
  return outcome.network ? link_loads_table(*inputs.topology, *outcome.network)
                         : trunk_table(*inputs.topology, flow_loads(inputs, outcome));
}

}  // namespace tenantsim
