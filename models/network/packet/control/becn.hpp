#pragma once

#include <algorithm>

#include "models/network/mechanisms.hpp"
#include "models/network/packet/control/control.hpp"

namespace tenantsim::packets {

/// InfiniBand's: each BECN moves a sender one entry down a table of gaps between packets, and a timer moves it back.
/// The table is linear.
class Becn : public NoControl {
 public:
  Becn(const BecnConfig& config, Rate line) : config_(&config), line_(picos_per_byte(line)) {}

  void on_send(Pace& pace, Picos now, int) { move(pace, now, 0); }
  void on_notice(Pace& pace, Picos now) { move(pace, now, 1); }

 private:
  void move(Pace& pace, Picos now, int down) {
    const Picos periods = now / picos(config_->timer);
    entry_ = std::max<Picos>(0, entry_ - (periods - periods_)) + down;
    periods_ = periods;
    pace.picos_a_byte = entry_ > 0 ? line_ * (1 + config_->step * static_cast<double>(entry_)) : 0;
  }

  const BecnConfig* config_;
  double line_;
  std::int64_t entry_ = 0;
  std::int64_t periods_ = 0;
};

}  // namespace tenantsim::packets
