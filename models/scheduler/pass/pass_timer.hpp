#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
#include <utility>

#include "sim/event_queue.hpp"

namespace tenantsim {

/// The times at which scheduling passes are due.
class PassTimer {
 public:
  /// With an `interval` above zero, passes happen only at its multiples. `pass` must call finish_pass().
  PassTimer(EventQueue& events, Duration interval, std::function<void()> pass)
      : events_(events), interval_(interval), timer_(events, Stage::kSchedule, std::move(pass)) {}

  /// Asks for a pass at `time`, or as soon after it as the interval allows.
  void wake_at(Time time) {
    time = std::max(time, events_.now());
    if (interval_.ns > 0 && time < kNever) time = interval_ * ((time.ns + interval_.ns - 1) / interval_.ns);
    if (time >= kNever || time == next_) return;
    if (time > next_) {
      later_.insert(time);
      return;
    }
    if (next_ < kNever) later_.insert(next_);
    timer_.set(next_ = time);
  }
  /// Drops the requests that the pass has answered, and sets the timer for the next.
  void finish_pass() {
    while (next_ <= events_.now()) next_ = later_.empty() ? kNever : later_.extract(later_.begin()).value();
    timer_.set(next_);
  }
  void set_interval(Duration interval) { interval_ = interval; }
  bool any_due() const { return next_ < kNever; }

 private:
  const EventQueue& events_;
  Duration interval_;
  Time next_ = kNever;
  std::set<Time> later_;
  Timer timer_;
};

}  // namespace tenantsim
