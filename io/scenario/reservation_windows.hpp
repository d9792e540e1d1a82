// Turns what a scenario says of a reservation's date and nodes into the start and the pool that the scheduler needs.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/scenario.hpp"

namespace tenantsim {

/// Replaces each reservation's `date` with a `start`. `origin_s` is the date of the trace's time 0, in seconds since
/// 1970. A reservation that is over by then, or that cannot be dated, is removed and gets a note. Throws SettingError.
std::vector<std::string> date_reservations(Scenario& scenario, std::optional<std::int64_t> origin_s);

/// Gives each reservation that lists `nodes` their pool. If they are in several pools, the reservation keeps those of
/// the first, and a new one called NAME@POOL gets those of each other. One without any node is removed and gets a note.
/// Throws SettingError.
std::vector<std::string> split_reservations(Scenario& scenario, const Layout& layout);

}  // namespace tenantsim
