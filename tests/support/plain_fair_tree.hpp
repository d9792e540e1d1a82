#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "models/scheduler/quotas/accounts.hpp"

namespace tenantsim::testing {

/// Gives each account its place in the order: the number of leaf accounts that come before it.
inline void rank_siblings(const Accounts& accounts, std::vector<AccountId> siblings, std::vector<double>& places,
                          int& leaves) {
  const auto served = [&](AccountId id) { return accounts[id].usage / accounts[id].share; };
  std::ranges::stable_sort(siblings, {}, served);
  for (auto first = siblings.begin(); first != siblings.end();) {  // Tied accounts' children are ranked together.
    const int place = leaves;
    const double tie = served(*first);
    std::vector<AccountId> children;
    for (; first != siblings.end() && served(*first) == tie; ++first) {
      const std::vector<AccountId>& below = accounts[*first].children;
      places[first->index()] = place;
      leaves += below.empty() ? 1 : 0;
      children.insert(children.end(), below.begin(), below.end());
    }
    rank_siblings(accounts, std::move(children), places, leaves);
  }
}

/// The Fair Tree factor of every account, by sorting the whole tree. The accounts must be settled.
inline std::vector<double> plain_fair_tree_factors(const Accounts& accounts) {
  std::vector<double> factors(accounts.size());
  int leaves = 0;
  rank_siblings(accounts, accounts.roots(), factors, leaves);
  for (double& factor : factors) factor = (leaves - factor) / leaves;
  return factors;
}

}  // namespace tenantsim::testing
