// How many connections of an all-to-all ECMP puts on each channel, without hashing each of them.
//
// A switch sends a connection to each of its k next hops with the chance p = 1/k. If the connections that reach it have
// the mean m and the variance v, those on one port have the mean p m and the variance p² v + p (1 - p) m. Where ports
// meet again, their variances are added as if they were independent, which overstates the sum by about one part in k.

#pragma once

#include <span>
#include <vector>

#include "topologies/routes.hpp"

namespace tenantsim {

/// A NIC in an all-to-all. It sends to each NIC on another node.
struct AllToAllMember {
  VertexId leaf;
  int node = 0;
};

struct HashedCount {
  ChannelId channel;
  double mean = 0;
  double variance = 0;
};

/// The connections on each channel between switches that can get any, if each pair of members has `per_pair` of them.
/// The members of a node must be consecutive. Throws RunError if some have no path.
std::vector<HashedCount> hashed_counts(const Topology& topology, Routes& routes,
                                       std::span<const AllToAllMember> members, int per_pair);

}  // namespace tenantsim
