#pragma once

#include <cstdint>

#include "bodies/launches.hpp"

// Bodies reach their platform through a Block, which is cuda/block.cuh on a GPU and real threads in the tests:
//
//   index(), thread(), threads()   the block's index, the thread's index and the block's size
//   sync(), all(bool)              a barrier across the block; `all` says whether every thread passed true
//   acquire(flag), release(flag, value)   a load and a store that order memory across all devices
//   now_ns()                       a clock
//   add<type>(word, word)          the sum of one float, or of two pairs of 16-bit numbers

namespace tenantsim::probe {

/// Whether the flag reached the value before the timeout.
template <class Block>
PROBE_HOST_DEVICE bool await(const Block& block, const Flag* flag, std::uint64_t value, const Patience& patience) {
  // The clock is slow to read, so a short wait never reads it.
  constexpr int kPollsPerLook = 256;
  std::int64_t deadline = 0;
  for (bool first_look = true;; first_look = false) {
    PROBE_NO_UNROLL
    for (int poll = 0; poll < kPollsPerLook; ++poll)
      if (block.acquire(flag) >= value) return true;
    const std::int64_t now = block.now_ns();
    if (first_look) deadline = now + patience.nanoseconds;
    if (now > deadline || block.acquire(patience.gave_up) != 0) break;
  }
  block.release(patience.gave_up, 1);
  return false;
}

template <class Block>
PROBE_HOST_DEVICE void hold_body(const Block& block, const HoldLaunch& launch) {
  const std::int64_t deadline = block.now_ns() + launch.nanoseconds;
  while (block.acquire(launch.releases) < launch.hold && block.now_ns() < deadline) {
  }
}

/// Side 0 raises the other's flag and waits for the echo.
template <class Block>
PROBE_HOST_DEVICE void round_trip_body(const Block& block, const RoundTripLaunch& launch) {
  const int side = launch.first_local_side + block.index();
  const Flag* mine = launch.flags[side];
  Flag* theirs = launch.flags[1 - side];
  for (std::int64_t trip = launch.earlier_trips + 1; trip <= launch.earlier_trips + launch.trips; ++trip) {
    if (side == 0) block.release(theirs, trip);
    if (!await(block, mine, trip, launch.patience)) return;
    if (side == 1) block.release(theirs, trip);
  }
}

}  // namespace tenantsim::probe
