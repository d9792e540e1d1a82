#pragma once

#include <vector>

#include "models/network/packet/report.hpp"

namespace tenantsim::packets {

/// The links' counts over time. Its step doubles whenever it has grown too long, so a run of any length fits.
class LinkSeries {
 public:
  LinkSeries(std::size_t channels, Duration step) : step_(step), totals_(channels) {}

  /// The end of the step that holds `time`.
  Time step_end(Time time) const { return step_start(time) + step_; }
  /// For the step that holds `time`. Says whether there was anything to add.
  bool add(Time time, ChannelId channel, const LinkCounts& counts);
  /// To be called after each step.
  void shorten();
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
