#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/outcome.hpp"
#include "models/workload/steps/program.hpp"
#include "sim/event_queue.hpp"

namespace tenantsim {

/// What slows a job down, other than the network.
struct SpeedFactors {
  double speed = 1;           ///< Of its slowest node.
  double input_fraction = 1;  ///< The fraction of its dataset's read rate that it gets.
  double stretch = 1;         ///< The factor by which jobs that share its GPU lengthen its work.

  bool operator==(const SpeedFactors&) const = default;
};

/// Advances an attempt's work one segment at a time, from one pause to the next, and adds to the attempt's record where
/// the time went.
class WorkTracker {
 public:
  WorkTracker(EventQueue& events, Attempt& attempt, const std::function<void()>& on_segment_end);

  /// Times the work by this program of steps, which in full stands for `whole` of the work.
  void use_program(Program program, Duration whole, ProgramRunner& runner);
  void start(Duration segment);
  /// Call it at the segment's end, or earlier to interrupt it.
  void stop();
  /// Call it after stop(), once no further segment will follow.
  void finish();
  bool running() const { return running_; }
  /// Invalid unless a program is running.
  RunId run() const { return run_; }

  const SpeedFactors& factors() const { return factors_; }
  void set_factors(const SpeedFactors& factors);
  const std::vector<DelayAttribution>& delay_attributions() const { return attributions_; }

 private:
  double seconds_per_second() const;
  void throttle();
  void set_clock();
  void read_clock();
  void stop_program();

  EventQueue& events_;
  Attempt& attempt_;
  std::function<void()> on_segment_end_;
  SpeedFactors factors_;
  bool running_ = false;
  Duration left_;  ///< Of the segment, at `since_`.
  Time since_;
  // Work with no traffic needs only a timer.
  double alone_ratio_ = 1;
  Time ends_at_;
  Timer clock_;
  Program program_;
  Duration whole_;
  ProgramRunner* runner_ = nullptr;
  RunId run_;
  RunId paused_;
  std::vector<DelayAttribution> attributions_;
};

}  // namespace tenantsim
