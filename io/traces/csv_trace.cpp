#include "io/traces/csv_trace.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include <fmt/core.h>

#include "io/text/dates.hpp"
#include "io/text/time_units.hpp"
#include "io/traces/column_mapping.hpp"
#include "io/traces/daylight_saving.hpp"
#include "io/traces/trace_builder.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Whether the row is the last, and has a spreadsheet's label for the sum of the others.
bool is_labelled_total(const CsvTable& table, std::size_t row) {
  if (row + 1 != table.rows()) return false;
  constexpr std::array<std::string_view, 7> kLabels{"total", "totals", "subtotal", "sum", "sums", "summe", "suma"};
  std::string label = lower(table.cell(row, 0));
  std::erase(label, ':');
  const auto is_label = [&](const std::string& word) { return std::ranges::count(kLabels, word) > 0; };
  return std::ranges::any_of(split(label, ' '), is_label);
}

/// Adds a table's rows to a list. A row whose other cells repeat an earlier one's needs only its id and times read.
class CsvJobAdder {
 public:
  CsvJobAdder(const JobColumns& columns, const CellParser& cells, RequestList& jobs)
      : columns_(columns), cells_(cells), jobs_(jobs) {}

  struct Times {
    Time submit;
    Duration runtime;
    std::optional<Duration> limit;
    std::optional<Duration> recorded_wait;
  };

  void add(std::size_t row, int line, int gpus, const Times& times) {
    const std::array<int, 2> numbers{gpus, (times.limit ? 1 : 0) + (times.recorded_wait ? 2 : 0)};
    shared_.assign(std::bit_cast<std::array<char, sizeof numbers>>(numbers).data(), sizeof numbers);
    columns_.append_shared_cells(row, shared_);
    if (const std::size_t known = seen_.find_or_add(shared_); known < kinds_.size()) {
      return jobs_.add_row({kinds_[known], columns_.id(cells_, row), line, times.submit, times.runtime,
                            times.limit.value_or(Duration{}), times.recorded_wait.value_or(Duration{})});
    }
    JobRequest job = columns_.job(cells_, row, gpus);
    job.submit = times.submit;
    job.runtime = times.runtime;
    job.limit = times.limit;
    job.recorded_wait = times.recorded_wait;
    kinds_.push_back(jobs_.push_back(std::move(job)));
  }

 private:
  const JobColumns& columns_;
  const CellParser& cells_;
  RequestList& jobs_;
  std::string shared_;
  PackedTexts seen_;
  std::vector<std::size_t> kinds_;  ///< For each of `seen_`.
};

}  // namespace

int fit_csv_trace(const TextFile& file, const TraceConfig& config, const TraceColumns& format) {
  const ColumnMapping mapping(format, config.columns);
  const CsvHeader header = CsvHeader::find(file.text, mapping.all());
  const bool complete = header.column(mapping[&TraceColumns::gpus]) && header.column(mapping[&TraceColumns::submit]) &&
                        header.column(mapping[&TraceColumns::runtime]);
  return header.matches + (complete ? kFitsColumns : 0);
}

Trace read_csv_trace(const TextFile& file, const TraceConfig& config, const TraceColumns& format) {
  const ColumnMapping mapping(format, config.columns);
  const CsvTable table(file, CsvHeader::find(file.text, mapping.all()));
  const std::size_t gpus = mapping.require(table, &TraceColumns::gpus);
  const std::size_t submit = mapping.require(table, &TraceColumns::submit);
  const std::size_t runtime = mapping.require(table, &TraceColumns::runtime);
  const auto limit = mapping.find(table, &TraceColumns::limit);
  const auto start = mapping.find(table, &TraceColumns::start);
  const auto partition = config.for_slurm ? mapping.find(table, &TraceColumns::partition) : std::nullopt;
  const JobColumns job_columns(table, mapping, config.for_slurm);

  const bool dated = config.date_format || (table.rows() > 0 && looks_like_date(table.cell(0, submit)));
  std::vector<std::vector<std::optional<Time>>> dates;
  Time origin;
  if (dated)
    dates = read_dates(table, start ? std::vector{submit, *start} : std::vector{submit}, config.date_format, &origin);
  const std::array<std::optional<std::size_t>, 5> numeric{
      gpus, runtime, limit, dated ? std::nullopt : std::optional(submit), dated ? std::nullopt : start};
  const CellParser cells(table, numeric, config.numbers);

  const TimeUnits units(table, std::span(numeric).subspan(1), config.time_unit);
  require_gpu_count_column(table, gpus);

  Trace trace{.name = file.name};
  if (dated) trace.origin_s = origin.ns / kSecond.ns;
  CsvJobAdder adder(job_columns, cells, trace.jobs);
  std::int64_t all_gpus = 0;
  bool ends_in_total = false;
  std::int64_t early = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto count = static_cast<int>(cells.whole(row, gpus, std::numeric_limits<int>::max()));
    if (count == 0 && (!partition || table.cell(row, *partition).empty())) continue;
    CsvJobAdder::Times job;
    job.submit = dated ? *dates[0][row] : cells.duration(row, submit, units[submit]);
    job.runtime = cells.duration(row, runtime, units[runtime]);
    if (limit) job.limit = cells.limit(row, *limit, units[*limit]);
    if (start && !is_missing_time(table.cell(row, *start))) {
      const Time started = dated ? *dates[1][row] : cells.duration(row, *start, units[*start]);
      if (started >= job.submit) job.recorded_wait = started - job.submit;
      early += started < job.submit ? 1 : 0;
    }
    ends_in_total = all_gpus == count && !trace.jobs.empty() && is_labelled_total(table, row);
    if (!ends_in_total) adder.add(row, table.line(row), count, job);
    all_gpus += count;
  }
  std::vector<std::string> read = mapping.all();
  if (!config.for_slurm) std::erase(read, mapping[&TraceColumns::partition]);
  if (const auto note = table.unread(read)) trace.notes.push_back(*note);
  if (job_columns.memory_lacks_unit()) {
    trace.notes.push_back(
        fmt::format("{}: not read: the column of memory, since it has no unit. Write sizes such as 64GiB.", file.name));
  }
  if (const auto idle = static_cast<std::int64_t>(table.rows() - trace.jobs.size()) - (ends_in_total ? 1 : 0);
      idle > 0) {
    trace.notes.push_back(fmt::format("{}: left out: {} without GPUs.", file.name, counted(idle, "row")));
  }
  if (early > 0) trace.notes.push_back(fmt::format("{}: kept: {} {}.", file.name, counted(early, "job"), kStartsEarly));
  if (ends_in_total) {
    trace.notes.push_back(fmt::format("{}:{}: left out: a row of totals.", file.name, table.line(table.rows() - 1)));
  }
  if (dated && start && table.rows() > 0 && !states_time_zone(table.cell(0, submit), config.date_format))
    note_possible_clock_change(trace, /*has_derived_runtimes=*/false);
  if (!dated) units.check_for_day_numbers(table, cells, submit);
  return trace;
}

}  // namespace tenantsim
