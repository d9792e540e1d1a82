#include "engine/job_lifecycle.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "engine/scheduler_setup.hpp"
#include "models/workload/job_holds.hpp"
#include "sim/text.hpp"

namespace tenantsim {

JobLifecycle::JobLifecycle(EventQueue& events, const Inputs& inputs, SchedulerParts parts, Network* network,
                           Storage* storage, Outcome& outcome)
    : scenario_(inputs.scenario),
      layout_(inputs.layout),
      outcome_(outcome),
      job_source_(*outcome.job_source),
      speeds_(layout_, scenario_.gpus, scenario_.fabric.has_network(),
              scenario_.scheduler.slurm || scenario_.scheduler.kueue),
      context_{.events = events,
               .inputs = inputs,
               .network = network,
               .storage = storage,
               .on_complete =
                   [this](JobId id) {
                     forget_ended_jobs();
                     end(id, JobState::kCompleted);
                   }},
      cutoff_(scenario_.duration.value_or(kNever)),
      progress_(scenario_.scheduler.progress()),
      scheduler_(events, scheduler_setup(inputs, outcome.tenants, job_source_.all(), outcome.seed), std::move(parts),
                 *this),
      next_submit_(events, Stage::kArrival, [this] { submit_due(); }) {
  if (inputs.topology && scenario_.scheduler.reads_load()) context_.load.emplace(*inputs.topology);
  if (network != nullptr)
    context_.programs.emplace(layout_, scenario_.collectives, network->links(), scenario_.workload.reference_rate,
                              scenario_.fabric.simulates_packets());
  outcome_.jobs.reserve(job_source_.all().size());
  if (scenario_.workload.backlog) {
    backlog_.emplace(events, scenario_, scheduler_, job_source_, outcome_, layout_.pools().size(),
                     [this](const PackedJob& job) { submit(job); });
  } else {
    next_submit_.request();
  }
}

bool JobLifecycle::more_arrivals_due() const {
  return scenario_.workload.backlog ? context_.events.now() < cutoff_ : job_source_.next_submit() < cutoff_;
}

bool JobLifecycle::idle() const { return !more_arrivals_due() && ended_ + replicas_.size() == outcome_.jobs.size(); }

bool JobLifecycle::draining() const { return !more_arrivals_due() && scenario_.cut() == kNever; }

void JobLifecycle::submit_due() {
  forget_ended_jobs();
  while (job_source_.next_submit() <= context_.events.now()) submit(job_source_.submit_next());
  if (job_source_.next_submit() < cutoff_) next_submit_.set(job_source_.next_submit());
}

void JobLifecycle::restore(const InitialState& initial, Misfits misfits) {
  for (const InitialState::Usage& usage : initial.usage)
    scheduler_.restore_usage(usage.tenant, usage.project, usage.user, usage.gpu_seconds);
  std::unordered_map<std::string_view, const InitialState::Running*> running;
  for (const InitialState::Running& job : initial.running) running.emplace(job.job, &job);
  while (job_source_.next_submit() < Time{}) {
    const PackedJob& packed = job_source_.submit_next();
    const auto found = running.find(packed.name);
    if (found == running.end()) {
      submit(packed);
      continue;
    }
    const InitialState::Running& state = *found->second;
    const Job& job = add_record(packed);
    JobRecord& record = outcome_.jobs.back();
    record.edit_notes().start_before_zero = state.start;
    record.done = record.edit_notes().work_before_zero = state.work_done;
    // It was planned before the initial state gave it an age.
    if (layout_.pools().size() > 1) as_planned_.emplace(job.id, job).first->second.age = {};
    try {
      scheduler_.restore_running(job, state.gpus, state.start);
    } catch (const ValueError& error) {
      if (misfits == Misfits::kThrowInputError)
        refuse_initial_job(job.name, fmt::format("has {}. Correct its GPUs, or list it as waiting.", error.what()));
      reject(job, fmt::format("has {}", error.what()));
    }
  }
}

const Job& JobLifecycle::add_record(const PackedJob& packed) {
  outcome_.jobs.emplace_back().job = &packed;
  return live_.add(packed).job;
}

void JobLifecycle::complete_record(JobRecord& record) {
  const JobEntry& entry = scheduler_.state().jobs[record.job->id];
  record.account = entry.account;
  record.waited = PackedWaitTimes(scheduler_.waited(record.job->id));
  if (std::string limits = scheduler_.take_limits_reached(record.job->id); !limits.empty())
    record.edit_notes().limits_reached = std::move(limits);
  if (entry.reclaimed_in) record.edit_notes().reclaimed_in = entry.reclaimed_in;
}

void JobLifecycle::forget_ended_jobs() {
  for (const JobId id : to_forget_) {
    complete_record(outcome_.jobs[id.index()]);
    if (scheduler_.forget(live_[id].job)) live_.erase(id);
  }
  to_forget_.clear();
}

void JobLifecycle::submit(const PackedJob& packed) {
  const Job& job = add_record(packed);
  if (std::optional<std::string> refusal = scheduler_.submit(job)) reject(job, std::move(*refusal));
}

void JobLifecycle::reject(const Job& job, std::string reason) {
  JobRecord& record = outcome_.jobs[job.id.index()];
  record.state = JobState::kRejected;
  record.edit_notes().reason = std::move(reason);
  if (job.job_class == JobClass::kReplica) return;
  for (Attempt& attempt : record.attempts) attempt.kept = {};
  count_end(job);
}

void JobLifecycle::start(const RunningJob& running, Duration delay) {
  const Job& job = *running.job;
  JobRecord& record = outcome_.jobs[job.id.index()];
  record.state = JobState::kRunning;
  const bool was_running = running.start < Time{};
  const Duration longer_limit = scale_to_pool(record, running.pool);
  if (reconfigure_gpus(running.allocation) && !was_running) delay += scenario_.gpu_sharing.reconfigure;
  const Duration overhead = was_running ? Duration{} : scenario_.scheduler.overhead;
  delay += overhead;
  if (job.job_class == JobClass::kReplica) {
    const Replica& replica = replicas_.at(job.id);
    delay += replica.startup;
    replica.on_change(job.id, &running.allocation, context_.events.now() + delay);
  }
  std::optional<Duration> work_before;
  if (record.start_before_zero()) work_before = was_running ? record.work_before_zero() : Duration{};
  ActiveAttempt& active =
      *(live_[job.id].attempt = std::make_unique<ActiveAttempt>(
            context_, running, attempt_key(job, record.attempts.size()), delay, record.done, work_before));
  if (!slow_nodes_.empty() && job.job_class != JobClass::kReplica)
    active.execution.set_node_speed(slowest_node_speed(running.allocation));
  share_gpu(job, running.allocation, 1);
  set_deadlines(running, record, active, overhead, running.start + overhead + running.limit + longer_limit);
}

Duration JobLifecycle::scale_to_pool(JobRecord& record, PoolId pool) {
  Job& job = live_[record.job->id].job;
  if (speeds_.changes(job, pool)) as_planned_.try_emplace(job.id, job);
  const auto planned = as_planned_.find(job.id);
  if (planned == as_planned_.end()) return {};
  const Job before = std::exchange(job, speeds_.in_pool(planned->second, pool));
  job.age = before.age;
  job.limit = std::max(job.limit, before.limit);
  const auto scaled = [&](Duration work) {
    return before.speed == job.speed ? work
                                     : std::min(job.runtime, from_seconds(work.seconds() * before.speed / job.speed));
  };
  record.done = scaled(record.done);
  if (record.start_before_zero()) record.edit_notes().work_before_zero = scaled(record.work_before_zero());
  job_source_.update(job);
  return job.limit - before.limit;
}

void JobLifecycle::set_deadlines(const RunningJob& running, const JobRecord& record, ActiveAttempt& active,
                                 Duration overhead, Time limit_end) {
  const Job& job = *running.job;
  const auto end_after = [&](std::optional<Timer>& timer, Duration time, JobState state) {
    // This stage comes after the ends of jobs, so a job that ends exactly at its deadline completes.
    timer.emplace(context_.events, Stage::kFault, [this, id = job.id, state] { end(id, state); })
        .set(context_.events.now() + time);
  };
  const SchedulerConfig& config = scenario_.scheduler;
  if (config.enforce_limits && job.states_limit)
    end_after(active.timeout, std::max(Duration{}, limit_end - context_.events.now()), JobState::kTimeout);
  if (job.job_class == JobClass::kInteractive && job.idle_after && config.idle_timeout) {
    const Duration until_idle = std::max(Duration{}, *job.idle_after - record.done);
    end_after(active.expiry, std::min(kNever, until_idle + *config.idle_timeout), JobState::kExpired);
  }
  if (!job.holds || record.requeues() >= std::ssize(job.holds->requeues)) return;
  const Duration work = std::max(Duration{}, job.holds->requeues[to_index(record.requeues())] - record.done);
  active.requeue.emplace(context_.events, Stage::kFault, [this, id = job.id] { requeue(id); })
      .set(context_.events.now() + overhead + work);
}

void JobLifecycle::requeue(JobId id) {
  JobRecord& record = outcome_.jobs[id.index()];
  record.state = JobState::kWaiting;
  ++record.edit_notes().requeues;
  scheduler_.resubmit(live_[id].job, close_attempt(record, KeptWork::kAll));
}

Duration JobLifecycle::close_attempt(JobRecord& record, KeptWork keeps) {
  const Job& job = live_[record.job->id].job;
  const std::unique_ptr<ActiveAttempt> active = std::move(live_[job.id].attempt);
  Execution& execution = active->execution;
  Attempt& attempt = record.attempts.push_back(execution.close());
  for (const DelayAttribution& attribution : execution.delay_attributions()) {
    outcome_.interference.push_back({job.id, attribution.owner, context_.network->link_name(attribution.link),
                                     from_seconds(attribution.delay_s), attribution.blocking});
  }
  const bool is_replica = job.job_class == JobClass::kReplica;
  attempt.kept = attempt.work;
  // The time after an interactive job became idle is not useful work.
  if (job.job_class == JobClass::kInteractive && job.idle_after) {
    attempt.kept = std::clamp(*job.idle_after - record.done, Duration{}, attempt.work);
  }
  Duration progress = attempt.kept;  // Negative if the job loses work from before time 0.
  if (keeps != KeptWork::kAll && !is_replica) {
    const Duration work_before = record.attempts.size() == 1 ? record.work_before_zero() : Duration{};
    progress = keeps == KeptWork::kNothing ? Duration{} - work_before : execution.saved(attempt.kept);
    attempt.kept = std::max(Duration{}, progress);
  }
  share_gpu(job, execution.allocation(), -1);
  if (is_replica) replicas_.at(job.id).on_change(job.id, nullptr, kNever);
  attempt.allocation = PackedAllocation(scheduler_.release(job));
  return record.done += is_replica ? Duration{} : progress;
}

void JobLifecycle::count_end(const Job& job) {
  ++ended_;
  as_planned_.erase(job.id);
  if (!context_.inputs.install_plugin) to_forget_.push_back(job.id);  // A plug-in may keep a pointer to any job.
  scheduler_.note_ended(job, outcome_.jobs[job.id.index()].state == JobState::kCompleted);
  if (context_.storage != nullptr && job.io)
    context_.storage->space.expire_at(job.id.value(), context_.events.now() + job.io->retain);
}

void JobLifecycle::end(JobId id, JobState state) {
  JobRecord& record = outcome_.jobs[id.index()];
  close_attempt(record, KeptWork::kAll);
  record.state = state;
  record.end = context_.events.now();
  if (state == JobState::kExpired) record.edit_notes().reason = "was idle for the idle timeout";
  if (state == JobState::kTimeout || state == JobState::kPreempted) {
    record.edit_notes().reason =
        state == JobState::kTimeout ? "reached its limit" : "was cancelled when it was preempted";
    for (Attempt& attempt : record.attempts) attempt.kept = {};
  }
  count_end(live_[id].job);
  if (backlog_) backlog_->note_end(ended_ + replicas_.size() == outcome_.jobs.size());
}

Duration JobLifecycle::evict(const Job& job, const Eviction& eviction) {
  JobRecord& record = outcome_.jobs[job.id.index()];
  record.state = JobState::kWaiting;
  ++record.preemptions;
  outcome_.evictions.push_back({eviction, job.id, record.attempts.size()});
  if (eviction.cancels) {
    end(job.id, JobState::kPreempted);
    return {};
  }
  return close_attempt(record, progress_ == "kept"
                                   ? KeptWork::kAll
                                   : (progress_ == "lost" ? KeptWork::kNothing : KeptWork::kCheckpointed));
}

void JobLifecycle::require_progress(const JobRecord& record, std::size_t fault, bool is_permanent) const {
  // A job with even a 1% chance to reach a checkpoint fails this many times in a row in only 1 of 23,000 tries.
  constexpr std::size_t kMaxAttemptsWithoutProgress = 1000;
  if (scenario_.cut() < kNever || record.attempts.size() < kMaxAttemptsWithoutProgress ||
      record.job->spec->job_class == JobClass::kReplica)
    return;
  const auto kept_any = [](const Attempt& attempt) { return attempt.kept > Duration{}; };
  if (std::any_of(record.attempts.end() - kMaxAttemptsWithoutProgress, record.attempts.end(), kept_any)) return;
  const auto last = std::ranges::find(outcome_.interruptions.rbegin(), outcome_.interruptions.rend(), record.job->id,
                                      &Interruption::job);
  // A failed link stops a job each time that it restarts, but that is one fault, and it ends with the repair.
  if (last != outcome_.interruptions.rend() && last->fault == fault) {
    if (!is_permanent) return;
    throw RunError(
        fmt::format("the job {} is stalled by the fault of {} each time that it restarts. Give the fault a `for`, or "
                    "set a duration.",
                    quote(record.job->name), outcome_.faults[fault].place));
  }
  std::set<std::size_t> faults{fault};
  for (const Interruption& earlier : outcome_.interruptions) {
    if (earlier.job != record.job->id) continue;
    if (kept_any(record.attempts[earlier.attempt])) faults = {fault};
    faults.insert(earlier.fault);
  }
  if (faults.size() < kMaxAttemptsWithoutProgress) return;
  throw RunError(
      fmt::format("faults stopped the job {} {} times in a row before it had saved any work, and it may never end. "
                  "Give it checkpoints, or more frequent ones, or set a duration.",
                  quote(record.job->name), with_commas(kMaxAttemptsWithoutProgress)));
}

void JobLifecycle::interrupt(std::span<const JobId> jobs, std::span<const NodeId> broken, std::size_t fault,
                             bool is_permanent) {
  std::vector<Interrupted> stopped;
  stopped.reserve(jobs.size());
  for (const JobId id : jobs) {
    JobRecord& record = outcome_.jobs[id.index()];
    record.state = JobState::kWaiting;
    ++record.restarts;
    const Duration done = close_attempt(record, KeptWork::kCheckpointed);
    stopped.push_back({id, done, record.attempts.back().allocation.unpacked()});
    require_progress(record, fault, is_permanent);
  }
  scheduler_.recover(stopped, broken, scenario_.faults.restart);
  for (const JobId id : jobs) {
    const JobRecord& record = outcome_.jobs[id.index()];
    outcome_.interruptions.push_back({id, record.attempts.size() - 1, fault, record.state == JobState::kRunning});
  }
}

double JobLifecycle::slowest_node_speed(const Allocation& allocation) const {
  double slowest = 1;
  for (const Holding& holding : allocation.holdings) {
    const auto [first, last] = slow_nodes_.equal_range(holding.node);
    for (auto slow = first; slow != last; ++slow) slowest = std::min(slowest, slow->second);
  }
  return slowest;
}

void JobLifecycle::slow_down(NodeId node, double speed, int sign) {
  if (sign > 0) {
    slow_nodes_.emplace(node, speed);
  } else {
    slow_nodes_.erase(std::find_if(slow_nodes_.lower_bound(node), slow_nodes_.end(),
                                   [&](const auto& slow) { return slow.second == speed; }));
  }
  for (const JobId id : scheduler_.state().jobs.running_on(std::array{Unit{node}})) {
    if (!replicas_.contains(id)) execution(id).set_node_speed(slowest_node_speed(execution(id).allocation()));
  }
}

void JobLifecycle::check_all_until(Time time) {
  for (const JobId id : scheduler_.state().jobs.running_on({})) {
    if (!replicas_.contains(id)) execution(id).check_until(time);
  }
}

int JobLifecycle::first_gpu_of(const Allocation& allocation) const {
  return layout_.first_gpu_of(allocation.holdings.front().node) + allocation.devices.front().gpu;
}

bool JobLifecycle::reconfigure_gpus(const Allocation& allocation) {
  if (mig_.empty() && !allocation.part.is_mig()) return false;
  bool any = false;
  allocation.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
    for (const Device& device : devices) {
      any = mig_.lay_out(layout_.first_gpu_of(holding.node) + device.gpu, allocation.part, device.slices) || any;
    }
  });
  return any;
}

void JobLifecycle::share_gpu(const Job& job, const Allocation& allocation, int sign) {
  if (!job.part || job.part.is_mig()) return;
  std::vector<const Job*>& sharers = sharers_[first_gpu_of(allocation)];
  if (sign > 0) {
    sharers.push_back(&job);
  } else {
    std::erase(sharers, &job);
  }
  for (const Job* own : sharers) {
    std::vector<double> others;
    for (const Job* other : sharers) {
      if (other != own) others.push_back(other->fraction);
    }
    execution(own->id).set_stretch(scenario_.gpu_sharing.stretch(own->fraction, others));
  }
}

std::optional<JobId> JobLifecycle::add_replica(Job job, Duration startup, ReplicaCallback on_change) {
  const PackedJob& numbered = job_source_.submit_other(std::move(job));
  replicas_.emplace(numbered.id, Replica{startup, std::move(on_change)});
  submit(numbered);
  return outcome_.jobs.back().state == JobState::kRejected ? std::nullopt : std::optional(numbered.id);
}

bool JobLifecycle::retire(JobId replica) {
  JobRecord& record = outcome_.jobs[replica.index()];
  if (record.state == JobState::kRunning)
    close_attempt(record, KeptWork::kAll);
  else if (record.state == JobState::kWaiting && !scheduler_.withdraw(live_[replica].job))
    return false;
  record.state = JobState::kCompleted;
  return true;
}

void JobLifecycle::finish() {
  outcome_.unallocated = scheduler_.idle_time().total();
  outcome_.unheld_in_warmup = scheduler_.idle_time().in_warmup();
  for (JobRecord& record : outcome_.jobs) {
    if (live_.contains(record.job->id)) complete_record(record);
    if (record.state == JobState::kRunning) close_attempt(record, KeptWork::kAll);
  }
  if (!replicas_.empty()) {
    const auto replicas = std::ranges::stable_partition(
        outcome_.jobs, [](const JobRecord& record) { return record.job->spec->job_class != JobClass::kReplica; });
    outcome_.replicas.assign(std::move_iterator(replicas.begin()), std::move_iterator(replicas.end()));
    outcome_.jobs.erase(replicas.begin(), replicas.end());
  }
  const Accounts& accounts = scheduler_.accounts();
  for (std::size_t i = 0; i < accounts.size(); ++i) outcome_.accounts.push_back(accounts[AccountId(i)]);
  outcome_.bookings = scheduler_.state().calendar.reservations();
  outcome_.availability = scheduler_.take_availability();
}

}  // namespace tenantsim
