// Reservations that list their nodes may overlap, as Slurm's do with the flag MAINT or OVERLAP. The one that begins
// later then has the nodes that they share, for as long as it lasts.

#pragma once

#include <algorithm>
#include <span>

#include "models/scheduler/reservation.hpp"

namespace tenantsim {

/// Whether the window of `other` is open to the jobs of `own`, which may be null. Both are in one list, whose order
/// breaks a tie.
inline bool is_open_to_jobs_of(const Reservation& other, const Reservation* own) {
  if (own == nullptr || own->config.nodes.empty()) return own == &other;
  return own->start > other.start || (own->start == other.start && own >= &other);
}

/// Whether another of the `current` reservations has taken this node from `own`.
inline bool is_taken_from(const Reservation& own, NodeId node, std::span<const Reservation* const> current) {
  return !own.config.nodes.empty() && std::ranges::any_of(current, [&](const Reservation* other) {
    return !is_open_to_jobs_of(*other, &own) && std::ranges::binary_search(other->nodes, node);
  });
}

}  // namespace tenantsim
