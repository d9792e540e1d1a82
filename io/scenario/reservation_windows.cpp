#include "io/scenario/reservation_windows.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "io/text/dates.hpp"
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

}  // namespace

std::vector<std::string> date_reservations(Scenario& scenario, std::optional<std::int64_t> origin_s) {
  const TraceConfig trace = scenario.workload.trace.value_or(TraceConfig{});
  std::vector<std::string> dropped;
  for (auto& [name, reservation] : scenario.reservations) {
    if (!reservation.date) continue;
    const std::optional<Time> date = parse_date(*reservation.date);
    if (!date) {
      throw SettingError("reservations." + name + ".date",
                         fmt::format("{} is not a date from 1970 to 2069. Write one such as 2026-03-01T08:00:00.",
                                     quote(*reservation.date)));
    }
    reservation.date.reset();
    Time start = *date - kSecond * origin_s.value_or(0) - trace.from.value_or(Time{});
    if (start > Time{} && trace.load_factor != 1) start = from_seconds(start.seconds() / trace.load_factor);
    if (!origin_s || !begin_at(reservation, start)) dropped.push_back(name);
  }
  std::erase_if(scenario.reservations, [&](const auto& entry) { return std::ranges::count(dropped, entry.name) > 0; });
  return note_on_reservations(
      dropped, origin_s ? "which ended before time 0"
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
