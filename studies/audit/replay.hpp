// Replays one moment of a run with the flow model and as packets, as a zoom does.

#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "engine/window.hpp"
#include "studies/audit/moments.hpp"

namespace tenantsim {

class MomentReplay {
 public:
  /// Rebuilds the moment's traffic, keeps as much of it as about `allowance` packet-hops can play, and runs the flow
  /// model on that. `inputs` must outlive it.
  MomentReplay(const Inputs& inputs, const Moment& moment, double allowance);

  /// Why it cannot be played, as a clause. Empty if it can.
  std::string_view obstacle() const { return obstacle_; }
  /// Whether it has all the traffic that can affect the job for which the moment was drawn.
  bool is_whole() const { return is_whole_; }
  std::int64_t jobs() const { return jobs_; }
  std::int64_t nics() const;
  Duration length() const { return window_.until; }
  /// Estimates of what building this took and of what play() will take, in packet-hops.
  double work_done() const { return work_done_; }
  double work_left() const { return work_left_; }

  /// Plays the packets. Returns how much longer the transfers take as packets than as flows, as a fraction. Each counts
  /// by the GPU time that waits for it. Throws RunError.
  double play(const std::function<void(double)>& progress) const;

 private:
  struct Sender {
    double weight = 0;
    double most_rate = 0;  ///< What the links inside its nodes allow. Neither side of the replay simulates those.
    double mean_rate = 0;  ///< That it had in the run.
    double flow_rate = 0;
  };

  std::vector<double> flow_rates() const;

  Testbed testbed_;
  Window window_;
  std::vector<TimedTransfer> transfers_;
  std::vector<Sender> senders_;  ///< One for each transfer.
  std::string_view obstacle_;
  bool is_whole_ = true;
  std::int64_t jobs_ = 0;
  double work_done_ = 0;
  double work_left_ = 0;
};

}  // namespace tenantsim
