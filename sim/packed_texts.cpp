#include "sim/packed_texts.hpp"

#include <bit>
#include <limits>
#include <new>
#include <utility>

#include "sim/random.hpp"

namespace tenantsim {

void PackedTexts::push_back(std::string_view text) {
  if (characters_.size() + text.size() > std::numeric_limits<std::uint32_t>::max()) throw std::bad_alloc();
  characters_.append(text);
  ends_.push_back(static_cast<std::uint32_t>(characters_.size()));
}

std::uint32_t& PackedTexts::slot_of(std::string_view text) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = key_of(text) & mask;
  while (slots_[at] != 0 && (*this)[slots_[at] - 1] != text) at = (at + 1) & mask;
  return slots_[at];
}

std::size_t PackedTexts::find_or_add(std::string_view text) {
  if (slots_.size() <= 2 * size()) {
    for (const std::uint32_t slot : std::exchange(slots_, std::vector<std::uint32_t>(std::bit_ceil(4 * size() + 8)))) {
      if (slot != 0) slot_of((*this)[slot - 1]) = slot;
    }
  }
  std::uint32_t& slot = slot_of(text);
  if (slot == 0) {
    push_back(text);
    slot = static_cast<std::uint32_t>(size());
  }
  return slot - 1;
}

}  // namespace tenantsim
