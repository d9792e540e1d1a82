#include "io/scenario/pricing.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "io/scenario/quoted_sums.hpp"
#include "io/scenario/switch_catalog.hpp"
#include "io/scenario/unused.hpp"
#include "io/scenario/yaml_reader.hpp"
#include "sim/error.hpp"
#include "sim/spelling.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

const std::vector<Named<ItemConfig>>& price_catalog() {
  static const std::vector<Named<ItemConfig>> items = [] {
    std::vector<Named<ItemConfig>> read;
    read_catalog("prices", *field_of(read));
    return read;
  }();
  return items;
}

/// The nearest of all known names if it is a likely typo, and otherwise the few that this design has.
std::string advice_on_item(const std::string& name, const std::vector<std::string>& known, const Bill& bill) {
  if (const std::optional<std::string> advice = did_you_mean(name, known)) return *advice;
  std::vector<std::string> own;
  for (const BillLine& line : bill.lines) {
    if (line.each.name != "building" && std::ranges::count(own, line.each.name) == 0) own.push_back(line.each.name);
  }
  return fmt::format("This design has {}. {} Give prices after any discount.", join(own, ", "), advice_on_sums());
}

void check_quotes(const Scenario& scenario) {
  for (const auto& [name, quote_of] : scenario.costing().items)
    within("costs.items." + name, [&item = quote_of] { item.check(); });
}

void check_quoted_names(const Scenario& scenario, const Bill& bill) {
  std::vector<std::string> known = sum_names();
  for (const auto& [name, item] : price_catalog()) known.push_back(name);
  for (const auto& [name, pool] : scenario.pools) known.push_back(lower(name) + "-node");
  for (const FabricKind& fabric : Registry<FabricKind>::all()) {
    for (const std::string_view part : {"switch", "nic", "optic", "copper"})
      known.push_back(fmt::format("{}-{}", fabric.name, part));
  }
  known.insert(known.end(), {"cell-leaf", "cell-spine"});
  std::vector<std::string> seen;
  for (const auto& [name, quote_of] : scenario.costing().items) {
    const std::string key = "costs.items." + name;
    if (std::ranges::count(known, lower(name)) == 0)
      throw SettingError(key, "there is no such item. " + advice_on_item(name, known, bill));
    if (std::ranges::count(seen, lower(name)) > 0) throw SettingError(key, "it is given twice. Keep one.");
    seen.push_back(lower(name));
  }
}

Design design_of(const Scenario& scenario, const Layout& layout, const Topology* topology,
                 const SwitchConfig& switches) {
  Design design{layout, topology, scenario.fabric.model().mechanisms ? scenario.fabric.kind : "roce", switches,
                scenario.topology.planes};
  if (const std::optional<StorageConfig>& storage = scenario.storage) {
    design.storage_write = storage->write_rate;
    design.storage_read = storage->read_rate;
    design.storage_bytes = storage->capacity.value_or(Bytes{}).value();
    design.object_bytes = storage->object.capacity.value_or(Bytes{}).value();
  }
  std::ranges::copy_if(kSidePlanes, std::back_inserter(design.own_planes),
                       [&](Plane plane) { return !scenario.planes[plane].on; });
  return design;
}

Bill bill_for(const Scenario& scenario, const Layout& layout, const Topology* topology, const SwitchConfig& switches) {
  CostsConfig config = scenario.costing();
  if (scenario.plan && scenario.plan->limits.rack_power) {
    config.racks.feed = config.racks.cooling = *scenario.plan->limits.rack_power;
  }
  return bill_of(design_of(scenario, layout, topology, switches), config, PriceList(price_catalog(), config.items));
}

/// Without the fabric if its topology cannot be built, which `notes` then says.
Bill bill_of_cabled(const Scenario& scenario, const Layout& layout, const Topology* topology,
                    std::vector<std::string>& notes) {
  std::optional<Topology> built;
  try {
    if (topology == nullptr) topology = &built.emplace(scenario.cable(layout));
  } catch (const SettingError& error) {
    notes.push_back(fmt::format("the fabric is not priced, since its topology cannot be built: {}", error.what()));
  }
  Bill bill = bill_for(scenario, layout, topology, scenario.topology.switch_config);
  if (topology != nullptr && changes_a_site(scenario)) mark_owned(bill, existing_bill(scenario));
  return bill;
}

}  // namespace

bool changes_a_site(const Scenario& scenario) {
  return (scenario.topology.kind == "file" && scenario.topology.changes) ||
         std::ranges::any_of(scenario.pools, [](const auto& pool) { return pool.value.existing_nodes.has_value(); });
}

Bill existing_bill(const Scenario& scenario) {
  std::vector<Named<PoolConfig>> pools = scenario.pools;
  for (auto& [name, pool] : pools) {
    pool.nodes = pool.existing_nodes.value_or(pool.nodes);
    pool.spares = 0;
    if (scenario.topology.changes && scenario.topology.changes->nic_cable_rate)
      pool.node.nic_rate = pool.reference().nic_rate;
  }
  std::erase_if(pools, [](const Named<PoolConfig>& pool) { return pool.value.nodes == 0; });
  if (pools.empty()) return {};
  TopologyConfig unchanged = scenario.topology;
  unchanged.changes.reset();
  choose_switches(unchanged, scenario.fabric, pools);
  const Layout layout(pools);
  const Topology topology = scenario.cable(layout, unchanged);
  return bill_for(scenario, layout, &topology, unchanged.switch_config);
}

Pricing price(const ScenarioSource& source, const Scenario& scenario, const Layout& layout, const Topology* topology,
              const UnusedNotes& unused) {
  const CostsConfig& config = scenario.costing();
  check_quotes(scenario);
  Pricing pricing;
  pricing.bill = bill_of_cabled(scenario, layout, topology, pricing.notes);
  check_quoted_names(scenario, pricing.bill);
  refuse_outdated_sums(source, scenario, pricing.bill, [](const Scenario& other) {
    std::vector<std::string> notes;
    return bill_of_cabled(other, Layout(other.pools), nullptr, notes);
  });
  add_sums(pricing.bill, config, unused);
  if (!scenario.fabric.model().mechanisms)
    pricing.notes.push_back(fmt::format("the {} fabric is priced as RoCE.", scenario.fabric.kind));
  for (const auto& [name, pool] : scenario.pools) {
    const bool is_known =
        pool.node.model || !pool.node.gpu || PriceList(price_catalog(), {}).has_default(*pool.node.gpu + "-server");
    if (!is_known && !PriceList({}, config.items).has_quote(name + "-node"))
      pricing.notes.push_back(
          fmt::format("the GPU {} is priced as an H100. Give costs.items.{}-node.", quote(*pool.node.gpu), name));
  }
  if (!scenario.storage && !PriceList({}, config.items).has_quote("storage"))
    pricing.notes.emplace_back("the scenario states no `storage`, so none is priced.");
  pricing.notes.insert(pricing.notes.end(), pricing.bill.notes.begin(), pricing.bill.notes.end());
  for (const std::string& what : pricing.bill.too_large) {
    pricing.notes.push_back(
        fmt::format("no rack holds {}. It is given a rack of its own; set costs.racks to describe your racks.", what));
  }
  for (const auto& [name, item] : config.items) {
    const auto is_it = [key = lower(name)](const BillLine& line) {
      return lower(line.each.name) == key || line.each.product == key;
    };
    if (std::ranges::any_of(pricing.bill.lines, is_it)) continue;
    unused.add({"costs.items." + name}, "the design has no such item");
  }
  return pricing;
}

}  // namespace tenantsim
