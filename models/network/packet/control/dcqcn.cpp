#include "models/network/packet/control/dcqcn.hpp"

#include <algorithm>

namespace tenantsim::packets {
namespace {

/// By squaring, which gives the same bits on every platform.
double power(double base, std::int64_t times) {
  double result = 1;
  for (; times > 0; times /= 2, base *= base) result *= times % 2 == 1 ? base : 1;
  return result;
}

/// Nearer than this to the line rate, a sender is no longer limited.
constexpr double kRecovered = 0.999;

}  // namespace

void Dcqcn::on_notice(Pace& pace, Picos now) {
  if (pace.picos_a_byte > 0) catch_up(pace, now, 0);
  if (last_cut_ >= 0) alpha_ *= power(1 - config_->gain, (now - last_cut_) / picos(config_->alpha_period) - 1);
  if (!config_->keep_target || timer_rises_ + byte_rises_ > 0) target_ = rate_;
  const double least = config_->min_rate ? config_->min_rate->bytes_per_s : line_ / 400;
  rate_ = std::max(std::min(least, line_), rate_ * (1 - alpha_ / 2));
  alpha_ += config_->gain * (1 - alpha_);
  last_cut_ = now;
  next_rise_ = now + picos(config_->rise_period);
  bytes_ = timer_rises_ = byte_rises_ = 0;
  publish(pace);
}

void Dcqcn::catch_up(Pace& pace, Picos now, int bytes) {
  for (; next_rise_ <= now && rate_ < line_; next_rise_ += picos(config_->rise_period)) {
    ++timer_rises_;
    rise();
  }
  if (config_->byte_counter && (bytes_ += bytes) >= config_->byte_counter->count) {
    bytes_ = 0;
    ++byte_rises_;
    rise();
  }
  publish(pace);
}

/// Fast recovery, then additive increase, and hyper increase once timer and byte counter have both had their steps.
/// Without a byte counter, one additive step comes between the two.
void Dcqcn::rise() {
  const int steps = config_->fast_recovery;
  const double additive = config_->additive ? config_->additive->bytes_per_s : line_ / 5000;
  if ((config_->byte_counter ? std::min(timer_rises_, byte_rises_) : timer_rises_ - 1) > steps) {
    target_ += config_->hyper ? config_->hyper->bytes_per_s : 10 * additive;
  } else if (std::max(timer_rises_, byte_rises_) > steps) {
    target_ += additive;
  }
  target_ = std::min(target_, line_);
  rate_ = (rate_ + target_) / 2;
  if (rate_ > kRecovered * line_) rate_ = target_ = line_;
}

void Dcqcn::publish(Pace& pace) const { pace.picos_a_byte = rate_ < line_ ? picos_per_byte(Rate{rate_}) : 0; }

}  // namespace tenantsim::packets
