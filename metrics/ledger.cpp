#include "metrics/ledger.hpp"

#include <algorithm>

#include "engine/inputs.hpp"
#include "metrics/gpu_time.hpp"

namespace tenantsim {
namespace {

/// The floors and ceilings of single pools add up, and those for the whole cluster apply to the sums.
void add_limits(std::span<const Cap> caps, std::size_t pools, LedgerRow& row) {
  int floor = 0;
  std::int64_t most = static_cast<std::int64_t>(pools) * kMaxDevices;
  for (const Cap& cap : caps) {
    if (!cap.pool.valid()) continue;
    floor += cap.floor;
    most -= kMaxDevices - cap.most();
  }
  for (const Cap& cap : caps) {
    if (cap.pool.valid()) continue;
    floor = std::max(floor, cap.floor);
    most = std::min<std::int64_t>(most, cap.most());
  }
  if (floor > 0) row.floor = floor;
  if (most < kMaxDevices) row.ceiling = static_cast<int>(most);
}

}  // namespace

std::vector<LedgerRow> ledger_of(const Inputs& inputs, const Outcome& outcome) {
  const std::vector<Account>& accounts = outcome.accounts;
  std::vector<LedgerRow> rows(accounts.size());
  const auto charge = [&](AccountId id, double LedgerRow::* field, double amount) {
    for (; id.valid(); id = accounts[id.index()].parent) rows[id.index()].*field += amount;
  };
  const auto named = [&](const std::string& name) {
    return AccountId(std::ranges::find(accounts, name, &Account::name) - accounts.begin());
  };
  for (const auto* records : {&outcome.jobs, &outcome.replicas}) {
    for (const JobRecord& record : *records) {
      const PackedJob& job = *record.job;
      for (const Attempt& attempt : record.attempts) {
        const double length_h = hours(attempt.length());
        charge(record.account, &LedgerRow::gpu_hours, job.used_gpus() * length_h);
        charge(record.account, &LedgerRow::lost_gpu_hours, job.used_gpus() * hours(attempt.lost()));
        if (job.spec->fraction < 1)
          charge(record.account, &LedgerRow::reserved_idle_gpu_hours, (job.held_gpus() - job.used_gpus()) * length_h);
        if (records == &outcome.replicas) charge(record.account, &LedgerRow::service_gpu_hours, job.gpus * length_h);
      }
    }
  }
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    const ServiceConfig& service = inputs.services[i].value;
    const double gpu_hours = service.gpus * replica_hours(outcome.services[i], {}, outcome.end).up;
    charge(named(service.tenant), &LedgerRow::gpu_hours, gpu_hours);
    charge(named(service.tenant), &LedgerRow::service_gpu_hours, gpu_hours);
  }
  for (std::size_t i = 0; i < outcome.tenants.size(); ++i) {
    const double idle_h = outcome.unallocated.reserved[i] / kHour.seconds();
    if (idle_h > 0) charge(named(outcome.tenants[i]), &LedgerRow::reserved_idle_gpu_hours, idle_h);
  }
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    charge(AccountId(i), &LedgerRow::on_demand_gpu_hours, accounts[i].own_on_demand_gpu_s / kHour.seconds());
  }
  const Prices& prices = inputs.scenario.prices;
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    LedgerRow& row = rows[i];
    row.account = accounts[i].name;
    if (accounts[i].parent.valid()) row.parent = accounts[accounts[i].parent.index()].name;
    row.borrowed_gpu_hours = accounts[i].borrowed_gpu_s / kHour.seconds();
    add_limits(accounts[i].caps, inputs.layout.pools().size(), row);
    row.below_floor_s = accounts[i].below_floor_s;
    row.bill_usd = prices.gpu_hour * (row.gpu_hours - row.on_demand_gpu_hours + row.reserved_idle_gpu_hours) +
                   prices.on_demand_gpu_hour.value_or(prices.gpu_hour) * row.on_demand_gpu_hours;
  }
  return rows;
}

}  // namespace tenantsim
