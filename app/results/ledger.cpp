#include "app/results/ledger.hpp"

#include <algorithm>

namespace tenantsim {
namespace {

Duration overlap(Time from, Time until, const Booking& booking) {
  return std::max(Duration{}, std::min(until, booking.end) - std::max(from, booking.start));
}

/// The time for which its nodes were booked and held by no job.
double idle_gpu_hours(const Booking& booking, const Setup& setup, const Outcome& outcome) {
  double idle = static_cast<double>(booking.nodes.size()) * setup.layout[booking.pool].node.gpus *
                hours(overlap({}, setup.scenario.duration ? outcome.end : kNever, booking));
  for (const JobRecord& record : outcome.jobs) {
    for (const Attempt& attempt : record.attempts) {
      const double time = hours(overlap(attempt.start, attempt.end, booking));
      for (const Holding& holding : attempt.allocation.holdings) {
        if (time > 0 && std::ranges::binary_search(booking.nodes, holding.node)) idle -= holding.gpus * time;
      }
    }
  }
  return std::max(0.0, idle);
}

}  // namespace

std::vector<LedgerRow> ledger_of(const Setup& setup, const Outcome& outcome) {
  const std::vector<Account>& accounts = outcome.accounts;
  std::vector<LedgerRow> rows(accounts.size());
  const auto charge = [&](AccountId id, double LedgerRow::* field, double amount) {
    for (; id.valid(); id = accounts[id.index()].parent) rows[id.index()].*field += amount;
  };
  const auto named = [&](const std::string& name) {
    return AccountId(std::ranges::find(accounts, name, &Account::name) - accounts.begin());
  };
  for (const JobRecord& record : outcome.jobs) {
    for (const Attempt& attempt : record.attempts) {
      charge(record.account, &LedgerRow::gpu_hours, record.job->gpus * hours(attempt.length()));
      charge(record.account, &LedgerRow::lost_gpu_hours, record.job->gpus * hours(attempt.lost()));
    }
  }
  for (const auto& [name, service] : setup.scenario.services) {
    charge(named(service.tenant), &LedgerRow::gpu_hours, service.gpus * hours(outcome.end));
    charge(named(service.tenant), &LedgerRow::service_gpu_hours, service.gpus * hours(outcome.end));
  }
  for (const Booking& booking : outcome.bookings) {
    if (booking.granted())
      charge(named(booking.config.tenant), &LedgerRow::reserved_idle_gpu_hours,
             idle_gpu_hours(booking, setup, outcome));
  }
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    charge(AccountId(i), &LedgerRow::on_demand_gpu_hours, accounts[i].own_on_demand_gpu_s / kHour.seconds());
  }
  const Prices& prices = setup.scenario.prices;
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    LedgerRow& row = rows[i];
    row.account = accounts[i].name;
    if (accounts[i].parent.valid()) row.parent = accounts[accounts[i].parent.index()].name;
    row.borrowed_gpu_hours = accounts[i].borrowed_gpu_s / kHour.seconds();
    row.below_floor_s = accounts[i].below_floor_s;
    row.bill_usd = prices.gpu_hour * (row.gpu_hours - row.on_demand_gpu_hours + row.reserved_idle_gpu_hours) +
                   prices.on_demand_gpu_hour.value_or(prices.gpu_hour) * row.on_demand_gpu_hours;
  }
  return rows;
}

}  // namespace tenantsim
