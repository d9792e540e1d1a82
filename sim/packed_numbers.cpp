#include "sim/packed_numbers.hpp"

#include <array>

namespace tenantsim {
namespace {

using WholeBlock = std::array<std::uint8_t, kRowsInPackedBlock * sizeof(std::uint64_t)>;

}  // namespace

PackedBlock::PackedBlock(Values values) : least_(static_cast<std::uint64_t>(values.front())) {
  std::uint64_t differences = 0;
  for (const std::int64_t value : values) differences |= static_cast<std::uint64_t>(value) ^ least_;
  if (differences == 0) return;
  std::int64_t least = values.front();
  std::int64_t most = least;
  for (const std::int64_t value : values) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const auto base = static_cast<std::uint64_t>(least);
  const std::size_t width = (static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(most) - base)) + 7) / 8;
  WholeBlock bytes;
  for (std::size_t row = 0; row < kRowsInPackedBlock; ++row) {  // Each word overwrites the zeros of the one before.
    const std::uint64_t word = static_cast<std::uint64_t>(values[row]) - base;
    std::memcpy(&bytes[row * width], &word, sizeof word);
  }
  least_ = base;
  bytes_.assign(bytes.data(), bytes.data() + kRowsInPackedBlock * width);
}

void PackedBlock::unpack(void* into) const {
  const std::size_t width = bytes_.size() / kRowsInPackedBlock;
  const std::uint64_t mask = width == 0 ? 0 : ~std::uint64_t{0} >> (64 - 8 * width);
  const std::uint64_t base = least_;
  WholeBlock bytes{};  // With room to read a whole word at the last row.
  std::ranges::copy(bytes_, bytes.begin());
  for (std::size_t row = 0; row < kRowsInPackedBlock; ++row) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[row * width], sizeof word);
    word = base + (word & mask);
    std::memcpy(static_cast<std::uint8_t*>(into) + row * sizeof word, &word, sizeof word);
  }
}

}  // namespace tenantsim
