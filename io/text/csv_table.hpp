#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/text_file.hpp"

namespace tenantsim {

/// The row that names the columns. Names are compared without regard to letter case, with spaces and hyphens standing
/// for underscores.
struct CsvHeader {
  std::vector<std::string> names;
  char separator = ',';
  std::size_t offset = 0;
  int line = 1;
  int matches = 0;

  /// Tries each of the file's first rows with commas, semicolons, tabs and bars as separators, and picks the one that
  /// has the most `expected` names. This skips any title or comment above the header.
  static CsvHeader find(std::string_view text, std::span<const std::string> expected);
  std::optional<std::size_t> column(std::string_view name) const;
};

/// The rows under a header. Empty rows, comments, Markdown's fences and repeats of the header are left out.
class CsvTable {
 public:
  /// Throws InputError for an unclosed quote, or a row wider than the header.
  CsvTable(const TextFile& file, CsvHeader header);
  /// An empty table, for a format that splits its own rows.
  CsvTable(std::string name, CsvHeader header);

  void add_row(std::span<const std::string> cells, int line);

  const std::string& name() const { return name_; }
  const CsvHeader& header() const { return header_; }
  std::size_t rows() const { return lines_.size(); }
  int line(std::size_t row) const { return lines_[row]; }
  std::string_view cell(std::size_t row, std::size_t column) const {
    const std::size_t at = row * header_.names.size() + column;
    return {cells_.data() + ends_[at], ends_[at + 1] - ends_[at]};
  }

  /// Throws InputError if the column is absent, or there twice.
  std::size_t require(std::string_view name, std::string_view fix) const;
  /// Throws InputError if the column is there twice.
  std::optional<std::size_t> find(std::string_view name) const;
  [[noreturn]] void refuse(std::size_t row, std::size_t column, std::string_view message) const;
  /// A note that lists the columns other than these, if there are any.
  std::optional<std::string> unread(std::span<const std::string> read) const;

 private:
  template <class Text>
  void add_cells(std::span<const Text> cells, int line);

  std::string name_;
  CsvHeader header_;
  std::string cells_;
  std::vector<std::uint32_t> ends_{0};
  std::vector<int> lines_;
};

}  // namespace tenantsim
