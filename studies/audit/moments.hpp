// What an audit keeps of a run: a few of its moments, and a count of the work that simulating it took.

#pragma once

#include <cstdint>
#include <vector>

#include "studies/zoom/stored_attempt.hpp"

namespace tenantsim {

struct Inputs;
struct Outcome;

struct MomentJob : StoredAttempt {
  double slowdown = 1;  ///< The time of its steps in the run ÷ their time with the network to itself.
  double stepping =
      1;  ///< The part of the attempt that was spent in steps, and not in checkpoints, restarts or stalls.
};

/// An instant of a run, with the jobs that then used the fabric. The first is the one for which it was drawn.
struct Moment {
  std::uint64_t seed = 0;  ///< Of the run.
  std::uint64_t key = 0;   ///< Of its random numbers.
  Time at;
  bool has_full_backlog = false;
  std::vector<MomentJob> jobs;
};

/// Draws each moment from all the GPU time that jobs waited for the fabric after the warm-up, with equal chances for
/// every such GPU-second. An error of the flow model moves a result in proportion to that time. There are none if no
/// job waited, or if the run had no flow model.
std::vector<Moment> draw_moments(const Inputs& inputs, const Outcome& outcome, int count);

/// The work of simulating a run, as the number of packet-hops that could be played in the same time. It is counted
/// from what the run did, so it is the same on every machine.
double work_in_packet_hops(const Inputs& inputs, const Outcome& outcome);

}  // namespace tenantsim
