#pragma once

#include <string>
#include <vector>

#include "metrics/summary.hpp"

namespace tenantsim {

/// The caveat that this share of the equipment's cost comes from the catalog's prices and not from quotes.
std::string assumed_prices(double share, const std::string& design = {});

/// A note if most of the switches' ports are empty, and otherwise "".
std::string empty_ports_note(const Bill& bill, const TopologyConfig& topology);

/// A warning for each quote for a node that is so high that it is probably for a whole rack or order.
std::vector<std::string> quote_warnings(const Bill& bill);

std::vector<std::string> cost_assumptions(const CostsConfig& config);

}  // namespace tenantsim
