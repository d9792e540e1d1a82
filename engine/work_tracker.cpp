#include "engine/work_tracker.hpp"

#include <algorithm>
#include <utility>

namespace tenantsim {
namespace {

constexpr double kMinInputFraction = 1e-12;  // So that no time is infinite.

Duration scaled_time(Duration time, double by) { return by == 1 ? time : from_seconds(time.seconds() * by); }

/// Subtracts `seconds` from `rest`, or as much of that as it has, and returns what was subtracted.
Duration take_seconds(Duration& rest, double seconds) {
  const Duration taken = std::clamp(from_seconds(seconds), Duration{}, rest);
  rest = rest - taken;
  return taken;
}

}  // namespace

WorkTracker::WorkTracker(EventQueue& events, Attempt& attempt, const std::function<void()>& on_segment_end)
    : events_(events),
      attempt_(attempt),
      on_segment_end_(on_segment_end),
      clock_(events, Stage::kEnd, on_segment_end) {}

void WorkTracker::use_program(Program program, Duration whole, ProgramRunner& runner) {
  if (program.phases.size() == 1) {
    alone_ratio_ = program.phases.front().compute_s * static_cast<double>(program.steps) / whole.seconds();
    return;
  }
  program_ = std::move(program);
  whole_ = whole;
  runner_ = &runner;
}

void WorkTracker::start(Duration segment) {
  running_ = true;
  left_ = segment;
  since_ = events_.now();
  if (runner_ == nullptr || segment == Duration{}) return set_clock();
  run_ =
      runner_->start_part(std::exchange(paused_, {}), program_, segment.seconds() / whole_.seconds(), on_segment_end_);
  if (factors_ != SpeedFactors{}) throttle();
}

void WorkTracker::stop() {
  if (!std::exchange(running_, false)) return;
  if (run_.valid()) return stop_program();
  read_clock();
  clock_.cancel();
}

void WorkTracker::finish() {
  if (paused_.valid()) runner_->forget(std::exchange(paused_, {}));
}

void WorkTracker::set_factors(const SpeedFactors& factors) {
  if (factors == factors_) return;
  const bool by_clock = running_ && !run_.valid();
  if (by_clock) read_clock();
  factors_ = factors;
  if (by_clock) set_clock();
  if (run_.valid()) throttle();
}

void WorkTracker::throttle() {
  runner_->throttle(
      run_, {factors_.speed,
             factors_.input_fraction < 1 ? left_.seconds() / std::max(kMinInputFraction, factors_.input_fraction) : 0});
}

double WorkTracker::seconds_per_second() const {
  return std::max(alone_ratio_ * factors_.stretch / factors_.speed,
                  factors_.input_fraction < 1 ? 1 / std::max(kMinInputFraction, factors_.input_fraction) : 0);
}

void WorkTracker::set_clock() {
  ends_at_ = events_.now() + scaled_time(left_, seconds_per_second());
  clock_.set(ends_at_);
}

void WorkTracker::read_clock() {
  const Time now = events_.now();
  Duration rest = now - std::exchange(since_, now);
  const Duration done = now >= ends_at_ ? left_ : std::min(left_, scaled_time(rest, 1 / seconds_per_second()));
  left_ = left_ - done;
  attempt_.work += done;
  if (factors_ == SpeedFactors{}) {
    attempt_.alone += rest;
    return;
  }
  const double alone_s = done.seconds() * alone_ratio_;
  const double slow_s = alone_s * factors_.stretch / factors_.speed;
  attempt_.input_stall += take_seconds(rest, done.seconds() * seconds_per_second() - slow_s);
  attempt_.straggling += take_seconds(rest, slow_s - alone_s * factors_.stretch);
  take_seconds(rest, alone_s * (factors_.stretch - 1));  // Not recorded: contention is the remainder.
  attempt_.alone += rest;
}

void WorkTracker::stop_program() {
  const RunId run = std::exchange(run_, {});
  if (left_ < whole_) paused_ = run;
  const Progress progress = paused_.valid() ? runner_->pause(run) : runner_->stop(run);
  Duration rest = events_.now() - since_;
  attempt_.work += std::min(left_, scaled_time(left_, std::min(1.0, progress.done)));
  attempt_.alone += take_seconds(rest, progress.alone_s);
  attempt_.straggling += take_seconds(rest, progress.slowed_s);
  attempt_.input_stall += take_seconds(rest, progress.input_stall_s);
  for (const DelayAttribution& attribution : progress.delay_attributions) {
    const auto known = std::ranges::find_if(
        attributions_, [&](const DelayAttribution& each) { return each.has_cause_of(attribution); });
    if (known == attributions_.end()) {
      attributions_.push_back(attribution);
    } else {
      known->delay_s += attribution.delay_s;
    }
  }
}

}  // namespace tenantsim
