// A log in local time skips an hour in spring and repeats one in autumn. Its *steady* clock is the one with which it
// began, never changed. All times here count from 1970.

#pragma once

#include <span>

#include "sim/units.hpp"

namespace tenantsim {

struct ClockChange {
  Time at;  ///< What the clock showed just before.
  Duration by;
};

/// `changes` are in order of time. A reading that the clock showed twice is its first showing, or else its `second`.
inline Time steady_time(std::span<const ClockChange> changes, Time reading, bool second = false) {
  Time steady = reading;
  for (const auto& [at, by] : changes) {
    if (reading >= (second && by < Duration{} ? at + by : at)) steady = steady - by;
  }
  return steady;
}

inline Time clock_reading(std::span<const ClockChange> changes, Time steady) {
  for (const auto& [at, by] : changes) {
    if (steady >= at) steady += by;
  }
  return steady;
}

}  // namespace tenantsim
