#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

#include "models/workload/gpu_speed.hpp"
#include "tests/random/invariants/invariants.hpp"

namespace tenantsim::testing {
namespace {

void check_gpu_hours(const SimulatedRun& simulated) {
  const GpuTimes& times = simulated.summary.operations.gpu_time;
  const double whole = simulated.summary.gpus * hours(simulated.outcome.end - simulated.setup->scenario.warmup);
  EXPECT_NEAR(times.all.total(), whole, 1e-9 * whole);
  for (const GpuTime& time : times.tenants) EXPECT_GE(std::ranges::min(time.hours), -1e-8 * whole);
  EXPECT_GE(std::ranges::min(times.unowned.hours), -1e-8 * whole);
  EXPECT_LE(simulated.summary.all.utilization, 1 + 1e-9);
}

/// A tenant pays for exactly the GPU time that is its own, apart from that of its services and reservations which was
/// down.
void check_bills(const SimulatedRun& simulated) {
  const double whole = simulated.summary.gpus * hours(simulated.outcome.end);
  const Prices& prices = simulated.setup->scenario.prices;
  double all_billed = 0;
  for (std::size_t tenant = 0; tenant < simulated.summary.ledger.size(); ++tenant) {
    const LedgerRow& row = simulated.summary.ledger[tenant];
    const double billed = row.gpu_hours + row.reserved_idle_gpu_hours;
    all_billed += billed;
    EXPECT_GE(row.bill_usd, prices.gpu_hour * (billed - 1e-9 * whole)) << row.account;
    EXPECT_LE(row.on_demand_gpu_hours, billed + 1e-9 * whole) << row.account;
    if (simulated.setup->scenario.warmup > Time{}) continue;  // The ledger covers it, and the summary does not.
    const GpuTime& own = simulated.summary.operations.gpu_time.tenants.at(tenant);
    EXPECT_LE(billed, own.total() + 1e-9 * whole) << row.account;
    EXPECT_GE(billed, own.total() - own.hours[GpuTime::kDown] - 1e-9 * whole) << row.account;
  }
  EXPECT_LE(all_billed, whole * (1 + 1e-9));
}

/// The useful work is what the jobs have done, in hours of the GPUs on which it was stated.
void check_useful_work(const SimulatedRun& simulated) {
  const PreparedScenario& setup = *simulated.setup;
  if (setup.scenario.warmup > Time{} || !setup.services.empty()) return;
  const std::vector<double> weights = work_weights(setup.layout, setup.scenario.gpus);
  double done = 0;
  for (const JobRecord& record : simulated.outcome.jobs) {
    if (record.start_before_zero()) return;
    const PackedJob& job = *record.job;
    const bool is_lost = record.state == JobState::kRejected || record.state == JobState::kTimeout ||
                         record.state == JobState::kPreempted;
    if (!is_lost) done += weights[job.pool.index()] * job.spec->speed * job.used_gpus() * hours(record.done);
  }
  EXPECT_NEAR(simulated.summary.all.useful_gpu_hours, done, 1e-9 * done);
}

/// The facility draws no more than its rating.
void check_energy(const SimulatedRun& simulated) {
  if (!simulated.summary.cost) return;
  const CostSummary& cost = *simulated.summary.cost;
  const OwnershipCost& spent = cost.at_demand.spending;
  EXPECT_LE(spent.energy_kwh, cost.facility_kw * spent.hours * (1 + 1e-9));
  EXPECT_GE(std::min({spent.energy_kwh, spent.capital_usd, spent.upkeep_usd}), 0);
  EXPECT_NEAR(spent.energy_usd, spent.energy_kwh * simulated.setup->scenario.costing().usd_per_kwh,
              1e-9 * spent.energy_usd);
  int racked_nodes = 0;
  for (const Rack& rack : simulated.setup->bill.racks) racked_nodes += rack.nodes;
  EXPECT_GE(racked_nodes, simulated.setup->layout.nodes());
}

}  // namespace

void check_books(const SimulatedRun& simulated) {
  check_gpu_hours(simulated);
  check_bills(simulated);
  check_useful_work(simulated);
  check_energy(simulated);
}

}  // namespace tenantsim::testing
