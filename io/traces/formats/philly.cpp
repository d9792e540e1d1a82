#include <algorithm>
#include <array>

#include "io/text/dates.hpp"
#include "io/text/json_records.hpp"
#include "io/traces/column_mapping.hpp"
#include "io/traces/daylight_saving.hpp"
#include "io/traces/trace_builder.hpp"

namespace tenantsim {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kPhillyShape =
    "Philly's cluster_job_log is a list of jobs, each with jobid, vc, submitted_time and a list of attempts.";
constexpr std::array<std::size_t, 3> kPhillyTimeColumns{4, 5, 6};

/// The log as a table with a row for each attempt, or one for a job that had none.
class PhillyAttempts {
 public:
  explicit PhillyAttempts(const TextFile& file)
      : table(file.name, {.names = {"jobid", "vc", "user", "status", "submitted_time", "start_time", "end_time"}}),
        records_(file, kPhillyShape) {
    records_.read({}, {}, [&](const Json& job) { add_job(job); });
  }

  CsvTable table;
  std::vector<int> gpus;                 ///< By row.
  std::vector<std::size_t> job_rows{0};  ///< The first row of each job, followed by the number of rows.

 private:
  void add_job(const Json& job) {
    std::array<std::string, 7> row{records_.text(job, "jobid"), records_.text(job, "vc"), records_.text(job, "user"),
                                   records_.text(job, "status"), records_.text(job, "submitted_time")};
    if (row[kPhillyTimeColumns[0]].empty()) records_.refuse("the job has no submitted_time.");
    const auto attempts = records_.list(job, "attempts");
    if (attempts.empty()) table.add_row(row, records_.line());
    gpus.resize(table.rows());
    for (const Json& attempt : attempts) {
      std::size_t count = 0;
      for (const Json& server : records_.list(attempt, "detail")) count += records_.list(server, "gpus").size();
      row[kPhillyTimeColumns[1]] = records_.text(attempt, "start_time");
      row[kPhillyTimeColumns[2]] = records_.text(attempt, "end_time");
      table.add_row(row, records_.line());
      gpus.resize(table.rows(), static_cast<int>(count));
    }
    if (table.rows() > job_rows.back()) job_rows.push_back(table.rows());
  }

  JsonRecords records_;
};

int fit_philly(const TextFile& file, const TraceConfig& /*config*/) {
  return JsonRecords::has_key(file, "jobid") || JsonRecords::has_key(file, "attempts") ? kFitsColumns : kDoesNotFit;
}

Trace read_philly(const TextFile& file, const TraceConfig& config) {
  const PhillyAttempts attempts(file);
  const CsvTable& table = attempts.table;
  const JobColumns job_columns(table, ColumnMapping({.id = "jobid", .tenant = "vc", .user = "user"}, config.columns));
  const CellParser cells(table, {}, config.numbers);
  Time origin;
  const auto dates = read_dates(table, kPhillyTimeColumns, config.date_format, &origin);

  TraceBuilder trace(file.name);
  for (std::size_t next = 1; next < attempts.job_rows.size(); ++next) {
    const std::size_t first = attempts.job_rows[next - 1];
    JobRequest job = job_columns.job(cells, first, 0);
    job.submit = *dates[0][first];
    Time started = kNever;
    std::size_t finished = 0;
    for (std::size_t row = first; row < attempts.job_rows[next]; ++row) {
      const std::optional<Time> start = dates[1][row];
      const std::optional<Time> end = dates[2][row];
      started = std::min(started, start.value_or(kNever));
      if (!start || !end || *end < *start) continue;
      ++finished;
      job.runtime = std::min(kNever, job.runtime + (*end - *start));
      if (job.gpus == 0) job.gpus = attempts.gpus[row];
    }
    if (started == kNever) {
      trace.leave_out(kNeverRan, "job");
    } else if (finished == 0) {
      trace.leave_out("without a finished attempt", "job");
    } else if (job.gpus == 0) {
      trace.leave_out(kWithoutGpus, "job");
    } else {
      if (first + finished < attempts.job_rows[next]) trace.keep("with an unfinished attempt, which adds no runtime");
      trace.add(std::move(job), started);
    }
  }
  trace.start_at_first_submit(origin);
  Trace read = trace.finish();
  if (table.rows() > 0 && !states_time_zone(table.cell(0, kPhillyTimeColumns.front()), config.date_format))
    note_possible_clock_change(read, /*has_derived_runtimes=*/true);
  return read;
}

const Registry<TraceFormat>::Add kPhilly(
    {.name = "philly",
     .help = "cluster_job_log of Microsoft's Philly, in JSON; the virtual cluster is the tenant",
     .fit = fit_philly,
     .read = read_philly});

}  // namespace
}  // namespace tenantsim
