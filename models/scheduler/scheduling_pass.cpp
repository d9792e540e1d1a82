// The steps of a scheduling pass.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "models/scheduler/backfill/backfill_strategy.hpp"
#include "models/scheduler/pass/floor_scan.hpp"
#include "models/scheduler/pass/wait_cause.hpp"
#include "models/scheduler/preemption/preemption_strategy.hpp"
#include "models/scheduler/scheduler.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Whether a running job is inside the reservation of this queue, which must not be closed.
bool runs_in_reservation(const SchedulerState& state, const JobEntry& entry, const JobQueue& queue) {
  return entry.in_reservation && &state.queues.queue_for(*entry.job, entry.home) == &queue;
}

/// The queue's only job, if nothing but a lack of free GPUs could keep it from starting. Null otherwise.
const JobEntry* lone_unrestricted_job(const SchedulerState& state, const JobQueue& queue) {
  if (queue.size != 1 || queue.groups.size() != 1 || queue.reservation() != nullptr || queue.ranks_change ||
      queue.backfill->plans_every_start || state.accounts().has_floors() || state.admission.has_rule())
    return nullptr;
  const auto& [key, group] = *queue.groups.begin();
  return key.account.valid() || group.branch.valid() ? nullptr : &state.jobs[group.jobs.front()->id];
}

}  // namespace

void Scheduler::run_pass() {
  state_.calendar.drop_ended_maintenance(now());
  if (std::exchange(lost_capacity_, false)) reject_jobs_that_lost_their_nodes();
  if (control_outages_ == 0) schedule_until_stable();
  record_wait_causes();
  state_.queues.drop_unused_queues();
  availability_.record(state_);
  timer_.finish_pass();
  check_admission_stall();
}

void Scheduler::record_wait_causes() {
  if (!controller_) {
    for (const JobQueue& queue : state_.queues.in_use()) update_wait_causes(state_, queue, control_outages_ > 0);
    return;
  }
  state_.queues.drop_empty_groups();
  if (control_outages_ == 0) return;
  for (const JobQueue& queue : state_.queues.in_use()) {
    for (const auto& [key, group] : queue.groups) {
      for (const TreeJob* job = group.jobs.front(); job != nullptr; job = group.jobs.first(*job, kNever))
        set_wait_cause(job->id, WaitCause::kOutage);
    }
  }
}

void Scheduler::set_wait_clock(JobId job, const WaitClock& clock) {
  waits_.end(job, now());
  waits_.begin(job, clock, now());
}

void Scheduler::release_held_jobs() {
  while (std::optional<HeldJobs::Release> release = held_.take_release(now())) {
    waits_.end(release->entry->job->id, now());
    if (release->refusal) {
      host_.reject(*release->entry->job, std::move(*release->refusal));
    } else {
      requeue(*release->entry);
    }
  }
  wake_at(held_.next_due());
}

void Scheduler::schedule_until_stable() {
  // A round is repeated after an eviction or a start, and a sound policy needs about one of each per job. The
  // allowance on top is for small workloads, where a few jobs may rightly be evicted several times at one instant.
  constexpr std::size_t kRoundsPerJob = 2;
  constexpr std::size_t kExtraRounds = 1000;
  std::size_t rounds = 0;
  do {
    if (++rounds > kExtraRounds + kRoundsPerJob * state_.jobs.size()) {
      throw RunError(
          fmt::format("jobs keep evicting each other at {}, under {}. Check that its preemption rules never "
                      "let two jobs evict each other, or set scheduler.preemption.min_run.",
                      readable_seconds(now().seconds()), quote(state_.parts.name)));
    }
    release_held_jobs();
    repeat_pass_ = false;
    for (Part* part : listeners_) part->before_pass();
    advance_due_reservations();
    settle_claims();
    if (controller_) {
      controller_->run_pass();
      continue;
    }
    for (const JobQueue& queue : state_.queues.in_use()) {
      if (queue.size == 0) continue;
      state_.queues.sort_groups(queue.id, state_.jobs);
      serve_floors(queue);
      serve_in_order(queue);
    }
    if (state_.config().fallback.empty()) continue;
    for (const JobQueue& queue : state_.queues.in_use()) serve_from_fallbacks(queue);
  } while (repeat_pass_ || host_.refill());
}

void Scheduler::reject_jobs_that_lost_their_nodes() {
  std::vector<const JobEntry*> to_fallbacks;
  for (const JobQueue& queue : state_.queues.in_use()) {
    for (const auto& [key, group] : queue.groups) {
      while (!group.jobs.empty()) {
        const JobEntry& entry = state_.jobs[group.jobs.front()->id];
        const auto can_run_in = [&](PoolId pool) {
          return state_.inventory.can_ever_hold(*entry.job, pool) && is_lent_enough(state_, queue, entry, pool) &&
                 state_.selector.can_get_segments(queue.scope, *entry.job, pool);
        };
        bool can_run = can_run_in(queue.pool());
        const bool is_under_slurm = entry.job->route && entry.job->route->is_under_slurm();
        for (std::size_t pool = 0; !can_run && is_under_slurm && pool < state_.inventory.capacity().size(); ++pool)
          can_run = entry.job->pins.empty() && queue.reservation() == nullptr && can_run_in(PoolId(pool));
        if (can_run && is_under_slurm && entry.job->route->partitions.size() > 1) can_run = !admit(entry).refusal;
        if (can_run) break;
        dequeue(entry);
        const AdmissionResult again = controller_ ? AdmissionResult{queue.pool(), {}} : admit(entry);
        if (!again.refusal && again.home != queue.pool()) {
          state_.jobs.admit(entry.job->id, again.home);
          to_fallbacks.push_back(&entry);
        } else {
          host_.reject(*entry.job, "needs nodes that are lost for good");
        }
      }
    }
  }
  for (const JobEntry* entry : to_fallbacks) enqueue(*entry, entry->queued_at);
}

void Scheduler::advance_due_reservations() {
  std::vector<QueueId> due;
  while (!reservation_steps_.empty() && reservation_steps_.begin()->first <= now())
    due.push_back(reservation_steps_.extract(reservation_steps_.begin()).value().second);
  std::ranges::sort(due);
  for (const QueueId id : due) {
    const Time next = advance_reservation(state_.queues[id]);
    reservation_steps_.emplace(next, id);
    wake_at(next);
  }
}

/// Grants, begins or ends the queue's reservation when that is due. Returns its next such moment, or else kNever.
Time Scheduler::advance_reservation(const JobQueue& queue) {
  const Reservation& reservation = *queue.reservation();
  if (const Time asked = reservation.config.asked_at.value_or(Time{}); now() < asked) return asked;
  if (!reservation.granted() && reservation.refusal.empty()) {
    count_idle_time();
    state_.calendar.grant_first_window(reservation, std::max(now(), reservation.config.start),
                                       state_.jobs.busy_until(queue.pool(), state_.setup.layout.nodes()));
  }
  if (!reservation.granted() || now() >= reservation.end) {
    end_reservation(queue);
    return kNever;
  }
  if (now() >= reservation.start && state_.calendar.begin(reservation)) {
    const auto is_reserved = [&](const Holding& holding) { return queue.scope.contains(holding.node); };
    std::vector<const JobEntry*> in_the_way;
    for (const auto& [key, running] : state_.jobs.running(queue.pool())) {
      const JobEntry& entry = state_.jobs[key.second];
      // A snapshot's job is in the way of a site's reservation only if that was made with IGNORE_JOBS.
      const bool is_ignored = reservation.config.date && running.start < Time{};
      if (!entry.is_emergency() && !is_ignored && !runs_in_reservation(state_, entry, queue) &&
          std::ranges::any_of(running.allocation.holdings, is_reserved)) {
        in_the_way.push_back(&entry);
      }
    }
    for (const JobEntry* entry : in_the_way) evict(*entry, {EvictionCause::kReservation, reservation.name});
  }
  if (now() < reservation.start) return reservation.start;
  return now() < reservation.opens() ? reservation.opens() : reservation.end;
}

/// The reservation's running and waiting jobs go on as ordinary jobs, if their quotas allow.
void Scheduler::end_reservation(const JobQueue& queue) {
  std::vector<const JobEntry*> running;
  for (const auto& [key, job] : state_.jobs.running(queue.pool())) {
    const JobEntry& entry = state_.jobs[key.second];
    if (runs_in_reservation(state_, entry, queue)) running.push_back(&entry);
  }
  state_.queues.close(queue.id);
  for (const JobEntry* entry : running) {
    const Job& job = *entry->job;
    if (!entry->marked_for_eviction && state_.accounts().allows(entry->account, queue.pool(), job.gpus, {}, job.part)) {
      state_.jobs.leave_reservation(job.id);
      state_.quotas.charge(*entry);
    } else {
      evict(*entry, {EvictionCause::kReservation, queue.name});
    }
  }
  for (const auto& [key, group] : queue.groups) {
    while (const TreeJob* first = group.jobs.front()) {
      const JobEntry& entry = state_.jobs[first->id];
      dequeue(entry);
      requeue(entry);
    }
  }
}

/// For each claim whose victims have ended or have had their grace time: evicts the victims, and starts the claimant.
void Scheduler::settle_claims() {
  const auto is_marked = [this](JobId id) { return state_.jobs.contains(id) && state_.jobs[id].marked_for_eviction; };
  for (std::size_t i = 0; i < state_.calendar.claims().size();) {
    const PreemptionClaim& pending = state_.calendar.claims()[i];
    if (now() < pending.due && std::ranges::any_of(pending.victims, is_marked)) {
      wake_at(pending.due);
      ++i;
      continue;
    }
    const PreemptionClaim claim = state_.calendar.take_claim(i);
    const JobEntry& entry = *claim.claimant;
    const Job& job = *entry.job;
    const JobQueue& queue = state_.queues[claim.queue];
    waits_.end(job.id, now());
    for (const JobId victim : claim.victims) {
      if (is_marked(victim))
        evict(state_.jobs[victim], {claim.cause, job.name, std::ranges::count(claim.cancelled, victim) > 0});
    }
    if (queue.reservation() == nullptr) state_.quotas.reserve_quota(entry, claim.pool, -1);
    // During the grace time, an emergency job or a fault may have taken the GPUs, or a reservation come too close.
    std::optional<Allocation> room;
    if (job.part) {
      room = state_.selector.find_room(queue.scope, entry, state_.present(claim.pool));
    } else if (!claim.shares.empty() &&
               state_.selector.can_take(queue.scope, entry, state_.present(claim.pool), claim.shares)) {
      room = cluster().choose(claim.shares, job.tenant, {}, job.host);
    }
    if (queue.closed || !room) {
      requeue(entry);
      continue;
    }
    if (claim.cause == EvictionCause::kReclaim) state_.jobs.set_reclaimed_in(job.id, now() - entry.queued_at);
    start(entry, queue, std::move(*room), now());
  }
}

void Scheduler::serve_reservation(const JobQueue& queue) {
  state_.queues.sort_groups(queue.id, state_.jobs);
  serve_in_order(queue);
}

void Scheduler::serve_floors() {
  if (!state_.accounts().has_floors()) return;
  for (const JobQueue& queue : state_.queues.in_use()) {
    state_.queues.sort_groups(queue.id, state_.jobs);
    serve_floors(queue);
  }
}

/// Jobs that have waited long enough inside their floors go first, and may reclaim GPUs from borrowers.
void Scheduler::serve_floors(const JobQueue& queue) {
  if (!state_.accounts().has_floors() || queue.reservation() != nullptr) return;
  FloorScan scan(state_, queue);
  while (const JobEntry* entry = scan.next()) {
    const Job& job = *entry->job;
    if (controller_ && !controller_->allows(*entry)) continue;
    const bool allowed =
        state_.accounts().allows(entry->account, queue.pool(), job.gpus, state_.inventory.free_gpus(), job.part);
    if ((allowed && try_start(queue, *entry, queue.pool())) ||
        try_preempt(PreemptionTrigger::kInsideFloor, queue, *entry)) {
      scan.continue_group();
    }
  }
}

/// Starts jobs in the queue's order until one can neither start nor preempt, and then backfills behind that job.
void Scheduler::serve_in_order(const JobQueue& queue) {
  // In a cluster with room, most jobs arrive alone and start at once. They need no scan, nor a place in the index.
  if (const JobEntry* lone = lone_unrestricted_job(state_, queue);
      lone != nullptr && try_start(queue, *lone, queue.pool()))
    return;
  BackfillStrategy& backfill = *backfills_[queue.id.index()];
  QueueScan scan(state_, queue, queue.pool());
  scan.include_jobs_at_ceiling(true);
  while (const JobEntry* entry = scan.next()) {
    if (scan.at_ceiling()) {
      if (!try_preempt(PreemptionTrigger::kAtCeiling, queue, *entry, &scan)) scan.skip_group();
      continue;
    }
    const bool waits_for_plan = queue.backfill->plans_every_start && !entry->is_emergency();
    if (!waits_for_plan && try_start(queue, *entry, queue.pool())) continue;
    const bool has_room =
        waits_for_plan && (state_.has_room(queue, *entry->job) ||
                           state_.selector.room_on_shared_gpu(queue.scope, *entry, state_.present(queue.pool())));
    if (!has_room && try_preempt(PreemptionTrigger::kNoRoom, queue, *entry, &scan)) continue;
    if (backfill.passes_over(*entry, scan)) continue;

    scan.include_jobs_at_ceiling(false);
    backfill.begin(*entry);
    while (std::optional<StartProposal> proposal = backfill.propose_start(scan)) {
      check_start(state_, queue, *proposal);
      start(*proposal->entry, queue, std::move(proposal->allocation), now());
      repeat_pass_ = repeat_pass_ || proposal->repeat_pass;
    }
    return;
  }
}

/// Jobs that still wait in a pool's default queue take GPUs of each fallback pool in which no job is waiting.
void Scheduler::serve_from_fallbacks(const JobQueue& queue) {
  if (queue.scope.nodes != nullptr) return;
  for (const PoolId pool : state_.queues.fallbacks(queue.pool())) {
    if (queue.size == 0 || state_.queues.waiting(pool) > 0) continue;
    QueueScan scan(state_, queue, pool);
    while (const JobEntry* entry = scan.next()) {
      const Job& job = *entry->job;
      if (job.pins.empty() && try_start(queue, *entry, pool)) continue;
      scan.skip_group();
      if (!job.pins.empty() || (!job.part && !job.fits(state_.inventory.free_nodes(pool))))
        scan.rule_out_in_class(kBelowAnyLimit);
    }
  }
}

bool Scheduler::try_start(const JobQueue& queue, const JobEntry& entry, PoolId pool) {
  std::optional<Allocation> room = state_.selector.find_room(queue.scope, entry, state_.present(pool));
  if (room) start(entry, queue, std::move(*room), now());
  return room.has_value();
}

/// Asks the strategies for victims. If one proposes any, the job leaves its queue with a claim on their GPUs.
bool Scheduler::try_preempt(PreemptionTrigger trigger, const JobQueue& queue, const JobEntry& entry, QueueScan* scan) {
  for (const PreemptionStrategy& strategy : Registry<PreemptionStrategy>::all()) {
    if (strategy.trigger != trigger) continue;
    const std::optional<PreemptionProposal> proposal = strategy.propose(state_, queue, entry);
    if (!proposal) continue;
    const ClusterSnapshot snapshot = check_preemption(state_, queue, entry, *proposal, strategy.name);
    const PoolState after = snapshot.at(now());

    const Duration grace = proposal->cause == EvictionCause::kEmergency ? Duration{} : state_.config().preemption.grace;
    PreemptionClaim claim{
        .claimant = &entry, .queue = queue.id, .pool = queue.pool(), .cause = proposal->cause, .due = now() + grace};
    for (const RunningJob* running : proposal->victims) claim.victims.push_back(running->job->id);
    if (const std::optional<Allocation> room = state_.selector.room_on_shared_gpu(queue.scope, entry, after)) {
      claim.shares = {{room->holdings.front().node, 0}};  // Claims no whole GPU, but keeps other sharers off the node.
    } else {
      claim.shares = state_.selector.place(queue.scope.in_partition(entry.kept_to), *entry.job, queue.pool(),
                                           state_.selector.usable(queue.scope, entry, after));
    }
    if (scan != nullptr) scan->prepare_for_eviction(claim);
    preempt(std::move(claim));
    return true;
  }
  return false;
}

void Scheduler::preempt(PreemptionClaim claim) {
  const JobEntry& entry = *claim.claimant;
  for (const JobId id : claim.victims) {
    if (!state_.jobs[id].marked_for_eviction) state_.quotas.count_leaving(state_.jobs[id], 1);
    state_.jobs.mark_for_eviction(id);
  }
  dequeue(entry);
  set_wait_cause(entry.job->id, WaitCause::kCapacity);
  if (state_.queues[claim.queue].reservation() == nullptr) state_.quotas.reserve_quota(entry, claim.pool, 1);
  if (controller_) controller_->claimed(claim);
  state_.calendar.add_claim(std::move(claim));
  settle_claims();
}

void Scheduler::check_admission_stall() {
  const Job* held = state_.admission.take_first_held();
  if (held == nullptr) return;
  const bool stalled = host_.draining() && state_.queues.holding(held->id) != nullptr && !state_.jobs.any_job_running();
  const bool any_event_due =
      timer_.any_due() || !state_.inventory.closures().empty() || state_.calendar.has_maintenance();
  state_.admission.check_stall(*held, stalled, any_event_due, now());
}

}  // namespace tenantsim
