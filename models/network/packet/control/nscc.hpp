#pragma once

#include "models/network/packet/control/control.hpp"

namespace tenantsim::packets {

/// Ultra Ethernet's network-signal congestion control (NSCC). The window grows while packets are acknowledged unmarked,
/// and faster when the queues are emptier. It shrinks when they are both marked and late. When almost nothing gets
/// through, it drops to what did. The constants are those of the consortium's simulator, htsim.
class Nscc : public NoControl {
 public:
  struct Tuning {
    Picos round_trip = 0;
    Picos target = 0;       ///< The queueing delay to aim at.
    double max_window = 0;  ///< The largest window, in packets.
    double scale = 0;       ///< The network's bandwidth-delay product ÷ that of 100 Gb/s and 12 µs.
  };
  static constexpr double kReferenceBdp = 150'000;     ///< 100 Gb/s × 12 µs, in bytes.
  static constexpr double kTargetInRoundTrips = 0.75;  ///< The default target delay.

  explicit Nscc(const Tuning& tuning) : tuning_(tuning) {}

  void on_ack(SendLimits& limits, const Feedback& ack);
  void on_loss(SendLimits& limits, const Feedback& loss);
  void postpone(Picos by, Picos) {
    period_end_ += by;
    last_cut_ += by;
    last_periodic_increase_ += by;
  }

 private:
  bool quick_adapt(SendLimits& limits, const Feedback& feedback);
  double increase(const SendLimits& limits, const Feedback& ack);

  Tuning tuning_;
  double mean_delay_ = 0;
  double achieved_ = 0;
  double to_ignore_ = 0;
  double unqueued_run_ = 0;  ///< Packets in a row that met no queue.
  Picos period_end_ = 0;
  Picos last_cut_ = 0;
  Picos last_periodic_increase_ = 0;
  bool lost_ = false;
};

}  // namespace tenantsim::packets
