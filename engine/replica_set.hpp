#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/job_lifecycle.hpp"

namespace tenantsim {

class ReplicaModel;

/// The replicas of one of Inputs::services: those that were set aside, which may be down, and those that the autoscaler
/// adds as jobs.
class ReplicaSet {
 public:
  /// It writes into the outcome's service with this number. It calls `before_change` before a replica comes or goes.
  ReplicaSet(std::size_t number, const AutoscaleConfig& autoscale, std::optional<int> max_replicas, JobLifecycle& jobs,
             Outcome& outcome, std::function<void()> before_change);
  ReplicaSet(const ReplicaSet&) = delete;
  ReplicaSet& operator=(const ReplicaSet&) = delete;

  /// These nodes or GPUs, sorted by node, fail (`sign` is 1) or return to service (-1).
  void change_faults(std::span<const Unit> units, int sign);
  bool can_grow() const { return most_ > config_.replicas; }
  /// Adds or removes replicas, within the limits, so that they can do the work of `needed` in their own pool.
  void scale(double needed);
  void finish();

  /// Those that answer requests now.
  std::vector<const Allocation*> serving() const;
  /// The pool of each of those that is outside its own.
  std::vector<PoolId> moved() const;
  /// Their mean capacity ÷ that of one in their own pool.
  double mean_gain() const;
  /// When the next one that is starting up begins to; kNever if there is none.
  Time next_ready() const;
  ServiceRecord& record() { return record_; }

 private:
  /// A replica that the autoscaler has submitted, and that is running or waiting.
  struct AddedReplica {
    std::optional<Allocation> allocation;
    Time ready = kNever;
  };

  Time now() const { return jobs_.context().events.now(); }
  PoolId pool_of(const Allocation& replica) const;
  /// What a replica does in this pool ÷ what it does in its own. For a model, that is measured by this `rate`.
  double gain_in(PoolId pool, double (ReplicaModel::*rate)() const) const;
  /// How many added replicas it takes, beside the fixed ones that are up, to have `needed`.
  std::int64_t wanted_for(double needed) const;
  /// Removes those that are waiting, or else those that are running, newest first, until `wanted` are left.
  void remove_above(std::int64_t wanted, bool running);
  void keep_within_most();
  /// Returns whether the scheduler accepted the replica.
  bool add_replica();

  std::size_t number_;
  JobLifecycle& jobs_;
  const ServiceConfig& config_;
  const ServiceSetup& setup_;
  PoolId pool_;
  std::shared_ptr<const JobRoute> route_;  ///< Null unless some pool cannot run its model.
  const AutoscaleConfig& autoscale_;
  int most_;
  ServiceRecord& record_;
  std::function<void()> before_change_;
  std::vector<int> faults_;  ///< The active faults of each replica that was set aside.
  std::vector<Time> down_since_;
  std::map<JobId, AddedReplica> added_;
  int submitted_ = 0;
  Time last_without_surplus_;  ///< When it last had no more replicas than it needed.
  bool finished_ = false;
  Timer limit_;  ///< Calls keep_within_most().
};

}  // namespace tenantsim
