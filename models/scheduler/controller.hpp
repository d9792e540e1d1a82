// A controller models a real scheduler, such as Slurm, whose pass does not follow from a queue order and a backfill
// strategy. It takes the place of those steps of the pass. Jobs still wait in the scheduler's queues, and faults,
// reservations, quotas and the records are the scheduler's as ever.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/scheduler/pass/eligibility.hpp"

namespace tenantsim {

enum class PreemptionTrigger : std::uint8_t;

/// The changes that a controller may ask of the scheduler.
class PassActions {
 public:
  /// Starts a waiting job. The allocation may be in another pool than the one in whose queue the job waits.
  virtual void start_waiting(const JobEntry& entry, Allocation allocation) = 0;
  virtual void reject_waiting(const JobEntry& entry, std::string reason) = 0;
  /// Takes the claimant out of its queue, evicts the victims when the claim's grace time is over, and starts it. If the
  /// claim has no shares, or they are not free by then, the claimant queues again.
  virtual void preempt(PreemptionClaim claim) = 0;
  /// Asks the preemption strategies of the scenario for room on this queue's nodes. An emergency job may be waiting in
  /// another pool's queue. Returns whether the job has left its own.
  virtual bool try_preempt(PreemptionTrigger trigger, const JobQueue& queue, const JobEntry& entry) = 0;
  /// Confines the job to these of its nodes, whenever the scheduler's own steps choose for it. They must outlive it.
  virtual void keep_to(JobId job, const NodeBits& nodes) = 0;
  /// Lets the jobs that have waited long enough inside their floors start or reclaim GPUs.
  virtual void serve_floors() = 0;
  /// From now on, the job's wait counts for this cause. It begins as WaitCause::kQueueOrder.
  virtual void set_wait_cause(JobId job, WaitCause cause) = 0;
  /// The same with whichever cause this clock has. It must exist for as long as the job is in its queue.
  virtual void set_wait_clock(JobId job, const WaitClock& clock) = 0;
  /// Serves the queue of a reservation under its policy, as a pass without a controller does.
  virtual void serve_reservation(const JobQueue& queue) = 0;

 protected:
  ~PassActions() = default;
};

class Controller {
 public:
  Controller() = default;
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;
  virtual ~Controller() = default;

  /// In place of check_admission(), for a job that has arrived or has lost what it was admitted to.
  virtual AdmissionResult admit(const JobEntry& entry) = 0;
  /// Called whenever anything has changed or a wake-up is due, and again if that evicted a job.
  virtual void run_pass() = 0;

  virtual void queued(const JobEntry& /*entry*/) {}
  virtual void dequeued(const JobEntry& /*entry*/) {}
  /// The claimant has left its queue, and waits for its victims' grace time.
  virtual void claimed(const PreemptionClaim& /*claim*/) {}
  virtual void started(const JobEntry& /*entry*/, const RunningJob& /*running*/) {}
  virtual void stopped(const JobEntry& /*entry*/, const RunningJob& /*running*/) {}
  /// A job that it has admitted has ended, or has been rejected after all.
  virtual void ended(const JobEntry& /*entry*/) {}
  /// Nodes have gone out of service or come back, or maintenance has been announced.
  virtual void nodes_changed() {}
  /// Whether the jobs that could use a broken node could use this hot spare in its place.
  virtual bool may_replace(NodeId /*broken*/, NodeId /*spare*/) const { return true; }
  /// The names of the limits that have held the job back since the last call, if it keeps track of that.
  virtual std::string take_limits_reached(JobId /*job*/) { return {}; }
  /// Whether its own limits let a waiting job start now, when a floor would let it.
  virtual bool allows(const JobEntry& /*entry*/) { return true; }
};

}  // namespace tenantsim
