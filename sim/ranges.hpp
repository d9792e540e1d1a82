#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenantsim {

/// The numbers that items such as "0-31" and "40" name, once each and in ascending order. They number `count` things,
/// each called a `noun`. Throws SettingError, for the item of the list at `key`.
std::vector<int> numbers_in(std::span<const std::string> items, int count, std::string_view noun, std::string_view key);

}  // namespace tenantsim
