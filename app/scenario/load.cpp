#include "app/scenario/load.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "app/scenario/side_files.hpp"
#include "app/scenario/walk.hpp"
#include "app/scenario/yaml_reader.hpp"
#include "app/scenario/yaml_writer.hpp"
#include "models/workload/machines.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// A load with nothing to apply to means one tenant with the built-in mix.
void add_implied_tenant(Scenario& scenario) {
  if (!scenario.workload.load || scenario.has_jobs()) return;
  if (scenario.tenants.empty()) scenario.tenants.push_back({std::string(kDefaultTenant), {}});
  for (auto& [name, tenant] : scenario.tenants) tenant.arrivals.emplace();
}

bool is_known_gpu(const std::string& name) { return std::ranges::count(catalog_names("gpus"), lower(name)) > 0; }

void liken_gpus_to_their_namesakes(Scenario& scenario) {
  for (auto& [name, gpu] : scenario.gpus) {
    if (!gpu.like && is_known_gpu(name)) gpu.like = name;
  }
}

/// Each GPU that a pool names and the catalog has gets an entry, which the catalog then fills in.
void add_pools_gpus(Scenario& scenario) {
  for (const auto& [pool_name, pool] : scenario.pools) {
    const std::string name = gpu_name(pool.node);
    if (is_known_gpu(name) && find_gpu(scenario.gpus, name) == nullptr) scenario.gpus.push_back({name, {.like = name}});
  }
}

/// That of GPUs, or all the others.
void fill_from_catalogs(Field& root, const Origins& origins, bool gpus) {
  walk_parameters(root, "", [&](const Parameter& parameter, const std::string& key) {
    if (parameter.catalog.empty() || (parameter.catalog == "gpus") != gpus) return;
    if (parameter.field->type() == Field::Type::kSection) {
      return fill_from_catalog(*parameter.field, parameter, key, origins);
    }
    for (const auto& [name, entry] : parameter.field->entries()) {
      fill_from_catalog(*entry, parameter, dotted(key, name), origins);
    }
  });
}

/// A mix's sizes are trimmed to the pool. Sizes that the user wrote stand as they are, with no cut to their runtimes.
void fit_mixes_to_pools(Scenario& scenario, const Origins& origins) {
  for (auto& [name, tenant] : scenario.tenants) {
    if (!tenant.arrivals) continue;
    Arrivals& arrivals = *tenant.arrivals;
    const std::string key = "tenants." + name + ".arrivals.";
    if (origins.has(key + "sizes")) {
      if (!origins.has(key + "max_runtime")) arrivals.max_runtime.reset();
      continue;
    }
    const auto pool = arrivals.pool.empty()
                          ? scenario.pools.begin()
                          : std::ranges::find(scenario.pools, arrivals.pool, &Named<PoolConfig>::name);
    if (!arrivals.max_gpus && pool != scenario.pools.end()) arrivals.max_gpus = pool->value.gpus();
  }
}

void note_idle_nics(LoadedScenario& loaded) {
  for (const auto& [name, pool] : loaded.scenario.pools) {
    const NodeConfig& node = pool.node;
    if (node.nic_count() <= node.gpus * node.nics_per_gpu() || !loaded.scenario.fabric.has_network()) continue;
    loaded.notes.push_back(loaded.origins.locate(
        fmt::format("pools.{}.node.nics", name),
        fmt::format("jobs use only {} of them, since each GPU sends through {}.",
                    node.gpus * node.nics_per_gpu() / node.planes, node.nics_per_gpu() / node.planes)));
  }
}

std::vector<UnusedSetting> find_unused(Field& root, const Origins& origins) {
  std::vector<UnusedSetting> found;
  walk_parameters(root, "", [&](const Parameter& parameter, const std::string& key) {
    for (const Unused& unused : parameter.unused) {
      const std::string pattern = dotted(key, unused.part);
      const std::vector<std::string> keys = origins.matching(pattern);
      const bool told = std::ranges::any_of(found, [&](const UnusedSetting& outer) {
        return pattern == outer.key || pattern.starts_with(outer.key + '.');
      });
      if (keys.empty() || told) continue;
      found.push_back({pattern, origins.locate(keys.front(), fmt::format("has no effect, since {}.", unused.because))});
    }
  });
  return found;
}

}  // namespace

LoadedScenario load_scenario(const TextFile& file, const Overrides& overrides, SideFiles side_files) {
  LoadedScenario loaded{
      .origins = Origins(file.name), .source = file, .overrides = overrides, .side_files = side_files};
  const Field::Pointer root = field_of(loaded.scenario);
  read_yaml(file.text, file.name, *root, loaded.origins);
  for (const Override& change : overrides) apply_override(change, *root, loaded.origins);
  add_implied_tenant(loaded.scenario);
  liken_gpus_to_their_namesakes(loaded.scenario);

  walk_parameters(*root, "", [&](const Parameter& parameter, const std::string& key) {
    if (!parameter.is_required || loaded.origins.has(key)) return;
    throw InputError(loaded.origins.locate(key, fmt::format("it is missing. Add it: {}.", parameter.help)));
  });
  fill_from_catalogs(*root, loaded.origins, /*gpus=*/false);
  for (auto& [name, pool] : loaded.scenario.pools) pool.node.planes = loaded.scenario.topology.planes;
  add_pools_gpus(loaded.scenario);  // Those of the catalog's nodes are named only now.
  if (side_files == SideFiles::kRead) read_side_files(loaded);
  fill_from_catalogs(*root, loaded.origins, /*gpus=*/true);
  inherit_pcie_rates(loaded.scenario.pools, loaded.scenario.gpus);
  fit_mixes_to_pools(loaded.scenario, loaded.origins);
  note_idle_nics(loaded);
  loaded.unused = find_unused(*root, loaded.origins);
  loaded.resolved = write_yaml(*root);
  return loaded;
}

LoadedScenario LoadedScenario::with(const Overrides& more) const {
  Overrides all = overrides;
  all.insert(all.end(), more.begin(), more.end());
  return load_scenario(source, all, side_files);
}

Override parse_override(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || trim(text.substr(0, equals)).empty()) {
    throw InputError(
        fmt::format("command line: {} is not KEY=VALUE. Write, for example, fabric.kind=roce.", quote(text)));
  }
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

}  // namespace tenantsim
