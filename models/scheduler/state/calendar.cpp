#include "models/scheduler/state/calendar.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "models/cluster/node_names.hpp"
#include "sim/error.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Replaces these sorted nodes with as many of `open`, in as few NVLink racks as a job of their size would want.
void move_into_racks(const FreeNodes& open, std::vector<NodeId>& nodes) {
  std::vector<NodeShare> shares;
  shares.reserve(nodes.size());
  for (const NodeId node : nodes) shares.push_back({node, open.gpus_per_node()});
  const RackRequest request{static_cast<int>(nodes.size()) * open.gpus_per_node(), {.even = true}};
  std::ranges::transform(place_in_racks(open, request, 1, shares), nodes.begin(), &NodeShare::node);
}

/// The nodes that the reservation lists in its pool, without hot spares and others on which no job could run. The
/// scenario's loader gives each pool a reservation of its own.
std::vector<NodeId> listed_nodes(const Reservation& reservation, const Layout& layout, const FreeNodes& capacity) {
  std::vector<NodeId> nodes =
      NodeNames(layout).resolve(reservation.config.nodes, "reservations." + reservation.name + ".nodes");
  std::erase_if(nodes,
                [&](NodeId node) { return !layout[reservation.pool].contains(node) || capacity.free_gpus(node) == 0; });
  return nodes;
}

}  // namespace

Calendar::Calendar(const SchedulerSetup& setup, std::span<const FreeNodes> capacity)
    : layout_(setup.layout), capacity_(capacity), begun_(setup.reservations.size()) {
  for (const auto& [name, config] : setup.reservations) {
    try {
      reservations_.push_back({.name = name,
                               .config = config,
                               .pool = layout_.pool_or_first(config.pool),
                               .tenant = setup.tenant_named(config.tenant)});
    } catch (const ValueError& error) {
      throw SettingError("reservations." + name + ".pool", error.what());
    }
    if (Reservation& added = reservations_.back(); !config.nodes.empty()) {
      const std::size_t nodes = listed_nodes(added, layout_, capacity_[added.pool.index()]).size();
      added.config.gpus = static_cast<int>(nodes) * layout_[added.pool].node.gpus;
      if (nodes == 0)
        throw SettingError("reservations." + name + ".nodes",
                           "they are all hot spares or full of services. List others.");
    }
    if (config.provisioning + config.acceptance_test >= config.length) {
      throw SettingError("reservations." + name + ".length",
                         "provisioning and acceptance_test take all of it, so no job could run. Lengthen it.");
    }
  }
  std::vector<Reservation*> fixed;
  for (Reservation& reservation : reservations_) {
    if (!reservation.config.asked_at) fixed.push_back(&reservation);
  }
  // When reservations are booked in order of their starts, no choice of nodes can block a later one that would fit.
  // Those that list their nodes have no choice, and go first.
  stable_sort_indirect(fixed, {}, [](const Reservation* reservation) {
    return std::pair(reservation->config.nodes.empty(), reservation->config.start);
  });
  for (Reservation* reservation : fixed) {
    const Time start = reservation->config.start;
    if (book(*reservation, start, {})) continue;
    std::vector<std::string> others;
    for (const Reservation& other : reservations_) {
      if (other.pool == reservation->pool && other.overlaps(start, start + reservation->config.length))
        others.push_back(quote(other.name));
    }
    throw SettingError("reservations." + reservation->name,
                       fmt::format("the pool does not have {} for it{}. Move it to another time, or make it smaller.",
                                   counted(reservation->node_count(layout_[reservation->pool]), "free node"),
                                   others.empty() ? "" : " beside " + join(others, " and ")));
  }
}

Time Calendar::next_window_end(Time time) const {
  Time next = granted_.next_end(time);
  for (const Maintenance& window : maintenance_) {
    if (window.until > time) next = std::min(next, window.until);
  }
  return next;
}

std::optional<WaitCause> Calendar::cause_of_window(PoolId pool, Time from, Time until) const {
  std::optional<WaitCause> cause;
  each_window(from, until, [&](const BarredWindow& window) {
    if (cause == WaitCause::kOutage) return;
    if (std::ranges::none_of(window.nodes, [&](NodeId node) { return layout_[pool].contains(node); })) return;
    cause = window.reservation == nullptr ? WaitCause::kOutage : WaitCause::kReservation;
  });
  return cause;
}

bool Calendar::book(Reservation& reservation, Time start, std::span<const Time> busy_until) {
  const Pool& pool = layout_[reservation.pool];
  const Time end = std::min(kNever, start + reservation.config.length);
  std::set<NodeId> taken;
  granted_.each_overlapping(start, end,
                            [&](const Reservation& other) { taken.insert(other.nodes.begin(), other.nodes.end()); });
  const auto is_free = [&](NodeId node) {
    return !taken.contains(node) && (busy_until.empty() || busy_until[node.index()] <= start);
  };
  const bool lists_nodes = !reservation.config.nodes.empty();
  std::vector<NodeId> nodes;
  if (lists_nodes) {
    nodes = listed_nodes(reservation, layout_, capacity_[reservation.pool.index()]);
    if (nodes.empty() || (reservation.config.asked_at && !std::ranges::all_of(nodes, is_free))) return false;
  } else {
    capacity_[reservation.pool.index()].each_with(pool.node.gpus, [&](NodeId node) {
      if (is_free(node)) nodes.push_back(node);
      return true;
    });
  }
  if (std::ssize(nodes) < reservation.node_count(pool)) return false;
  reservation.nodes.assign(nodes.end() - reservation.node_count(pool), nodes.end());
  if (pool.node.has_racks() && !lists_nodes) {
    const FreeNodes open =
        capacity_[reservation.pool.index()].only([&](NodeId node) { return std::ranges::binary_search(nodes, node); });
    move_into_racks(open, reservation.nodes);
  }
  reservation.start = start;
  reservation.end = end;
  granted_.add(reservation);
  return true;
}

void Calendar::grant_first_window(const Reservation& request, Time earliest, std::span<const Time> busy_until) {
  const std::set<Time> job_ends(busy_until.begin(), busy_until.end());
  const Time latest = std::min(request.config.latest_start.value_or(kNever), kNever - Duration{1});
  for (Time start = earliest; start <= latest;) {
    if (book(own(request), start, busy_until)) return;
    const auto job_end = job_ends.upper_bound(start);
    start = std::min(granted_.next_end(start), job_end == job_ends.end() ? kNever : *job_end);
  }
  refuse(request, request.config.latest_start ? "no window is free by its latest start" : "it is larger than the pool");
}

bool Calendar::begin(const Reservation& reservation) {
  if (begun_[index_of(reservation)]) return false;
  begun_[index_of(reservation)] = true;
  return true;
}

void Calendar::replace_node(NodeId broken, NodeId spare) {
  for (Reservation& reservation : reservations_) {
    std::ranges::replace(reservation.nodes, broken, spare);
    std::ranges::sort(reservation.nodes);
  }
}

PreemptionClaim Calendar::take_claim(std::size_t index) {
  PreemptionClaim claim = std::move(claims_[index]);
  claims_.erase(claims_.begin() + static_cast<std::ptrdiff_t>(index));
  return claim;
}

}  // namespace tenantsim
