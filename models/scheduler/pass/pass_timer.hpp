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
    if (time < kNever && due_.insert(time).second && time == *due_.begin()) timer_.set(time);
  }
  /// Drops the requests that the pass has answered, and sets the timer for the next.
  void finish_pass() {
    due_.erase(due_.begin(), due_.upper_bound(events_.now()));
    timer_.set(due_.empty() ? kNever : *due_.begin());
  }
  void set_interval(Duration interval) { interval_ = interval; }
  bool any_due() const { return !due_.empty(); }

 private:
  const EventQueue& events_;
  Duration interval_;
  std::set<Time> due_;
  Timer timer_;
};

}  // namespace tenantsim
