#include "models/network/packet/control/nscc.hpp"

#include <algorithm>

namespace tenantsim::packets {
namespace {

constexpr double kReferenceRoundTrip = 12e6;
constexpr Picos kNoQueue = picos(kMicrosecond);
constexpr double kDelayGain = 0.0125;
constexpr double kProportionalGain = 4;
constexpr double kFairGain = 5;
constexpr double kFastGain = 0.25;
constexpr double kBonus = 0.15;
constexpr double kCutGain = 0.8;

}  // namespace

void Nscc::on_ack(Pace& pace, const Feedback& ack) {
  const auto target = static_cast<double>(tuning_.target);
  const bool late = ack.delay >= tuning_.target;
  // Delay without a mark is taken for one unlucky path.
  const double delay = static_cast<double>(late && !ack.marked ? tuning_.round_trip / 4 : ack.delay);
  mean_delay_ += kDelayGain * (delay - mean_delay_);
  achieved_ += ack.packets;
  if (adapt_quickly(pace, ack)) return;

  if (!ack.marked) {
    pace.window += increase(pace, ack);
  } else if (late) {
    calm_ = 0;
    if (mean_delay_ > target && ack.now - last_cut_ > tuning_.round_trip) {
      pace.window *= std::max(0.5, 1 - kCutGain * (mean_delay_ - target) / mean_delay_);
      last_cut_ = ack.now;
    }
  }
  if (ack.now - last_bonus_ >= tuning_.round_trip) {
    pace.window += kBonus * tuning_.scale;
    last_bonus_ = ack.now;
  }
  pace.window = std::clamp(pace.window, 1.0, tuning_.most);
}

double Nscc::increase(const Pace& pace, const Feedback& ack) {
  calm_ = ack.delay < kNoQueue ? calm_ + ack.packets : 0;
  const double scaled = tuning_.scale * ack.packets;
  if (calm_ > pace.window) return kFastGain * scaled;
  if (ack.delay >= tuning_.target) return kFairGain * scaled / pace.window;
  const double slack = static_cast<double>(tuning_.target - ack.delay) / kReferenceRoundTrip;
  return kProportionalGain * slack * scaled / pace.window;
}

void Nscc::on_loss(Pace& pace, const Feedback& loss) {
  mean_delay_ += kDelayGain * (static_cast<double>(tuning_.target) / 0.75 - mean_delay_);  // That of a full queue.
  lost_ = true;
  if (!adapt_quickly(pace, loss)) pace.window = std::max(1.0, pace.window - loss.packets);
}

/// Says whether the feedback is spent: it has reset the window, or tells of packets sent before that.
bool Nscc::adapt_quickly(Pace& pace, const Feedback& feedback) {
  to_ignore_ -= feedback.packets;
  if (to_ignore_ > 0 && feedback.marked) return true;
  if (feedback.now <= period_end_) return false;
  const bool collapsed =
      period_end_ > 0 && (lost_ || feedback.delay > 4 * tuning_.target) && achieved_ < tuning_.most / 8;
  if (collapsed) {
    pace.window = std::max(1.0, achieved_);
    to_ignore_ = feedback.in_flight;
    lost_ = false;
  }
  achieved_ = 0;
  period_end_ = feedback.now + tuning_.round_trip + tuning_.target;
  return collapsed;
}

}  // namespace tenantsim::packets
