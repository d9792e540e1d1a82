#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "models/network/sharing/standing.hpp"
#include "models/network/transfer.hpp"
#include "sim/ids.hpp"

namespace tenantsim {

/// A part of a step: computing for a time, or a transfer among a group of ranks.
struct Phase {
  double compute_s = 0;
  std::optional<Transfer> transfer;
  std::uint64_t after = 0;  ///< A bit for each earlier phase that must end first.
};

/// A step, which is a graph of at most 64 phases, and how often it is repeated.
struct Program {
  std::vector<Phase> phases;
  std::int64_t steps = 1;
  std::uint64_t key = 0;
  int owner = -1;  ///< The id to which the delays that it causes to others are attributed.
  /// Called when link faults change its routes, with its speed relative to that on healthy links: 0 while it is
  /// stalled.
  std::function<void(double)> on_route_speed;

  void check() const;
  /// Returns this fraction of the program, as whole steps of nearly the same length.
  Program part(double fraction) const;
};

/// When each phase of a step begins and ends.
class Timeline {
 public:
  struct Span {
    std::uint64_t after = 0;
    double length_s = 0;
    double begin_s = 0;
  };
  std::vector<Span> spans;

  /// Starts each phase as early as it can, and returns the length of the step.
  double lay_out();
  /// A bit for each concurrent phase: one that neither precedes nor follows this one.
  std::uint64_t beside(std::size_t phase) const;
};

struct DelayAttribution {
  int owner = kBulkTraffic;
  int link = 0;
  bool blocking = false;  ///< The owner's queue at that link held the program up, rather than its share of a link.
  double delay_s = 0;

  bool has_cause_of(const DelayAttribution& other) const {
    return owner == other.owner && link == other.link && blocking == other.blocking;
  }
};

/// How far a program got.
struct Progress {
  double done = 0;     ///< From 0 to 1.
  double alone_s = 0;  ///< The time that this much would have taken with the network to itself.
  std::vector<DelayAttribution> delay_attributions;  ///< Only under fast-forward.
  double slowed_s = 0;                               ///< Added by a throttle's speed, or by faulty links.
  /// Time added by the throttle's minimum duration, such as waiting for data.
  double input_stall_s = 0;
};

/// Slows a program down by pausing it after each step.
struct Throttle {
  double speed = 1;    ///< The fraction of the time for which it may work.
  double least_s = 0;  ///< The minimum duration of all its steps together.

  bool operator==(const Throttle&) const = default;
};

using RunId = Id<Program>;

/// Runs programs that share a network, and reports when each has done all its steps.
class ProgramRunner {
 public:
  ProgramRunner() = default;
  ProgramRunner(const ProgramRunner&) = delete;
  ProgramRunner& operator=(const ProgramRunner&) = delete;
  virtual ~ProgramRunner() = default;

  virtual RunId start(const Program& program, std::function<void()> on_end) = 0;
  /// Must be called once for each start: from `on_end`, or earlier to cut the program short.
  virtual Progress stop(RunId id) = 0;
  virtual void throttle(RunId id, Throttle throttle) = 0;

  // A job runs its program in parts, from one checkpoint to the next. A runner may keep what it has set up between
  // them.

  /// Runs this fraction of `whole`. `paused` is invalid, or a part of the same program with the same `on_end`.
  virtual RunId start_part(RunId /*paused*/, const Program& whole, double fraction, std::function<void()> on_end) {
    return fraction == 1 ? start(whole, std::move(on_end)) : start(whole.part(fraction), std::move(on_end));
  }
  /// Takes the place of stop(). The id must then be passed to start_part() or to forget().
  virtual Progress pause(RunId id) { return stop(id); }
  virtual void forget(RunId /*paused*/) {}
};

}  // namespace tenantsim
