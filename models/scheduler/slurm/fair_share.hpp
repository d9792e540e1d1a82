#pragma once

#include <vector>

#include "models/scheduler/scheduler_setup.hpp"
#include "models/scheduler/slurm/config.hpp"

namespace tenantsim {

/// Slurm's usage and fair-share factors. They change only at the multiples of PriorityCalcPeriod. Usage is counted in
/// billing-seconds, and every user that the scenario lists takes a rank, whether or not it ever submits a job.
class SlurmFairShare {
 public:
  SlurmFairShare(const SchedulerSetup& setup, const Accounts& accounts);

  /// Takes over the usage from before time 0 that the accounts were given.
  void load_past_usage();
  /// Applies the updates that are due by `now`. Must come before any other call at that time.
  void advance(Time now);
  /// The time of the last update.
  Time updated() const { return updated_; }
  /// From now on, the account's jobs use this much more each second.
  void add_rate(AccountId id, double billing, Time now);
  /// From 0 to 1.
  double factor(AccountId id);

 private:
  struct Association {
    double rate = 0;
    double accrued = 0;  ///< Since the last update, until `counted`.
    Time counted;
    double own_usage = 0;
    double usage = 0;  ///< With all below it.
    double level = 0;  ///< Its part of its siblings' shares ÷ its part of their usage.
    double factor = 0;
    bool has_jobs = false;
    bool shares_with_parent = false;
  };

  Association& operator[](AccountId id) { return associations_[id.index()]; }
  void add_new_accounts();
  bool is_user(AccountId id) const;
  double sum_usage(AccountId id);
  /// Appends those that compete under one parent, and sets their levels.
  void add_siblings(const std::vector<AccountId>& children, std::vector<AccountId>& siblings);
  void list_members(const std::vector<AccountId>& children, std::vector<AccountId>& members) const;
  void rank_fair_tree(std::vector<AccountId> siblings, bool tied_with_last);
  void set_classic_factors(const std::vector<AccountId>& children, double shares, double usage, double total,
                           bool is_top);
  void compute_factors();

  const Accounts& accounts_;
  const SlurmPriorityConfig& config_;
  double half_life_s_;
  std::vector<Association> associations_;
  std::vector<std::string> parent_sharers_;  ///< Sorted.
  Time updated_;
  bool factors_are_current_ = false;
  // Of the ranking in progress.
  int users_ = 0;
  int ranked_ = 0;
  int rank_ = 0;
};

}  // namespace tenantsim
