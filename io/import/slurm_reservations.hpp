#pragma once

#include "io/import/hardware.hpp"

namespace tenantsim {

/// Reads a record of `scontrol show reservation`, and lists what is lost of it. Throws ValueError.
void take_reservation(SlurmLine& record, Site& site, std::set<std::string>& lost);

/// The scenario's `reservations`: those that have GPU nodes. Adds to the site's notes.
std::vector<ImportedSetting> reservation_settings(Site& site, const SiteHardware& hardware);

}  // namespace tenantsim
