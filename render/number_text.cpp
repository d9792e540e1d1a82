#include "render/number_text.hpp"

#include <cmath>

#include <fmt/core.h>

#include "sim/text.hpp"

namespace tenantsim {

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string whole(double number) {
  return std::abs(number) >= 0x1p63 ? fmt::format("{:.3g}", number) : with_commas(std::llround(number));
}

std::string dollars(double usd) {
  if (usd < 0) return "−" + dollars(-usd);
  if (usd >= 1e9) return fmt::format("${:.2f}B", usd / 1e9);
  if (usd >= 1e6) return fmt::format("${:.2f}M", usd / 1e6);
  if (usd >= 20 && usd < 100) return fmt::format("${:.2f}", usd);
  return usd >= 20 || usd == 0 ? '$' + whole(usd) : fmt::format("${:.3f}", usd);
}

std::string round_dollars(double usd) { return dollars(std::stod(fmt::format("{:.3g}", usd))); }

}  // namespace tenantsim
