#include "io/scenario/reservation_windows.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "models/cluster/node_names.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::vector<std::string> note_on_reservations(const std::vector<std::string>& names, std::string_view why) {
  if (names.empty()) return {};
  return {fmt::format("left out: the {} {}, {}.", names.size() == 1 ? "reservation" : "reservations",
                      printable(join(names, ", ")), why)};
}

/// Cuts off what lies before time 0. Returns whether a part in which jobs can run is left.
bool begin_at(ReservationConfig& reservation, Time start) {
  Duration past = std::max(Duration{}, Time{} - start);
  reservation.start = std::max(start, Time{});
  reservation.length = reservation.length - past;
  for (Duration* setup : {&reservation.provisioning, &reservation.acceptance_test}) {
    const Duration done = std::min(past, *setup);
    *setup = *setup - done;
    past = past - done;
  }
  return reservation.length > Duration{};
}

Time next_window_date(Time date, const std::string& repeat) {
  if (repeat == "hourly") return date + kHour;
  if (repeat == "weekly") return date + kDay * 7;
  const auto is_weekend = [](Time day) { return (day.ns / kDay.ns + 3) % 7 >= 5; };  // 1970 began on a Thursday.
  date += kDay;
  while (repeat != "daily" && is_weekend(date) != (repeat == "weekend")) date += kDay;
  return date;
}

/// Those that are not over by time 0.
std::vector<ReservationConfig> dated_windows(const ReservationConfig& stated, const std::string& key,
                                             const RunClock& clock, Time until) {
  constexpr std::size_t kMostWindows = 10'000;
  std::vector<ReservationConfig> windows;
  for (Time date = parse_date_setting(stated.date.value(), key + ".date"); clock.zero && date < kNever;) {
    const Time start = clock.time_of(date);
    if (ReservationConfig window = stated; begin_at(window, start)) windows.push_back(std::move(window));
    if (!stated.repeat || start > until) break;
    if (windows.size() == kMostWindows) {
      throw SettingError(key + ".repeat",
                         fmt::format("it gives over {} windows. Shorten the run.", with_commas(kMostWindows)));
    }
    date = next_window_date(date, *stated.repeat);
  }
  return windows;
}

}  // namespace

std::vector<std::string> date_reservations(Scenario& scenario, const RunClock& clock, Time until) {
  std::vector<Named<ReservationConfig>> all;
  std::vector<std::string> dropped;
  for (const auto& [name, reservation] : scenario.reservations) {
    const std::vector<ReservationConfig> windows =
        reservation.date ? dated_windows(reservation, "reservations." + name, clock, until) : std::vector{reservation};
    if (windows.empty()) dropped.push_back(name);
    for (std::size_t i = 0; i < windows.size(); ++i)
      all.push_back({i == 0 ? name : fmt::format("{}#{}", name, i + 1), windows[i]});
  }
  scenario.reservations = std::move(all);
  return note_on_reservations(
      dropped, clock.zero ? "which ended before time 0"
                          : "since a `date` needs a trace with dates. For other jobs, give a `start` in its place");
}

std::vector<std::string> split_reservations(Scenario& scenario, const Layout& layout) {
  if (std::ranges::all_of(scenario.reservations, [](const auto& entry) { return entry.value.nodes.empty(); }))
    return {};
  const NodeNames names(layout);
  std::vector<Named<ReservationConfig>> parts;
  std::vector<std::string> dropped;
  for (const auto& [name, reservation] : scenario.reservations) {
    if (reservation.nodes.empty()) {
      parts.push_back({name, reservation});
      continue;
    }
    std::map<PoolId, int> counts;
    for (const NodeId node : names.resolve(reservation.nodes, "reservations." + name + ".nodes"))
      ++counts[layout.pool_of(node)];
    if (counts.empty()) dropped.push_back(name);
    for (const auto& [id, count] : counts) {
      const Pool& pool = layout[id];
      parts.push_back({id == counts.begin()->first ? name : fmt::format("{}@{}", name, pool.name), reservation});
      parts.back().value.pool = pool.name;
      parts.back().value.gpus = count * pool.node.gpus;
    }
  }
  scenario.reservations = std::move(parts);
  return note_on_reservations(dropped, "whose nodes the pools are too small to have");
}

}  // namespace tenantsim
