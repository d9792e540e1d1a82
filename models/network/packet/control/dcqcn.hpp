#pragma once

#include <cstdint>

#include "models/network/mechanisms.hpp"
#include "models/network/packet/control/control.hpp"

namespace tenantsim::packets {

/// The sender's side of DCQCN (Zhu et al., SIGCOMM 2015, section 3.1).
class Dcqcn : public NoControl {
 public:
  Dcqcn(const DcqcnConfig& config, Rate line) : config_(&config), line_(line.bytes_per_s) {}

  void on_send(Pace& pace, Picos now, int bytes) {
    if (now >= next_rise_ || config_->byte_counter) catch_up(pace, now, bytes);
  }
  void on_notice(Pace& pace, Picos now);

 private:
  void catch_up(Pace& pace, Picos now, int bytes);
  void rise();
  void publish(Pace& pace) const;

  const DcqcnConfig* config_;
  double line_;
  double rate_ = line_;
  double target_ = line_;
  double alpha_ = 1;
  Picos last_cut_ = -1;
  Picos next_rise_ = 0;
  std::int64_t bytes_ = 0;
  int timer_rises_ = 0;
  int byte_rises_ = 0;
};

}  // namespace tenantsim::packets
