#include "models/network/packet/skip/counts.hpp"

#include <algorithm>
#include <cmath>

namespace tenantsim::packets {
namespace {

void repeat_counts(SteadyCounts& counts, double times, Ports& ports, Tallies& tallies) {
  const double before = counts.repeated;
  counts.repeated += times;
  const auto more = [&](std::int64_t count) {
    return std::llround(static_cast<double>(count) * counts.repeated) -
           std::llround(static_cast<double>(count) * before);
  };
  for (const auto& [port, link] : counts.links) {
    ports.add_counts(port, {.bytes = more(link.bytes),
                            .peak_queue = link.peak_queue,
                            .stopped = {more(link.stopped.ns)},
                            .pauses = more(link.pauses),
                            .marks = more(link.marks),
                            .drops = more(link.drops - link.trims) + more(link.trims),
                            .trims = more(link.trims),
                            .reordered = more(link.reordered)});
  }
  for (const auto& [tenant, tally] : counts.tenants) {
    tallies[tenant].add({.sent = more(tally.sent),
                         .resent = more(tally.resent),
                         .arrived = more(tally.arrived),
                         .timeouts = more(tally.timeouts)});
    tallies[tenant].latency_ns.add(tally.latency_ns, times);
  }
}

}  // namespace

Meter::Meter(Nics& nics, Ports& ports, std::span<const Strand> strands, std::vector<Index> their_ports)
    : nics_(nics), ports_(ports), their_ports_(std::move(their_ports)) {
  for (const Strand strand : strands) connections_.insert(connections_.end(), strand.begin(), strand.end());
  for (const Index id : connections_) {
    const auto [own, is_new] = tallies_.try_emplace(nics[id].tenant);
    if (is_new) own->second = {nics.tallies().open(), nics[id].mtu};
    nics.count_in(id, own->second.id);
  }
  for (const Index port : their_ports_) ports.recent_counts(port) = {};
}

Meter::~Meter() {
  for (const Index id : connections_) nics_.count_in(id, nics_[id].tenant);
  for (const auto& [tenant, own] : tallies_) nics_.tallies().close(own.id, tenant);
}

SteadyCounts Meter::read() {
  SteadyCounts counts;
  for (const Index port : their_ports_) {
    if (const LinkCounts& link = ports_.recent_counts(port); link != LinkCounts{})
      counts.links.emplace_back(port, link);
  }
  const bool loses = std::ranges::any_of(counts.links, [](const auto& link) { return link.second.drops > 0; });
  for (const auto& [tenant, own] : tallies_) {
    Tally& tally = counts.tenants.emplace_back(tenant, nics_.tallies()[own.id]).second;
    const std::int64_t delivered = (tally.delivered_bytes + own.mtu - 1) / own.mtu;
    counts.packets += static_cast<double>(delivered);
    if (!loses && tally.timeouts == 0) tally.resent = 0;  // They made up for losses of the transient.
    tally.sent = tally.resent;
    tally.arrived = std::clamp<std::int64_t>(tally.arrived - delivered, 0, tally.resent);
  }
  return counts;
}

void SkippedCounts::add_until(Time time, Ports& ports, Tallies& tallies) {
  for (Stretch& stretch : stretches_) {
    const Duration elapsed = std::min(time, stretch.until) - stretch.course_start;
    const double packets = stretch.course->packets(static_cast<double>(std::max<std::int64_t>(0, elapsed.ns)));
    if (packets <= stretch.counted) continue;
    repeat_counts(*stretch.counts, (packets - stretch.counted) / stretch.counts->packets, ports, tallies);
    stretch.counted = packets;
  }
  stretches_.remove_if([&](const Stretch& stretch) { return stretch.until <= time; });
}

}  // namespace tenantsim::packets
