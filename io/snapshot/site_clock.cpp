#include "io/snapshot/site_clock.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <map>
#include <sstream>
#include <unordered_map>

#include <date/date.h>
#include <fmt/core.h>

#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::int64_t kZoneStepS = 900;  ///< Every zone is a whole number of quarter hours from UTC.
constexpr std::int64_t kFarthestZoneS = 56 * kZoneStepS;
/// The commands of one snapshot run this close together, and a queue in use changes this often.
constexpr std::int64_t kSnapshotSlackS = 300;

std::optional<std::int64_t> nearest_zone(std::int64_t difference_s, std::int64_t slack_s) {
  const std::int64_t zone = kZoneStepS * std::llround(static_cast<double>(difference_s) / kZoneStepS);
  return std::abs(zone) <= kFarthestZoneS && std::abs(difference_s - zone) <= slack_s ? std::optional(zone)
                                                                                      : std::nullopt;
}

std::int64_t zone_of_this_machine(std::int64_t utc_s) {
  const std::time_t time = utc_s;
  std::tm parts{};
  tzset();
  return localtime_r(&time, &parts) == nullptr ? 0 : parts.tm_gmtoff;
}

/// How far the history's steady clock is ahead of the queue's, by the job in both that started last.
std::optional<std::int64_t> offset_of_shared_jobs(const QueueSnapshot& queue, const Trace& history) {
  std::unordered_map<std::string_view, std::int64_t> starts;
  for (const SnapshotJob& job : queue.jobs) {
    if (job.start_s != 0) starts.emplace(job.id, job.start_s);
  }
  std::map<std::int64_t, std::int64_t> by_start;
  for (const JobRequest& job : history.jobs) {
    const auto start = starts.find(job.id);
    if (start == starts.end() || !job.recorded_wait || !history.origin_s) continue;
    const std::int64_t recorded = *history.origin_s + (job.submit + *job.recorded_wait).ns / kSecond.ns;
    if (const std::optional<std::int64_t> zone = nearest_zone(recorded - start->second, 1))
      by_start[start->second] = *zone;
  }
  return by_start.empty() ? std::nullopt : std::optional(by_start.rbegin()->second);
}

Time date_of_seconds(std::int64_t seconds) {
  return kSecond * std::clamp<std::int64_t>(seconds, 0, kNever.ns / kSecond.ns);
}

/// How far the history's clock was ahead of its steady clock at this time on the latter.
std::int64_t lead_of_changed_clock_s(const Trace& history, std::int64_t steady_s) {
  const Time steady = date_of_seconds(steady_s);
  return (clock_reading(history.clock_changes, steady) - steady).ns / kSecond.ns;
}

std::string zone_text(std::int64_t offset_s) {
  return fmt::format("UTC{}{:02}:{:02}", offset_s < 0 ? '-' : '+', std::abs(offset_s) / 3600,
                     std::abs(offset_s) / 60 % 60);
}

/// For files that do not show it. Sets `is_a_guess` unless the time of the snapshot bears it out.
std::int64_t zone_without_shared_jobs(const QueueSnapshot& queue, const std::optional<StatedTime>& at,
                                      bool& is_a_guess) {
  if (at && at->utc_offset_s.value_or(0) != 0) return at->utc_offset_s.value_or(0);  // Z is often not the site's zone.
  const std::int64_t own = zone_of_this_machine(at ? at->clock_s : queue.latest_s);
  const std::optional<std::int64_t> implied = at && !at->utc_offset_s && !queue.has_local_times
                                                  ? nearest_zone(at->clock_s - queue.latest_s, kSnapshotSlackS)
                                                  : std::nullopt;
  is_a_guess = implied != own;
  return implied.value_or(own);
}

constexpr std::int64_t kDayS = 86'400;

/// The seconds in what follows "now": nothing, +90, or +2hours.
std::optional<std::int64_t> seconds_after_now(std::string_view text) {
  if (text.empty()) return 0;
  const std::size_t end = std::min(text.size(), text.find_first_not_of(kDecimalDigits, 1));
  const std::optional<double> count = text.starts_with('+') ? to_number(text.substr(1, end - 1)) : std::nullopt;
  if (!count || *count > 1e9) return std::nullopt;
  for (const auto& [unit, seconds] : {std::pair<std::string_view, std::int64_t>{"seconds", 1},
                                      {"minutes", 60},
                                      {"hours", 3600},
                                      {"days", kDayS},
                                      {"weeks", 7 * kDayS}}) {
    if (unit.starts_with(text.substr(end))) return std::llround(*count) * seconds;
  }
  return std::nullopt;
}

/// 16:00, 4:00pm or teatime, as seconds since midnight.
std::optional<std::int64_t> seconds_into_day(const std::string& text) {
  const std::map<std::string, int> hours{
      {"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}};
  if (hours.contains(text)) return std::int64_t{3600} * hours.at(text);
  const bool is_pm = text.ends_with("pm");
  const bool has_half = is_pm || text.ends_with("am");
  const std::optional<StatedTime> time =
      parse_stated_time("1970-01-01T" + std::string(trim(text.substr(0, text.size() - (has_half ? 2 : 0)))));
  if (!time || time->utc_offset_s) return std::nullopt;
  return has_half ? time->clock_s % (kDayS / 2) + (is_pm ? kDayS / 2 : 0) : time->clock_s;
}

}  // namespace

std::int64_t sbatch_begin_s(std::string_view text, std::int64_t now_s) {
  const std::string word = lower(text);
  const std::int64_t today_s = now_s - now_s % kDayS;
  if (word == "today" || word == "tomorrow") return today_s + (word == "today" ? 0 : kDayS);
  if (const auto later_s = word.starts_with("now") ? seconds_after_now(std::string_view(word).substr(3)) : std::nullopt)
    return now_s + *later_s;
  if (const std::optional<std::int64_t> clock_s = seconds_into_day(word))
    return today_s + *clock_s + (today_s + *clock_s < now_s ? kDayS : 0);
  const std::optional<StatedTime> date =
      parse_stated_time(std::string(text) + (has_substring(text, ":") ? "" : "T00:00"));
  if (date && !date->utc_offset_s) return date->clock_s;
  throw ValueError(
      fmt::format("--begin: {} is not a time. Write 2025-03-14T08:00, 16:00, tomorrow or now+2hours.", quote(text)));
}

std::optional<StatedTime> parse_stated_time(std::string_view text) {
  std::string stated(trim(text));
  std::ranges::replace(stated, ' ', 'T');
  if (stated.ends_with('Z')) stated.replace(stated.size() - 1, 1, "+00:00");
  for (const char* format : {"%FT%T", "%FT%R", "%FT%T%Ez", "%FT%R%Ez", "%FT%T%z"}) {
    std::istringstream stream(stated);
    date::local_seconds time;
    std::chrono::minutes offset = std::chrono::minutes::min();
    date::from_stream(stream, format, time, static_cast<std::string*>(nullptr), &offset);
    if (stream.fail() || stream.peek() != std::char_traits<char>::eof()) continue;
    StatedTime result{time.time_since_epoch().count()};
    if (offset != std::chrono::minutes::min()) result.utc_offset_s = std::chrono::seconds(offset).count();
    return result;
  }
  return std::nullopt;
}

SnapshotMoment find_snapshot_moment(const QueueSnapshot& queue, const Trace& history, bool history_is_in_utc,
                                    const std::optional<std::string>& at) {
  const std::optional<StatedTime> stated = at ? parse_stated_time(*at) : std::nullopt;
  if (at && !stated) {
    throw InputError(fmt::format(
        "command line: --at: {} is not a time. Write the site's local time, such as 2025-03-14T08:00:00.", quote(*at)));
  }
  if (!stated && queue.latest_s == 0)
    throw InputError(fmt::format("{}:1: the queue is empty, so it does not show its time. Give --at.", queue.file));

  const bool needs_zone = !queue.has_local_times || history_is_in_utc || (stated && stated->utc_offset_s);
  const bool clocks_differ = queue.has_local_times == history_is_in_utc;
  const std::optional<std::int64_t> shared = clocks_differ ? offset_of_shared_jobs(queue, history) : std::nullopt;
  bool is_a_guess = false;
  std::int64_t zone = history_is_in_utc ? -shared.value_or(0) : shared.value_or(0);
  if (shared) zone += lead_of_changed_clock_s(history, queue.latest_s + *shared);
  if (needs_zone && !shared) zone = zone_without_shared_jobs(queue, stated, is_a_guess);

  const std::int64_t latest_local_s = queue.latest_s + (queue.has_local_times ? 0 : zone);
  SnapshotMoment moment{.local_s = latest_local_s};
  if (stated) moment.local_s = stated->clock_s + zone - stated->utc_offset_s.value_or(zone);
  if (queue.latest_s != 0 && (moment.local_s < latest_local_s - kSnapshotSlackS ||
                              moment.local_s > latest_local_s + (kDay * 365).ns / kSecond.ns)) {
    throw InputError(fmt::format(
        "command line: --at: {} cannot be the time of {}, whose last event is at {}{}. Give the time at which the file "
        "was saved, or leave --at out.",
        clock_text(moment.local_s), queue.file, clock_text(latest_local_s), needs_zone ? " " + zone_text(zone) : ""));
  }
  moment.queue_s = moment.local_s - (queue.has_local_times ? 0 : zone);
  moment.history_s = moment.local_s - (history_is_in_utc ? zone : 0);
  const Time reading = date_of_seconds(moment.history_s);
  moment.history_s += (steady_time(history.clock_changes, reading) - reading).ns / kSecond.ns;
  if (shared && !history_is_in_utc) moment.history_s = moment.queue_s + *shared;  // Also in the hour that repeats.
  if (needs_zone) moment.utc_offset_s = zone;
  if (is_a_guess) {
    moment.note = fmt::format(
        "the site's time zone is taken to be {}. If it is another, state it, as in --at 2025-03-14T08:00:00+01:00.",
        zone_text(zone));
  }
  return moment;
}

}  // namespace tenantsim
