#pragma once

#include <string>
#include <vector>

#include "io/scenario/unused.hpp"
#include "models/cost/bill.hpp"

namespace tenantsim {

struct Pricing {
  Bill bill;
  std::vector<std::string> notes;  ///< What the bill leaves out, and what does not fit the racks.
};

/// Whether the scenario adds nodes to a site that exists, or changes its network.
bool changes_a_site(const Scenario& scenario);

/// The bill of the site without those changes. Throws SettingError.
Bill existing_bill(const Scenario& scenario);

/// Prices the hardware. If `topology` is null, it builds the scenario's own where possible. Notes as unused the prices
/// of items that the design does not have. Throws SettingError for an item that is unknown, or a sum that is outdated.
Pricing price(const ScenarioSource& source, const Scenario& scenario, const Layout& layout, const Topology* topology,
              const UnusedNotes& unused);

}  // namespace tenantsim
