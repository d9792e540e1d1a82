#pragma once

#include "engine/scenario.hpp"

namespace tenantsim {

/// In the lists of nodes of faults, reservations and `drain`, replaces the name of a switch of the topology's file with
/// a host list of the nodes below it. A pool of the same name goes first.
void expand_switch_names(Scenario& scenario);

}  // namespace tenantsim
