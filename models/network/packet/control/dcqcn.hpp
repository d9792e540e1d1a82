#pragma once

#include <cstdint>

#include "models/network/mechanisms.hpp"
#include "models/network/packet/control/control.hpp"

namespace tenantsim::packets {

/// The settings at one link rate, with the defaults filled in. Rates are in bytes a second.
struct DcqcnTuning {
  DcqcnTuning(const DcqcnConfig& settings, Rate rate);

  DcqcnConfig config;
  double line;
  double kmin;
  double kmax;
  Picos alpha_period;
  Picos cut_gap;
  Picos rise_period;
  std::int64_t byte_counter;
  double additive;
  double hyper;
  double min_rate;
};

/// The sender's side of DCQCN (Zhu et al., SIGCOMM 2015, section 3.1).
class Dcqcn : public NoControl {
 public:
  explicit Dcqcn(const DcqcnTuning& tuning) : tuning_(&tuning), rate_(tuning.line), target_(tuning.line) {}

  Picos cut_gap() const { return tuning_->cut_gap; }
  void on_send(SendLimits& limits, Picos now, int bytes) {
    bytes_ += bytes;
    if (now >= next_rise_ || bytes_ >= tuning_->byte_counter) catch_up(limits, now);
  }
  void on_notice(SendLimits& limits, Picos now);
  void postpone(Picos by, Picos steady_since) {
    if (last_cut_ < steady_since) return;
    last_cut_ += by;
    next_rise_ += by;
  }

 private:
  void catch_up(SendLimits& limits, Picos now);
  void rise();
  void publish(SendLimits& limits) const;

  const DcqcnTuning* tuning_;
  double rate_;
  double target_;
  double alpha_ = 1;
  Picos last_cut_ = -1;
  Picos next_rise_ = 0;
  std::int64_t bytes_ = 0;
  int timer_rises_ = 0;
  int byte_rises_ = 0;
};

}  // namespace tenantsim::packets
