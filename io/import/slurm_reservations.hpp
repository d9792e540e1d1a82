#pragma once

#include "io/import/hardware.hpp"

namespace tenantsim {

/// Reads a record of `scontrol show reservation`, and lists what is lost of it. Throws ValueError.
void take_reservation(SlurmLine& record, Site& site, std::set<std::string>& lost);

/// Adds the keys of one entry of `reservations`. `nodes` are as the scenario names them.
void add_reservation_settings(const SiteReservation& reservation, const Site& site,
                              const std::vector<std::string>& nodes, std::vector<ImportedSetting>& settings);

/// The scenario's `reservations`: those that have GPU nodes. Adds to the site's notes.
std::vector<ImportedSetting> reservation_settings(Site& site, const SiteHardware& hardware);

}  // namespace tenantsim
