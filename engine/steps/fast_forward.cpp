#include "engine/steps/fast_forward.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <boost/container/small_vector.hpp>

namespace tenantsim {
namespace {

/// A slowed transfer has a longer duty cycle, and its duty cycle decides its mean slowdown. That fixed point is
/// iterated until the slowdown moves by under this fraction. A choice, of a fifth of fast-forward's mean error of 0.5%.
constexpr double kSlowdownTolerance = 1e-3;
/// The most rounds of that iteration in one update. A choice: the job's next update continues from where this stopped.
constexpr int kMaxSlowdownRounds = 8;
/// Rates this close differ only by rounding.
constexpr double kSameSoloRate = 1e-9;
/// A paused job sends nothing, but the others keep the weights that they had beside it, as they do while it computes.
/// It leaves the queues once the pause has lasted for this fraction of the work before it. A choice: it bounds the time
/// for which weights are out of date, and saves solving the queues twice at most checkpoints.
constexpr double kShortPause = 0.01;

// The constants below decide when a job's updates are deferred (fabric.sample_crowds). They are choices that trade time
// for accuracy together, and bench/crowds.py measures both.

/// Deferring needs at least this many competing jobs, so that no single one of them decides the job's speed.
constexpr std::size_t kMinCompetingJobs = 8;
/// It also needs this many competing claims on the job's links. With fewer, an update is too cheap to be worth saving.
constexpr std::size_t kMinCompetingClaims = 32;
/// The error of deferring grows with the delay, so a job whose time is heading for more than this fraction above its
/// time alone is updated at every change.
constexpr double kMaxDeferredDelay = 0.2;
/// A deferred job is checked this many times while it runs. The checks follow its own clock, because checks at the
/// times of changes would give short-lived states too much weight.
constexpr double kChecksPerRun = 8;
/// Limits on the time between checks. The first keeps it above 0, and the second bounds how stale a long job can be.
constexpr double kMinCheckIntervalS = 1e-6;
constexpr Duration kMaxCheckInterval = kHour;
/// A job's speed drifts like a random walk, by about its delay × the square root of the turnover among its competitors.
/// A check recomputes the speed once that estimate reaches this fraction.
constexpr double kMaxEstimatedDrift = 0.03;
/// It also does so at this turnover, when the old delay, which may be 0, says little about the new competitors.
constexpr double kMaxTurnover = 0.5;

}  // namespace

struct FastForward::Run {
  struct TransferPhase {
    SenderId sender;  ///< Invalid for a phase that sends nothing.
    double sending_s = 0;
    double latency_s = 0;
    double slowdown = 1;
  };
  /// Transfers that take turns and differ only in size get the same rates, so one sender stands for them all.
  struct Sender {
    SenderId id;
    std::uint64_t route = 0;  ///< 0 if it is concurrent with another transfer.
    double solo_rate = 0;
    boost::container::small_vector<std::size_t, 4> phases;
    std::optional<Footprint> footprint;

    bool can_stand_for(const Transfer& transfer, std::uint64_t its_route, double its_rate) const {
      if (route == 0 || its_route != route || std::abs(its_rate - solo_rate) > kSameSoloRate * solo_rate) return false;
      // In the queues, a transfer's size matters until it has more bytes than can be in flight.
      return !footprint || std::min(transfer.sender_bytes, footprint->bytes) > footprint->in_flight;
    }
  };

  Run(FastForward& runner, std::function<void()> on_end)
      : end(runner.events_, Stage::kEnd, std::move(on_end)),
        next_check(runner.events_, Stage::kShare, [this, &runner] { runner.check(*this); }) {}

  Duration check_interval() const {
    return from_seconds(
        std::clamp(steps * alone_step_s / kChecksPerRun, kMinCheckIntervalS, kMaxCheckInterval.seconds()));
  }

  /// The time from the start of one step to the start of the next, with any pause that a throttle adds.
  double period_s(double busy_s) const { return std::max(busy_s / throttle.speed, throttle.least_s / steps); }

  Timer end;
  Timer next_check;
  std::optional<Timer> long_pause;
  bool deferred = false;
  bool resumed = false;  ///< It has not been updated since a pause.
  Throttle throttle;
  double slowed_s = 0;
  double input_stall_s = 0;
  std::vector<TransferPhase> phases;
  std::vector<Sender> senders;
  std::uint64_t transfers = 0;  ///< A bit for each phase that is one.
  Timeline timeline;
  double steps = 0;
  double alone_step_s = 0;
  double step_s = 0;          ///< The latest estimate.
  double applied_step_s = 0;  ///< The step time in effect since `applied_at`, when `steps_left` were left.
  double steps_left = 0;
  Time began;
  Time applied_at;
  Time ends_at = kNever;
  bool changed = false;
  int owner = -1;
  std::vector<DelayAttribution> attributions;
  /// The entries of `attributions` that the present delay is added to, each with its part.
  std::vector<std::pair<std::size_t, double>> attributed_to;
  TrafficId traffic;  ///< Invalid unless it meets queues.
};

FastForward::FastForward(EventQueue& events, LinkMap& links, Congestion& congestion, std::uint64_t seed,
                         FlowEngine* flows, bool defers_updates)
    : events_(events),
      links_(links),
      congestion_(congestion),
      seed_(seed),
      defers_updates_(defers_updates),
      sharing_(links.capacities(), links.lane_weights()),
      update_timer_(events, Stage::kShare, [this] { update_speeds(); }) {
  if (flows != nullptr) coupling_.emplace(events, *flows, sharing_, [this] { update_timer_.request(); });
}

FastForward::~FastForward() = default;

void FastForward::add_transfer(RunId id, std::size_t phase, const Transfer& transfer, std::uint64_t key) {
  Run& run = *runs_[id];
  const Route& route = links_.route(transfer);
  const double rate = links_.solo_rate_on(transfer, route.rates);
  const double sending_s = run.phases[phase].sending_s = transfer.sender_bytes / rate;
  const std::uint64_t concurrent = run.timeline.beside(phase) & run.transfers;
  const std::uint64_t route_number = concurrent == 0 ? route.number : 0;
  const auto alike = std::ranges::find_if(
      run.senders, [&](const Run::Sender& sender) { return sender.can_stand_for(transfer, route_number, rate); });
  if (alike != run.senders.end()) {
    alike->phases.push_back(phase);
    run.phases[phase].sender = alike->id;
    return sharing_.lengthen(alike->id, sending_s);
  }
  Run::Sender& sender =
      run.senders.emplace_back(Run::Sender{.route = route_number, .solo_rate = rate, .phases = {phase}});
  if (links_.has_queues()) sender.footprint = footprint_of(links_, transfer);
  const std::span<const Use> uses = links_.route(transfer).uses;
  const std::size_t lane = links_.lane(transfer);
  run.phases[phase].sender = sender.id = sharing_.add(
      uses, lane, rate, {id.value(), static_cast<int>(phase), concurrent, sending_s}, Random(seed_, "snapshots", key),
      sender.footprint ? sender.footprint->weight : links_.weight(transfer), links_.efficiency(transfer));
  if (coupling_) coupling_->add(sender.id, uses, lane);
}

void FastForward::join_queues(Run& run) {
  if (!links_.has_queues() || run.senders.empty() || run.traffic.valid()) return;
  Congestion::Traffic traffic{.duration_s = run.steps * run.alone_step_s};
  for (const Run::Sender& sender : run.senders) {
    traffic.claimants.push_back({.footprint = &*sender.footprint,
                                 .sender = sender.id,
                                 .owner = run.owner,
                                 .repeats = static_cast<int>(sender.phases.size())});
  }
  traffic.on_change = [this, &run](std::size_t claimant, const Standing& standing) {
    sharing_.set_standing(run.senders[claimant].id, standing);
    update_timer_.request();
  };
  run.traffic = congestion_.add(std::move(traffic));
}

void FastForward::leave_queues(Run& run) {
  congestion_.remove(std::exchange(run.traffic, {}));
  for (const Run::Sender& sender : run.senders) sharing_.set_standing(sender.id, {sender.footprint->weight});
  update_timer_.request();
}

RunId FastForward::set_up(const Program& program, std::function<void()> on_end) {
  program.check();
  const RunId id = runs_.acquire();
  Run& run = *(runs_[id] = std::make_unique<Run>(*this, std::move(on_end)));
  run.timeline.spans.reserve(program.phases.size());
  for (const Phase& phase : program.phases) run.timeline.spans.push_back({phase.after, phase.compute_s});
  run.phases.resize(program.phases.size());
  for (std::size_t i = 0; i < program.phases.size(); ++i)
    run.transfers |= program.phases[i].transfer ? std::uint64_t{1} << i : 0;
  for (std::size_t i = 0; i < program.phases.size(); ++i) {
    const std::optional<Transfer>& transfer = program.phases[i].transfer;
    if (!transfer) continue;
    Run::TransferPhase& phase = run.phases[i];
    phase.latency_s = links_.latency(*transfer).seconds();
    if (transfer->sender_bytes > 0) add_transfer(id, i, *transfer, program.key);
    run.timeline.spans[i].length_s = phase.sending_s + phase.latency_s;
  }
  run.alone_step_s = run.step_s = run.timeline.lay_out();
  run.owner = program.owner;
  return id;
}

RunId FastForward::start(const Program& program, std::function<void()> on_end) {
  return start_part({}, program, 1, std::move(on_end));
}

RunId FastForward::start_part(RunId paused, const Program& whole, double fraction, std::function<void()> on_end) {
  const RunId id = paused.valid() ? paused : set_up(whole, std::move(on_end));
  Run& run = *runs_[id];
  run.steps = run.steps_left = fraction * static_cast<double>(whole.steps);
  run.began = run.applied_at = events_.now();
  if (paused.valid()) {
    run.long_pause.reset();
    run.throttle = {};
    run.resumed = true;
    for (const Run::Sender& sender : run.senders) sharing_.set_paused(sender.id, false);
  }
  join_queues(run);
  publish(run);
  apply_step_time(run);
  update_timer_.request();
  return id;
}

Progress FastForward::take_progress(Run& run) {
  advance(run);
  run.attributed_to.clear();
  const double steps_done = run.steps - run.steps_left;
  return {steps_done / run.steps, steps_done * run.alone_step_s, std::exchange(run.attributions, {}),
          std::exchange(run.slowed_s, 0), std::exchange(run.input_stall_s, 0)};
}

Progress FastForward::stop(RunId id) {
  Progress progress = take_progress(*runs_[id]);
  forget(id);
  return progress;
}

Progress FastForward::pause(RunId id) {
  Run& run = *runs_[id];
  run.end.cancel();
  run.next_check.cancel();
  for (const Run::Sender& sender : run.senders) {
    sharing_.set_paused(sender.id, true);
    if (coupling_) coupling_->remove(sender.id);
  }
  set_deferred(run, false);
  Progress progress = take_progress(run);
  // The exact driver's traffic, such as the job's own checkpoint, may last no longer than the pause.
  if (run.traffic.valid() && coupling_) leave_queues(run);
  if (run.traffic.valid()) {
    run.long_pause.emplace(events_, Stage::kEnd, [this, &run] { leave_queues(run); })
        .set(events_.now() + from_seconds(kShortPause * progress.alone_s));
  }
  update_timer_.request();
  return progress;
}

void FastForward::forget(RunId paused) {
  const std::unique_ptr<Run> run = std::move(runs_[paused]);
  runs_.release(paused);
  if (run->traffic.valid()) congestion_.remove(run->traffic);
  for (const Run::Sender& sender : run->senders) {
    if (coupling_) coupling_->remove(sender.id);
    sharing_.remove(sender.id);
  }
  update_timer_.request();
}

void FastForward::throttle(RunId id, Throttle throttle) {
  Run& run = *runs_[id];
  advance(run);
  run.throttle = throttle;
  for (const Run::Sender& sender : run.senders) {
    for (const std::size_t phase : sender.phases) update_slowdown(run, phase);
  }
  publish(run);
  apply_step_time(run);
  update_timer_.request();
}

void FastForward::report(IterationCounts& counts) const {
  counts.sampled_rates = sharing_.cap_count();
  counts.slowdown = slowdown_cap_count_;
  if (coupling_) counts.jobs_and_flows = coupling_->cap_count();
}

void FastForward::update_speeds() {
  congestion_.settle();
  while (const std::optional<SenderId> sender = sharing_.update_next()) {
    Run& run = *runs_[RunId(sharing_.source(*sender).job)];
    for (const std::size_t phase : std::ranges::find(run.senders, *sender, &Run::Sender::id)->phases)
      update_slowdown(run, phase);
    publish(run);
    if (!std::exchange(run.changed, true)) changed_.push_back(&run);
  }
  for (Run* run : changed_) {
    run->changed = false;
    if (std::exchange(run->resumed, false) || run->step_s != run->applied_step_s) {
      advance(*run);
      apply_step_time(*run);
      attribute_delay(*run);
    }
    if (defers_updates_) choose_whether_to_defer(*run);
  }
  changed_.clear();
}

bool FastForward::has_many_competitors(const Run& run) const {
  return std::ranges::any_of(run.senders, [&](const Run::Sender& sender) {
    return sharing_.competes_with(sender.id, kMinCompetingJobs, kMinCompetingClaims);
  });
}

void FastForward::set_deferred(Run& run, bool deferred) {
  run.deferred = deferred;
  for (const Run::Sender& sender : run.senders) sharing_.set_deferred(sender.id, deferred);
}

void FastForward::choose_whether_to_defer(Run& run) {
  const double alone_s = run.period_s(run.alone_step_s);
  const double lost_s = (run.applied_at - run.began).seconds() - (run.steps - run.steps_left) * alone_s;
  const double expected_loss_s = run.steps_left * (run.period_s(run.step_s) - alone_s);
  const bool defers = lost_s + expected_loss_s <= kMaxDeferredDelay * run.steps * alone_s && has_many_competitors(run);
  if (defers == run.deferred) return;
  set_deferred(run, defers);
  run.next_check.set(defers ? events_.now() + run.check_interval() : kNever);
  if (!defers) update_timer_.request();  // Its other phases may have skipped changes.
}

void FastForward::check(Run& run) {
  double turnover = 0;
  for (const Run::Sender& sender : run.senders) turnover = std::max(turnover, sharing_.turnover(sender.id));
  if (turnover < kMaxTurnover && (run.step_s / run.alone_step_s - 1) * std::sqrt(turnover) < kMaxEstimatedDrift) {
    run.next_check.set(events_.now() + run.check_interval());
    return;
  }
  set_deferred(run, false);
  update_speeds();
}

void FastForward::update_slowdown(Run& run, std::size_t phase) {
  Run::TransferPhase& sending = run.phases[phase];
  double& length_s = run.timeline.spans[phase].length_s;
  bool converged = false;
  for (int round = 0; round < kMaxSlowdownRounds && !converged; ++round) {
    const double before = sending.slowdown;
    sending.slowdown = sharing_.slowdown(sending.sender, std::min(1.0, length_s / run.period_s(run.step_s)), before);
    length_s = sending.sending_s * sending.slowdown + sending.latency_s;
    run.step_s = run.timeline.lay_out();
    converged = std::abs(sending.slowdown - before) <= kSlowdownTolerance * before;
  }
  slowdown_cap_count_.add(!converged);
}

void FastForward::publish(Run& run) {
  const double period_s = run.period_s(run.step_s);
  for (std::size_t i = 0; i < run.senders.size(); ++i) {
    const Run::Sender& sender = run.senders[i];
    double active_s = 0;
    windows_.clear();
    for (const std::size_t phase : sender.phases) {
      const Timeline::Span& span = run.timeline.spans[phase];
      active_s += span.length_s;
      windows_.push_back({span.begin_s / period_s, (span.begin_s + span.length_s) / period_s});
    }
    if (run.traffic.valid()) congestion_.set_duty_cycle(run.traffic, i, active_s / period_s);
    sharing_.set_active_windows(sender.id, windows_);
    if (coupling_) coupling_->update(sender.id);
  }
}

void FastForward::advance(Run& run) {
  const Time now = events_.now();
  const double period_s = run.period_s(run.applied_step_s);
  const double steps = now >= run.ends_at ? run.steps_left : (now - run.applied_at).seconds() / period_s;
  const double slow_step_s = run.applied_step_s / run.throttle.speed;
  run.slowed_s += steps * (slow_step_s - run.applied_step_s);
  run.input_stall_s += steps * (period_s - slow_step_s);
  for (const auto& [entry, part] : run.attributed_to) {
    run.attributions[entry].delay_s += part * steps * (run.applied_step_s - run.alone_step_s);
  }
  run.steps_left = std::max(0.0, run.steps_left - steps);
  run.applied_at = now;
}

void FastForward::attribute_delay(Run& run) {
  run.attributed_to.clear();
  const Run::TransferPhase& phase = *std::ranges::max_element(
      run.phases, {}, [](const Run::TransferPhase& s) { return s.sending_s * (s.slowdown - 1); });
  if (phase.slowdown <= 1) return;
  const auto attribute = [&](const DelayAttribution& cause, double part) {
    const auto known =
        std::ranges::find_if(run.attributions, [&](const DelayAttribution& each) { return each.has_cause_of(cause); });
    run.attributed_to.emplace_back(known - run.attributions.begin(), part);
    if (known == run.attributions.end()) run.attributions.push_back(cause);
  };
  const SampledSharing::Blocking blocking = sharing_.blocking(phase.sender);
  if (blocking.part > 0) attribute({blocking.owner, blocking.root.value(), true}, blocking.part);
  const auto largest = blocking.part < 1 ? sharing_.largest_competitor(phase.sender) : std::nullopt;
  if (!largest) return;
  const RunId competitor(largest->first.job);
  attribute({competitor.valid() ? runs_[competitor]->owner : kBulkTraffic, largest->second.value()}, 1 - blocking.part);
}

void FastForward::apply_step_time(Run& run) {
  run.applied_step_s = run.step_s;
  run.ends_at = events_.now() + from_seconds(run.steps_left * run.period_s(run.step_s));
  run.end.set(run.ends_at);
}

}  // namespace tenantsim
