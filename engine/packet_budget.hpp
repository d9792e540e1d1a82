#pragma once

#include <span>

#include "engine/inputs.hpp"

namespace tenantsim {

/// Refuses a run at packet fidelity that would play more than fabric.packets.limit. Throws SettingError.
void check_packet_budget(const Inputs& inputs, const JobList& jobs, std::span<const ListedFlow> flows);

}  // namespace tenantsim
