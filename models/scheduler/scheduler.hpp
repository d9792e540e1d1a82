// The scheduler decides which jobs run when and where.
//
//     state/       who owns what: the job table, queues, inventory, calendar and wait recorder
//     quotas/      accounts, with their floors, ceilings and budgets
//     pass/        questions that a pass asks of that state: who is next, where a job fits, why it waits
//     backfill/, preemption/, policies/, placements/      registered strategies, which only propose
//     slurm/       a Controller, which runs the pass as Slurm does
//     kueue/       another, which admits and preempts as Kueue does
//
// Scheduler is the only class that changes the state. scheduler.cpp has the changes that must keep several parts in
// step, such as starting a job, and scheduling_pass.cpp has the steps of a pass.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "models/scheduler/controller.hpp"
#include "models/scheduler/state/availability_log.hpp"
#include "models/scheduler/state/held_jobs.hpp"
#include "models/scheduler/state/idle_gpu_time.hpp"
#include "models/scheduler/state/scheduler_state.hpp"
#include "models/scheduler/state/wait_recorder.hpp"

namespace tenantsim {

class BackfillStrategy;
class QueueScan;

/// Simulates the jobs that the scheduler starts.
class SchedulerHost {
 public:
  /// The job begins to work after `delay`.
  virtual void start(const RunningJob& job, Duration delay) = 0;
  /// Stops the job and calls Scheduler::release(). Returns the work that the job keeps from all its attempts.
  virtual Duration evict(const Job& job, const Eviction& eviction) = 0;
  /// A job that was accepted can no longer ever run.
  virtual void reject(const Job& job, std::string reason) = 0;
  /// Lets the host submit jobs at the end of a pass. Returns whether it did.
  virtual bool refill() = 0;
  /// See SchedulerView::uplink_load().
  virtual double uplink_load(int group) const = 0;
  /// Whether no more jobs will arrive, and the simulation lasts until the submitted jobs have ended.
  virtual bool draining() const = 0;

 protected:
  ~SchedulerHost() = default;
};

/// A job that a fault has stopped, and whose GPUs have been released.
struct Interrupted {
  JobId id;
  Duration done;  ///< The work that it keeps from all its attempts.
  Allocation held;
};

class Scheduler final : private SchedulerView, private PassActions {
 public:
  /// Throws SettingError for quotas, services, reservations or queues that are impossible.
  Scheduler(EventQueue& events, const SchedulerSetup& setup, SchedulerParts parts, SchedulerHost& host);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  const SchedulerState& state() const { return state_; }

  // Jobs. They must be submitted or restored in the order of their ids.
  /// Queues a new job, or returns why it can never run.
  std::optional<std::string> submit(const Job& job);
  /// Before the first pass, adds a job that has been running on `shares` from `since`, whatever its quotas say. Throws
  /// ValueError if it cannot have those GPUs, with a message that completes "the job has ...".
  void restore_running(const Job& job, std::vector<NodeShare> shares, Time since);
  /// Before the first pass, adds decayed GPU-seconds to what fair share counts against an account.
  void restore_usage(const std::string& tenant, const std::string& project, const std::string& user,
                     double gpu_seconds);
  /// Frees a running job's GPUs, and returns them.
  Allocation release(const Job& job);
  /// A job has ended or been rejected, which other jobs may be waiting for.
  void note_ended(const Job& job, bool completed);
  /// Frees what it keeps of a job that has ended, unless something may still refer to the job. Returns whether it did.
  bool forget(const Job& job);
  /// Queues a job again whose GPUs have been released, with `done` of its work behind it.
  void resubmit(const Job& job, Duration done);
  /// Takes a job out of its queue. Returns whether it was in one.
  bool withdraw(const Job& job);

  /// From now on, in place of `scheduler.interval`.
  void set_pass_interval(Duration interval) { timer_.set_interval(interval); }

  // Faults.
  /// No job starts on the node or GPU until reopen(), which backfill expects at `expected_back`. That may be kNever.
  ClosureId close(Unit unit, Time expected_back);
  void reopen(ClosureId closure);
  void announce(Maintenance window);
  /// While the count of control-plane outages is above zero, no job starts and none is evicted.
  void change_control_outages(int by);
  /// Replaces `broken` nodes with spares. Jobs that then have all their GPUs restart at once, and the others queue.
  void recover(std::span<const Interrupted> jobs, std::span<const NodeId> broken, Duration restart);

  // Results, each brought up to now.
  const IdleGpuTime& idle_time();
  const Accounts& accounts() override;  // NOLINT(misc-override-with-different-visibility): results read them too.
  WaitTimes waited(JobId job) const { return waits_.waited(job, now()); }
  std::string take_limits_reached(JobId job) { return controller_ ? controller_->take_limits_reached(job) : ""; }
  AvailabilityRows take_availability() { return availability_.take_rows(); }

 private:
  Time now() const override { return state_.now(); }
  void wake_at(Time time) override { timer_.wake_at(time); }
  const Cluster& cluster() const override { return state_.inventory.cluster(); }
  double uplink_load(int group) const override { return host_.uplink_load(group); }
  const std::string& tenant_name(TenantId tenant) const override { return state_.setup.tenants[tenant.index()]; }

  void start_waiting(const JobEntry& entry, Allocation allocation) override;
  void reject_waiting(const JobEntry& entry, std::string reason) override;
  void preempt(PreemptionClaim claim) override;
  bool try_preempt(PreemptionTrigger trigger, const JobQueue& queue, const JobEntry& entry) override {
    return try_preempt(trigger, queue, entry, nullptr);
  }
  void keep_to(JobId job, const NodeBits& nodes) override { state_.jobs.keep_to(job, nodes); }
  void serve_floors() override;
  void set_wait_cause(JobId job, WaitCause cause) override { waits_.set_cause(job, cause, now()); }
  void set_wait_clock(JobId job, const WaitClock& clock) override;
  void serve_reservation(const JobQueue& queue) override;

  // scheduler.cpp
  AdmissionResult admit(const JobEntry& entry);
  void hold_until(const JobEntry& entry, Time time);
  void note_nodes_changed();
  const JobEntry& add_job(const Job& job);
  void enqueue(const JobEntry& entry, Time queued_at);
  /// Queues a job again, or rejects it if it can no longer run.
  void requeue(const JobEntry& entry);
  void dequeue(const JobEntry& entry);
  void start(const JobEntry& entry, const JobQueue& queue, Allocation allocation, Time since);
  void evict(const JobEntry& victim, const Eviction& eviction);
  /// Must come before each change to the inventory or the reservations.
  void count_idle_time() { idle_time_.advance(now(), state_.inventory.ready_spare_gpus()); }

  // scheduling_pass.cpp
  void run_pass();
  void reject_jobs_that_lost_their_nodes();
  void release_held_jobs();
  void schedule_until_stable();
  void record_wait_causes();
  void advance_due_reservations();
  Time advance_reservation(const JobQueue& queue);
  void end_reservation(const JobQueue& queue);
  void settle_claims();
  void serve_floors(const JobQueue& queue);
  void serve_in_order(const JobQueue& queue);
  void serve_from_fallbacks(const JobQueue& queue);
  bool try_start(const JobQueue& queue, const JobEntry& entry, PoolId pool);
  /// `scan` is the one that has returned the job, if it is to go on afterwards.
  bool try_preempt(PreemptionTrigger trigger, const JobQueue& queue, const JobEntry& entry, QueueScan* scan);
  void check_admission_stall();

  SchedulerHost& host_;
  PassTimer timer_;
  SchedulerState state_;
  std::vector<std::unique_ptr<BackfillStrategy>> backfills_;  ///< By queue.
  std::vector<Part*> listeners_;                              ///< The parts that are told of passes, starts and stops.
  std::unique_ptr<Controller> controller_;                    ///< Null unless the scenario models a real scheduler.
  HeldJobs held_;
  WaitRecorder waits_;
  IdleGpuTime idle_time_;
  AvailabilityLog availability_;
  std::set<std::pair<Time, QueueId>> reservation_steps_;  ///< When each reservation must next be advanced.
  int control_outages_ = 0;
  bool lost_capacity_ = false;  ///< Since the last pass, hardware has failed that will never be repaired.
  bool repeat_pass_ = false;    ///< What this pass has done may let more jobs start.
};

}  // namespace tenantsim
