#pragma once

#include "models/network/packet/control/control.hpp"

namespace tenantsim::packets {

/// Ultra Ethernet's network-signal congestion control. A window grows while packets come back unmarked, the faster the
/// emptier the queues are; it shrinks when they are both marked and late; and it drops to what got through when almost
/// nothing did. The constants are those of the consortium's simulator, htsim.
class Nscc : public NoControl {
 public:
  struct Tuning {
    Picos round_trip = 0;
    Picos target = 0;  ///< Queueing delay.
    double most = 0;   ///< Window.
    double scale = 0;  ///< The network's bandwidth-delay product ÷ that of 100 Gb/s and 12 µs.
  };
  static constexpr double kReferenceBdp = 150'000;

  explicit Nscc(const Tuning& tuning) : tuning_(tuning) {}

  void on_ack(Pace& pace, const Feedback& ack);
  void on_loss(Pace& pace, const Feedback& loss);

 private:
  bool adapt_quickly(Pace& pace, const Feedback& feedback);
  double increase(const Pace& pace, const Feedback& ack);

  Tuning tuning_;
  double mean_delay_ = 0;
  double achieved_ = 0;
  double to_ignore_ = 0;
  double calm_ = 0;  ///< Packets in a row that met no queue.
  Picos period_end_ = 0;
  Picos last_cut_ = 0;
  Picos last_bonus_ = 0;
  bool lost_ = false;
};

}  // namespace tenantsim::packets
