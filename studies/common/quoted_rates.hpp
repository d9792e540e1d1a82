#pragma once

#include <map>
#include <set>
#include <string>

#include "io/scenario/prepared_scenario.hpp"

namespace tenantsim {

/// A quote without a `rate` is the price of an item of whatever rate a design uses. One such quote would give a design
/// its 800G optics at the price of another's 400G optics.
class QuotedRates {
 public:
  /// Throws InputError if the design shares a quote for a NIC, an optic or a cable with an earlier one, at other rates.
  /// `set` is what makes it differ from the others.
  void add(const PreparedScenario& design, const Overrides& set);

 private:
  std::map<std::string, std::set<Rate>> first_rates_;
};

}  // namespace tenantsim
