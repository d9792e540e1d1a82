#pragma once

#include <cstddef>
#include <iterator>

namespace tenantsim {

/// Iterates over a list whose operator[] unpacks an item and returns it by value.
template <class List, class Item>
class IndexIterator {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard library's names.
  using value_type = Item;
  using difference_type = std::ptrdiff_t;
  using reference = Item;
  using pointer = void;
  using iterator_category = std::forward_iterator_tag;
  // NOLINTEND(readability-identifier-naming)

  IndexIterator() = default;
  IndexIterator(const List& list, std::size_t index) : list_(&list), index_(index) {}

  Item operator*() const { return (*list_)[index_]; }
  IndexIterator& operator++() {
    ++index_;
    return *this;
  }
  IndexIterator operator++(int) { return {*list_, index_++}; }
  bool operator==(const IndexIterator&) const = default;

 private:
  const List* list_ = nullptr;
  std::size_t index_ = 0;
};

}  // namespace tenantsim
