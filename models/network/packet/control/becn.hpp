#pragma once

#include <algorithm>
#include <cstdint>

#include "models/network/mechanisms.hpp"
#include "models/network/packet/control/control.hpp"

namespace tenantsim::packets {

/// InfiniBand's congestion control. BECNs move a sender down a table of gaps between packets, and a timer moves it
/// back. Sites fill the table themselves. This one is quadratic, so that its steps are fine near the link's rate, and a
/// few of them reach the low rate that a wide incast needs.
///
/// A sender moves down at most once in each `timer`. Every packet of a backlog is marked, and counting them all would
/// keep it slow long after the backlog has gone. It moves back only after a whole `timer` without a BECN, because a
/// sender in a wide incast sends few packets, and so gets few BECNs.
class Becn : public NoControl {
 public:
  Becn(const BecnConfig& config, Rate line) : config_(&config), line_(picos_per_byte(line)) {}

  void on_send(SendLimits& limits, Picos now, int) {
    recover(now);
    set(limits);
  }
  void on_notice(SendLimits& limits, Picos now) {
    recover(now);
    quiet_since_ = now;
    if (now >= next_down_) {
      ++entry_;
      next_down_ = now + picos(config_->timer);
    }
    set(limits);
  }
  void postpone(Picos by, Picos) {
    quiet_since_ += by;
    next_down_ += by;
  }

 private:
  void recover(Picos now) {
    const Picos periods = (now - quiet_since_) / picos(config_->timer);
    quiet_since_ += periods * picos(config_->timer);
    entry_ = std::max<std::int64_t>(0, entry_ - periods);
  }
  void set(SendLimits& limits) const {
    const double root = 1 + config_->step * static_cast<double>(entry_);
    limits.byte_time = entry_ > 0 ? line_ * root * root : 0;
  }

  const BecnConfig* config_;
  double line_;
  std::int64_t entry_ = 0;
  Picos quiet_since_ = 0;
  Picos next_down_ = 0;
};

}  // namespace tenantsim::packets
