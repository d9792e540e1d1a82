// The packet engine's clock and events: a timing wheel with a slot for each nanosecond, and a heap for events beyond
// one revolution. An event keeps its time to the picosecond, so that no rate is rounded, but the events of one
// tick are delivered in the order in which they were added.

#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "models/network/packet/packet.hpp"

namespace tenantsim::packets {

/// A nanosecond of the engine's clock. Longer ticks are faster, but the order within a tick tends to repeat: at 16 ns,
/// some senders of an incast always lose the race for a full buffer.
using Tick = std::int64_t;
inline constexpr Tick kNoTick = std::numeric_limits<Tick>::max();

class TimingWheel {
 public:
  /// Events are stored and processed in chunks of this many. A choice: larger chunks overlap more cache misses, and
  /// waste more memory in the slots that have few events. It fixes the order of events within a tick, so it
  /// affects results.
  static constexpr std::size_t kChunkEvents = 32;

  TimingWheel() : slots_(kSlots) {}

  Picos now() const { return now_; }
  Tick tick() const { return tick_; }
  /// The start of the current tick. Signals that must stay in order count their delay from it.
  Picos tick_start() const { return tick_ * kPicosPerNs; }

  /// `time` must not be before the current tick. The caller must fill in the rest of the event before the next call.
  Event& add(Picos time, Event::Kind kind, Index target) {
    const auto due = static_cast<Tick>(static_cast<std::uint64_t>(time) / kPicosPerNs);
    Event& event = due - tick_ < static_cast<Tick>(kSlots) ? place(due) : postpone(due);
    event.offset = static_cast<std::uint16_t>(time - due * kPicosPerNs);
    event.target = target;
    event.kind = kind;
    return event;
  }

  /// The first tick that has an event.
  Tick next() const;

  /// Moves the clock to `tick`. No event may be due before it.
  void advance(Tick tick) {
    tick_ = tick;
    now_ = tick_start();
  }

  /// Sets the clock to an event of the present tick.
  void begin(const Event& event) { now_ = tick_start() + event.offset; }

  /// Passes the events of the current tick to `handle`, a chunk at a time, including those that are added meanwhile.
  template <class Handle>
  void process(Handle handle) {
    if (!later_.empty() && later_.front().due <= tick_) bring_forward();
    const std::size_t index = static_cast<std::size_t>(tick_) % kSlots;
    while (slots_[index].first != nullptr) {
      const Slot slot = slots_[index];
      slots_[index] = {};
      for (Chunk* chunk = slot.first; chunk != nullptr;) {
        const bool last = chunk == slot.last;
        const std::size_t count = last ? slot.used : kChunkEvents;
        Chunk* const following = last ? nullptr : chunk->next;
        const Slot& after = last ? slots_[(index + 1) % kSlots] : slot;
        if (const Chunk* soon = last ? after.first : following) {
          const std::size_t used = soon == after.last ? after.used : kChunkEvents;
          for (std::size_t i = 0; i < used; ++i) __builtin_prefetch(soon->events[i].packet);
        }
        handle(std::span(chunk->events.data(), count));
        chunk->next = std::exchange(free_, chunk);
        chunk = following;
      }
    }
    occupied_[index / 64] &= ~(std::uint64_t{1} << index % 64);
  }

  /// Moves all its events to another wheel, whose clock must not be past any of them.
  void move_to(TimingWheel& other);

 private:
  /// One revolution is 16 µs, more than a packet takes to cross a link inside a data centre. So only timers and long
  /// links use the slower heap. A power of two makes the index a mask.
  static constexpr std::size_t kSlots = 16'384;

  /// Chunks are reused last in, first out, so the wheel writes to memory that it has just read.
  struct Chunk {
    Chunk* next = nullptr;
    std::array<Event, kChunkEvents> events;
  };
  struct Slot {
    Chunk* first = nullptr;
    Chunk* last = nullptr;
    std::size_t used = kChunkEvents;  ///< Events in the last chunk.
  };
  struct Later {
    Tick due = 0;
    std::uint64_t serial = 0;
    std::size_t event = 0;

    auto operator<=>(const Later&) const = default;
  };

  Event& place(Tick due) {
    const std::size_t index = static_cast<std::size_t>(due) % kSlots;
    Slot& slot = slots_[index];
    if (slot.used == kChunkEvents) {
      Chunk* const chunk = free_ != nullptr ? std::exchange(free_, free_->next) : new_chunk();
      (slot.first == nullptr ? slot.first : slot.last->next) = chunk;
      slot.last = chunk;
      slot.used = 0;
      occupied_[index / 64] |= std::uint64_t{1} << index % 64;
    }
    return slot.last->events[slot.used++];
  }
  Chunk* new_chunk();
  Event& postpone(Tick due);
  void bring_forward();

  Tick tick_ = 0;
  Picos now_ = 0;
  Chunk* free_ = nullptr;
  std::vector<Slot> slots_;
  std::array<std::uint64_t, kSlots / 64> occupied_{};
  std::deque<Chunk> chunks_;
  std::vector<Later> later_;  ///< A heap.
  std::vector<Event> later_events_;
  std::vector<std::size_t> free_later_;
  std::uint64_t serial_ = 0;
};

}  // namespace tenantsim::packets
