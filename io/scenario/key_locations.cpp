#include "io/scenario/key_locations.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim/text.hpp"

namespace tenantsim {

std::string dotted(std::string_view parent, std::string_view key) {
  std::string path;
  path.reserve(parent.size() + 1 + key.size());
  path.append(parent).append(parent.empty() || key.empty() ? 0 : 1, '.').append(key);
  return path;
}

void KeyLocations::forget_inside(const std::string& key) {
  places_.erase(places_.lower_bound(key + '.'), places_.lower_bound(key + static_cast<char>('.' + 1)));
}

std::vector<std::string> KeyLocations::matching(std::string_view pattern) const {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos)
    return has(pattern) ? std::vector{std::string(pattern)} : std::vector<std::string>();
  const std::string_view before = pattern.substr(0, star);
  std::vector<std::string> keys;
  for (auto entry = places_.lower_bound(before); entry != places_.end() && entry->first.starts_with(before); ++entry) {
    if (std::string_view(entry->first).substr(star).ends_with(pattern.substr(star + 1))) keys.push_back(entry->first);
  }
  return keys;
}

std::string KeyLocations::locate(std::string_view key, std::string_view message) const {
  std::string_view around = key;
  while (!around.empty() && !has(around))
    around = around.substr(0, std::max<std::size_t>(around.rfind('.') + 1, 1) - 1);
  const std::string& place = has(around) ? places_.find(around)->second : file_;
  return fmt::format("{}: {}{}{}", place, printable(key), key.empty() ? "" : ": ", message);
}

}  // namespace tenantsim
