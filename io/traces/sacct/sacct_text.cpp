// The text that sacct writes: delimited, with --parsable or --parsable2, or in padded columns.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "io/text/words.hpp"
#include "io/traces/sacct/sacct_fields.hpp"
#include "io/traces/sacct/sacct_jobs.hpp"
#include "io/traces/sacct/sacct_records.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr int kLinesSearchedForSacctHeader = 100;
constexpr std::size_t kLongestSacctLine = 65'536;
bool is_dashed_line(std::string_view line) {
  return line.starts_with('-') && line.find_first_not_of("- ") == std::string_view::npos;
}

/// Splits a line of padded output into the columns that the runs of dashes mark.
std::vector<std::string> split_by_dashes(std::string_view line, std::string_view dashes) {
  std::vector<std::string> cells;
  for (std::size_t begin = 0; begin != std::string_view::npos;) {
    const std::size_t end = std::min(dashes.find(' ', begin), dashes.size());
    cells.emplace_back(trim(line.substr(std::min(begin, line.size()), end - begin)));
    begin = dashes.find('-', end);
  }
  return cells;
}

/// The delimiter of a header line: whatever follows its first field name.
std::string delimiter_of(std::string_view line) {
  const auto in_name = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto* begin = std::find_if_not(std::ranges::find_if(line, in_name), line.end(), in_name);
  const std::string run(begin, std::find_if(begin, line.end(), in_name));
  return trim(run).empty() ? run : std::string(trim(run));
}

std::optional<SacctDialect> find_dialect(const TextFile& file, const TraceConfig& config) {
  if (config.delimiter && config.delimiter->empty()) {
    throw InputError(fmt::format(
        "{}: `delimiter` is empty. Set it to the --delimiter that sacct was run with, such as \"|\".", file.name));
  }
  if (!config.fields.empty()) {
    SacctDialect dialect{.header = {.line = 1}, .delimiter = config.delimiter.value_or("|")};
    for (const std::string& field : split_at_delimiter(join(config.fields, ","), ",")) {
      dialect.header.names.push_back(field.substr(0, field.find('%')));  // --format takes widths: JobName%30.
    }
    return dialect;
  }
  std::string_view rest = file.text;
  for (int number = 1; number <= kLinesSearchedForSacctHeader && !rest.empty(); ++number) {
    std::string line(without_line_end(take_line(rest)).substr(0, kLongestSacctLine));
    if (!has_substring(lower(line), "jobid")) continue;
    std::erase(line, '"');
    std::string_view dashes = without_line_end(rest).substr(0, kLongestSacctLine);
    if (!is_dashed_line(dashes)) dashes = {};
    const std::string delimiter = config.delimiter.value_or(delimiter_of(line));
    if (delimiter.empty()) continue;
    CsvHeader header{.names = dashes.empty() ? split_at_delimiter(line, delimiter) : split_by_dashes(line, dashes),
                     .offset = file.text.size() - rest.size(),
                     .line = number};
    const bool has_trailing_delimiter = dashes.empty() && header.names.back().empty();
    if (has_trailing_delimiter) header.names.pop_back();
    for (const char* field : {"Account", "Submit", "Start", "End", "Elapsed", "State", "AllocTRES", "ReqTRES"}) {
      header.matches += header.column(field) ? 1 : 0;
    }
    if (header.matches > 0 && header.column(sacct_format(header).columns.id))
      return SacctDialect{header, delimiter, has_trailing_delimiter, dashes};
  }
  return std::nullopt;
}

/// sacct cuts a value that is wider than its column, and ends it with a plus.
void add_padded_rows(const TextFile& file, const SacctDialect& dialect, std::span<const std::string> used,
                     CsvTable& table) {
  const std::size_t id = table.require(sacct_format(table.header()).columns.id, kSacctExport);
  std::vector<std::optional<std::size_t>> columns;
  for (const std::string& name : used) columns.push_back(table.find(name));
  std::string_view rest = std::string_view(file.text).substr(dialect.header.offset);
  for (int line = dialect.header.line + 1; !rest.empty(); ++line) {
    const std::string_view text = without_line_end(take_line(rest));
    if (is_dashed_line(text) || text.starts_with('#')) continue;
    const std::vector<std::string> cells = split_by_dashes(text, dialect.dashes);
    const std::size_t row = table.rows();
    table.add_row(cells, line);
    if (row == table.rows() || (has_substring(cells[id], ".") && !cells[id].ends_with(".extern"))) continue;
    for (const std::optional<std::size_t>& column : columns) {
      if (!column || !cells[*column].ends_with('+')) continue;
      table.refuse(
          row, *column,
          fmt::format("sacct truncated the value {} to fit its column. {}", quote(cells[*column]), kSacctExport));
    }
  }
}

/// Returns the number of records whose split into fields had to be guessed.
std::int64_t add_delimited_rows(const TextFile& file, const SacctDialect& dialect, std::span<const std::string> used,
                                CsvTable& table) {
  const std::size_t id = table.require(sacct_format(table.header()).columns.id, kSacctExport);
  SacctFields fields(dialect.header.names, used, dialect.delimiter);
  const CsvTable empty = table;
  const bool has_free_text = fields.has_free_text(dialect.header.names.size());
  std::int64_t guessed = 0;
  for (const bool learning :
       {true, false}) {  // The second pass resolves guesses with the names that the first one saw.
    table = empty;
    guessed = 0;
    SacctRecordReader reader(file, dialect, fields);
    for (SacctFields::Record record = reader.next(); !record.cells.empty(); record = reader.next()) {
      if (lower(record.cells[id]) == lower(table.header().names[id])) continue;
      if (learning && has_free_text && !record.is_guessed) fields.learn(record.cells);
      if (has_substring(record.cells[id], ".") && !record.cells[id].ends_with(".extern"))
        record = {std::move(record.cells)};
      if (!learning && !record.ambiguous_field.empty()) {
        throw InputError(
            fmt::format("{}:{}: {}: this field's value is ambiguous, because the free text before or after it may "
                        "contain {}. Export again with another --delimiter.",
                        file.name, reader.line(), printable(record.ambiguous_field), quote(dialect.delimiter)));
      }
      guessed += record.is_guessed ? 1 : 0;
      table.add_row(record.cells, reader.line());
    }
    if (guessed == 0) break;
  }
  return guessed;
}

int fit_sacct(const TextFile& file, const TraceConfig& config) {
  if (!config.fields.empty()) return 2 * kFitsSignature;
  if (const std::optional<SacctDialect> dialect = find_dialect(file, config)) {
    const CsvHeader& header = dialect->header;
    return header.matches + (header.column(sacct_format(header).columns.gpus) ? kFitsSignature : 0);
  }
  // Output without a header gets a low score, so that it reaches the error about the missing header.
  std::string_view rest = trim(file.text);
  std::string first(take_line(rest).substr(0, kLongestSacctLine));
  first += take_line(rest).substr(0, kLongestSacctLine);  // The first line may be a header that is not understood.
  std::ranges::replace_if(first, [](char c) { return c >= '0' && c <= '9'; }, '0');
  const bool has_resources = has_substring(first, "gres/gpu") || has_substring(first, "cpu=");
  return has_resources && has_substring(first, "0000-00-00T00:00:00") ? 3 : kDoesNotFit;
}

Trace read_sacct(const TextFile& file, const TraceConfig& config) {
  const std::optional<SacctDialect> dialect = find_dialect(file, config);
  if (!dialect) {
    throw InputError(
        fmt::format("{}:1: there is no header of sacct fields with a JobID. If this is sacct's output without a "
                    "header, list its fields in workload.trace.fields. {}",
                    file.name, kSacctExport));
  }
  CsvHeader header = dialect->header;
  if (dialect->delimiter.size() == 1 && dialect->dashes.empty() &&
      (has_substring(file.text, dialect->delimiter + "\"cpu=") ||
       has_substring(file.text, dialect->delimiter + "\"billing="))) {
    header.separator = dialect->delimiter.front();  // A spreadsheet has saved it, with quotes.
    if (header.offset == 0) header.line = 0;
    return sacct_jobs({file, header}, config);
  }
  for (std::size_t at = 0; at < header.names.size(); ++at) {  // A field can be asked for twice.
    if (dialect->header.column(header.names[at]) != at) header.names[at].clear();
  }
  TraceColumns usual = sacct_format(header).columns;
  if (!config.for_slurm) usual.partition = usual.qos = "";
  std::vector<std::string> used = ColumnMapping(usual, config.columns).all();
  used.insert(used.end(), {"Eligible", "End", "NNodes"});
  std::erase(used, "");
  CsvTable table(file.name, header);
  if (!dialect->dashes.empty()) {
    add_padded_rows(file, *dialect, used, table);
    return sacct_jobs(table, config);
  }
  const std::int64_t guessed = add_delimited_rows(file, *dialect, used, table);
  Trace trace = sacct_jobs(table, config);
  if (guessed > 0) {
    trace.notes.push_back(
        fmt::format("{}: kept: {} with {} inside free text. The fields were inferred from Slurm's syntax and the names "
                    "in other rows. To be certain, export with another --delimiter.",
                    file.name, counted(guessed, "row"), quote(dialect->delimiter)));
  }
  return trace;
}

const Registry<TraceFormat>::Add kSacct({.name = "sacct",
                                         .help = "Slurm's sacct, delimited or in columns; the account is the tenant",
                                         .fit = fit_sacct,
                                         .read = read_sacct});

}  // namespace
}  // namespace tenantsim
