#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "models/scheduler/reservation.hpp"

namespace tenantsim {

/// Finds granted reservations by time, without looking at those that are long past or far ahead.
class ReservationIndex {
 public:
  /// Its address and its times must not change afterwards.
  void add(const Reservation& granted);

  /// Visits those that overlap the period, in no particular order.
  template <class Visit>
  void each_overlapping(Time from, Time until, Visit visit) const {
    for (const auto& [magnitude, alike] : by_length_) {
      auto next = std::ranges::upper_bound(alike.by_start, from - alike.longest, {}, &Reservation::start);
      for (; next != alike.by_start.end() && (*next)->start < until; ++next) {
        if (from < (*next)->end) visit(**next);
      }
    }
  }
  /// Those that hold their nodes at this time, in the order of their addresses.
  std::vector<const Reservation*> at(Time time) const;
  /// The first after `time`, or else kNever.
  Time next_start(Time time) const;
  Time next_end(Time time) const;
  /// It rises whenever a reservation is granted, opens or ends.
  std::size_t changes_until(Time time) const;

 private:
  /// Reservations whose lengths are within a factor of two, so that few of those which begin shortly before a period
  /// have ended by then.
  struct OfSimilarLength {
    Duration longest;
    std::vector<const Reservation*> by_start;
  };

  std::map<int, OfSimilarLength> by_length_;
  // Each is sorted.
  std::vector<Time> starts_;
  std::vector<Time> openings_;
  std::vector<Time> ends_;
};

}  // namespace tenantsim
