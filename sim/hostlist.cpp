#include "sim/hostlist.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::string_view kHostDigits = "0123456789";
constexpr std::size_t kMaxDigits = 12;
constexpr std::size_t kLongestHost = 256;

bool is_host_number(std::string_view text) {
  return !text.empty() && text.size() <= kMaxDigits && text.find_first_not_of(kHostDigits) == std::string_view::npos;
}

[[noreturn]] void refuse_too_many_hosts() {
  throw ValueError(fmt::format("the host lists expand to more than the limit of {} names. Check their ranges.",
                               with_commas(Hostlists::kMaxNames)));
}

/// Expands the text between brackets. A range's numbers are zero-padded to the width of its first.
std::vector<std::string> expand_ranges(std::string_view ranges, std::size_t most) {
  std::vector<std::string> numbers;
  for (const std::string& range : split(ranges, ',')) {
    const std::vector<std::string> ends = split(range, '-');
    if (ends.empty() || ends.size() > 2 || !std::ranges::all_of(ends, is_host_number) ||
        std::stoull(ends.front()) > std::stoull(ends.back())) {
      throw ValueError(fmt::format("{} is not a range. Write one such as 001-128.", quote(range)));
    }
    const std::uint64_t first = std::stoull(ends.front());
    const std::uint64_t last = std::stoull(ends.back());
    if (last - first >= most - numbers.size()) refuse_too_many_hosts();
    for (std::uint64_t n = first; n <= last; ++n) numbers.push_back(fmt::format("{:0{}}", n, ends.front().size()));
  }
  return numbers;
}

/// Removes the first item from the list, and expands it to every combination of its brackets.
std::vector<std::string> take_hostlist_item(std::string_view& list, std::size_t most) {
  std::vector<std::string> names(1);
  while (!list.empty() && list.front() != ',') {
    const bool bracket = list.front() == '[';
    const std::size_t end = bracket ? list.find(']') : std::min(list.size(), list.find_first_of(",[]"));
    if (end == std::string_view::npos || end == 0)
      throw ValueError(fmt::format("the brackets of {} do not match. Write, for example, gpu[1-8].", quote(list)));
    const std::vector<std::string> endings = bracket ? expand_ranges(list.substr(1, end - 1), most / names.size())
                                                     : std::vector{std::string(list.substr(0, end))};
    if (endings.empty() || names.back().size() + endings.back().size() > kLongestHost)
      throw ValueError(
          fmt::format("a host name is empty, or longer than {} bytes. Check {}.", kLongestHost, quote(list)));
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
    list.remove_prefix(end + (bracket ? 1 : 0));
  }
  list.remove_prefix(std::min<std::size_t>(1, list.size()));
  return names;
}

}  // namespace

std::vector<std::string> Hostlists::expand(std::string_view list) {
  std::vector<std::string> all;
  while (!list.empty()) {
    if (expanded_ >= kMaxNames) refuse_too_many_hosts();
    for (std::string& name : take_hostlist_item(list, kMaxNames - expanded_)) {
      ++expanded_;
      if (!name.empty()) all.push_back(std::move(name));
    }
  }
  return all;
}

std::string hostlist_of(std::span<const std::string> names) {
  std::vector<std::string> items;
  for (std::size_t first = 0, count = 1; first < names.size(); first += std::exchange(count, 1)) {
    const std::size_t cut = names[first].find_last_not_of(kHostDigits) + 1;
    const std::string stem = names[first].substr(0, cut);
    const std::string digits = names[first].substr(cut);
    const auto at = [&](std::size_t step) { return fmt::format("{:0{}}", std::stoull(digits) + step, digits.size()); };
    while (is_host_number(digits) && first + count < names.size() && names[first + count] == stem + at(count)) ++count;
    items.push_back(count == 1 ? names[first] : fmt::format("{}[{}-{}]", stem, digits, at(count - 1)));
  }
  return join(items, ",");
}

bool naturally_before(const std::string& a, const std::string& b) { return ::strverscmp(a.c_str(), b.c_str()) < 0; }

}  // namespace tenantsim
