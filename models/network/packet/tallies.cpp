#include "models/network/packet/tallies.hpp"

#include <string>
#include <utility>

namespace tenantsim::packets {

void Tally::add(const Tally& other) {
  sent += other.sent;
  resent += other.resent;
  arrived += other.arrived;
  delivered_bytes += other.delivered_bytes;
  timeouts += other.timeouts;
  latency_ns.add(other.latency_ns);
}

Index Tallies::open() {
  if (free_.empty()) {
    tallies_.emplace_back();
    return static_cast<Index>(tallies_.size() - 1);
  }
  const Index id = free_.back();
  free_.pop_back();
  return id;
}

void Tallies::close(Index id, Index tenant) {
  tallies_[tenant].add(std::exchange(tallies_[id], {}));
  free_.push_back(id);
}

void Tallies::report(const TrafficPlan& traffic, NetworkReport& report) const {
  const auto described = [](std::string name, const Tally& tally) {
    constexpr double kSecondsPerNs = 1e-9;
    return TenantPackets{std::move(name),       tally.sent,
                         tally.resent,          tally.arrived,
                         tally.delivered_bytes, tally.latency_ns.describe(kSecondsPerNs)};
  };
  Tally all;
  for (std::size_t tenant = 0; tenant < traffic.tenants.size(); ++tenant) {
    report.tenants.push_back(described(traffic.tenants[tenant].name, tallies_[tenant]));
    all.add(tallies_[tenant]);
  }
  report.all = described({}, all);
  report.timeouts = all.timeouts;
}

}  // namespace tenantsim::packets
