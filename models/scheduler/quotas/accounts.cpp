#include "models/scheduler/quotas/accounts.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace tenantsim {
namespace {

/// How many more GPUs an account counts as holding once its parts have grown by this size.
int whole_gpus_for(const Account& account, PoolId pool, int size) {
  const auto rounded_up = [](std::int64_t sum) {
    return static_cast<int>((sum + GpuPart::kWhole - 1) / GpuPart::kWhole);
  };
  return rounded_up(account.parts[pool.index()] + size) - rounded_up(account.parts[pool.index()]);
}

}  // namespace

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
  climb(id, [&](Account& account) { settle(account, now); });
  shift(id, pool, gpus, part);
  accounts_[id.index()].own_used += part ? 0 : gpus;
  accounts_[id.index()].own_parts += std::int64_t{gpus} * part.size;
}

void Accounts::shift(AccountId id, PoolId pool, int gpus, GpuPart part) {
  climb(id, [&](Account& account) {
    const int more = part ? whole_gpus_for(account, pool, gpus * part.size) : gpus;
    account.parts[pool.index()] += std::int64_t{gpus} * part.size;
    account.used[pool.index()] += more;
    for (Cap& cap : account.caps) cap.used += cap.covers(pool) ? more : 0;
  });
}

void Accounts::wait(AccountId id, int jobs, Time now) {
  climb(id, [&](Account& account) {
    if (has_floors_) settle(account, now);
    account.waiting += jobs;
  });
}

bool Accounts::allows(AccountId id, PoolId pool, int gpus, std::span<const int> free, GpuPart part) const {
  for (AccountId at = id; at.valid(); at = (*this)[at].parent) {
    const int more = part ? whole_gpus_for((*this)[at], pool, part.size) : gpus;
    for (const Cap& cap : (*this)[at].caps) {
      if (cap.covers(pool) && cap.used + cap.promised + more > cap.most()) return false;
    }
  }
  // Without enough free GPUs it waits for those, not for its quota.
  return hoarders_.empty() || free.empty() || free[pool.index()] < gpus || leaves_unlent(id, pool, gpus, free, false);
}

bool Accounts::allows_alone(AccountId id, PoolId pool, int gpus) const {
  return hoarders_.empty() || leaves_unlent(id, pool, gpus, capacity_, true);
}

bool Accounts::leaves_unlent(AccountId id, PoolId pool, int gpus, std::span<const int> free, bool as_if_empty) const {
  // What others keep idle, by their caps for one pool or for all. With `above`, only those under that account.
  const auto kept = [&](PoolId of, const Account* above) {
    int idle = 0;
    for (const AccountId hoarder : hoarders_) {
      if (is_under(id, (*this)[hoarder]) || (above != nullptr && !is_under(hoarder, *above))) continue;
      for (const Cap& cap : (*this)[hoarder].caps)
        idle += cap.pool == of ? std::max(0, cap.unlent() - (as_if_empty ? 0 : cap.used)) : 0;
    }
    return idle;
  };
  for (AccountId at = id; at.valid(); at = (*this)[at].parent) {
    for (const Cap& cap : (*this)[at].caps) {
      const int idle = cap.covers(pool) && cap.most() < kMaxDevices ? kept(cap.pool, &(*this)[at]) : 0;
      if (idle > 0 && (as_if_empty ? 0 : cap.used) + idle + gpus > cap.most()) return false;
    }
  }
  return gpus <= free[pool.index()] - kept(pool, nullptr) &&
         gpus <= std::accumulate(free.begin(), free.end(), 0) - kept({}, nullptr);
}

/// Whether, below where its branch parts from the other's, an account would be inside some floor with `more` GPUs.
bool Accounts::any_floor(AccountId from, AccountId other, PoolId pool, int more) const {
  for (; from.valid() && !is_under(other, (*this)[from]); from = (*this)[from].parent) {
    for (const Cap& cap : (*this)[from].caps) {
      if (cap.covers(pool) && cap.floor > 0 && cap.settled() + more <= cap.floor) return true;
    }
  }
  return false;
}

bool Accounts::within_floor(AccountId id, PoolId pool, int gpus) const { return any_floor(id, {}, pool, gpus); }

bool Accounts::shields(AccountId holder, PoolId pool, int gpus, AccountId rival) const {
  return any_floor(holder, rival, pool, 1 - gpus);
}

bool Accounts::may_reclaim(AccountId id, PoolId pool, int gpus, AccountId holder) const {
  return any_floor(id, holder, pool, gpus) && !shields(holder, pool, 1, id);
}

}  // namespace tenantsim
