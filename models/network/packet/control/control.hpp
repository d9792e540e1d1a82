// The inputs and outputs of every congestion control. Each is part of a connection, and has no timer events: when it is
// next called, it applies what its timers would have done since the last call.

#pragma once

#include <limits>

#include "models/network/packet/packet.hpp"

namespace tenantsim::packets {

/// The limits that congestion control puts on a sender.
struct SendLimits {
  double window = std::numeric_limits<double>::infinity();  ///< In packets.
  /// The inverse of the rate limit, or 0 to send at line rate.
  double byte_time = 0;
};

struct Feedback {
  Picos now = 0;
  double packets = 0;    ///< How many are newly acknowledged, or lost.
  double in_flight = 0;  ///< Packets in flight, without those.
  Picos delay = 0;       ///< Queueing delay: the round trip, less that with empty queues.
  bool marked = false;
};

/// Ignores all feedback. Each algorithm derives from it, and hides the methods for the feedback that it uses.
struct NoControl {
  /// Called only while the sender is limited to less than line rate.
  void on_send(SendLimits&, Picos, int) {}
  void on_notice(SendLimits&, Picos) {}
  void on_ack(SendLimits&, const Feedback&) {}
  void on_loss(SendLimits&, const Feedback&) {}
  /// Moves its timers later, so that it goes on as if the time `by` had not passed. Feedback that last came before
  /// `steady_since` would not have come again, so it ages as usual.
  void postpone(Picos /*by*/, Picos /*steady_since*/) {}
};

}  // namespace tenantsim::packets
