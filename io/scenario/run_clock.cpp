#include "io/scenario/run_clock.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "io/text/dates.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

void replace_date(TimeOrDate& stated, const RunClock& clock, const std::string& key) {
  const Time date = parse_date_setting(std::exchange(stated.date, {}), key);
  if (!clock.zero) throw SettingError(key, "a date needs a trace that has dates. Write a time, such as 3d.");
  stated.time = clock.time_of(date);
}

}  // namespace

RunClock RunClock::of(const Trace* trace, const std::optional<TraceConfig>& config) {
  if (trace == nullptr || !trace->origin_s || !config) return {};
  return {kSecond * *trace->origin_s + config->zero(), config->load_factor, trace->clock_changes};
}

Time RunClock::time_of(Time date) const {
  const Time time = steady_time(changes, date) - zero.value();
  return time > Time{} && load_factor != 1 ? from_seconds(time.seconds() / load_factor) : time;
}

Time parse_date_setting(const std::string& date, const std::string& key) {
  if (const std::optional<Time> parsed = parse_date(date)) return *parsed;
  throw SettingError(
      key, fmt::format("{} is not a date from 1970 to 2069. Write one such as 2026-03-01T08:00:00.", quote(date)));
}

void date_trace_window(const Trace& trace, TraceConfig& config) {
  const RunClock clock = RunClock::of(&trace, TraceConfig{});
  for (const auto& [end, key] :
       {std::pair{&config.from, "workload.trace.from"}, {&config.until, "workload.trace.until"}}) {
    if (*end && !(*end)->date.empty()) replace_date(**end, clock, key);
  }
}

std::vector<FaultEvent> dated_fault_events(std::vector<FaultEvent> events, const RunClock& clock) {
  for (std::size_t i = 0; i < events.size(); ++i) {
    FaultEvent& event = events[i];
    if (event.at.date.empty()) continue;
    replace_date(event.at, clock, fmt::format("faults.events.{}.at", i));
    if (event.at.time >= Time{}) continue;
    const bool is_permanent = event.targets_links() || event.kind == "slow" || event.kind == "degrade";
    if (event.length ? event.at.time + *event.length <= Time{} : !is_permanent) continue;
    if (event.length) event.length = event.at.time + *event.length;
    event.at.time = {};
  }
  return events;
}

}  // namespace tenantsim
