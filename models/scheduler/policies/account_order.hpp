#pragma once

#include <limits>

#include "models/scheduler/parts.hpp"

namespace tenantsim {

class Quotas;

/// A queue order whose ranks follow from how well each job's account has been served. It describes the accounts well
/// enough for a pass to find the first job without ranking the jobs of every account.
///
/// A key orders an account among its siblings, and stays the same while the account's GPUs stay at zero. A standing
/// orders it among all accounts. The lowest of either goes first. During a pass, only an eviction may lower a rank.
class AccountOrder : public QueueOrder {
 public:
  /// As a key or a standing, this says nothing about the account.
  static constexpr double kUnknown = -std::numeric_limits<double>::infinity();

  bool changes() const final { return true; }
  bool keeps_order_within_account() const final { return true; }

  /// Called once, when the simulation starts.
  virtual void watch(Quotas& quotas) = 0;
  virtual double key(AccountId id) = 0;
  /// Whether a key never falls. If it may, it must change only when the account's GPUs do.
  virtual bool keys_only_rise() const = 0;
  /// A bound on the standings of all the accounts at or below those children of `parent` whose keys are at least `key`.
  /// The parent of the roots is invalid.
  virtual double best_standing(AccountId parent, double key) = 0;
  /// A bound on the ranks of this job and of later ones like it, in accounts that have this standing or a higher one.
  virtual double best_rank(const Job& /*job*/, double standing) { return standing; }
};

}  // namespace tenantsim
