#include "io/traces/daylight_saving.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include "io/text/dates.hpp"
#include "sim/ids.hpp"

namespace tenantsim {
namespace {

constexpr Duration kRoundingOfLogs = kSecond * 2;
constexpr std::int64_t kLastHourOfAChange = 4;  // Clocks change between midnight and 04:00.
constexpr Duration kLeastBetweenChanges = kDay * 7;

int year_of_date(Time date) {
  return static_cast<int>(
      std::chrono::year_month_day(std::chrono::sys_days(std::chrono::days(date.ns / kDay.ns))).year());
}

/// The changes of North America, central Europe and Australia in the years from one date to another. Their neighbours'
/// are within two hours.
std::vector<ClockChange> usual_clock_changes(Time from, Time until) {
  namespace chrono = std::chrono;
  std::vector<ClockChange> changes;
  for (chrono::year year(year_of_date(from)); year <= chrono::year(year_of_date(until)); ++year) {
    const auto add = [&](chrono::sys_days day, int hour, int by) {
      changes.push_back({kDay * day.time_since_epoch().count() + kHour * hour, kHour * by});
    };
    add(year / chrono::March / chrono::Sunday[2], 2, 1);
    add(year / chrono::March / chrono::Sunday[chrono::last], 2, 1);
    add(year / chrono::April / chrono::Sunday[1], 3, -1);
    add(year / chrono::October / chrono::Sunday[1], 2, 1);
    add(year / chrono::October / chrono::Sunday[chrono::last], 3, -1);
    add(year / chrono::November / chrono::Sunday[1], 2, -1);
  }
  return changes;
}

bool nearly_equal_times(Time a, Time b) { return std::abs((a - b).ns) <= kRoundingOfLogs.ns; }

/// Whether the clock was set by this much while the job ran.
bool ran_through(const LoggedTimes& row, Duration by) {
  return row.start && row.end && row.runtime && nearly_equal_times(*row.end - *row.start, *row.runtime + by);
}

/// Each full hour of the log is a candidate. It gets a vote from each job that a change then would explain, and loses
/// one for each job and date that contradicts it.
class ClockChangeFinder {
 public:
  explicit ClockChangeFinder(std::span<const LoggedTimes> rows) : rows_(rows) {
    for (const LoggedTimes& row : rows) {
      if (!ran_through(row, kHour) && !ran_through(row, Duration{} - kHour)) continue;
      unexplained_.push_back(&row);
      first_hour_ = std::min(first_hour_, row.start->ns / kHour.ns);
      last_hour_ = std::max(last_hour_, row.end->ns / kHour.ns + 1);
    }
  }

  std::vector<ClockChange> find() {
    if (unexplained_.empty()) return {};
    usual_ = usual_clock_changes(kHour * first_hour_, kHour * last_hour_);
    for (const Duration by : {kHour, Duration{} - kHour}) {
      const std::vector<int> against = votes_against(by);
      // There is at most one a year.
      for (int year = year_of_date(kHour * first_hour_); year <= year_of_date(kHour * last_hour_); ++year) {
        const std::optional<Time> at = likeliest(by, against);
        if (!at) break;
        changes_.push_back({*at, by});
        std::erase_if(unexplained_, [&](const LoggedTimes* row) {
          return ran_through(*row, by) && *row->start < *at && *row->end >= *at + by;
        });
      }
    }
    std::ranges::sort(changes_, {}, &ClockChange::at);
    return changes_;
  }

 private:
  /// Counts the candidates after one time, up to and including another. Partial sums then give each one's votes.
  void mark_hours(std::vector<int>& steps, Time after, Time until) const {
    if (until <= after || until < Time{}) return;
    const auto index = [&](Time time) {
      return to_index(std::clamp(time.ns / kHour.ns + 1, first_hour_, last_hour_ + 1) - first_hour_);
    };
    ++steps[index(after)];
    --steps[index(until)];
  }

  std::vector<int> no_votes() const { return std::vector<int>(to_index(last_hour_ - first_hour_ + 2)); }

  std::vector<int> votes_against(Duration by) const {
    std::vector<int> votes = no_votes();
    const bool skips = by > Duration{};
    for (const LoggedTimes& row : rows_) {
      if (ran_through(row, {})) mark_hours(votes, *row.start + (skips ? Duration{} : kHour), *row.end);
      for (const std::optional<Time>& date : {std::optional(row.submit), row.start, row.end}) {
        if (skips && date) mark_hours(votes, *date - by, *date);  // No clock shows the hour that it skips.
      }
    }
    std::partial_sum(votes.begin(), votes.end(), votes.begin());
    return votes;
  }

  Duration distance_from_usual(Time at, Duration by) const {
    Duration least = kNever;
    for (const ClockChange& usual : usual_) {
      if (usual.by == by) least = std::min(least, Duration{std::abs((at - usual.at).ns)});
    }
    return least;
  }

  /// One job may have been suspended for just an hour, so it is believed only at a usual time.
  std::optional<Time> likeliest(Duration by, const std::vector<int>& against) const {
    std::vector<int> votes = no_votes();
    for (const LoggedTimes* row : unexplained_) {
      if (ran_through(*row, by)) mark_hours(votes, *row->start, *row->end - by);
    }
    std::partial_sum(votes.begin(), votes.end(), votes.begin());
    std::optional<std::tuple<int, Duration, Time>> best;
    for (std::int64_t hour = first_hour_; hour <= last_hour_; ++hour) {
      const int lead = votes[to_index(hour - first_hour_)] - against[to_index(hour - first_hour_)];
      if (lead < 1 || hour % 24 > kLastHourOfAChange) continue;
      const Time at = kHour * hour;
      const auto is_near = [&](const ClockChange& found) {
        return std::abs((found.at - at).ns) < kLeastBetweenChanges.ns;
      };
      const Duration distance = distance_from_usual(at, by);
      if ((lead == 1 && distance > kHour * 2) || std::ranges::any_of(changes_, is_near)) continue;
      const std::tuple candidate(-lead, distance, at);
      best = std::min(best.value_or(candidate), candidate);
    }
    return best ? std::optional(std::get<2>(*best)) : std::nullopt;
  }

  std::span<const LoggedTimes> rows_;
  std::vector<const LoggedTimes*> unexplained_;
  std::int64_t first_hour_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t last_hour_ = 0;
  std::vector<ClockChange> usual_;
  std::vector<ClockChange> changes_;
};

/// A date in the repeated hour has two meanings. It gets the one that fits the runtime, or else the first that keeps
/// the row's dates in order.
void move_to_steady_clock(LoggedTimes& row, std::span<const ClockChange> changes, bool submitted_in_repeat) {
  const auto not_before = [&](Time reading, Time earliest) {
    return steady_time(changes, reading, /*second=*/steady_time(changes, reading) < earliest);
  };
  const Time first_submit = steady_time(changes, row.submit);
  row.submit = steady_time(changes, row.submit, submitted_in_repeat);
  if (row.start) {
    Time start = not_before(*row.start, row.submit);
    const auto fits_runtime = [&](Time time) {
      return row.end && row.runtime &&
             nearly_equal_times(not_before(*row.end, time + *row.runtime - kRoundingOfLogs) - time, *row.runtime);
    };
    for (const bool second : {false, true}) {
      if (const Time other = steady_time(changes, *row.start, second); !fits_runtime(start) && fits_runtime(other))
        start = other;
    }
    if (start < row.submit) row.submit = first_submit;
    row.start = start;
  }
  if (row.eligible) row.eligible = not_before(*row.eligible, row.submit);
  if (row.end)
    row.end = not_before(*row.end, row.start.value_or(row.submit) + row.runtime.value_or(Duration{}) - kRoundingOfLogs);
}

}  // namespace

std::vector<ClockChange> undo_clock_changes(std::span<LoggedTimes> rows) {
  std::vector<ClockChange> changes = ClockChangeFinder(rows).find();
  if (changes.empty()) return changes;
  // Logs list jobs as they were submitted, so the repeated hour begins where the submit times go back.
  Time previous;
  bool in_repeat = false;
  for (LoggedTimes& row : rows) {
    if (steady_time(changes, row.submit) != steady_time(changes, row.submit, /*second=*/true)) {
      in_repeat = std::abs((row.submit - previous).ns) < kHour.ns && (in_repeat || row.submit < previous);
      previous = row.submit;
    }
    move_to_steady_clock(row, changes, in_repeat);
  }
  return changes;
}

void note_clock_changes(Trace& trace) {
  for (const auto& [at, by] : trace.clock_changes) {
    trace.notes.push_back(fmt::format(
        "{}: its runtimes show that the clocks went {} an hour at {}. Waits and submit times allow for that.",
        trace.name, by > Duration{} ? "forward" : "back", clock_text(at.ns / kSecond.ns)));
  }
}

void note_possible_clock_change(Trace& trace, bool has_derived_runtimes) {
  if (!trace.origin_s || trace.jobs.empty()) return;
  const Time origin = kSecond * *trace.origin_s;
  const Time last_submit = origin + Time{std::ranges::max(trace.jobs.submits())};
  const std::vector<ClockChange> usual = usual_clock_changes(origin, last_submit + kDay * 365);
  std::optional<Time> first;
  for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
    const auto row = trace.jobs.row(index);
    const Time submit = origin + row.submit;
    const auto next = std::ranges::upper_bound(usual, submit, {}, &ClockChange::at);
    if (next != usual.end() &&
        next->at - submit <= row.recorded_wait + (has_derived_runtimes ? row.runtime : Duration{}))
      first = std::min(first.value_or(next->at), next->at);
  }
  if (!first) return;
  trace.notes.push_back(fmt::format(
      "{}: its dates have no time zone, and some countries changed their clocks on {}. If yours did, times across that "
      "night are an hour off. Write the dates in UTC or with offsets, or give sacct both End and Elapsed.",
      trace.name, clock_text(first->ns / kSecond.ns, "%F")));
}

}  // namespace tenantsim
