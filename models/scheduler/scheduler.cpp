#include "models/scheduler/scheduler.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "models/scheduler/backfill/backfill_strategy.hpp"
#include "models/scheduler/kueue/controller.hpp"
#include "models/scheduler/pass/eligibility.hpp"
#include "models/scheduler/slurm/controller.hpp"
#include "models/scheduler/state/restored_allocation.hpp"

namespace tenantsim {

Scheduler::Scheduler(EventQueue& events, const SchedulerSetup& setup, SchedulerParts parts, SchedulerHost& host)
    : host_(host),
      timer_(events, setup.config.interval, [this] { run_pass(); }),
      state_(events, setup, std::move(parts), timer_, *this),
      listeners_{state_.parts.order.get(), state_.parts.placement.get(), state_.parts.victims.get()},
      idle_time_(state_.inventory.cluster(), state_.calendar.granted(), setup.tenants.size(), setup.warmup),
      availability_(setup.layout, state_.calendar.reservations()) {
  for (const JobQueue& queue : state_.queues.all()) backfills_.push_back(queue.backfill->make(state_, queue));
  for (const JobQueue& queue : state_.queues.all()) {
    if (queue.reservation() != nullptr) reservation_steps_.emplace(Time{}, queue.id);
  }
  for (const auto& order : state_.queues.reservation_orders()) listeners_.push_back(order.get());
  if (state_.parts.admission) listeners_.push_back(state_.parts.admission.get());
  for (Part* part : listeners_) part->view = this;
  if (setup.config.slurm) controller_ = make_slurm_controller(state_, *this);
  if (setup.config.kueue) controller_ = make_kueue_controller(state_, *this);
  timer_.wake_at(events.now());
}

Scheduler::~Scheduler() = default;

const IdleGpuTime& Scheduler::idle_time() {
  count_idle_time();
  return idle_time_;
}

const Accounts& Scheduler::accounts() {
  state_.quotas.settle();
  return state_.accounts();
}

const JobEntry& Scheduler::add_job(const Job& job) {
  state_.queues.add_job(job);
  waits_.add_job();
  return state_.jobs.add(job, state_.quotas.account_named(tenant_name(job.tenant), job.project, job.user));
}

AdmissionResult Scheduler::admit(const JobEntry& entry) {
  return controller_ ? controller_->admit(entry) : check_admission(state_, entry);
}

std::optional<std::string> Scheduler::submit(const Job& job) {
  const JobEntry& entry = add_job(job);
  AdmissionResult admission = admit(entry);
  if (admission.refusal) return std::move(admission.refusal);
  state_.jobs.admit(job.id, admission.home);
  if (held_.hold(entry, now())) {
    set_wait_cause(job.id, WaitCause::kHold);
  } else {
    enqueue(entry, std::min(job.submit, now()));
  }
  wake_at(now());
  return std::nullopt;
}

void Scheduler::restore_running(const Job& job, std::vector<NodeShare> shares, Time since) {
  const JobEntry& entry = add_job(job);
  const JobQueue& queue = state_.queues.queue_for(job, job.pool);
  state_.jobs.set_queued_at(job.id, job.submit);
  held_.add_running(job);
  start(entry, queue, restored_allocation(state_, queue, job, std::move(shares)), since);
}

void Scheduler::restore_usage(const std::string& tenant, const std::string& project, const std::string& user,
                              double gpu_seconds) {
  state_.quotas.add_past_usage(state_.quotas.account_named(tenant, project, user), gpu_seconds);
}

void Scheduler::note_ended(const Job& job, bool completed) {
  if (controller_) controller_->ended(state_.jobs[job.id]);
  if (!job.holds) return;
  held_.note_ended(state_.jobs[job.id], completed, now());
  repeat_pass_ = true;
  wake_at(now());
}

bool Scheduler::forget(const Job& job) {
  if (job.holds || state_.config().kueue || state_.parts.admission) return false;
  state_.jobs.forget(job.id);
  state_.queues.forget(job.id);
  waits_.forget(job.id);
  return true;
}

void Scheduler::resubmit(const Job& job, Duration done) {
  state_.jobs.resume_from(job.id, done, {});
  hold_until(state_.jobs[job.id], now() + state_.config().preemption.requeue_delay);
}

void Scheduler::hold_until(const JobEntry& entry, Time time) {
  if (time <= now() || entry.job->job_class == JobClass::kReplica) return requeue(entry);
  repeat_pass_ = true;
  held_.hold_until(entry, time);
  set_wait_cause(entry.job->id, WaitCause::kHold);
  wake_at(time);
}

bool Scheduler::withdraw(const Job& job) {
  if (state_.queues.holding(job.id) == nullptr) return false;
  dequeue(state_.jobs[job.id]);
  wake_at(now());
  return true;
}

void Scheduler::enqueue(const JobEntry& entry, Time queued_at) {
  const Job& job = *entry.job;
  const JobQueue& queue = state_.queues.queue_for(job, entry.home);
  state_.jobs.set_queued_at(job.id, queued_at);
  const WaitClock& clock = state_.queues.push(queue.id, entry, state_.accounts());
  if (controller_) {
    set_wait_cause(job.id, WaitCause::kQueueOrder);
    controller_->queued(entry);
  } else {
    waits_.begin(job.id, clock, now());
  }
  backfills_[queue.id.index()]->note_queued(entry);
  state_.quotas.count_waiting(entry, queue, 1);
  availability_.mark_changed(queue.pool());
}

void Scheduler::requeue(const JobEntry& entry) {
  const Job& job = *entry.job;
  repeat_pass_ = true;
  const JobQueue& queue = state_.queues.queue_for(job, entry.home);
  // A job whose reservation has ended has to pass its quota like any other.
  const bool reservation_ended = job.reservation >= 0 && queue.reservation() == nullptr;
  // The pool may still hold the job, when what its partitions have left, or what others lend, does not.
  const auto& closures = state_.inventory.closures();
  const bool may_have_lost_nodes = !closures.empty() && closures.rbegin()->first.first >= kNever &&
                                   (job.route || !is_lent_enough(state_, queue, entry, entry.home));
  if (!entry.admitted || reservation_ended || may_have_lost_nodes ||
      !job.fits(state_.inventory.capacity()[entry.home.index()]) ||
      !state_.selector.can_get_segments(queue.scope, job, entry.home)) {
    AdmissionResult admission = admit(entry);
    if (admission.refusal) return host_.reject(job, std::move(*admission.refusal));
    state_.jobs.admit(job.id, admission.home);
  }
  enqueue(entry, now());
}

void Scheduler::dequeue(const JobEntry& entry) {
  const JobId id = entry.job->id;
  const JobQueue& queue = *state_.queues.holding(id);
  waits_.end(id, now());
  state_.queues.remove(entry);
  backfills_[queue.id.index()]->forget(id);
  if (controller_) controller_->dequeued(entry);
  state_.quotas.count_waiting(entry, queue, -1);
  availability_.mark_changed(queue.pool());
  // Under a strict order, the pass may already have skipped the job whose turn it now is.
  if (state_.accounts().any_keeps_order() && state_.accounts()[entry.account].is_strict()) repeat_pass_ = true;
}

void Scheduler::start(const JobEntry& entry, const JobQueue& queue, Allocation allocation, Time since) {
  const Job& job = *entry.job;
  if (state_.queues.holding(job.id) != nullptr) dequeue(entry);
  if (job.job_class != JobClass::kReplica) state_.admission.note_job_started();
  const PoolId pool = state_.setup.layout.pool_of(allocation.holdings.front().node);
  count_idle_time();
  state_.inventory.hold(pool, allocation);
  availability_.mark_changed(pool);
  if (!entry.pool.valid()) held_.note_started(job, since);
  const RunningJob& running =
      state_.jobs.start(job.id, since, pool, queue.reservation() != nullptr, std::move(allocation));
  if (!entry.in_reservation) state_.quotas.charge(entry);
  for (Part* part : listeners_) part->started(running);
  if (controller_) controller_->started(entry, running);
  repeat_pass_ = repeat_pass_ || job.holds;
  host_.start(running, entry.resume_delay);
}

void Scheduler::start_waiting(const JobEntry& entry, Allocation allocation) {
  start(entry, *state_.queues.holding(entry.job->id), std::move(allocation), now());
}

void Scheduler::reject_waiting(const JobEntry& entry, std::string reason) {
  dequeue(entry);
  host_.reject(*entry.job, std::move(reason));
}

Allocation Scheduler::release(const Job& job) {
  const JobEntry& entry = state_.jobs[job.id];
  if (entry.marked_for_eviction) state_.quotas.count_leaving(entry, -1);
  RunningJob running = state_.jobs.stop(job.id, now());
  count_idle_time();
  state_.inventory.release(entry.pool, running.allocation);
  availability_.mark_changed(entry.pool);
  if (!entry.in_reservation) state_.quotas.release(entry);
  for (Part* part : listeners_) part->stopped(running);
  if (controller_) controller_->stopped(entry, running);
  wake_at(now());
  return std::move(running.allocation);
}

void Scheduler::evict(const JobEntry& victim, const Eviction& eviction) {
  const Duration ran = now() - victim.start;
  const Duration delay = std::max(Duration{}, victim.resume_delay - ran) +
                         (ran > Duration{} ? state_.config().preemption.cost : Duration{});
  state_.jobs.resume_from(victim.job->id, host_.evict(*victim.job, eviction), delay);
  repeat_pass_ = true;
  if (!eviction.cancels) hold_until(victim, now() + state_.config().preemption.requeue_delay);
}

void Scheduler::note_nodes_changed() {
  if (controller_) controller_->nodes_changed();
  wake_at(now());
}

ClosureId Scheduler::close(Unit unit, Time expected_back) {
  count_idle_time();
  availability_.mark_changed(state_.setup.layout.pool_of(unit.node));
  lost_capacity_ = lost_capacity_ || expected_back >= kNever;
  note_nodes_changed();
  return state_.inventory.close(unit, expected_back);
}

void Scheduler::reopen(ClosureId closure) {
  count_idle_time();
  availability_.mark_changed(state_.setup.layout.pool_of(state_.inventory.closures().at(closure).node));
  state_.inventory.reopen(closure);
  note_nodes_changed();
}

void Scheduler::announce(Maintenance window) {
  state_.calendar.add_maintenance(std::move(window));
  note_nodes_changed();
}

void Scheduler::change_control_outages(int by) {
  control_outages_ += by;
  note_nodes_changed();
}

void Scheduler::recover(std::span<const Interrupted> jobs, std::span<const NodeId> broken, Duration restart) {
  std::map<NodeId, NodeId> replacements;
  for (const NodeId node : broken) {
    count_idle_time();
    const NodeId spare = state_.inventory.replace_with_spare(
        node, [&](NodeId other) { return !controller_ || controller_->may_replace(node, other); });
    if (!spare.valid()) continue;
    state_.calendar.replace_node(node, spare);
    availability_.mark_changed(state_.setup.layout.pool_of(node));
    replacements.emplace(node, spare);
  }
  for (const Interrupted& job : jobs) {
    const JobEntry& entry = state_.jobs[job.id];
    state_.jobs.resume_from(job.id, job.done, restart);
    bool uses_spare = false;
    std::vector<NodeShare> shares;
    for (const Holding& holding : job.held.holdings) {
      const auto replaced = replacements.find(holding.node);
      uses_spare = uses_spare || replaced != replacements.end();
      shares.push_back({replaced == replacements.end() ? holding.node : replaced->second, holding.gpus});
    }
    std::ranges::sort(shares);
    const JobQueue& queue = state_.queues.queue_for(*entry.job, entry.home);
    // If it was running out a grace time, its room under a ceiling may be promised to the job that preempts it.
    const bool has_quota = queue.reservation() != nullptr || entry.is_emergency() ||
                           state_.accounts().allows(entry.account, entry.pool, entry.job->gpus, {});
    if (uses_spare && has_quota && control_outages_ == 0 && !entry.job->part &&
        state_.selector.can_take(queue.scope, entry, state_.present(entry.pool), shares)) {
      start(entry, queue, cluster().choose(shares, entry.job->tenant, {}, entry.job->host), now());
    } else {
      requeue(entry);
    }
  }
  note_nodes_changed();
}

}  // namespace tenantsim
