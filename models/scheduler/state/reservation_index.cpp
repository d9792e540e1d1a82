#include "models/scheduler/state/reservation_index.hpp"

#include <bit>

namespace tenantsim {
namespace {

void insert_in_time_order(std::vector<Time>& times, Time time) {
  times.insert(std::ranges::upper_bound(times, time), time);
}

std::size_t count_times_until(const std::vector<Time>& times, Time time) {
  return to_index(std::ranges::upper_bound(times, time) - times.begin());
}

Time first_time_after(const std::vector<Time>& times, Time time) {
  const std::size_t next = count_times_until(times, time);
  return next < times.size() ? times[next] : kNever;
}

}  // namespace

void ReservationIndex::add(const Reservation& granted) {
  const Duration length = granted.end - granted.start;
  OfSimilarLength& alike = by_length_[static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length.ns)))];
  alike.longest = std::max(alike.longest, length);
  alike.by_start.insert(std::ranges::upper_bound(alike.by_start, granted.start, {}, &Reservation::start), &granted);
  insert_in_time_order(starts_, granted.start);
  insert_in_time_order(openings_, granted.opens());
  insert_in_time_order(ends_, granted.end);
}

std::vector<const Reservation*> ReservationIndex::at(Time time) const {
  std::vector<const Reservation*> found;
  each_overlapping(time, time + Duration{1}, [&](const Reservation& reservation) { found.push_back(&reservation); });
  std::ranges::sort(found);
  return found;
}

Time ReservationIndex::next_start(Time time) const { return first_time_after(starts_, time); }

Time ReservationIndex::next_end(Time time) const { return first_time_after(ends_, time); }

std::size_t ReservationIndex::changes_until(Time time) const {
  return starts_.size() + count_times_until(openings_, time) + count_times_until(ends_, time);
}

}  // namespace tenantsim
