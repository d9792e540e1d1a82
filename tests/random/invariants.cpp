#include "tests/random/invariants.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "io/scenario/prepared_scenario.hpp"
#include "models/workload/job_route.hpp"

namespace tenantsim::testing {
namespace {

using ::testing::Each;
using ::testing::Ge;

void check_gpu_hours(const SimulatedRun& simulated) {
  const GpuTimes& times = simulated.summary.operations.gpu_time;
  const double whole = simulated.summary.gpus * hours(simulated.outcome.end - simulated.setup->scenario.warmup);
  EXPECT_NEAR(times.all.total(), whole, 1e-9 * whole);
  for (const GpuTime& time : times.tenants) EXPECT_THAT(time.hours, Each(Ge(-1e-8 * whole)));
  EXPECT_THAT(times.unowned.hours, Each(Ge(-1e-8 * whole)));
}

void check_job(const SimulatedRun& simulated, const JobRecord& record) {
  const Job job = record.job->unpacked();
  Duration kept;
  Duration held;
  Time free_from = job.submit;
  for (const Attempt& attempt : record.attempts) {
    kept += attempt.kept;
    held += attempt.length();
    EXPECT_GE(attempt.start, std::exchange(free_from, attempt.end)) << job.name;
    EXPECT_LE(attempt.kept, attempt.work) << job.name;
    EXPECT_GE(attempt.contention_delay().seconds(), -1e-6) << job.name;
    const bool can_contend = job.part || attempt.allocation.nodes() > 1;
    EXPECT_TRUE(can_contend || attempt.contention_delay() == Duration{}) << job.name;
    int gpus = 0;
    const Allocation allocation = attempt.allocation.unpacked();
    for (const Holding& holding : allocation.holdings) gpus += holding.gpus;
    EXPECT_EQ(gpus, job.gpus) << job.name;
  }
  if (record.state == JobState::kCompleted) {
    const bool can_idle = job.job_class == JobClass::kInteractive && job.idle_after;
    EXPECT_EQ(kept, can_idle ? std::min(job.runtime, *job.idle_after) : job.runtime) << job.name;
  }
  if (record.state != JobState::kRejected) {
    EXPECT_EQ(held + record.queued(), record.end.value_or(simulated.outcome.end) - job.submit) << job.name;
  }
}

struct PlacedAttempt {
  const PackedJob* job;
  const Attempt* attempt;
};

void check_sharing(const SimulatedRun& simulated, std::span<const PlacedAttempt> attempts) {
  const PreparedScenario& setup = *simulated.setup;
  std::map<int, double> used;
  std::map<int, unsigned> slices;
  std::map<NodeId, HostUse> hosts;
  std::map<std::pair<Isolation, int>, std::set<TenantId>> tenants;
  for (const auto& [job, attempt] : attempts) {
    attempt->allocation.unpacked().for_each_node(
        [&, held = job](const Holding& holding, std::span<const Device> devices) {
          EXPECT_TRUE(hosts[holding.node].has_room_for(holding.host, setup.layout.pool_at(holding.node).node))
              << held->name;
          hosts[holding.node].add(holding.host, 1);
          EXPECT_TRUE(!held->spec->route || held->spec->route->nodes[holding.node.index()]) << held->name;
          tenants[{Isolation::kNode, holding.node.value()}].insert(held->tenant);
          if (setup.topology)
            tenants[{Isolation::kLeaf, setup.topology->nodes()[holding.node.index()].group}].insert(held->tenant);
          for (const Device& device : devices) {
            const int gpu = setup.layout.first_gpu_of(holding.node) + device.gpu;
            tenants[{Isolation::kGpu, gpu}].insert(held->tenant);
            EXPECT_LE(used[gpu] += held->held_gpus() / held->gpus, 1 + 1e-9) << "GPU " << gpu;
            if (!held->spec->part.is_mig()) continue;
            EXPECT_EQ(slices[gpu] & device.slices, 0) << "GPU " << gpu;
            slices[gpu] |= device.slices;
          }
        });
  }
  for (const auto& [place, there] : tenants) {
    for (const TenantId tenant : there) {
      EXPECT_TRUE(there.size() == 1 ||
                  setup.scenario.tenant(simulated.outcome.tenants[tenant.index()]).isolated() < place.first);
    }
  }
}

/// No account exceeds its ceiling. Jobs in a reservation do not count against quotas.
void check_ceilings(const SimulatedRun& simulated, std::span<const PlacedAttempt> attempts) {
  const std::vector<Named<AccountConfig>>& accounts = simulated.setup->accounts;
  std::map<std::string, double> held;
  for (const auto& [job, attempt] : attempts) {
    for (std::optional name = simulated.outcome.tenants[job->tenant.index()]; name && job->spec->reservation < 0;) {
      const AccountConfig& account = std::ranges::find(accounts, *name, &Named<AccountConfig>::name)->value;
      EXPECT_LE(held[*name] += job->held_gpus(), account.quota.most() + 1e-9) << *name;
      name = account.parent;
    }
  }
}

void check_clear_of_faults(const SimulatedRun& simulated, const Attempt& attempt) {
  for (const FaultRecord& fault : simulated.outcome.faults) {
    if (fault.start >= attempt.end || attempt.start >= std::min(fault.end.value_or(kNever), attempt.end)) continue;
    EXPECT_FALSE(fault.kind == Fault::Kind::kControlPlane && attempt.start > fault.start);
    if (fault.kind != Fault::Kind::kHardware && fault.kind != Fault::Kind::kSoftware) continue;
    const Allocation allocation = attempt.allocation.unpacked();
    for (const Holding& holding : allocation.holdings)
      EXPECT_NE(fault.place, fmt::format("node {}", holding.node.value()));
  }
}

void check_placements(const SimulatedRun& simulated) {
  std::vector<PlacedAttempt> attempts;
  for (const auto* records : {&simulated.outcome.jobs, &simulated.outcome.replicas}) {
    for (const JobRecord& record : *records) {
      for (const Attempt& attempt : record.attempts) attempts.push_back({record.job, &attempt});
    }
  }
  for (const PlacedAttempt& begun : attempts) {
    const Time now = begun.attempt->start;
    std::vector<PlacedAttempt> running = attempts;
    std::erase_if(running, [&](const PlacedAttempt& placed) {
      return placed.attempt->start > now || placed.attempt->end <= now;
    });
    check_sharing(simulated, running);
    check_ceilings(simulated, running);
    check_clear_of_faults(simulated, *begun.attempt);
  }
}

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

}  // namespace

void check_invariants(const SimulatedRun& simulated) {
  check_gpu_hours(simulated);
  for (const JobRecord& record : simulated.outcome.jobs) check_job(simulated, record);
  check_placements(simulated);
  check_flows(simulated);
  check_storage(simulated);
}

}  // namespace tenantsim::testing
