#include "sim/spelling.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kLongestCompared = 80;  // The work grows with the product of two lengths.

/// The number of insertions, deletions, substitutions and swaps of adjacent characters that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> did_you_mean(std::string_view name, const std::vector<std::string>& known) {
  if (known.empty()) return std::nullopt;
  const std::string folded = lower(name.substr(0, kLongestCompared));
  const auto distance = [&](const std::string& other) { return edit_distance(folded, lower(other)); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  // A likely typo differs in at most a third of its characters.
  if (distance(nearest) > std::max<std::size_t>(1, std::max(folded.size(), nearest.size()) / 3)) return std::nullopt;
  return fmt::format("Did you mean {}?", quote(nearest));
}

}  // namespace tenantsim
