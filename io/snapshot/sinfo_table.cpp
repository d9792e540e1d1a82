#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "io/snapshot/readers.hpp"
#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/hostlist.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// sinfo writes drain, drng or draining, and a * for a node that does not respond.
bool is_closed_in_sinfo(const std::string& state) {
  const auto words = {"down", "drain", "drng", "fail", "futr", "future", "inval", "unk", "*"};
  return std::ranges::any_of(words, [&](const char* word) { return has_substring(state, word); });
}

}  // namespace

std::vector<std::string> read_sinfo_table(const TextFile& file) {
  std::vector<std::string> closed;
  std::vector<std::string> header;
  Hostlists hostlists;
  std::string_view rest = file.text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_line(rest));
    if (header.empty() && has_substring(lower(line), "nodelist")) header = split_words(lower(line), " \t|");
    if (header.empty() || line.empty()) continue;
    const std::vector<std::string> cells = split_words(line, " \t|");
    const auto cell = [&](const char* column) {
      const auto index = static_cast<std::size_t>(std::ranges::find(header, column) - header.begin());
      if (index >= std::min(header.size(), cells.size()))
        throw ValueError(fmt::format("there is no {}. Save the whole output of `sinfo --all`.", column));
      return cells[index];
    };
    try {
      if (is_closed_in_sinfo(lower(cell("state"))))
        std::ranges::move(hostlists.expand(cell("nodelist")), std::back_inserter(closed));
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}:{}: {}", file.name, number, error.what()));
    }
  }
  return closed;
}

}  // namespace tenantsim
