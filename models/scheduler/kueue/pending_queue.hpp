#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "models/scheduler/kueue/cache.hpp"
#include "models/scheduler/state/queues.hpp"

namespace tenantsim {

/// The waiting jobs of one ClusterQueue, by priority and then in the order in which they were first submitted. A head
/// that cannot be admitted is set aside as inadmissible, together with all jobs like it, until retry().
class PendingQueue {
 public:
  /// A job's group in the scheduler's queue, that queue, and its own or assigned pool.
  using Key = std::tuple<JobGroupKey, QueueId, PoolId>;

  /// Jobs that fare alike, unless their time limits matter.
  struct Kind {
    KueueWorkload workload;  ///< Of any of them.
    std::vector<PoolId> flavors;
    JobTree jobs;
    WaitClock clock;
    std::uint64_t set_aside_in = 0;  ///< A value of PendingQueue::round_.
  };

  struct Head {
    Kind* kind = nullptr;
    TreeJob job;
    Duration longest = kNever;  ///< Jobs of the kind with a longer limit are set aside.
  };

  std::map<Key, Kind>& kinds() { return kinds_; }
  /// A new kind must be given its workload before add() is called.
  Kind& kind(const Key& key) { return kinds_[key]; }
  void add(Kind& kind, const JobEntry& entry);
  void remove(const Key& key, const JobEntry& entry);

  /// Null if all jobs are set aside. Valid until a change.
  const Head* head() const { return active_.empty() ? nullptr : &active_.back(); }
  /// Sets the head aside, and those jobs of its kind whose time limits are above `longest`.
  void set_head_aside(Duration longest = kBelowAnyLimit);
  void retry();

 private:
  static bool is_behind(const Head& a, const Head& b);
  void activate(const Head& head);
  void activate_next(const Head& after);

  std::map<Key, Kind> kinds_;
  std::vector<Head> active_;  ///< For each kind, its first job that is not set aside. The head is last.
  std::vector<Head> fronts_;  ///< What `active_` is after retry(). Empty if it has to be found anew.
  std::uint64_t round_ = 1;
};

}  // namespace tenantsim
