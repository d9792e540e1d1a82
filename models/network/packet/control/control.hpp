// What every congestion control hears and decides. Each lives in a connection, and has no timers: it works out what
// they would have done whenever it is next called.

#pragma once

#include <limits>

#include "models/network/packet/packet.hpp"

namespace tenantsim::packets {

/// What a sender is allowed.
struct Pace {
  double window = std::numeric_limits<double>::infinity();  ///< In packets.
  double picos_a_byte = 0;                                  ///< 0 at the rate of its link.
};

struct Feedback {
  Picos now = 0;
  double packets = 0;    ///< That it acknowledges, or that are lost.
  double in_flight = 0;  ///< Without those.
  Picos delay = 0;       ///< The round trip, less that of empty queues.
  bool marked = false;
};

/// Heeds nothing. The others hide what they do heed.
struct NoControl {
  /// Only while the sender is below the rate of its link.
  void on_send(Pace&, Picos, int) {}
  void on_notice(Pace&, Picos) {}
  void on_ack(Pace&, const Feedback&) {}
  void on_loss(Pace&, const Feedback&) {}
};

}  // namespace tenantsim::packets
