#include "sim/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include <fmt/format.h>

namespace tenantsim {
namespace {

constexpr std::size_t kLongestQuote = 80;  // One line of a terminal.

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

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && (blank(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(blank(text.front()) ? 1 : kNoBreakSpace.size());
  }
  while (!text.empty() && (blank(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(blank(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

std::string lower(std::string_view text) {
  std::string folded(text);
  for (char& c : folded) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return folded;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  if (text.size() <= kLongestQuote) return fmt::format("\"{}\"", printable(text));
  std::size_t cut = kLongestQuote;
  while (cut > 0 && (static_cast<unsigned char>(text[cut]) & 0xc0U) == 0x80) --cut;  // Not inside a character.
  return fmt::format("\"{}...\"", printable(text.substr(0, cut)));
}

std::string with_commas(std::int64_t number) {  // fmt 9 groups a number as unsigned.
  const std::uint64_t size = number < 0 ? 0 - static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
  return fmt::format("{}{}", number < 0 ? "-" : "", fmt::group_digits(size));
}

std::string counted(std::int64_t number, std::string_view singular, std::string_view plural) {
  if (number == 1) return fmt::format("1 {}", singular);
  return fmt::format("{} {}{}", with_commas(number), plural.empty() ? singular : plural, plural.empty() ? "s" : "");
}

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
  if (known.empty()) return "There are none to choose from.";
  const std::string folded = lower(name.substr(0, kLongestQuote));
  const auto distance = [&](const std::string& other) { return edit_distance(folded, lower(other)); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  // A likely typo differs in at most a third of its characters.
  if (distance(nearest) <= std::max<std::size_t>(1, std::max(folded.size(), nearest.size()) / 3)) {
    return fmt::format("Did you mean {}?", quote(nearest));
  }
  return fmt::format("Choose from: {}.", printable(join(known, ", ")));
}

}  // namespace tenantsim
