#pragma once

#include <memory>

#include "models/scheduler/config.hpp"
#include "models/scheduler/policies/account_order.hpp"
#include "models/scheduler/policies/fair_tree.hpp"

namespace tenantsim {

/// Ranks a job by its account's standing, which is minus its Fair Tree factor.
class FairShareOrder : public AccountOrder {
 public:
  explicit FairShareOrder(const SchedulerConfig& config) : half_life_(config.half_life) {}

  void watch(Quotas& quotas) final;
  double key(AccountId id) final { return tree_->key(id, view->now()); }
  bool keys_only_rise() const final { return true; }
  double best_standing(AccountId parent, double key) final { return -tree_->best_factor(parent, key, view->now()); }
  double current_rank(const JobStatus& status, double /*rank*/) final {
    return best_rank(*status.job, -tree_->factor(status.account, view->now()));
  }

 private:
  Duration half_life_;
  std::unique_ptr<FairTree> tree_;
};

}  // namespace tenantsim
