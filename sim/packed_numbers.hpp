// Long columns of numbers in little memory. Neighbouring rows are mostly alike, so each block of rows stores its least
// value once, and each row's difference from it in as few bytes as the block needs. A constant block needs none.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <vector>

#include "sim/index_iterator.hpp"

namespace tenantsim {

inline constexpr std::size_t kRowsInPackedBlock = 256;

/// kRowsInPackedBlock integers.
class PackedBlock {
 public:
  using Values = std::span<const std::int64_t, kRowsInPackedBlock>;

  explicit PackedBlock(Values values);

  std::int64_t operator[](std::size_t row) const {
    if (bytes_.empty()) return static_cast<std::int64_t>(least_);
    static_assert(std::endian::native == std::endian::little);
    const std::size_t width = bytes_.size() / kRowsInPackedBlock;
    const std::size_t from = std::min(row * width, bytes_.size() - sizeof(std::uint64_t));
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes_[from], sizeof word);
    return static_cast<std::int64_t>(least_ +
                                     (word >> 8 * (row * width - from) & ~std::uint64_t{0} >> (64 - 8 * width)));
  }
  /// Writes all its values, of eight bytes each.
  void unpack(void* into) const;
  bool has_only(std::int64_t value) const { return bytes_.empty() && least_ == static_cast<std::uint64_t>(value); }

 private:
  std::uint64_t least_ = 0;
  std::vector<std::uint8_t> bytes_;
};

/// A list of std::int64_t or double that grows at its end. It returns each value bit for bit.
template <class Number>
class PackedNumbers {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard library's names.
  using value_type = Number;
  using const_iterator = IndexIterator<PackedNumbers, Number>;
  // NOLINTEND(readability-identifier-naming)

  PackedNumbers() = default;
  PackedNumbers(std::initializer_list<Number> values) : PackedNumbers(std::span(values)) {}
  explicit PackedNumbers(std::span<const Number> values) {
    for (const Number value : values) push_back(value);
  }

  std::size_t size() const { return blocks_.size() * kRowsInPackedBlock + last_.size(); }
  bool empty() const { return size() == 0; }
  Number operator[](std::size_t row) const {
    const std::size_t block = row / kRowsInPackedBlock;
    const std::size_t within = row % kRowsInPackedBlock;
    return std::bit_cast<Number>(block < blocks_.size() ? blocks_[block][within] : last_[within]);
  }
  const_iterator begin() const { return {*this, 0}; }
  const_iterator end() const { return {*this, size()}; }

  void push_back(Number value) {
    last_.push_back(std::bit_cast<std::int64_t>(value));
    if (last_.size() < kRowsInPackedBlock) return;
    blocks_.emplace_back(PackedBlock::Values(last_));
    last_.clear();
  }
  /// Appends the values that have these bits. It is fastest for one whole block after another.
  void append_bits(std::span<const std::int64_t> bits) {
    if (last_.empty() && bits.size() == kRowsInPackedBlock) {
      blocks_.emplace_back(PackedBlock::Values(bits));
      return;
    }
    for (const std::int64_t value : bits) push_back(std::bit_cast<Number>(value));
  }

  /// Whether all values have the same bits.
  bool is_constant() const {
    const auto first = empty() ? 0 : std::bit_cast<std::int64_t>((*this)[0]);
    return std::ranges::all_of(blocks_, [&](const PackedBlock& block) { return block.has_only(first); }) &&
           std::ranges::count(last_, first) == std::ssize(last_);
  }
  /// Writes all values, of eight bytes each.
  void unpack(void* into) const {
    auto* next = static_cast<std::uint8_t*>(into);
    for (const PackedBlock& block : blocks_) {
      block.unpack(next);
      next += kRowsInPackedBlock * sizeof(Number);
    }
    if (!last_.empty()) std::memcpy(next, last_.data(), last_.size() * sizeof(Number));
  }

 private:
  std::vector<PackedBlock> blocks_;
  std::vector<std::int64_t> last_;  ///< The rows that do not fill a block yet.
};

using PackedIntegers = PackedNumbers<std::int64_t>;

}  // namespace tenantsim
