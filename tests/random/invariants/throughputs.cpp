#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "tests/random/invariants/invariants.hpp"

namespace tenantsim::testing {
namespace {

/// No NIC sends faster than its link, and packets deliver each byte once.
void check_flows(const SimulatedRun& simulated) {
  const Outcome& outcome = simulated.outcome;
  if (!outcome.flows) return;
  struct Sent {
    double bytes = 0;
    Time from = kNever;
    Time until;
  };
  std::map<EndpointId, Sent> by_nic;
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < outcome.flow_ends.size(); ++i) {
    const ListedFlow& flow = outcome.flows->flows[i];
    const std::optional<Time> end = outcome.flow_ends[i];
    if (!end) continue;
    bytes += flow.size.count;
    Sent& sent = by_nic[flow.source];
    sent = {sent.bytes + static_cast<double>(flow.size.count), std::min(sent.from, flow.start),
            std::max(sent.until, *end)};
  }
  const double line_rate = simulated.setup->layout[PoolId(0)].node.nic_rate.bytes_per_s;
  for (const auto& [nic, sent] : by_nic) EXPECT_LE(sent.bytes, line_rate * (sent.until - sent.from).seconds() + 1e3);
  if (!outcome.network) return;
  EXPECT_GE(outcome.network->all.delivered_bytes, bytes);
  if (outcome.jobs.empty() && simulated.summary.flows->unfinished == 0) {
    EXPECT_EQ(outcome.network->all.delivered_bytes, bytes);
  }
}

void check_storage(const SimulatedRun& simulated) {
  if (!simulated.outcome.storage) return;
  const StorageConfig& config = simulated.setup->storage;
  const StorageRecord& record = *simulated.outcome.storage;
  if (config.capacity) {
    EXPECT_LE(record.peak_bytes[0], static_cast<double>(config.capacity->count) + 1);
  }
  std::vector<IoRecord> writes = record.checkpoints;
  std::erase_if(writes, [](const IoRecord& io) {
    return io.state != IoRecord::State::kWhole || io.access.way != IoDirection::kWrite ||
           io.access.tier != Tier::kShared;
  });
  for (const IoRecord& outer : writes) {
    double bytes = 0;
    for (const IoRecord& inner : writes)
      bytes += inner.start >= outer.start && inner.end <= outer.end ? inner.access.bytes : 0;
    EXPECT_LE(bytes, config.write_rate.bytes_per_s * ((outer.end - outer.start).seconds() + 1e-8));
  }
}

/// A service keeps within its replicas, and serves no more than it is asked to.
void check_service(const SimulatedRun& simulated, const ServingConfig& config, const ServiceRecord& record) {
  Time from;
  for (const ServingInterval& interval : record.intervals) {
    EXPECT_EQ(std::exchange(from, interval.end), interval.start);
    EXPECT_LE(interval.replicas, config.autoscale.max_replicas.value_or(config.replicas));
    EXPECT_LE(interval.busy_replicas, interval.replicas * (1 + 1e-9));
    EXPECT_TRUE(interval.attainment >= 0 && interval.attainment <= 1 + 1e-9) << interval.attainment;
    EXPECT_TRUE(interval.replicas > 0 || interval.rate == 0 || interval.attainment == 0);
    if (!config.model || interval.rate == 0) continue;
    EXPECT_LE(interval.attainment, interval.served + 1e-9);
    EXPECT_LE(interval.served, 1 + 1e-9);
    EXPECT_LE(interval.batch, config.max_batch * config.gpus / config.tp.value_or(2));
    EXPECT_TRUE(std::isfinite(interval.ttft_s + interval.tpot_s + interval.output_tokens_per_s));
  }
  EXPECT_TRUE(record.intervals.empty() || from == simulated.outcome.end);
}

}  // namespace

void check_throughputs(const SimulatedRun& simulated) {
  check_flows(simulated);
  check_storage(simulated);
  const std::vector<Named<ServingConfig>>& services = simulated.setup->scenario.services;
  for (std::size_t i = 0; i < services.size(); ++i)
    check_service(simulated, services[i].value, simulated.outcome.services[i]);
}

}  // namespace tenantsim::testing
