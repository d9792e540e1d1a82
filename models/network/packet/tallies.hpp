#pragma once

#include <cstdint>
#include <vector>

#include "models/network/fabric.hpp"
#include "models/network/packet/packet.hpp"
#include "models/network/packet/report.hpp"
#include "sim/histogram.hpp"

namespace tenantsim::packets {

/// What some connections of one tenant have sent and received.
struct Tally {
  std::int64_t sent = 0;
  std::int64_t resent = 0;
  std::int64_t arrived = 0;
  std::int64_t delivered_bytes = 0;
  std::int64_t timeouts = 0;
  Histogram latency_ns;

  void add(const Tally& other);
};

/// A tally for each tenant, under the tenant's number, and further ones for connections that are counted apart.
class Tallies {
 public:
  explicit Tallies(std::size_t tenants) : tallies_(tenants) {}

  Tally& operator[](Index id) { return tallies_[id]; }
  Index open();
  /// Adds an opened tally to its tenant's.
  void close(Index id, Index tenant);
  /// Reports the tenants' own tallies, so all others must have been closed.
  void report(const TrafficPlan& traffic, NetworkReport& report) const;

 private:
  std::vector<Tally> tallies_;
  std::vector<Index> free_;
};

}  // namespace tenantsim::packets
