#include "io/scenario/load.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "io/scenario/base_rules.hpp"
#include "io/scenario/overrides.hpp"
#include "io/scenario/parsed_scenario.hpp"
#include "io/scenario/side_files.hpp"
#include "io/scenario/switch_catalog.hpp"
#include "io/scenario/switch_names.hpp"
#include "io/scenario/tenant_defaults.hpp"
#include "io/scenario/unused.hpp"
#include "io/scenario/walk.hpp"
#include "io/scenario/yaml_reader.hpp"
#include "io/scenario/yaml_writer.hpp"
#include "io/text/unicode.hpp"
#include "models/workload/machines.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

bool is_known_gpu(const std::string& name) { return std::ranges::count(catalog_names("gpus"), lower(name)) > 0; }

void default_gpus_to_catalog_entries(Scenario& scenario) {
  for (auto& [name, gpu] : scenario.gpus) {
    if (!gpu.like && is_known_gpu(name)) gpu.like = name;
  }
}

/// Adds an entry to `gpus` for each catalog GPU that a pool uses, so that the catalog fills it in.
void add_pools_gpus(Scenario& scenario) {
  for (const auto& [pool_name, pool] : scenario.pools) {
    for (const std::string& name : {gpu_name(pool.node), gpu_name(pool.reference())}) {
      if (is_known_gpu(name) && find_gpu(scenario.gpus, name) == nullptr)
        scenario.gpus.push_back({name, {.like = name}});
    }
  }
}

void fill_parameter(const Parameter& parameter, const std::string& key, const KeyLocations& origins) {
  if (parameter.field->type() == Field::Type::kSection)
    return fill_from_catalog(*parameter.field, parameter, key, origins);
  for (const auto& [name, entry] : parameter.field->entries())
    fill_from_catalog(*entry, parameter, dotted(key, name), origins);
}

void fill_all_but_gpus(Field& root, const KeyLocations& origins) {
  walk_parameters(root, "", [&](const Parameter& parameter, const std::string& key) {
    if (!parameter.catalog.empty() && parameter.catalog != "gpus") fill_parameter(parameter, key, origins);
  });
}

/// A catalog's node that is given another of the catalog's GPUs is another product. It keeps its shape, but has the new
/// GPU's price and links.
void rebuild_nodes_around_their_gpus(Scenario& scenario, const KeyLocations& origins) {
  static const std::vector<Named<NodeConfig>> catalog = [] {
    std::vector<Named<NodeConfig>> read;
    read_catalog("nodes", *field_of(read));
    return read;
  }();
  // Returns whether the node still has the catalog's link rate.
  const auto rebuild = [&](NodeConfig& node) {
    const auto model = std::ranges::find(catalog, lower(node.model.value_or("")), &Named<NodeConfig>::name);
    const std::string gpu = lower(gpu_name(node));
    if (model == catalog.end() || model->value.gpu == gpu || !is_known_gpu(gpu)) return false;
    node.model.reset();
    return node.gpu_link_rate && node.gpu_link_rate == model->value.gpu_link_rate;
  };
  for (auto& [name, pool] : scenario.pools) {
    const bool keeps_rate = origins.has("pools." + name + ".node.gpu_link_rate") ||
                            origins.has("pools." + name + ".reference_node.gpu_link_rate");
    for (NodeConfig* node : {&pool.node, pool.reference_node ? &*pool.reference_node : &pool.node}) {
      if (rebuild(*node) && !keeps_rate)
        node->gpu_link_rate = find_gpu(scenario.gpus, gpu_name(*node))->value.link_rate;
    }
  }
}

/// A built-in mix draws no job larger than its pool. Sizes that the user listed are kept as they are, and the mix's
/// max_runtime does not apply to them.
void fit_mixes_to_pools(Scenario& scenario, const KeyLocations& origins) {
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

void note_nic_limits(LoadedScenario& loaded) {
  for (const auto& [name, pool] : loaded.scenario.pools) {
    const NodeConfig& node = pool.node;
    if (node.gpu && find_gpu(loaded.scenario.gpus, *node.gpu) != nullptr && loaded.scenario.fabric.has_network() &&
        node.nic_rate.bytes_per_s * node.cards() > node.gpu_pcie_rate.bytes_per_s * node.gpus) {
      loaded.notes.push_back(loaded.origins.locate(
          fmt::format("pools.{}.node.nic_rate", name),
          node.pcie_limits_nics
              ? fmt::format(
                    "the PCIe of a real {} carries only {:.0f} Gb/s, so its jobs gain nothing from faster NICs.",
                    printable(*node.gpu), node.gpu_pcie_rate.gbps())
              : fmt::format("the GPU {} is taken to fill its NICs. Give it a pcie_rate if that is slower.",
                            printable(*node.gpu))));
    }
    if (node.nic_count() <= node.gpus * node.nics_per_gpu() || !loaded.scenario.fabric.has_network()) continue;
    loaded.notes.push_back(loaded.origins.locate(
        fmt::format("pools.{}.node.nics", name),
        fmt::format("jobs use only {} of them, since each GPU sends through {}.",
                    node.gpus * node.nics_per_gpu() / node.planes, node.nics_per_gpu() / node.planes)));
  }
}

/// A file with Slurm's settings describes a real site, whose network is in the runtimes of its jobs.
bool describes_site_with_network(const Scenario& scenario) {
  return scenario.scheduler.slurm && !scenario.pools.empty() && scenario.fabric.has_network();
}

void take_trace_as_recorded_on_file(LoadedScenario& loaded) {
  std::optional<TraceConfig>& trace = loaded.scenario.workload.trace;
  std::error_code unknown;
  if (trace && !trace->recorded_on && loaded.scenario.fabric.has_network() &&
      std::filesystem::is_regular_file(loaded.source.name, unknown))
    trace->recorded_on = FileName{loaded.source.name};
}

LoadedScenario resolve_scenario(ScenarioSource source) {
  LoadedScenario loaded{std::move(source)};
  const SideFiles side_files = loaded.side_files;
  const Field::Pointer root = field_of(loaded.scenario);
  // Each variant of a comparison drops the list of variants, and reading it for each would take quadratic time.
  const bool drops_variants = std::ranges::any_of(
      loaded.overrides, [](const Override& change) { return change.key == "variants" && change.value == "null"; });
  read_yaml(loaded.parsed->yaml, loaded.source.name, *root, loaded.origins,
            /*is_stored=*/side_files == SideFiles::kAlreadyIn, drops_variants ? "variants" : "");
  const BaseRules base_rules(loaded.scenario);
  const bool is_site = side_files == SideFiles::kRead && describes_site_with_network(loaded.scenario);
  const BasePools base_pools = apply_overrides(loaded, *root);
  if (is_site) take_trace_as_recorded_on_file(loaded);
  base_rules.enforce_changed_access(loaded.scenario);
  base_rules.enforce_lowered_limits(loaded.scenario);
  base_rules.follow_changed_floors(loaded.scenario, loaded.overrides);
  add_implied_arrivals(loaded.scenario);
  default_gpus_to_catalog_entries(loaded.scenario);

  walk_parameters(*root, "", [&](const Parameter& parameter, const std::string& key) {
    if (!parameter.is_required || loaded.origins.has(key)) return;
    throw InputError(loaded.origins.locate(key, fmt::format("it is missing. Add it: {}.", parameter.help)));
  });
  fill_all_but_gpus(*root, loaded.origins);
  base_pools.keep_reference_nodes(loaded);
  for (auto& [name, pool] : loaded.scenario.pools) pool.node.planes = loaded.scenario.topology.planes;
  add_pools_gpus(loaded.scenario);  // After the nodes are filled in, since a catalog's node names its GPU.
  if (side_files == SideFiles::kRead) read_side_files(loaded);
  base_pools.keep_existing_nodes(loaded.scenario);
  expand_switch_names(loaded.scenario);
  with_key_locations(loaded.origins,
                     [&] { choose_switches(loaded.scenario.topology, loaded.scenario.fabric, loaded.scenario.pools); });
  fill_parameter(*Parameters(*root).find("gpus"), "gpus", loaded.origins);
  if (side_files == SideFiles::kRead) rebuild_nodes_around_their_gpus(loaded.scenario, loaded.origins);
  inherit_gpu_links(loaded.scenario.pools, loaded.scenario.gpus);
  fit_mixes_to_pools(loaded.scenario, loaded.origins);
  note_nic_limits(loaded);
  note_declared_unused(loaded);
  if (side_files == SideFiles::kRead && has_queue_calibration(loaded))  // Unlike a GPU's constants, it needs no model.
    std::erase_if(loaded.unused, [](const UnusedSetting& unused) { return unused.key == "calibration"; });
  if (side_files == SideFiles::kRead)  // In a stored scenario, the tenants have inherited already.
    with_key_locations(loaded.origins, [&] { pass_settings_down(loaded.scenario, loaded.origins); });
  loaded.resolved = write_yaml(*root);
  return loaded;
}

}  // namespace

LoadedScenario load_scenario(const TextFile& file, const Overrides& overrides, SideFiles side_files) {
  return resolve_scenario({.origins = KeyLocations(file.name),
                           .source = file,
                           .overrides = overrides,
                           .side_files = side_files,
                           .parsed = std::make_shared<ParsedScenario>(parse_yaml(file.text, file.name))});
}

LoadedScenario ScenarioSource::with_only(const Overrides& all) const {
  return resolve_scenario({.origins = KeyLocations(source.name),
                           .source = source,
                           .overrides = all,
                           .side_files = side_files,
                           .parsed = parsed});
}

LoadedScenario ScenarioSource::with(const Overrides& more) const {
  Overrides all = overrides;
  all.insert(all.end(), more.begin(), more.end());
  return with_only(all);
}

Override parse_override(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || trim(text.substr(0, equals)).empty()) {
    throw InputError(
        fmt::format("command line: {} is not KEY=VALUE. Write, for example, fabric.kind=roce.", quote(text)));
  }
  return {composed_name(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

}  // namespace tenantsim
