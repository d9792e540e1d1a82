#include "models/network/packet/timing_wheel.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace tenantsim::packets {

Tick TimingWheel::next() const {
  const Tick later = later_.empty() ? kNoTick : later_.front().due;
  for (Tick at = tick_; at < tick_ + static_cast<Tick>(kSlots) && at < later; at = (at / 64 + 1) * 64) {
    const std::size_t index = static_cast<std::size_t>(at) % kSlots;
    const std::uint64_t bits = occupied_[index / 64] >> index % 64;
    if (bits != 0) return std::min(later, at + std::countr_zero(bits));
  }
  return later;
}

void TimingWheel::move_to(TimingWheel& other) {
  for (Tick tick = next(); tick != kNoTick; tick = next()) {
    advance(tick);
    process([&](std::span<Event> events) {
      for (const Event& event : events) other.add(tick_start() + event.offset, event.kind, event.target) = event;
    });
  }
}

TimingWheel::Chunk* TimingWheel::new_chunk() { return &chunks_.emplace_back(); }

Event& TimingWheel::postpone(Tick due) {
  if (free_later_.empty()) {
    free_later_.push_back(later_events_.size());
    later_events_.emplace_back();
  }
  const std::size_t event = free_later_.back();
  free_later_.pop_back();
  later_.push_back({due, serial_++, event});
  std::ranges::push_heap(later_, std::greater());
  return later_events_[event];
}

void TimingWheel::bring_forward() {
  while (!later_.empty() && later_.front().due <= tick_) {
    place(tick_) = later_events_[later_.front().event];
    free_later_.push_back(later_.front().event);
    std::ranges::pop_heap(later_, std::greater());
    later_.pop_back();
  }
}

}  // namespace tenantsim::packets
