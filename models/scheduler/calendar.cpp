#include "models/scheduler/calendar.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "models/scheduler/parts.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {

void ReservationConfig::declare(Parameters& p) {
  p.add("tenant", tenant, "who it is for").required();
  p.add("gpus", gpus, "its size, which is rounded up to whole nodes").between(1, kMaxDevices).required();
  p.add("pool", pool, "where it is; by default the first pool");
  p.add("start", start, "when it begins; with asked_at, at the earliest");
  p.add("length", length, "how long it lasts").at_least(kSecond).required();
  p.add("asked_at", asked_at, "makes it a request at this time of the run, for the first free window");
  p.add("latest_start", latest_start, "a request with no window by then is refused")
      .unused_when(!asked_at, "there is no asked_at");
  p.add("provisioning", provisioning, "time at its start that is paid for and cannot be used");
  p.add("acceptance_test", acceptance_test, "more such time, after the provisioning");
  p.add("policy", policy, "the policy for its own jobs; by default the cluster's").one_registered<Policy>();
}

Calendar::Calendar(std::span<const Named<ReservationConfig>> configs, const Layout& layout,
                   std::span<const FreeNodes> vacant)
    : layout_(layout), vacant_(vacant) {
  for (const auto& [name, config] : configs) {
    try {
      bookings.push_back({name, config, layout.pool_or_first(config.pool)});
    } catch (const ValueError& error) {
      throw SettingError("reservations." + name + ".pool", error.what());
    }
    if (config.provisioning + config.acceptance_test >= config.length) {
      throw SettingError("reservations." + name + ".length", "provisioning and testing take all of it. Lengthen it.");
    }
  }
  std::vector<Booking*> fixed;
  for (Booking& booking : bookings) {
    if (!booking.config.asked_at) fixed.push_back(&booking);
  }
  // In order of start, any nodes that are free are as good as any others.
  std::ranges::stable_sort(fixed, {}, [](const Booking* booking) { return booking->config.start; });
  for (Booking* booking : fixed) {
    const Time start = booking->config.start;
    if (book(*booking, start, {})) continue;
    std::vector<std::string> others;
    for (const Booking& other : bookings) {
      if (other.pool == booking->pool && other.overlaps(start, start + booking->config.length))
        others.push_back(quote(other.name));
    }
    throw SettingError("reservations." + booking->name,
                       fmt::format("the pool has no {} for it{}. Move it, or make it smaller.",
                                   counted(booking->node_count(layout[booking->pool]), "free node"),
                                   others.empty() ? "" : " beside " + join(others, " and ")));
  }
}

bool Calendar::book(Booking& booking, Time start, std::span<const Time> busy_until) {
  const Pool& pool = layout_[booking.pool];
  const Time end = std::min(kNever, start + booking.config.length);
  std::set<NodeId> taken;
  for (const Booking& other : bookings) {
    if (other.overlaps(start, end)) taken.insert(other.nodes.begin(), other.nodes.end());
  }
  std::vector<NodeId> nodes;
  vacant_[booking.pool.index()].each_with(pool.node.gpus, [&](NodeId node) {
    if (!taken.contains(node) && (busy_until.empty() || busy_until[node.index()] <= start)) nodes.push_back(node);
    return true;
  });
  if (std::ssize(nodes) < booking.node_count(pool)) return false;
  booking.nodes.assign(nodes.end() - booking.node_count(pool), nodes.end());
  booking.start = start;
  booking.end = end;
  return true;
}

void Calendar::grant_first_window(Booking& booking, Time earliest, std::span<const Time> busy_until) {
  std::set<Time> starts(busy_until.begin(), busy_until.end());
  for (const Booking& other : bookings) starts.insert(other.end);
  starts.insert(earliest);
  const Time latest = booking.config.latest_start.value_or(kNever - Duration{1});
  for (auto start = starts.find(earliest); start != starts.end() && *start <= latest; ++start) {
    if (book(booking, *start, busy_until)) return;
  }
  booking.refusal =
      booking.config.latest_start ? "no window is free by its latest start" : "it is larger than the pool";
}

}  // namespace tenantsim
