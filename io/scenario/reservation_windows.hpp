// Turns what a scenario says of a reservation's date and nodes into the start and the pool that the scheduler needs.

#pragma once

#include <string>
#include <vector>

#include "engine/scenario.hpp"
#include "io/scenario/run_clock.hpp"

namespace tenantsim {

/// Gives each reservation that has a `date` its `start`. One that repeats gets further windows, up to the first that
/// begins after `until`. One that is over by time 0, or that cannot be dated, is removed and gets a note. Throws
/// SettingError.
std::vector<std::string> date_reservations(Scenario& scenario, const RunClock& clock, Time until);

/// The name that a window or a part of a reservation has in the scenario's file.
inline std::string stated_reservation_name(const std::string& name) { return name.substr(0, name.find_first_of("#@")); }

/// Gives each reservation that lists `nodes` their pool. If they are in several pools, the reservation keeps those of
/// the first, and a new one called NAME@POOL gets those of each other. One without any node is removed and gets a note.
/// Throws SettingError.
std::vector<std::string> split_reservations(Scenario& scenario, const Layout& layout);

}  // namespace tenantsim
