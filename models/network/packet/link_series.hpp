#pragma once

#include <vector>

#include "models/network/packet/report.hpp"

namespace tenantsim::packets {

/// The links' counts over time. The step doubles whenever the series has grown too long, so a run of any length fits.
class LinkSeries {
 public:
  LinkSeries(std::size_t channels, Duration step) : step_(step), totals_(channels) {}

  /// The end of the step that contains `time`.
  Time step_end(Time time) const { return step_start(time) + step_; }
  /// Adds counts to the step that contains `time`. Returns whether they were not all zero.
  bool add(Time time, ChannelId channel, const LinkCounts& counts);
  /// To be called after each step.
  void shorten();
  /// Lengthens the step until `length` has few enough of them.
  void fit(Duration length);
  const std::vector<LinkCounts>& totals() const { return totals_; }
  void report(NetworkReport& report);

 private:
  Time step_start(Time time) const { return step_ * (time.ns / step_.ns); }
  void merge();

  Duration step_;
  std::vector<LinkCounts> totals_;
  std::vector<LinkSample> samples_;
};

}  // namespace tenantsim::packets
