#pragma once

#include <cmath>
#include <optional>
#include <string_view>

#include "sim/units.hpp"

namespace tenantsim {

/// A size as Slurm writes it: a number of MiB, or one with a binary suffix, such as 62.50G. Nothing for other text.
inline std::optional<Bytes> parse_slurm_memory(std::string_view text) {
  constexpr std::string_view kSuffixes = "KkMmGgTtPp";
  const std::size_t suffix = text.empty() ? std::string_view::npos : kSuffixes.find(text.back());
  const int power = suffix == std::string_view::npos ? 2 : static_cast<int>(suffix / 2) + 1;
  if (suffix != std::string_view::npos) text.remove_suffix(1);
  const double bytes = std::ldexp(to_number(text).value_or(-1), 10 * power);
  return bytes >= 0 && bytes <= 1e18 ? std::optional(Bytes{std::llround(bytes)}) : std::nullopt;
}

}  // namespace tenantsim
