#include "io/scenario/overrides.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "io/scenario/walk.hpp"
#include "io/scenario/yaml_reader.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

bool is_different_node(const NodeConfig& old, const NodeConfig& node) {
  const auto differs = [](const auto& one, const auto& other) {
    return lower(one.value_or("")) != lower(other.value_or(""));
  };
  return (old.model || old.gpu) &&
         (differs(old.model, node.model) || (node.gpu && differs(old.gpu, node.gpu)) || (!node.model && !node.gpu));
}

/// A section that is removed has its defaults again.
void apply_and_remove(LoadedScenario& loaded, const Override& change, Field& root) {
  const std::vector<std::string> removed = apply_override(change, root, loaded.origins);
  if (removed.empty()) return;
  Scenario rest;
  copy_field(root, *field_of(rest), removed);
  loaded.scenario = std::move(rest);
  for (const std::string& key : removed) loaded.origins.forget(key);
}

/// The note lists the keys that a replaced section loses, or those that a node keeps when only its model is set.
void apply_and_note(LoadedScenario& loaded, const Override& change, Field& root) {
  KeyLocations& origins = loaded.origins;
  const bool sets_model = change.key.starts_with("pools.") && change.key.ends_with(".node.model");
  const std::string section = sets_model ? change.key.substr(0, change.key.rfind('.')) : change.key;
  std::vector<std::string> keys = origins.matching(section + ".*");
  const bool was_described = sets_model && !origins.has(change.key);
  apply_and_remove(loaded, change, root);
  std::erase_if(keys, [&](const std::string& key) {
    const std::string outer = key.substr(0, key.rfind('.'));
    const bool may_be_replaced = outer.ends_with(".node") || outer.ends_with(".model") || outer.ends_with(".trace") ||
                                 outer.ends_with(".flows") || outer.ends_with(".plugin") || outer.starts_with("gpus.");
    return !was_described && (origins.has(key) || !origins.has(outer) || !may_be_replaced);
  });
  if (keys.empty() || (!was_described && change.value.find("null") != std::string::npos)) return;
  for (std::string& key : keys) key = printable(key.substr(section.size() + 1));
  loaded.notes.push_back(origins.locate(
      change.key, was_described ? fmt::format("the node keeps its stated {}. To replace it, set {} as a whole.",
                                              join(keys, ", "), printable(section))
                                : fmt::format("it replaces what was there, so its earlier {} {} left out.",
                                              join(keys, ", "), keys.size() > 1 ? "are" : "is")));
}

}  // namespace

bool sets_key(const Override& change, const std::string& key) {
  if (change.key == key || change.key.starts_with(key + '.')) return true;
  const std::string name = key.substr(key.rfind('.') + 1);
  const auto has = [&](std::string_view end) {
    return change.value.find(name + std::string(end)) != std::string::npos;
  };
  return key.starts_with(change.key + '.') && (has(":") || has("\":") || has("':"));
}

BasePools apply_overrides(LoadedScenario& loaded, Field& root) {
  Scenario& scenario = loaded.scenario;
  const std::vector<Named<PoolConfig>> stated = scenario.pools;
  const std::vector<Named<ItemConfig>> quotes = scenario.costing().items;
  BasePools base;
  base.remember(loaded, /*from_file=*/true);
  for (const Override& change : loaded.overrides) {
    apply_and_note(loaded, change, root);
    base.remember(loaded, /*from_file=*/false);
  }
  for (const Named<PoolConfig>& old : stated) {
    const auto quoted =
        std::ranges::find(quotes, lower(old.name) + "-node", [](const auto& item) { return lower(item.name); });
    if (quoted == quotes.end() || !scenario.costs) continue;
    const auto pool = std::ranges::find(scenario.pools, old.name, &Named<PoolConfig>::name);
    const std::string key = "costs.items." + quoted->name;
    if (!loaded.origins.has(key)) continue;
    if (pool == scenario.pools.end()) {
      apply_and_remove(loaded, {key, "null"}, root);
      continue;
    }
    if (!is_different_node(old.value.node, pool->value.node)) continue;
    // A catalog's node has a name of its own to be quoted by, so this quote is for whichever node the pool has.
    if (old.value.node.model) {
      loaded.notes.push_back(fmt::format(
          "{0} prices the node that replaces {1} too. If it is for that one alone, name it costs.items.{1}.",
          printable(key), printable(*old.value.node.model)));
      continue;
    }
    loaded.notes.push_back(fmt::format("the node of the pool {} is replaced, so what the file says in {} is left out.",
                                       quote(old.name), printable(key)));
    apply_and_remove(loaded, {key, "null"}, root);
    for (const Override& change : loaded.overrides) {
      if (sets_key(change, key)) apply_and_remove(loaded, change, root);
    }
  }
  return base;
}

}  // namespace tenantsim
