#include "models/scheduler/quotas/accounts.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include <fmt/core.h>

namespace tenantsim {
namespace {

/// How many more whole GPUs an account counts as using when the sum of its parts grows from `parts` by `size`.
int whole_gpus_for(std::int64_t parts, int size) {
  const auto rounded_up = [](std::int64_t sum) {
    return static_cast<int>((sum + GpuPart::kWhole - 1) / GpuPart::kWhole);
  };
  return rounded_up(parts + size) - rounded_up(parts);
}

int used_after(const UsageChange* change, AccountId id, const Cap& cap) {
  return change == nullptr ? cap.used : cap.used + change->gpus(id, cap);
}

}  // namespace

void UsageChange::add(const Accounts& accounts, AccountId id, int gpus, GpuPart part) {
  for (; id.valid(); id = accounts[id].parent) {
    if (accounts[id].caps.empty()) continue;
    const auto found = std::ranges::find(changes_, id, &OfAccount::id);
    OfAccount& change = found == changes_.end() ? changes_.emplace_back(OfAccount{id}) : *found;
    change.gpus += part ? whole_gpus_for(accounts[id].parts[pool_.index()] + change.parts, gpus * part.size) : gpus;
    change.parts += std::int64_t{gpus} * part.size;
  }
}

int UsageChange::gpus(AccountId id, const Cap& cap) const {
  const auto found = std::ranges::find(changes_, id, &OfAccount::id);
  return found != changes_.end() && cap.covers(pool_) ? found->gpus : 0;
}

std::int64_t UsageChange::parts(AccountId id, PoolId pool) const {
  const auto found = std::ranges::find(changes_, id, &OfAccount::id);
  return found != changes_.end() && pool == pool_ ? found->parts : 0;
}

void Accounts::settle(Account& account, Time now) {
  const double elapsed_s = (now - std::exchange(account.settled, now)).seconds();
  const int used = std::accumulate(account.used.begin(), account.used.end(), 0);
  if (elapsed_s > 0) {
    const double lifetime_s = half_life_.seconds() / std::numbers::ln2;
    account.usage += (account.usage - used * lifetime_s) * std::expm1(-elapsed_s / lifetime_s);
  }
  int above = 0;
  bool below = false;
  for (const Cap& cap : account.caps) {
    if (cap.floor > 0) above = std::max(above, cap.used - cap.floor);
    below = below || cap.used < cap.floor;
  }
  account.borrowed_gpu_s += above * elapsed_s;
  account.below_floor_s += below && account.waiting > 0 ? elapsed_s : 0;

  Account* payer = &account;
  while (!(payer->budget && payer->budget->bursts()) && payer->parent.valid())
    payer = &accounts_[payer->parent.index()];
  if (!payer->budget || !payer->budget->bursts()) return;
  const double over_s = payer->budget->seconds_over(now);
  const double own = account.own_used + static_cast<double>(account.own_parts) / GpuPart::kWhole;
  account.own_on_demand_gpu_s += own * (over_s - std::exchange(account.seconds_over, over_s));
}

void Accounts::settle_all(Time now) {
  for (Account& account : accounts_) settle(account, now);
}

void Accounts::hold(AccountId id, PoolId pool, int gpus, Time now, GpuPart part) {
  each_up_from(id, [&](Account& account) {
    settle(account, now);
    const int more = part ? whole_gpus_for(account.parts[pool.index()], gpus * part.size) : gpus;
    account.parts[pool.index()] += std::int64_t{gpus} * part.size;
    account.used[pool.index()] += more;
    for (Cap& cap : account.caps) cap.used += cap.covers(pool) ? more : 0;
  });
  accounts_[id.index()].own_used += part ? 0 : gpus;
  accounts_[id.index()].own_parts += std::int64_t{gpus} * part.size;
}

void Accounts::wait(AccountId id, int jobs, Time now) {
  each_up_from(id, [&](Account& account) {
    if (has_floors_) settle(account, now);
    account.waiting += jobs;
  });
}

std::string name_of_ceiling(const Account& account, const Cap& cap) {
  return fmt::format("quota.{} of {} ({})", cap.ceiling == cap.most() ? "ceiling" : "floor + borrowing_limit",
                     account.name, cap.most());
}

bool Accounts::allows(AccountId id, PoolId pool, int gpus, std::span<const int> free, GpuPart part,
                      const UsageChange* change) const {
  for (AccountId at = id; at.valid();) {
    const Account& account = (*this)[at];
    int more = gpus;
    if (part)
      more = whole_gpus_for(account.parts[pool.index()] + (change != nullptr ? change->parts(at, pool) : 0), part.size);
    for (const Cap& cap : account.caps) {
      if (cap.covers(pool) && used_after(change, at, cap) + cap.promised + more > cap.most()) return false;
    }
    at = account.parent;
  }
  // If too few GPUs are free, the job counts as waiting for capacity and not for its quota.
  return limited_lenders_.empty() || free.empty() || free[pool.index()] < gpus ||
         leaves_unlent(id, pool, gpus, free, false, change);
}

bool Accounts::allows_alone(AccountId id, PoolId pool, int gpus, std::span<const FreeNodes> capacity) const {
  if (limited_lenders_.empty()) return true;
  std::vector<int> free(capacity.size());
  std::ranges::transform(capacity, free.begin(), &FreeNodes::total);
  return leaves_unlent(id, pool, gpus, free, true, nullptr);
}

bool Accounts::leaves_unlent(AccountId id, PoolId pool, int gpus, std::span<const int> free, bool as_if_empty,
                             const UsageChange* change) const {
  const auto used = [&](AccountId by, const Cap& cap) { return as_if_empty ? 0 : used_after(change, by, cap); };
  // The idle GPUs that other accounts do not lend, by their caps for one pool or (if `of` is invalid) for the whole
  // cluster. With `above`, only the accounts under that one count.
  const auto kept = [&](PoolId of, const Account* above) {
    int idle = 0;
    for (const AccountId lender : limited_lenders_) {
      if (is_under(id, (*this)[lender]) || (above != nullptr && !is_under(lender, *above))) continue;
      for (const Cap& cap : (*this)[lender].caps)
        idle += cap.pool == of ? std::max(0, cap.unlent() - used(lender, cap)) : 0;
    }
    return idle;
  };
  for (AccountId at = id; at.valid(); at = (*this)[at].parent) {
    for (const Cap& cap : (*this)[at].caps) {
      const int idle = cap.covers(pool) && cap.most() < kMaxDevices ? kept(cap.pool, &(*this)[at]) : 0;
      if (idle > 0 && used(at, cap) + idle + gpus > cap.most()) return false;
    }
  }
  return gpus <= free[pool.index()] - kept(pool, nullptr) &&
         gpus <= std::accumulate(free.begin(), free.end(), 0) - kept({}, nullptr);
}

/// Whether `more` GPUs would fit inside the floor of `from`, or of an account above it that `other` is not under.
bool Accounts::fits_unshared_floor(AccountId from, AccountId other, PoolId pool, int more,
                                   const UsageChange* change) const {
  for (; from.valid() && !is_under(other, (*this)[from]); from = (*this)[from].parent) {
    for (const Cap& cap : (*this)[from].caps) {
      if (!cap.covers(pool) || cap.floor == 0) continue;
      if (cap.settled() + (change != nullptr ? change->gpus(from, cap) : 0) + more <= cap.floor) return true;
    }
  }
  return false;
}

bool Accounts::within_floor(AccountId id, PoolId pool, int gpus, const UsageChange* change) const {
  return fits_unshared_floor(id, {}, pool, gpus, change);
}

bool Accounts::shields(AccountId holder, PoolId pool, int gpus, AccountId rival, const UsageChange* change) const {
  return fits_unshared_floor(holder, rival, pool, 1 - gpus, change);
}

bool Accounts::may_reclaim(AccountId id, PoolId pool, int gpus, AccountId holder, const UsageChange* change) const {
  return fits_unshared_floor(id, holder, pool, gpus, change) && !shields(holder, pool, 1, id, change);
}

}  // namespace tenantsim
