#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/index_iterator.hpp"

namespace tenantsim {

/// A list of texts that grows at its end, all in one buffer. A view of a text is valid until the next is added.
class PackedTexts {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard library's names.
  using value_type = std::string_view;
  using const_iterator = IndexIterator<PackedTexts, std::string_view>;
  // NOLINTEND(readability-identifier-naming)

  std::size_t size() const { return ends_.size(); }
  bool empty() const { return ends_.empty(); }
  std::string_view operator[](std::size_t index) const {
    const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
    return {characters_.data() + begin, ends_[index] - begin};
  }
  std::string_view back() const { return (*this)[size() - 1]; }
  const_iterator begin() const { return {*this, 0}; }
  const_iterator end() const { return {*this, size()}; }
  /// All the texts, with nothing between them.
  std::string_view characters() const { return characters_; }

  /// Throws std::bad_alloc past 4 GiB in all.
  void push_back(std::string_view text);
  /// The position of the text, which is added if no earlier call of this method has added it.
  std::size_t find_or_add(std::string_view text);

 private:
  std::uint32_t& slot_of(std::string_view text);

  std::string characters_;
  std::vector<std::uint32_t> ends_;
  std::vector<std::uint32_t> slots_;  ///< A hash table of positions plus one, with linear probing.
};

}  // namespace tenantsim
