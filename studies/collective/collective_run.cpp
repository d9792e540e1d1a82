#include "studies/collective/collective_run.hpp"

#include <array>
#include <utility>

#include <fmt/core.h>

#include "engine/window.hpp"
#include "io/scenario/prepared_scenario.hpp"
#include "models/collectives/collective_timer.hpp"
#include "models/collectives/plan.hpp"
#include "models/reliability/script.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Replaces each row's time with that of a packet-level simulation.
void time_with_packets(const Scenario& scenario, const IdleCluster& cluster, const Group& group,
                       std::vector<CollectiveTime>& rows) {
  const std::vector<std::string> tenants{std::string(kDefaultTenant)};
  const Testbed testbed{cluster.topology(), scenario.fabric, scenario.traffic_of(tenants),
                        locate_faults(scenario.faults, cluster.topology()), scenario.seed_at()};
  const Window whole{.until = kNever};
  std::vector<TimedTransfer> transfers;
  transfers.reserve(rows.size());
  std::vector<double> latencies_s;
  latencies_s.reserve(rows.size());
  for (const CollectiveTime& row : rows) {
    CollectivePlan plan =
        plan_collectives(cluster.machine(), {&group, 1}, std::array{Exchange{row.op, row.size.value()}});
    latencies_s.push_back(plan.latency_s);
    transfers.push_back({std::move(plan.transfer)});
  }
  double packets = 0;
  for (const TimedTransfer& timed : transfers) packets += least_packets_played(testbed, {{&timed, 1}}, whole);
  if (packets > static_cast<double>(scenario.fabric.packets.limit)) {
    throw SettingError("fabric.fidelity",
                       fmt::format("these sizes are about {:.2g} packets, and fabric.packets.limit is {}. Give smaller "
                                   "--bytes, or use flow fidelity.",
                                   packets, with_commas(scenario.fabric.packets.limit)));
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (transfers[i].transfer.sender_bytes == 0) continue;
    const std::optional<Time> end = simulate_packets(testbed, {{&transfers[i], 1}}, whole).transfer_results.front().end;
    if (!end) throw RunError(fmt::format("the collective of {} would never end.", to_text(rows[i].size)));
    // The latency already includes the cables' delay, so that is taken off the last packet's arrival time.
    rows[i].seconds =
        latencies_s[i] + std::max(transfers[i].transfer.least_s, end->seconds() - group.shape.longest_path_s);
  }
}

}  // namespace

std::vector<CollectiveTime> time_collective(const LoadedScenario& loaded, IdleCluster& cluster, Op op, int ranks,
                                            int per_node, std::span<const Bytes> sizes) {
  const Machine& machine = cluster.machine();
  CollectiveTimer timer(machine, cluster.links(), op, packed_ranks(machine.pool, ranks, per_node));
  std::vector<CollectiveTime> rows;
  rows.reserve(sizes.size());
  for (const Bytes size : sizes) {
    const Cost cost = timer.time(size.value(), machine.constants);
    rows.push_back(
        {op, (ranks + per_node - 1) / per_node, ranks, size, cost.seconds(), ranks > 1 ? cost.name() : "copy"});
  }
  if (loaded.scenario.fabric.simulates_packets()) {
    with_key_locations(loaded.origins, [&] { time_with_packets(loaded.scenario, cluster, timer.group(), rows); });
  }
  return rows;
}

}  // namespace tenantsim
