#include "studies/common/figure_text.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "render/number_text.hpp"
#include "sim/units.hpp"

namespace tenantsim {
namespace {

constexpr double kMaxAsymmetry = 2;  // One side of an interval ÷ the other, beyond which both ends are written.
constexpr int kMaxDecimals = 9;

/// Whether ± would mislead: one side is much longer, or the longer side, written for both, would seem to reach zero.
bool is_asymmetric(const Estimate& value) {
  return value.margin() > kMaxAsymmetry * std::min(value.mean - value.low(), value.high() - value.mean) ||
         (value.margin() >= std::abs(value.mean) && !value.within_noise());
}

/// Enough decimals that a margin does not read as zero.
int decimals_for(double margin, int least) {
  return margin > 0 ? std::clamp(static_cast<int>(std::ceil(-std::log10(1.9 * margin))), least, kMaxDecimals) : least;
}

DisplayUnit display_unit_for(double value, NumberFormat format) {
  if (format == NumberFormat::kPercent) return {"%", 0.01, 1};
  if (format == NumberFormat::kFactor) return {"×", 1, 3};
  if (format == NumberFormat::kRate) return {"Gb/s", 1, 1};
  if (format == NumberFormat::kByteRate) return {"GB/s", 1, 1};
  if (format == NumberFormat::kFinePercent) return {"%", 0.01, 2};
  return display_unit(value);
}

}  // namespace

std::string value_text(const Estimate& value, NumberFormat format) {
  if (value.empty) return "-";
  const DisplayUnit unit = display_unit_for(std::abs(value.mean) > 0 ? value.mean : value.high(), format);
  const auto number = [&](double x) {
    if (format == NumberFormat::kPrice) return fmt::format("{:.3f}", x);
    if (format == NumberFormat::kMoney && value.mean >= 20 && value.mean < 1000)  // To the decimals of the mean.
      return fmt::format("${:.{}f}", x, value.mean < 100 ? 2 : 0);
    if (format == NumberFormat::kMoney) return round_dollars(x);
    return format == NumberFormat::kCount ? whole(x) : fmt::format("{:.{}f}", x / unit.size, unit.decimals);
  };
  const bool has_unit =
      format != NumberFormat::kPrice && format != NumberFormat::kMoney && format != NumberFormat::kCount;
  const std::string after = has_unit ? fmt::format(" {}", unit.name) : "";
  const std::string mean = format == NumberFormat::kMoney
                               ? dollars(value.mean)
                               : (format == NumberFormat::kPrice ? "$" : "") + number(value.mean);
  // A margin below the last digit shown is left out.
  if (number(value.margin()) == number(0) || (format == NumberFormat::kMoney && value.margin() <= 0.01 * value.mean))
    return mean + after;
  if (is_asymmetric(value) || (value.low() >= 0 && value.margin() > value.mean))
    return fmt::format("{}{} ({} to {})", mean, after, number(value.low()), number(value.high()));
  return fmt::format("{} ± {}{}", mean, number(value.margin()), after);
}

std::string percent_text(const Estimate& difference, double of, bool with_sign) {
  const double scale = 100 / std::abs(of);
  const double size = scale * std::max(std::abs(difference.mean), difference.margin());
  const bool is_exact = difference.margin() <= kRounding * std::abs(of);
  int decimals = size < 1 ? 2 + static_cast<int>(size < 0.01) : static_cast<int>(size < 100);
  decimals = decimals_for(scale * (is_exact ? std::abs(difference.mean) : difference.margin()), decimals);
  const auto number = [&](double x) {
    return fmt::format("{}{:.{}f}", with_sign && x >= 0 ? "+" : "", scale * x, decimals);
  };
  const std::string_view unit = with_sign ? " %" : "%";
  if (is_exact) return fmt::format("{}{}", number(difference.mean), unit);
  // What stays above zero cannot fall by more than all of itself.
  const double low = of > 0 && difference.mean >= -of ? std::max(difference.low(), -of) : difference.low();
  if (is_asymmetric(difference) || scale * (difference.mean - difference.margin()) < -100)
    return fmt::format("{}{} ({} to {})", number(difference.mean), unit, number(low), number(difference.high()));
  return fmt::format("{} ± {:.{}f}{}", number(difference.mean), scale * difference.margin(), decimals, unit);
}

std::string difference_text(const Estimate& difference, double baseline, NumberFormat format) {
  if (difference.empty) return "";
  if (std::abs(difference.mean) + difference.margin() <= kRounding * std::abs(baseline)) return "same";
  const std::string mark = difference.within_noise() ? "~ " : "";
  if (baseline == 0) return mark + (difference.mean > 0 ? "+" : "") + value_text(difference, format);
  return mark + percent_text(difference, baseline, /*with_sign=*/true);
}

}  // namespace tenantsim
