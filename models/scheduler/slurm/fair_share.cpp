#include "models/scheduler/slurm/fair_share.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "models/workload/account_path.hpp"

namespace tenantsim {

SlurmFairShare::SlurmFairShare(const SchedulerSetup& setup, const Accounts& accounts)
    : accounts_(accounts), config_(setup.config.slurm->priority), half_life_s_(setup.config.half_life.seconds()) {
  for (const auto& [name, account] : setup.accounts) {
    if (account.slurm && account.slurm->shares_with_parent) parent_sharers_.push_back(name);
  }
  std::ranges::sort(parent_sharers_);
}

void SlurmFairShare::add_new_accounts() {
  while (associations_.size() < accounts_.size()) {
    const std::string& name = accounts_[AccountId(associations_.size())].name;
    associations_.push_back(
        {.counted = updated_, .shares_with_parent = std::ranges::binary_search(parent_sharers_, name)});
    factors_are_current_ = false;
  }
}

void SlurmFairShare::load_past_usage() {
  add_new_accounts();
  for (std::size_t i = 0; i < accounts_.size(); ++i) {
    const Account& account = accounts_[AccountId(i)];
    double own = account.usage;
    for (const AccountId child : account.children) own -= accounts_[child].usage;
    constexpr double kRounding = 1e-9;
    associations_[i].own_usage = own > kRounding * account.usage ? own : 0;
  }
  factors_are_current_ = false;
}

void SlurmFairShare::advance(Time now) {
  const std::int64_t periods = (now - updated_).ns / config_.period.ns;
  if (periods == 0) return;
  const Time first = updated_ + config_.period;
  const Time last = updated_ + config_.period * periods;
  const double period_s = config_.period.seconds();
  const double decay = std::exp2(-period_s / half_life_s_);
  // No job has started or ended after the first of these periods, so the others add the same each.
  const auto steady_s = [&](std::int64_t count) { return period_s * (1 - std::pow(decay, count)) / (1 - decay); };
  double kept = std::pow(decay, periods - 1);
  double later_s = steady_s(periods - 1);
  if (const std::optional<Duration> every = config_.usage_reset;
      every && last.ns / every->ns > updated_.ns / every->ns) {
    kept = 0;
    later_s = steady_s(last.ns % every->ns / config_.period.ns);
  }
  for (Association& each : associations_) {
    const double accrued =
        std::exchange(each.accrued, 0) + each.rate * (first - std::exchange(each.counted, last)).seconds();
    each.own_usage = (each.own_usage * decay + accrued) * kept + each.rate * later_s;
  }
  updated_ = last;
  factors_are_current_ = false;
}

void SlurmFairShare::add_rate(AccountId id, double billing, Time now) {
  add_new_accounts();
  Association& own = (*this)[id];
  own.accrued += own.rate * (now - std::exchange(own.counted, now)).seconds();
  constexpr double kRounding = 1e-9;
  own.rate = own.rate + billing > kRounding * std::abs(billing) ? own.rate + billing : 0;
}

double SlurmFairShare::factor(AccountId id) {
  add_new_accounts();
  if (!std::exchange((*this)[id].has_jobs, true) && !is_project_or_user(accounts_[id].name))
    factors_are_current_ = false;
  if (!std::exchange(factors_are_current_, true)) compute_factors();
  return (*this)[id].factor;
}

/// A tenant whose jobs name no user stands for one.
bool SlurmFairShare::is_user(AccountId id) const {
  const Account& account = accounts_[id];
  return account.children.empty() && (!account.is_tenant || associations_[id.index()].has_jobs);
}

double SlurmFairShare::sum_usage(AccountId id) {
  users_ += is_user(id) ? 1 : 0;
  double usage = (*this)[id].own_usage;
  for (const AccountId child : accounts_[id].children) usage += sum_usage(child);
  return (*this)[id].usage = usage;
}

void SlurmFairShare::list_members(const std::vector<AccountId>& children, std::vector<AccountId>& members) const {
  for (const AccountId id : children) {
    const std::vector<AccountId>& below = accounts_[id].children;
    if (associations_[id.index()].shares_with_parent && !below.empty()) {
      list_members(below, members);
    } else {
      members.push_back(id);
    }
  }
}

void SlurmFairShare::add_siblings(const std::vector<AccountId>& children, std::vector<AccountId>& siblings) {
  const std::size_t first = siblings.size();
  list_members(children, siblings);
  double shares = 0;
  double usage = 0;
  for (const AccountId id : std::span(siblings).subspan(first)) {
    shares += (*this)[id].shares_with_parent ? 0 : accounts_[id].share;
    usage += (*this)[id].usage;
  }
  for (const AccountId id : std::span(siblings).subspan(first)) {
    Association& own = (*this)[id];
    own.level = own.shares_with_parent || own.usage == 0 ? std::numeric_limits<double>::infinity()
                                                         : accounts_[id].share / shares * usage / own.usage;
  }
}

/// Siblings are visited by falling level, depth first, and each user gets the next rank. Tied users share a rank, and
/// the members of tied accounts are ranked together.
void SlurmFairShare::rank_fair_tree(std::vector<AccountId> siblings, bool tied_with_last) {
  std::ranges::sort(siblings, {},
                    [&](AccountId id) { return std::pair(-(*this)[id].level, !accounts_[id].children.empty()); });
  for (auto next = siblings.begin(); next != siblings.end();) {
    const double level = (*this)[*next].level;
    bool tied = std::exchange(tied_with_last, false);
    std::vector<AccountId> members;
    for (; next != siblings.end() && (*this)[*next].level == level; ++next) {
      if (!tied) rank_ = users_ - ranked_;
      (*this)[*next].factor = static_cast<double>(rank_) / std::max(1, users_);
      if (is_user(*next)) {
        ++ranked_;
        tied = true;
      } else {
        add_siblings(accounts_[*next].children, members);
      }
    }
    if (!members.empty()) rank_fair_tree(std::move(members), tied);
  }
}

/// 2^(-usage / shares), both as parts of the whole cluster's. An association's effective usage lies between its own and
/// its parent's, by its part of the parent's shares.
void SlurmFairShare::set_classic_factors(const std::vector<AccountId>& children, double shares, double usage,
                                         double total, bool is_top) {
  std::vector<AccountId> members;
  list_members(children, members);
  double all_shares = 0;
  for (const AccountId id : members) all_shares += (*this)[id].shares_with_parent ? 0 : accounts_[id].share;
  for (const AccountId id : members) {
    Association& own = (*this)[id];
    const double part = own.shares_with_parent ? 1 : accounts_[id].share / all_shares;
    const double actual = total > 0 ? own.usage / total : 0;
    const double effective = is_top ? actual : actual + (usage - actual) * part;
    own.factor = std::exp2(-effective / (shares * part));
    set_classic_factors(accounts_[id].children, shares * part, effective, total, false);
  }
}

void SlurmFairShare::compute_factors() {
  users_ = ranked_ = 0;
  double total = 0;
  for (const AccountId root : accounts_.roots()) total += sum_usage(root);
  if (!config_.fair_tree) return set_classic_factors(accounts_.roots(), 1, 0, total, true);
  std::vector<AccountId> top;
  add_siblings(accounts_.roots(), top);
  rank_fair_tree(std::move(top), false);
}

}  // namespace tenantsim
