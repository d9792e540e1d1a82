// Much of the world writes 265.000 for 265,000, and YAML reads that as 265.

#pragma once

#include <string>
#include <string_view>

#include "sim/field.hpp"

namespace tenantsim {

inline constexpr std::string_view kUngroupedAdvice =
    "A comma may have cut a number in two. Write it without commas, such as 265000.";

/// Inside braces, YAML reads `usd: 265,000` as the value 265 and the key 000.
bool looks_like_digit_group(std::string_view key);

/// Throws ValueError if, for a key of this name and type, the point in the text could also be a thousands separator.
void refuse_grouped(std::string_view name, Field::Type type, std::string_view text);

/// The same number, spelled so that refuse_grouped() accepts it.
std::string unambiguous(std::string_view name, Field::Type type, std::string text);

}  // namespace tenantsim
