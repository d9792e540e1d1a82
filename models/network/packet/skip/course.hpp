#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "models/network/packet/connection.hpp"
#include "sim/units.hpp"

namespace tenantsim::packets {

/// Connections that advance at one rate: all those of a collective, or else a single one. Its progress is the fraction
/// of its message that the slowest has delivered.
using Strand = std::span<const Index>;

/// How some strands have advanced together: the transient that was played, and then their steady rates. Times are in
/// nanoseconds from when they came together.
struct Course {
  struct Track {
    std::vector<double> progress;  ///< Since the start, at the start and after each batch.
    double rate = 0;
    double error = 0;    ///< The standard error of its rate, as a fraction.
    double packets = 0;  ///< In the messages of all its connections.
    /// Its last stretch of this length is played, because its fastest connections end early or its queues drain.
    double tail = 0;
  };
  /// A connection in the steady state.
  struct Sender {
    Pace pace;
    double lead = 0;  ///< Its progress beyond its strand's.
  };

  double batch = 0;
  double played = 0;
  std::vector<Track> tracks;                 ///< By strand.
  std::vector<std::vector<Sender>> senders;  ///< By transfer and connection.
  Duration refill;                           ///< The time in which its queues fill again when they have been empty.
  double budget = 0;                         ///< For how much longer, in all, its rates are precise enough.

  double progress(std::size_t strand, double time) const;
  /// The inverse of progress().
  double time_of(std::size_t strand, double progress) const;
  /// The packets that all strands have delivered by then.
  double packets(double time) const;
};

}  // namespace tenantsim::packets
