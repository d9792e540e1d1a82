#pragma once

#include <memory>
#include <optional>

#include "models/scheduler/backfill/backfill_kind.hpp"
#include "models/scheduler/pass/proposals.hpp"
#include "models/scheduler/pass/queue_scan.hpp"
#include "sim/registry.hpp"

namespace tenantsim {

/// Decides what the jobs behind a blocked job may do. Each queue has its own instance.
///
/// A pass starts a queue's jobs in order until one can neither start nor preempt. Unless passes_over() lets it go on,
/// it then calls begin(), and propose_start() until that returns nothing. The scheduler checks and commits each
/// proposal before it asks for the next, because a start changes quotas, ranks and the load that placements look at.
class BackfillStrategy {
 public:
  BackfillStrategy(const SchedulerState& state, const JobQueue& queue) : state_(state), queue_(queue) {}
  BackfillStrategy(const BackfillStrategy&) = delete;
  BackfillStrategy& operator=(const BackfillStrategy&) = delete;
  virtual ~BackfillStrategy() = default;

  /// Whether the pass treats the next job as the first of the queue, which may start or preempt regardless of
  /// `blocked`.
  virtual bool passes_over(const JobEntry& /*blocked*/, QueueScan& /*scan*/) { return false; }
  virtual void begin(const JobEntry& /*blocked*/) {}
  /// `scan` continues behind the blocked job.
  virtual std::optional<StartProposal> propose_start(QueueScan& /*scan*/) { return std::nullopt; }
  /// A job has joined the queue.
  virtual void note_queued(const JobEntry& /*entry*/) {}
  /// A job has left the queue, for any reason.
  virtual void forget(JobId /*job*/) {}

 protected:
  const SchedulerState& state() const { return state_; }
  const JobQueue& queue() const { return queue_; }
  PoolState present() const { return state_.present(queue_.pool()); }

 private:
  const SchedulerState& state_;
  const JobQueue& queue_;
};

template <class Strategy>
std::unique_ptr<BackfillStrategy> make_backfill(const SchedulerState& state, const JobQueue& queue) {
  return std::make_unique<Strategy>(state, queue);
}

}  // namespace tenantsim
