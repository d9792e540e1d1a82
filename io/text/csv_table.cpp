#include "io/text/csv_table.hpp"

#include <algorithm>
#include <utility>

#include <csv.h>
#include <fmt/core.h>

#include "io/text/unicode.hpp"
#include "models/workload/job.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr int kRowsSearchedForHeader = 100;
constexpr std::size_t kLongestCsvHeader = 65'536;
constexpr std::size_t kMaxCells = 200'000'000;

std::string column_key(std::string_view name) {
  std::string key = lower(composed_name(trim(name)));
  std::ranges::replace_if(key, [](char c) { return c == ' ' || c == '-'; }, '_');
  return key;
}

/// libcsv, fed a line at a time so that rows keep their line numbers.
class CsvRowParser {
 public:
  explicit CsvRowParser(char separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  }
  CsvRowParser(const CsvRowParser&) = delete;
  CsvRowParser& operator=(const CsvRowParser&) = delete;
  ~CsvRowParser() { csv_free(&parser_); }

  /// Returns whether the line completes a row, which it does not if it ends inside a quoted value.
  bool feed(std::string_view line) {
    if (std::exchange(complete_, false)) count_ = 0;
    csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this);
    if (!line.ends_with('\n') && !line.ends_with('\r')) csv_parse(&parser_, "\n", 1, on_cell, on_row, this);
    return complete_;
  }

  std::span<const std::string> cells() const { return {cells_.data(), count_}; }

 private:
  static void on_cell(void* data, std::size_t size, void* self) {
    auto& parser = *static_cast<CsvRowParser*>(self);
    if (parser.count_ == parser.cells_.size()) parser.cells_.emplace_back();
    parser.cells_[parser.count_++] = trim({static_cast<const char*>(data), size});
  }
  static void on_row(int /*terminator*/, void* self) { static_cast<CsvRowParser*>(self)->complete_ = true; }

  csv_parser parser_{};
  std::vector<std::string> cells_;
  std::size_t count_ = 0;
  bool complete_ = false;
};

/// Splits the first line of `text` and removes it, if it has only what libcsv would leave as it is: printable ASCII
/// without spaces or quotes. Most lines of a long file are such.
bool take_plain_row(std::string_view& text, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c != separator && c > '"' && c <= '~') continue;
    cells.emplace_back(text.data() + begin, at - begin);
    begin = at + 1;
    if (c == separator) continue;
    if (c != '\n' && !text.substr(at).starts_with("\r\n")) return false;
    text.remove_prefix(at + (c == '\n' ? 1 : 2));
    return true;
  }
  return false;
}

/// What is copied along with a table: a comment, a fence of Markdown, or a terminal's next prompt.
bool is_text_around_table(std::string_view cell) {
  return cell.starts_with('#') || cell.starts_with("```") || cell.ends_with('$') || cell.ends_with("]#") ||
         cell.ends_with("~#");
}

}  // namespace

CsvHeader CsvHeader::find(std::string_view text, std::span<const std::string> expected) {
  CsvHeader best;
  std::vector<std::string> wanted;
  for (const std::string& name : expected) {
    if (!name.empty()) wanted.push_back(column_key(name));
  }
  std::vector<std::string> keys;
  std::string_view rest = text;
  for (int number = 1; number <= kRowsSearchedForHeader && !rest.empty(); ++number) {
    const std::string_view line = take_line(rest).substr(0, kLongestCsvHeader);
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvRowParser parser(separator);
      if (!parser.feed(line.substr(line.starts_with('#') ? 1 : 0))) continue;
      const std::span<const std::string> names = parser.cells();
      keys.resize(names.size());
      std::ranges::transform(names, keys.begin(), column_key);
      const auto matches = static_cast<int>(
          std::ranges::count_if(wanted, [&](const std::string& key) { return std::ranges::count(keys, key) > 0; }));
      const bool wider = best.matches == 0 && names.size() > best.names.size();
      if (matches > best.matches || wider)
        best = {{names.begin(), names.end()}, separator, text.size() - rest.size(), number, matches};
    }
  }
  return best;
}

std::optional<std::size_t> CsvHeader::column(std::string_view name) const {
  const auto found = std::ranges::find(names, column_key(name), column_key);
  if (name.empty() || found == names.end()) return std::nullopt;
  return static_cast<std::size_t>(found - names.begin());
}

CsvTable::CsvTable(std::string name, CsvHeader header) : name_(std::move(name)), header_(std::move(header)) {}

CsvTable::CsvTable(const TextFile& file, CsvHeader header) : CsvTable(file.name, std::move(header)) {
  CsvRowParser parser(header_.separator);
  std::string_view rest = std::string_view(file.text).substr(header_.offset);
  cells_.reserve(rest.size());
  std::vector<std::string_view> plain;
  int row_began = 0;  // While inside a row.
  for (int number = header_.line + 1; !rest.empty(); ++number) {
    if (row_began == 0 && take_plain_row(rest, header_.separator, plain)) {
      add_cells<std::string_view>(plain, number);
      continue;
    }
    const std::string_view line = take_line(rest);
    if (row_began == 0 && trim(line).empty()) continue;
    if (row_began == 0) row_began = number;
    if (parser.feed(line)) add_row(parser.cells(), std::exchange(row_began, 0));
  }
  if (row_began != 0) {
    throw InputError(
        fmt::format("{}:{}: a quoted value starts here and never ends. Add the closing quote.", name_, row_began));
  }
}

void CsvTable::add_row(std::span<const std::string> cells, int line) { add_cells(cells, line); }

template <class Text>
void CsvTable::add_cells(std::span<const Text> cells, int line) {
  const std::vector<std::string>& names = header_.names;
  while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
  if (cells.empty() || cells.front().starts_with("# ")) return;
  if (cells.size() == 1 && is_text_around_table(cells.front())) return;
  if (cells.size() > 1 && cells.size() <= names.size() && std::equal(cells.begin(), cells.end(), names.begin())) return;
  if (cells.size() > names.size()) {
    throw InputError(
        fmt::format("{}:{}: the row has {} cells, and the header has {}. Put quotes around a value that contains {}.",
                    name_, line, cells.size(), names.size(), quote({&header_.separator, 1})));
  }
  if (lines_.size() == kMaxJobs || ends_.size() > kMaxCells) {
    throw InputError(fmt::format("{}:{}: the file exceeds the limit of {} rows or {} cells. Split it.", name_, line,
                                 with_commas(kMaxJobs), with_commas(kMaxCells)));
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (column < cells.size()) cells_ += cells[column];
    ends_.push_back(static_cast<std::uint32_t>(cells_.size()));
  }
  lines_.push_back(line);
}

std::optional<std::size_t> CsvTable::find(std::string_view name) const {
  if (!name.empty() && std::ranges::count(header_.names, column_key(name), column_key) > 1) {
    throw InputError(fmt::format("{}:{}: two columns are called {}. Rename one.", name_, header_.line, quote(name)));
  }
  return header_.column(name);
}

std::size_t CsvTable::require(std::string_view name, std::string_view fix) const {
  if (const std::optional<std::size_t> column = find(name)) return *column;
  throw InputError(fmt::format("{}:{}: there is no column {} in the header {}. {}", name_, header_.line, quote(name),
                               quote(join(header_.names, ",")), fix));
}

void CsvTable::refuse(std::size_t row, std::size_t column, std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}: {}", name_, line(row), printable(header_.names[column]), message));
}

std::optional<std::string> CsvTable::unread(std::span<const std::string> read) const {
  std::vector<std::string> others;
  for (const std::string& name : header_.names) {
    if (!name.empty() && std::ranges::find(read, column_key(name), column_key) == read.end()) {
      others.push_back(quote(name));
    }
  }
  if (others.empty()) return std::nullopt;
  return fmt::format("{}: not read: the {} {}.", name_, others.size() == 1 ? "column" : "columns", join(others, ", "));
}

}  // namespace tenantsim
