#pragma once

#include <string>

#include "io/scenario/base_pools.hpp"
#include "io/scenario/load.hpp"

namespace tenantsim {

/// Whether the override sets this dotted key or one inside it, by its own key or in the YAML of its value.
bool sets_key(const Override& change, const std::string& key);

/// Applies the scenario's overrides in order, and adds a note where one replaces a section and so drops keys of the
/// file. If an override replaces a pool's node or removes the pool, the file's price for that node is dropped too.
/// `root` is the field of `loaded.scenario`. Throws InputError.
BasePools apply_overrides(LoadedScenario& loaded, Field& root);

}  // namespace tenantsim
