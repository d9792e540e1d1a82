#include "io/traces/job_log.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "io/text/dates.hpp"
#include "io/traces/daylight_saving.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kSubmitTime = 0;
constexpr std::size_t kStartTime = 1;
constexpr std::size_t kEndTime = 2;

std::vector<std::size_t> find_time_columns(const CsvTable& table, const ColumnMapping& mapping, const LogFormat& format,
                                           bool has_runtime) {
  std::vector columns{mapping.require(table, &TraceColumns::submit), mapping.require(table, &TraceColumns::start)};
  if (!has_runtime || table.find(format.end)) columns.push_back(table.require(format.end, format.fix));
  return columns;
}

std::vector<std::optional<std::size_t>> with_numeric_time_columns(std::vector<std::optional<std::size_t>> columns,
                                                                  std::span<const std::size_t> time_columns,
                                                                  const LogFormat& format) {
  if (!format.dated) columns.insert(columns.end(), time_columns.begin(), time_columns.end());
  return columns;
}

}  // namespace

CsvHeader find_log_header(const TextFile& file, const TraceConfig& config, const LogFormat& format) {
  std::vector<std::string> names = ColumnMapping(format.columns, config.columns).all();
  names.push_back(format.end);
  return CsvHeader::find(file.text, names);
}

int fit_log(const TextFile& file, const TraceConfig& config, const LogFormat& format) {
  const TraceColumns& user = config.columns;
  if (!user.gpus.empty() && !user.submit.empty() && !user.runtime.empty()) return kDoesNotFit;
  const ColumnMapping mapping(format.columns, user);
  const CsvHeader header = find_log_header(file, config, format);
  const auto has = [&](ColumnMapping::Name name) {
    return (format.columns.*name).empty() || header.column(mapping[name]);
  };
  if (has(&TraceColumns::tenant) && has(&TraceColumns::gpus) && has(&TraceColumns::submit) &&
      has(&TraceColumns::start) && header.column(format.end)) {
    return kFitsSignature + header.matches;
  }
  return header.matches > 3 ? header.matches
                            : kDoesNotFit;  // So that a near miss gets an error that names its missing column.
}

Trace read_log(const TextFile& file, const TraceConfig& config, const LogFormat& format) {
  const CsvTable table(file, find_log_header(file, config, format));
  JobLog log(table, config, format);
  for (std::size_t row = 0; row < table.rows(); ++row) log.add_row(row, log.gpus(row));
  return log.finish();
}

JobLog::JobLog(const CsvTable& table, const TraceConfig& config, const LogFormat& format)
    : TraceBuilder(table.name()),
      table_(table),
      format_(format),
      mapping_(format.columns, config.columns, format.fix),
      job_columns_(table, mapping_, config.for_slurm),
      gpus_(mapping_.require(table, &TraceColumns::gpus)),
      runtime_(mapping_.find(table, &TraceColumns::runtime)),
      limit_(mapping_.find(table, &TraceColumns::limit)),
      time_columns_(find_time_columns(table, mapping_, format, runtime_.has_value())),
      // The GPU column is left out: a list of resources has commas that are not decimal marks.
      cells_(table, with_numeric_time_columns({runtime_, limit_}, time_columns_, format), config.numbers),
      units_(table, with_numeric_time_columns({runtime_, limit_}, time_columns_, format), config.time_unit) {
  require_gpu_count_column(table, gpus_);
  if (format.dated) {
    std::vector<std::size_t> columns = time_columns_;
    if (const auto eligible = table.find(format.eligible); eligible && config.columns.submit.empty()) {
      columns.push_back(*eligible);
    }
    times_ = read_dates(table, columns, config.date_format, &origin_);
    if (times_.size() > time_columns_.size()) eligible_ = std::move(times_.back());
    times_.resize(time_columns_.size());
    has_local_times_ = table.rows() > 0 && !states_time_zone(table.cell(0, columns.front()), config.date_format);
    if (has_local_times_ && shows_clock_changes()) move_to_steady_clock();
  } else {
    for (const std::size_t column : time_columns_) {
      std::vector<std::optional<Time>>& times = times_.emplace_back(table.rows());
      for (std::size_t row = 0; row < table.rows(); ++row) {
        const bool absent = column != time_columns_[kSubmitTime] && is_missing_time(table.cell(row, column));
        if (!absent) times[row] = cells_.duration(row, column, units_[column]);
      }
    }
    units_.check_for_day_numbers(table, cells_, time_columns_[kSubmitTime]);
  }
  for (const std::vector<std::optional<Time>>& times : times_) {
    for (const std::optional<Time>& time : times) last_ = std::max(last_, time.value_or(last_));
  }
}

bool JobLog::shows_clock_changes() const { return runtime_ && times_.size() > kEndTime; }

void JobLog::move_to_steady_clock() {
  const auto moved = [](const std::optional<Time>& time, Duration by) {
    return time ? std::optional(*time + by) : time;
  };
  std::vector<LoggedTimes> rows;
  rows.reserve(table_.rows());
  for (std::size_t row = 0; row < table_.rows(); ++row) {
    LoggedTimes& times = rows.emplace_back(LoggedTimes{
        *times_[kSubmitTime][row] + origin_, eligible_.empty() ? std::nullopt : moved(eligible_[row], origin_),
        moved(times_[kStartTime][row], origin_), moved(times_[kEndTime][row], origin_)});
    if (!times.start || !times.end || is_missing_time(table_.cell(row, *runtime_))) continue;
    try {
      times.runtime = cells_.duration(row, *runtime_, units_[*runtime_]);
    } catch (const InputError&) {
      continue;  // It is refused later, if the row becomes a job.
    }
  }
  clock_changes_ = undo_clock_changes(rows);
  for (std::size_t row = 0; row < rows.size() && !clock_changes_.empty(); ++row) {
    times_[kSubmitTime][row] = rows[row].submit - origin_;
    times_[kStartTime][row] = moved(rows[row].start, Time{} - origin_);
    times_[kEndTime][row] = moved(rows[row].end, Time{} - origin_);
    if (!eligible_.empty()) eligible_[row] = moved(rows[row].eligible, Time{} - origin_);
  }
}

int JobLog::gpus(std::size_t row) const {
  return static_cast<int>(cells_.whole(row, gpus_, std::numeric_limits<int>::max()));
}

std::optional<Time> JobLog::submitted(std::size_t row) const { return times_[kSubmitTime][row]; }
std::optional<Time> JobLog::started(std::size_t row) const { return times_[kStartTime][row]; }

bool JobLog::add_row(std::size_t row, int gpus, bool needs_gpus) {
  const auto without = [&](std::string_view why) {
    leave_out(why);
    return false;
  };
  const std::optional<Time> start = times_[kStartTime][row];
  if (!start) return without(kNeverRan);
  if (gpus == 0 && needs_gpus) return without(kWithoutGpus);
  const std::optional<Time> end = times_.size() > kEndTime ? times_[kEndTime][row] : std::nullopt;
  const bool timed = runtime_ && !is_missing_time(table_.cell(row, *runtime_));
  if (!timed && !end && !format_.keeps_running_jobs) return without("without an end time");
  if (!timed && end && *end < *start) return without("with an end time before the start time");
  if (!end && times_.size() > kEndTime) keep("still running at the end of the log, with the runtime so far");

  JobRequest job = job_columns_.job(cells_, row, gpus);
  job.submit = *times_[kSubmitTime][row];
  if (!eligible_.empty() && eligible_[row] > job.submit && eligible_[row] <= start) {
    job.submit = *eligible_[row];
    keep("that became eligible only after submission, and so queued from the eligible time");
  }
  job.runtime = timed ? cells_.duration(row, *runtime_, units_[*runtime_]) : end.value_or(last_) - *start;
  if (limit_) job.limit = cells_.limit(row, *limit_, units_[*limit_]);
  add(std::move(job), *start);
  return true;
}

Trace JobLog::finish() {
  if (format_.dated) start_at_first_submit(origin_);
  Trace trace = TraceBuilder::finish();
  trace.clock_changes = clock_changes_;
  note_clock_changes(trace);
  if (has_local_times_ && !shows_clock_changes()) note_possible_clock_change(trace, !runtime_);
  return trace;
}

}  // namespace tenantsim
