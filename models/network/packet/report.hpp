#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/statistics.hpp"
#include "sim/units.hpp"
#include "topologies/routes.hpp"

namespace tenantsim {

/// What happened in some time on one direction of a link, and in the queues in front of it.
struct LinkCounts {
  std::int64_t bytes = 0;  ///< On the wire.
  std::int64_t peak_queue = 0;
  Duration stopped;  ///< The time for which some lane was paused, or out of credits.
  std::int64_t pauses = 0;
  std::int64_t marks = 0;
  std::int64_t drops = 0;  ///< Data packets, including trimmed ones.
  std::int64_t trims = 0;
  std::int64_t reordered = 0;  ///< Data packets that it delivered to a NIC after a later one.

  void add(const LinkCounts& other);
  bool operator==(const LinkCounts&) const = default;
};

struct LinkSample {
  Time start;
  ChannelId channel;
  LinkCounts counts;
};

struct TenantPackets {
  std::string name;
  std::int64_t sent = 0;  ///< Data packets, including retransmissions.
  std::int64_t resent = 0;
  std::int64_t arrived = 0;
  std::int64_t delivered_bytes = 0;  ///< Payload, counted once.
  Distribution latency_s;            ///< From a packet's first bit leaving a NIC until its last reaches the other.
};

/// The packet engine's statistics for a run.
struct NetworkReport {
  Time from;  ///< When the first transfer was sent.
  Time until;
  std::int64_t packet_hops = 0;
  std::int64_t skipped = 0;  ///< The data packets in these counts that were not played.
  double skip_error =
      0;  ///< The largest standard error that skipping has added to a job's or a flow's time, as a fraction.
  std::int64_t timeouts = 0;
  double peak_buffer = 0;  ///< The highest occupancy of any buffer, as a fraction of its size.
  LinkCounts total;
  TenantPackets all;
  std::vector<TenantPackets> tenants;  ///< In the order of the traffic plan.
  std::vector<LinkCounts> links;       ///< By channel.
  std::vector<Rate> rates;             ///< By channel.
  Duration step;
  std::vector<LinkSample> samples;  ///< By time and channel, without those in which nothing happened.
  std::vector<std::string> warnings;

  /// A link's utilization over the time `length`. It is capped at 1, because a packet counts in full when it starts.
  double use(ChannelId channel, const LinkCounts& counts, Duration length) const {
    return std::min(1.0,
                    ratio(static_cast<double>(counts.bytes), rates[channel.index()].bytes_per_s * length.seconds()));
  }
};

}  // namespace tenantsim
