#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tenantsim::packets {

/// A queue that grows. An item keeps the number that it was pushed under. Unlike std::deque, an empty one owns nothing.
template <class Item>
class Ring {
 public:
  bool empty() const { return first_ == end_; }
  std::uint32_t size() const { return end_ - first_; }
  std::uint32_t first() const { return first_; }
  std::uint32_t end() const { return end_; }
  bool holds(std::uint32_t number) const { return number - first_ < size(); }

  Item& operator[](std::uint32_t number) { return items_[number & mask_]; }
  const Item& operator[](std::uint32_t number) const { return items_[number & mask_]; }
  Item& front() { return (*this)[first_]; }

  void push(const Item& item) {
    if (size() == mask_ + 1) grow();
    (*this)[end_++] = item;
  }
  Item& pop() { return (*this)[first_++]; }
  /// Empties it, and numbers the next item.
  void restart(std::uint32_t number) { first_ = end_ = number; }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<Item> larger(std::max<std::size_t>(4, 2 * items_.size()));
    const auto mask = static_cast<std::uint32_t>(larger.size() - 1);
    for (std::uint32_t number = first_; number != end_; ++number) larger[number & mask] = (*this)[number];
    items_.swap(larger);
    mask_ = mask;
  }

  std::uint32_t first_ = 0;
  std::uint32_t end_ = 0;
  std::uint32_t mask_ = UINT32_MAX;
  std::vector<Item> items_;
};

}  // namespace tenantsim::packets
