// Expects new jobs by resampling recent history in blocks. For each user and each block of the future, a block of the
// past is drawn, and the user submits again what they submitted then. That keeps their bursts, sizes and limits. Blocks
// are whole days if the history has a few, which also keeps the time of day.
//
// No site is overloaded for ever, since its users hold back as waits grow. So if more work arrived in those blocks than
// the cluster got through, the excess fades.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "studies/forecast/runtime_model.hpp"

namespace tenantsim {

class ArrivalModel {
 public:
  struct Arrival {
    Time time;
    std::size_t like = 0;  ///< The position of the observed job that it repeats.
    std::size_t user = 0;  ///< A number below users().

    auto operator<=>(const Arrival&) const = default;
  };

  /// It refers to `observed`. `local_s` is the snapshot on the site's clock, which gives the days of the week.
  ArrivalModel(const ObservedJobs& observed, const RuntimeModel& runtimes, std::int64_t local_s);

  bool empty() const { return jobs_per_s_ == 0; }
  Duration block_length() const { return block_; }
  /// The arrivals in the block with this number, counted from 0, in order. They are after its start.
  std::vector<Arrival> draw(std::uint64_t seed, int block) const;

  /// Whether the observed job at this position may be repeated.
  bool repeats(std::size_t job) const { return repeats_[job]; }
  double jobs_per_s() const { return jobs_per_s_; }
  Duration period() const { return block_ * blocks_; }

  std::size_t users() const { return users_.size(); }
  std::uint64_t key_of_user(std::size_t user) const { return users_[user].key; }
  /// People stop submitting when their jobs pile up. Nothing more is expected of a user who has this many waiting.
  std::size_t most_waiting(std::size_t user) const { return users_[user].most_waiting; }

 private:
  struct User {
    std::uint64_t key = 0;
    std::size_t most_waiting = 0;
    /// By block, from the latest back. Times count from the block's start.
    std::vector<std::vector<Arrival>> blocks;
  };

  static void thin_single_burst(User& user);
  void find_lasting_part(const ObservedJobs& observed, const RuntimeModel& runtimes);
  /// For each past block, the sum of the chances that it or a later one stands for this future block.
  std::vector<double> cumulative_chances(int block) const;

  std::span<const ObservedJob> jobs_;
  std::int64_t local_s_;
  Time end_;  ///< Of the latest past block.
  Duration block_ = kDay;
  int blocks_ = 0;
  std::vector<User> users_;
  std::vector<bool> repeats_;
  double jobs_per_s_ = 0;
  double lasting_part_ = 1;  ///< Of the arrivals, once any excess has faded.
};

}  // namespace tenantsim
