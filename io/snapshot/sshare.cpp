#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "io/snapshot/readers.hpp"
#include "io/text/csv_table.hpp"
#include "io/text/unicode.hpp"
#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::string_view kSshareExport = "Save the output of `sshare --all --parsable2`.";

/// Without --parsable, a line of dashes under the header marks the columns. Nothing if there is no such line.
std::optional<CsvTable> padded_sshare_table(const TextFile& file) {
  std::optional<CsvTable> table;
  std::string_view dashes;
  const auto cells_of = [&](std::string_view line) {
    std::vector<std::string> cells;
    for (std::size_t from = dashes.find('-'); from != std::string_view::npos;) {
      const std::size_t to = dashes.find(' ', from);
      cells.emplace_back(trim(line.substr(std::min(from, line.size()), to - from)));
      from = dashes.find('-', to);
    }
    return cells;
  };
  std::string_view previous;
  std::string_view rest = file.text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    if (!table && trim(line).starts_with("---") && has_substring(lower(previous), "account")) {
      dashes = line;
      table.emplace(file.name, CsvHeader{.names = cells_of(previous), .line = number - 1});
    } else if (table && !trim(line).empty() && !trim(line).starts_with('#') && !line.starts_with("```")) {
      table->add_row(cells_of(line), number);
    }
    previous = line;
  }
  return table;
}

}  // namespace

std::vector<ShareUsage> read_sshare(const TextFile& file) {
  const std::array<std::string, 3> names{"Account", "User", "RawUsage"};
  const std::optional<CsvTable> padded = padded_sshare_table(file);
  const CsvTable table = padded ? *padded : CsvTable(file, CsvHeader::find(file.text, names));
  const std::size_t account = table.require("Account", kSshareExport);
  const std::size_t user = table.require("User", kSshareExport);
  const std::size_t usage = table.require("RawUsage", kSshareExport);
  if (table.rows() == 0)
    throw InputError(fmt::format("{}:1: there is no account under the header. {}", file.name, kSshareExport));
  std::vector<ShareUsage> rows;
  rows.reserve(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::size_t column : {account, user}) {
      if (padded && table.cell(row, column).ends_with('+'))
        table.refuse(row, column, fmt::format("sshare has cut this name short. {}", kSshareExport));
    }
    const std::string_view cell = trim(table.cell(row, usage));
    // A spreadsheet may write 1.234 for a thousand and more, and usage is a whole number.
    const bool is_grouped = cell.size() > 4 && cell[cell.size() - 4] == '.';
    const double amount = is_grouped ? -1 : to_number(cell).value_or(-1);
    if (amount < 0) table.refuse(row, usage, fmt::format("{} is not a whole number. {}", quote(cell), kSshareExport));
    rows.push_back({composed_name(trim(table.cell(row, account))), composed_name(trim(table.cell(row, user))), amount});
  }
  return rows;
}

}  // namespace tenantsim
