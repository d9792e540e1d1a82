#include "models/scheduler/state/wait_recorder.hpp"

#include <algorithm>
#include <functional>

namespace tenantsim {

WaitTimes WaitClock::read(Time now) const {
  WaitTimes times = times_;
  if (leader_ != nullptr) {
    std::ranges::transform(times, leader_->read(now), times.begin(), std::plus());
  } else {
    times[to_index(cause_)] += now - since_;
  }
  return times;
}

void WaitClock::set_cause(WaitCause cause, Time now) {
  if (leader_ == nullptr && cause == cause_) return;
  times_ = read(now);
  since_ = now;
  cause_ = cause;
  leader_ = nullptr;
}

void WaitClock::follow(const WaitClock& leader, Time now) {
  if (leader_ == &leader) return;
  std::ranges::transform(read(now), leader.read(now), times_.begin(), std::minus());
  leader_ = &leader;
}

WaitRecorder::WaitRecorder() {
  by_cause_.reserve(kWaitCauses.size());
  for (std::size_t cause = 0; cause < kWaitCauses.size(); ++cause)
    by_cause_.emplace_back(static_cast<WaitCause>(cause));
}

void WaitRecorder::set_cause(JobId job, WaitCause cause, Time now) {
  const WaitClock& clock = by_cause_[to_index(cause)];
  if (waits_[job].clock == &clock) return;
  end(job, now);
  begin(job, clock, now);
}

void WaitRecorder::begin(JobId job, const WaitClock& clock, Time now) {
  JobWait& wait = waits_[job];
  std::ranges::transform(wait.times, clock.read(now), wait.times.begin(), std::minus());
  wait.clock = &clock;
}

void WaitRecorder::end(JobId job, Time now) { waits_[job] = {waited(job, now)}; }

WaitTimes WaitRecorder::waited(JobId job, Time now) const {
  const JobWait& wait = waits_[job];
  WaitTimes times = wait.times;
  if (wait.clock != nullptr) std::ranges::transform(times, wait.clock->read(now), times.begin(), std::plus());
  return times;
}

}  // namespace tenantsim
