#include "sim/text.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "sim/spelling.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kLongestQuote = 80;  // One line of a terminal.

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
  if (const std::optional<std::string> advice = did_you_mean(name, known)) return *advice;
  return fmt::format("Choose from: {}.", printable(join(known, ", ")));
}

}  // namespace tenantsim
