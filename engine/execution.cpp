#include "engine/execution.hpp"

#include <algorithm>
#include <utility>

namespace tenantsim {

Execution::Execution(RunContext& context, const RunningJob& running, std::uint64_t key, Duration delay, Duration done,
                     std::optional<Duration> work_before)
    : context_(context),
      running_(running),
      key_(key),
      work_before_(work_before.value_or(Duration{})),
      remaining_(running.job->runtime - done),
      attempt_{.start = now()},
      work_(context.events, attempt_, [this] { end_segment(); }),
      paused_at_(now()) {
  if (job().io && context.storage != nullptr) attach_storage(work_before.value_or(job().age));
  if (delay > Duration{}) {
    delay_.emplace(context.events, Stage::kEnd, [this] { restore(); }).set(now() + delay);
  } else {
    restore();
  }
}

void Execution::attach_storage(Duration past_work) {
  Storage& storage = *context_.storage;
  const IoPlan& plan = *job().io;
  const Holding& first = allocation().holdings.front();
  if (const double bytes = context_.inputs.checkpoint_bytes(job()); bytes > 0) {
    CheckpointJob checkpointed{job().id.value(), plan, bytes,
                               storage.planes().clients(allocation(), key_, plan.one_writer)};
    checkpointed.writers.owner = job().id.value();
    if (plan.gathers) checkpointed.writers.gather = storage.planes().gather(allocation(), key_);
    if (first.host.memory_bytes > 0)
      checkpointed.host_memory = Bytes{static_cast<std::int64_t>(first.host.memory_bytes)};
    // Staggers the checkpoints of the jobs that were already running at time 0, which would otherwise coincide.
    if (running_.done == Duration{}) checkpointed.unsaved = Duration{past_work.ns % job().checkpoint_every->ns};
    checkpointer_ = std::make_unique<Checkpointer>(storage, std::move(checkpointed), *job().checkpoint_every,
                                                   static_cast<Host&>(*this));
  }
  if (!plan.data_rate) return;
  const double nodes = job().used_gpus() / context_.inputs.layout.pool_at(first.node).node.gpus;
  Clients readers = storage.planes().clients(allocation(), key_);
  readers.owner = job().id.value();
  loader_ = std::make_unique<DatasetReader>(
      storage, plan, std::move(readers), job().used_gpus() * job().speed, nodes, [this](double input_fraction) {
        work_.set_factors({work_.factors().speed, input_fraction, work_.factors().stretch});
      });
}

void Execution::restore() {
  if (!checkpointer_ || running_.done == Duration{}) return begin_work();
  checkpointer_->restore([this] { begin_work(); });
}

void Execution::begin_work() {
  const bool crosses_nodes = allocation().holdings.size() > 1 || job().plan;
  if (context_.programs && crosses_nodes && job().communicates() && remaining_ > Duration{}) {
    Program program = context_.programs->of(job(), remaining_, allocation(), key_);
    program.owner = job().id.value();
    program.on_route_speed = [this](double speed) { on_route_speed(speed); };
    for (const Phase& phase : program.phases) {
      if (!context_.load || !phase.transfer) continue;
      const std::vector<Use> load =
          context_.load->of(*phase.transfer, remaining_.seconds() / static_cast<double>(program.steps));
      context_.load->change(load, 1);
      load_.insert(load_.end(), load.begin(), load.end());
    }
    work_.use_program(std::move(program), remaining_, context_.network->for_jobs());
  }
  resume(kRestart);
}

void Execution::record_pause() {
  const Duration time = now() - std::exchange(paused_at_, now());
  if (pauses_ == 0) return;
  ((pauses_ & kRestart) != 0 ? attempt_.resuming
                             : ((pauses_ & kCheckpoint) != 0 ? attempt_.checkpointing : attempt_.checking)) += time;
}

void Execution::pause(Pause reason) {
  record_pause();
  pauses_ |= reason;
  stop_work();
}

void Execution::resume(Pause reason) {
  record_pause();
  pauses_ &= ~static_cast<unsigned>(reason);
  continue_work();
}

Duration Execution::block() {
  pause(kCheckpoint);
  return attempt_.work;
}

void Execution::continue_work() {
  if (pauses_ != 0 || work_.running()) return;
  Duration until = checkpointer_ ? std::min(remaining_, checkpointer_->next()) : remaining_;
  if (loader_) {
    if (attempt_.work < loader_->warm_at()) until = std::min(until, loader_->warm_at());
    loader_->start(attempt_.work);
  }
  work_.start(until - attempt_.work);
  if (fault_timers_ && std::exchange(fault_timers_->check_request_due, false) && fault_timers_->check_request)
    fault_timers_->check_request->request();
}

void Execution::stop_work() {
  work_.stop();
  if (loader_) loader_->stop();
  if (fault_timers_) fault_timers_->timeout.reset();
}

void Execution::end_segment() {
  stop_work();
  if (attempt_.work >= remaining_) return context_.on_complete(job().id);
  if (checkpointer_ && attempt_.work >= checkpointer_->next()) checkpointer_->due();
  continue_work();
}

Attempt Execution::close() {
  record_pause();
  stop_work();
  work_.finish();
  if (context_.load) context_.load->change(load_, -1);
  attempt_.end = now();
  return attempt_;
}

Duration Execution::saved(Duration work) const {
  if (checkpointer_ && checkpointer_->saved() > Duration{}) return std::min(work, checkpointer_->saved());
  const std::optional<Duration>& every = job().checkpoint_every;
  // Checkpoints that take no time, and those from before time 0, are at whole intervals of the attempt's work.
  const Duration total = checkpointer_ ? work_before_ : work_before_ + work;
  return (every ? *every * (total.ns / every->ns) : Duration{}) - work_before_;
}

Execution::FaultTimers& Execution::fault_timers() {
  if (!fault_timers_) fault_timers_ = std::make_unique<FaultTimers>();
  return *fault_timers_;
}

void Execution::set_node_speed(double speed) {
  work_.set_factors({speed, work_.factors().input_fraction, work_.factors().stretch});
  request_check_if_slow();
}

void Execution::set_stretch(double stretch) {
  work_.set_factors({work_.factors().speed, work_.factors().input_fraction, stretch});
}

void Execution::check_until(Time time) {
  FaultTimers& own = fault_timers();
  own.checked_until = std::max(own.checked_until, time);
  own.check_end.emplace(context_.events, Stage::kEnd, [this] { resume(kCheck); }).set(own.checked_until);
  pause(kCheck);
}

bool Execution::crosses(std::span<const LinkId> links) const {
  return work_.run().valid() && context_.network->crosses(work_.run(), links);
}

void Execution::on_route_speed(double speed) {
  if (speed == 1 && !fault_timers_) return;
  FaultTimers& own = fault_timers();
  if (speed > 0) {
    own.timeout.reset();
    own.link_speed = speed;
    request_check_if_slow();
  } else if (!own.timeout) {
    // This stage comes after the repairs of the same instant, so the job survives a stall of exactly the timeout.
    own.timeout.emplace(context_.events, Stage::kArrival, [this] { context_.on_timeout(job().id); })
        .set(now() + job().transport_timeout.value_or(context_.inputs.scenario.faults.transport_timeout));
  }
}

void Execution::request_check_if_slow() {
  const HealthCheckConfig& checks = context_.inputs.scenario.faults.checks;
  if (!checks.asked_after) return;
  FaultTimers& own = fault_timers();
  if (work_.factors().speed * own.link_speed >= 1 - checks.asked_above) return own.check_request.reset();
  if (own.check_request) return;
  own.check_request.emplace(context_.events, Stage::kFault, [this, &own, &checks] {
    own.check_request_due = pauses_ != 0;  // A paused job does not look slow, so the request waits until it resumes.
    if (own.check_request_due) return;
    own.check_request->set(now() + std::min(kNever, checks.length + *checks.asked_after));
    context_.on_slow(job().id);
  });
  own.check_request->set(now() + *checks.asked_after);
}

}  // namespace tenantsim
