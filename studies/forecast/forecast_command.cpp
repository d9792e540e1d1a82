#include "studies/forecast/forecast_command.hpp"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/import/site.hpp"
#include "io/text/words.hpp"
#include "sim/text.hpp"
#include "studies/common/assumptions.hpp"
#include "studies/forecast/asked_jobs.hpp"
#include "studies/forecast/forecast_results.hpp"
#include "studies/forecast/large_queues.hpp"

namespace tenantsim {
namespace {

constexpr Duration kUsualHorizon = kDay * 7;
constexpr Duration kFarthestHorizon = kDay * 90;
constexpr double kArrivalsInUsualHorizon = 100'000;
constexpr double kArrivalsInHorizonOfLargeQueue = 25'000;
constexpr double kArrivalsInAnyHorizon = 5'000'000;
constexpr int kMostDefaultSeeds = 199;
/// By default there are as many seeds as simulate about this many jobs in all, which takes a few seconds.
constexpr std::int64_t kJobsInDefaultSeeds = 150'000;

Duration forecast_horizon(const std::optional<std::string>& stated, const ArrivalModel& arrivals, bool is_large) {
  if (!stated) {
    // As many whole days or hours as keep the new jobs below a number, since those are most of a long run's cost.
    const double most = is_large ? kArrivalsInHorizonOfLargeQueue : kArrivalsInUsualHorizon;
    if (arrivals.jobs_per_s() * kUsualHorizon.seconds() <= most) return kUsualHorizon;
    const Duration horizon = std::max(is_large ? kDay : kHour, from_seconds(most / arrivals.jobs_per_s()));
    const Duration unit = horizon >= kDay ? kDay : kHour;
    return unit * (horizon.ns / unit.ns);
  }
  try {
    const Duration horizon = parse_duration(*stated);
    if (horizon < kSecond || horizon > kFarthestHorizon)
      throw ValueError(fmt::format("it is out of range. Write 1s to {}.", to_text(kFarthestHorizon)));
    if (arrivals.jobs_per_s() * horizon.seconds() > kArrivalsInAnyHorizon) {
      throw ValueError(fmt::format("over {} jobs would arrive in that time. Shorten it.",
                                   with_commas(static_cast<std::int64_t>(kArrivalsInAnyHorizon))));
    }
    return horizon;
  } catch (const ValueError& error) {
    throw InputError(fmt::format("command line: --horizon: {}", error.what()));
  }
}

/// One short of a multiple of ten, so that the median is one of the draws.
int default_forecast_seeds(const ForecastRuns& first_runs) {
  const std::int64_t affordable =
      kJobsInDefaultSeeds * kFewestForecastSeeds / std::max<std::int64_t>(1, first_runs.simulated_jobs());
  return static_cast<int>(
      std::clamp<std::int64_t>((affordable + 1) / 10 * 10 - 1, kFewestForecastSeeds, kMostDefaultSeeds));
}

std::vector<std::string> options_to_repeat(const ForecastRequest& request, const SnapshotFiles& files,
                                           const Forecast& forecast) {
  std::vector<std::string> words;
  words.reserve(files.state_files.size());
  for (const std::string& path : files.state_files) words.push_back(std::filesystem::path(path).filename());
  words.insert(words.end(),
               {"--at", request.at.value_or(clock_text(forecast.basis.moment.local_s)), "--seeds",
                std::to_string(forecast.seeds), "--horizon", to_text(forecast.runs.state().inputs.scenario.cut())});
  for (const auto& [option, values] : {std::pair{"--user", &request.users},
                                       {"--job", &request.jobs},
                                       {"--submit", &request.submissions},
                                       {"--set", &request.assignments}}) {
    for (const std::string& value : *values) words.insert(words.end(), {option, value});
  }
  if (request.exact) words.emplace_back("--exact");
  return words;
}

void warn_of_unsimulated_reasons(const Forecast& forecast, Diagnostics& diagnostics) {
  std::vector<std::string> ids;
  std::set<std::string> reasons;
  for (const SnapshotJob& job : forecast.basis.queue.jobs) {
    const bool is_unsimulated = job.reason.starts_with("Licenses") || job.reason.starts_with("BurstBuffer") ||
                                (job.reason.ends_with("Minutes") && job.reason.find("Run") == std::string::npos) ||
                                job.reason.ends_with("GrpWallLimit");
    if (!job.waits() || !is_unsimulated) continue;
    ids.push_back(job.id);
    reasons.insert(job.reason);
  }
  if (ids.empty()) return;
  diagnostics.warnings.push_back(
      fmt::format("the forecast is likely too early for jobs that wait for what it does not track ({}): {}.",
                  printable(join({reasons.begin(), reasons.end()}, ", ")), abbreviated_list(ids)));
}

/// Jobs that were within their limits at the queue's last event, and are well past them at --at, have ended since.
void warn_if_saved_before_stated_time(const ForecastBasis& basis, Diagnostics& diagnostics) {
  const Time last_event = since_snapshot(basis.queue.latest_s, basis.moment);
  const auto overdue = std::ranges::count_if(basis.queue.jobs, [&](const SnapshotJob& job) {
    if (job.state != SnapshotJob::State::kRunning || !job.limit || job.start_s == 0 || job.suspend_s != 0) return false;
    const Time end = since_snapshot(job.start_s, basis.moment) + *job.limit;
    return end > last_event && end < Time{} - kHour;
  });
  if (overdue == 0) return;
  diagnostics.warnings.push_back(
      fmt::format("the snapshot seems stale: its last event is {} before --at, and {} would have ended by then. Take a "
                  "new one, or leave --at out.",
                  readable_seconds(-last_event.seconds()), counted(overdue, "running job")));
}

void warn_if_stale(const SnapshotMoment& moment, Diagnostics& diagnostics) {
  constexpr Duration kFarthestZone = kHour * 12;
  const Duration age = from_seconds(
      std::max(0.0, static_cast<double>(std::time(nullptr) - moment.local_s + moment.utc_offset_s.value_or(0))));
  // Files in local time do not show their zone, which may be behind UTC.
  if (age <= kHour + (moment.utc_offset_s ? Duration{} : kFarthestZone)) return;
  diagnostics.warnings.push_back(
      fmt::format("the snapshot is stale: the queue's last event was about {} ago, and all waits count from then. Take "
                  "a new one, or give its time with --at.",
                  readable_seconds(age.seconds())));
}

Diagnostics diagnose_forecast(const Forecast& forecast, const SnapshotFiles& files) {
  const ForecastBasis& basis = forecast.basis;
  const StartingState& state = forecast.runs.state();
  Diagnostics diagnostics = state.diagnostics;
  std::vector<std::string>& warnings = diagnostics.warnings;
  std::vector<std::string>& notes = diagnostics.notes;
  warnings.insert(warnings.end(), basis.queue.warnings.begin(), basis.queue.warnings.end());
  if (const std::vector<std::string>& misfits = forecast.runs.misfits(); !misfits.empty()) {
    warnings.push_back(fmt::format("{} cannot be placed as the snapshot says, and left out. The first is {}.",
                                   counted(std::ssize(misfits), "running job"), printable(misfits.front())));
  }
  warn_of_unsimulated_reasons(forecast, diagnostics);
  warn_if_saved_before_stated_time(basis, diagnostics);
  if (basis.observed.history.empty()) {
    warnings.emplace_back(
        "there is no log of jobs from before the snapshot, so runtimes are guessed from the time limits and no new "
        "jobs are expected. Add the output of sacct for the last few weeks.");
  } else if (basis.arrivals.empty()) {
    warnings.emplace_back("the log is too short to expect new jobs from. Export the last few weeks with sacct.");
  } else if (basis.observed.complete_until < Time{}) {
    warnings.push_back(
        fmt::format("the log ends {} before the snapshot, so it may not show today's work. Export it again.",
                    readable_seconds(-basis.observed.complete_until.seconds())));
  }
  if (forecast.seeds < kFewestForecastSeeds)
    warnings.push_back(fmt::format("with fewer than {} seeds, the ranges cover less than 80%.", kFewestForecastSeeds));
  if (forecast.unchanged != nullptr && !forecast.asked.empty() &&
      std::ranges::equal(forecast.runs.draws(), forecast.unchanged->draws(), {}, &StartDraws::starts,
                         &StartDraws::starts)) {
    notes.emplace_back(
        "--set moved no start in any simulation. To see the site's settings and their keys, run `tenantsim import`.");
  }
  for (const std::string& item : files.left_out) notes.push_back("not simulated: " + item);
  if (!basis.moment.note.empty()) notes.push_back(basis.moment.note);
  if (!files.closed_nodes) notes.emplace_back("without sinfo's output, no node is known to be down or drained.");
  if (!basis.usage && state.inputs.scenario.scheduler.policy == "multifactor")
    notes.emplace_back("without sshare's output, fair share counts only the jobs in the log and in the queue.");
  return diagnostics;
}

std::vector<std::string> changes_without_effect(const LoadedScenario& changed, const Overrides& changes) {
  std::vector<std::string> messages;
  for (const Override& change : changes) {
    const std::string section = change.key.substr(0, change.key.find('.'));
    if (is_one_of(section, {"workload", "services", "fabric", "storage", "costs", "duration", "warmup"})) {
      messages.push_back(changed.origins.locate(change.key, "a forecast does not use it."));
    } else if (const auto unused = std::ranges::find(changed.unused, change.key, &UnusedSetting::key);
               unused != changed.unused.end()) {
      messages.push_back(unused->message);
    }
  }
  return messages;
}

std::string note_on_shortcuts(const StepLengths& steps) {
  return fmt::format(
      "the queue is large, so backfill plans only {} jobs of each partition{}. --exact takes no shortcuts.",
      kReservationsInLargeQueue,
      steps.longest > Duration{}
          ? ", and later starts fall on steps of up to " + readable_seconds(steps.longest.seconds())
          : "");
}

/// The page lists these, and the terminal does not.
std::vector<std::string> forecast_assumptions(const ForecastBasis& basis) {
  return {fmt::format("runtimes are drawn from {} of the log, and from how long the running jobs have lasted.",
                      counted(std::ssize(basis.observed.history), "job")),
          basis.arrivals.empty() ? "no new jobs arrive."
                                 : fmt::format("about {:.1f} new jobs arrive an hour, like those of the last {}.",
                                               basis.arrivals.jobs_per_s() * kHour.seconds(),
                                               readable_seconds(basis.arrivals.period().seconds())),
          "no waiting job is cancelled or changed, no job fails its dependents, and nodes that are down stay down."};
}

}  // namespace

CommandResults forecast_command(const ForecastRequest& request) {
  request.output.validate();
  Overrides changes;
  for (const std::string& assignment : request.assignments) changes.push_back(parse_override(assignment));
  SnapshotFiles files = read_snapshot_files(request.files);
  if (request.seed) files.site.overrides.push_back({"seed", *request.seed});
  FileSet extra_files;
  if (files.cables) extra_files.push_back({std::string(kImportedCablesName), *files.cables});
  std::optional<ResultsFolder> folder =
      request.output.results_folder({request.files.begin(), request.files.end()},
                                    std::vector<std::string>(extra_files.size(), std::string(kImportedCablesName)));

  LoadedScenario loaded = files.site.with({});
  std::optional<LoadedScenario> changed;
  if (!changes.empty()) changed = files.site.with(changes);
  const LoadedScenario source{static_cast<const ScenarioSource&>(loaded)};
  const std::vector<std::string> idle_changes =
      changed ? changes_without_effect(*changed, changes) : std::vector<std::string>();
  const JobHistory history =
      with_key_locations(loaded.origins, [&] { return read_job_history(files, loaded.scenario); });
  SnapshotMoment moment = find_snapshot_moment(files.queue, history.trace, history.is_in_utc, request.at);
  add_submissions(request, history.trace, loaded.scenario, moment, files);
  const std::vector<std::size_t> asked = asked_jobs(request, files.queue);
  ForecastBasis basis(std::move(files.queue), history.trace, std::move(moment));
  basis.closed_nodes = files.closed_nodes.value_or(std::vector<std::string>());
  basis.usage = std::move(files.usage);
  const bool is_large = is_large_queue(basis.queue, loaded.scenario);
  const Duration horizon = forecast_horizon(request.horizon, basis.arrivals, is_large);

  StartingState present(basis, std::move(loaded), horizon);
  std::optional<StartingState> what_if;
  if (changed) what_if.emplace(basis, std::move(*changed), horizon);
  const bool takes_shortcuts = !request.exact && is_large;
  if (takes_shortcuts) limit_backfill_reservations(present);
  if (takes_shortcuts && what_if) limit_backfill_reservations(*what_if);
  const StepLengths steps = takes_shortcuts ? step_lengths_for(basis, present) : StepLengths{};
  ForecastRuns runs(basis, what_if ? *what_if : present, asked, steps);
  std::optional<ForecastRuns> unchanged;
  if (what_if) unchanged.emplace(basis, present, asked, steps);

  int seeds = request.seeds > 0 ? request.seeds : kFewestForecastSeeds;
  std::atomic<int> done = 0;
  const auto on_done = [&] {
    if (request.progress) request.progress(static_cast<double>(++done) / (seeds * (what_if ? 2 : 1)));
  };
  ForecastRuns& first = unchanged ? *unchanged : runs;  // So that a what-if has the seeds of the plain forecast.
  first.extend_to(seeds, request.threads, on_done);
  if (request.seeds == 0) seeds = default_forecast_seeds(first);
  first.extend_to(seeds, request.threads, on_done);
  runs.extend_to(seeds, request.threads, on_done);

  Forecast forecast{basis, asked, runs, unchanged ? &*unchanged : nullptr, seeds, request.assignments};
  forecast.options = options_to_repeat(request, files, forecast);
  Diagnostics diagnostics = diagnose_forecast(forecast, files);
  diagnostics.warnings.insert(diagnostics.warnings.end(), idle_changes.begin(), idle_changes.end());
  if (takes_shortcuts) diagnostics.notes.push_back(note_on_shortcuts(steps));
  Diagnostics stored = diagnostics;
  std::ranges::move(forecast_assumptions(basis), std::back_inserter(stored.notes));
  if (!request.at) warn_if_stale(basis.moment, diagnostics);  // It depends on the day, so it is not stored.
  Results results = forecast_results(forecast);
  results.scenario = source.resolved;
  results.tables.push_back(remarks_table(source, stored));
  return {std::move(results), std::move(diagnostics), std::move(folder), std::move(extra_files)};
}

}  // namespace tenantsim
