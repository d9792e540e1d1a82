// Decides whether played strands have reached a steady state, by the method of batch means. Their progress is read at
// the end of each batch, and when there are too many, batches are merged in pairs. The first quarter is taken as the
// transient, and the rest, the window, gives the rates and their errors.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/network/packet/nics.hpp"
#include "models/network/packet/skip/course.hpp"

namespace tenantsim::packets {

double progress_of(const Connection& connection);
double progress_of(const Nics& nics, Strand strand);

class Watch {
 public:
  /// A batch is at first a little longer than the longest round trip, so that bursts which come once in each do not
  /// look like an even rate.
  static Duration first_batch(Picos round_trip) { return {1 + (round_trip + round_trip / 7) / kPicosPerNs}; }

  /// The strands must outlive it.
  Watch(const Nics& nics, std::span<const Strand> strands);

  Duration batch() const { return batch_; }
  /// Call this at the end of each batch.
  void read();
  /// Call this before the next batch.
  void merge_if_full();
  /// Whether the counts of the steady state should start here: after the first transient, and after each merge.
  bool should_count_anew() const;
  Duration window_length() const { return batch_ * static_cast<std::int64_t>(readings_.size() - 1 - window_start()); }
  /// The course so far, without its senders and its budget, if the strands are steady.
  std::optional<Course> steady_course() const;

 private:
  struct Reading {
    double slowest = 0;  ///< Progress, as the two below.
    double mean = 0;
    double fastest = 0;
    double backlog = 0;  ///< The packets that have been sent and have not arrived in order.
    double limits = 0;   ///< A sum of its senders' windows and pacing, which changes while congestion control acts.
  };
  struct Estimate;

  std::size_t window_start() const;
  std::vector<double> window(std::size_t strand, double Reading::* what) const;
  std::optional<Estimate> estimate(std::size_t strand) const;

  const Nics& nics_;
  std::span<const Strand> strands_;
  Duration batch_;
  bool has_merged_ = false;
  std::vector<std::vector<Reading>> readings_;  ///< By time and strand.
};

}  // namespace tenantsim::packets
