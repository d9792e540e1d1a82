#pragma once

#include <algorithm>

#include "models/network/packet/control/control.hpp"

namespace tenantsim::packets {

/// RFC 8257: slow start and additive increase as in Reno, and once a window a cut by half the part that was marked.
class Dctcp : public NoControl {
 public:
  static constexpr double kFirstWindow = 10;

  void on_ack(Pace& pace, const Feedback& ack) {
    acked_ += ack.packets;
    marked_ += ack.marked ? 1 : 0;  // A marked packet is acknowledged at once.
    if (acked_ >= pace.window) {
      alpha_ += kGain * (marked_ / acked_ - alpha_);
      acked_ = marked_ = 0;
    }
    before_cut_ -= ack.packets;
    if (ack.marked) {
      cut(pace, ack, 1 - alpha_ / 2);
    } else if (2 * (ack.in_flight + ack.packets) >= pace.window) {  // A window that is not used does not grow.
      pace.window += slow_start_ ? ack.packets : ack.packets / pace.window;
    }
  }

  void on_loss(Pace& pace, const Feedback& loss) {
    before_cut_ -= loss.packets;
    cut(pace, loss, 0.5);
  }

 private:
  static constexpr double kGain = 1.0 / 16;

  void cut(Pace& pace, const Feedback& feedback, double factor) {
    if (before_cut_ >= 0) return;
    pace.window = std::max(2.0, pace.window * factor);
    before_cut_ = feedback.in_flight;
    slow_start_ = false;
  }

  double alpha_ = 1;
  double acked_ = 0;
  double marked_ = 0;
  double before_cut_ = 0;  ///< Packets under way that were sent before the last cut.
  bool slow_start_ = true;
};

}  // namespace tenantsim::packets
