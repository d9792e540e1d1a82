#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/parameters.hpp"

namespace tenantsim {

/// Limits on the GPUs that an account uses at once. The floor is guaranteed, and its idle GPUs are lent to others.
struct Caps {
  int floor = 0;
  std::optional<int> ceiling;
  std::optional<int> borrowing_limit;
  std::optional<int> lending_limit;

  void declare(Parameters& p);
  bool any() const { return floor > 0 || ceiling || borrowing_limit; }
  /// The lower of the ceiling, and the floor plus the borrowing limit.
  int most() const;
  /// The part of the floor that stays idle rather than be lent.
  int unlent() const;
};

struct BudgetConfig {
  std::optional<double> gpu_hours;
  std::optional<double> node_hours;
  std::optional<double> usd;
  Duration per = kDay * 30;
  std::string over = "queue";

  void declare(Parameters& p);
};

struct Quota : Caps {
  std::vector<Named<Caps>> pools;
  std::optional<BudgetConfig> budget;
  std::optional<Duration> max_reservation;

  void declare(Parameters& p);
};

/// How an account's jobs wait and preempt. A rule that the account does not set is inherited from its parent.
struct QueueRules {
  std::optional<bool> strict_order;
  std::optional<bool> preempt_own;
  std::optional<std::string> reclaim;

  void declare(Parameters& p);
  /// These rules, with those that are not set taken from `above`.
  QueueRules over(const QueueRules& above) const;
};

struct AssociationConfig;
struct KueueQueueConfig;

/// A department, a tenant, or a tenant's project or user.
struct AccountConfig {
  std::optional<std::string> parent;
  double share = 1;
  Quota quota;
  QueueRules rules;
  std::shared_ptr<AssociationConfig> slurm;
  std::shared_ptr<KueueQueueConfig> kueue;

  void declare(Parameters& p);
};

struct Prices {
  double gpu_hour = 0;
  std::optional<double> on_demand_gpu_hour;

  void declare(Parameters& p);
};

}  // namespace tenantsim
