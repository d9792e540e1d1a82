#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

namespace tenantsim::packets {

/// Starts loading an object into the cache.
template <class Object>
[[gnu::always_inline]] inline void prefetch_all(const Object& object) {
  constexpr std::size_t kCacheLine = 64;
  const auto* bytes = reinterpret_cast<const char*>(&object);
  for (std::size_t at = 0; at < sizeof(Object); at += kCacheLine) __builtin_prefetch(bytes + at);
  if (alignof(Object) < std::min(sizeof(Object), kCacheLine)) __builtin_prefetch(bytes + sizeof(Object) - 1);
}

/// A ring buffer that grows. An item keeps the sequence number that it was pushed under. Unlike std::deque, a new one
/// allocates nothing.
template <class Item>
class RingBuffer {
 public:
  bool empty() const { return first_ == end_; }
  std::uint32_t size() const { return end_ - first_; }
  std::uint32_t first() const { return first_; }
  std::uint32_t end() const { return end_; }
  bool contains(std::uint32_t number) const { return number - first_ < size(); }

  Item& operator[](std::uint32_t number) { return items_[number & mask_]; }
  const Item& operator[](std::uint32_t number) const { return items_[number & mask_]; }
  Item& front() { return (*this)[first_]; }

  void push(const Item& item) {
    if (size() == mask_ + 1) grow();
    (*this)[end_++] = item;
  }
  Item& pop() { return (*this)[first_++]; }
  /// Prefetches the slot of an item, which need not have been pushed yet.
  [[gnu::always_inline]] void prefetch(std::uint32_t number) const {
    if (items_) prefetch_all((*this)[number]);
  }
  /// Empties it. The next item gets this number.
  void restart(std::uint32_t number) { first_ = end_ = number; }

 private:
  using Items = Item[];  // NOLINT(modernize-avoid-c-arrays): a vector would take two more words.

  [[gnu::noinline]] void grow() {
    const std::uint32_t mask = std::max(4U, 2 * size()) - 1;
    auto larger = std::make_unique<Items>(std::size_t{mask} + 1);
    for (std::uint32_t number = first_; number != end_; ++number) larger[number & mask] = (*this)[number];
    items_ = std::move(larger);
    mask_ = mask;
  }

  std::uint32_t first_ = 0;
  std::uint32_t end_ = 0;
  std::uint32_t mask_ = UINT32_MAX;
  std::unique_ptr<Items> items_;
};

}  // namespace tenantsim::packets
