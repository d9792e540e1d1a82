#include "studies/topo/hardware_survey.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/scenario/quoted_sums.hpp"
#include "topologies/blocks.hpp"

namespace tenantsim {
namespace {

std::vector<Named<std::int64_t>> hardware_counts(const PricedHardware& hardware) {
  const Topology& topology = hardware.topology;
  const TopologyConfig& config = hardware.loaded.scenario.topology;
  const Bill& bill = hardware.pricing.bill;
  std::vector<Named<std::int64_t>> counts;
  const auto add = [&](const char* name, auto count) { counts.push_back({name, static_cast<std::int64_t>(count)}); };
  add("nodes", hardware.layout.nodes());
  add("gpus", hardware.layout.gpus());
  add("groups", std::ranges::max(topology.nodes(), {}, &Locality::group).group + 1);
  add("leaves", topology.count(kLeafTier));
  add("spines", topology.count(kSpineTier));
  add("cores", topology.count(kCoreTier));
  add("host_links", topology.nics());
  add("fabric_links", topology.links().size() - topology.endpoints().size());
  add("spare_ports", std::floor(bill.switch_ports - bill.used_switch_ports + 1e-6));
  if (hardware.loaded.scenario.converges()) add("server_ports", topology.endpoints().size() - topology.nics());
  if (config.sites > 1) {
    add("sites", config.sites);
    add("long_links", std::ranges::count_if(topology.links(), [&](const Link& link) {
          return topology[link.lower].site != topology[link.upper].site;
        }));
  }
  return counts;
}

std::optional<double> price_of_growth(const PricedHardware& now) {
  const TopologyConfig& config = now.loaded.scenario.topology;
  const int more = config.grow_to.value_or(0) - now.layout.nodes();
  if (more <= 0 || config.kind == "file") return std::nullopt;
  const Pool& last = now.layout.pools().back();
  Overrides set;
  for (const std::string& key : sums_of_one_design(now.loaded.scenario)) set.push_back({key, "null"});
  const double usd = set.empty() ? now.pricing.bill.usd() : PricedHardware(now.loaded.with(set)).pricing.bill.usd();
  set.push_back({"pools." + last.name + ".nodes", std::to_string(last.nodes + more)});
  return PricedHardware(now.loaded.with(set)).pricing.bill.usd() - usd;
}

}  // namespace

PricedHardware::PricedHardware(LoadedScenario from)
    : loaded(std::move(from)),
      layout(with_key_locations(loaded.origins, [&] { return Layout(loaded.scenario.pools); })),
      topology(with_key_locations(loaded.origins, [&] { return loaded.scenario.cable(layout); })),
      pricing(with_key_locations(
          loaded.origins, [&] { return price(loaded, loaded.scenario, layout, &topology, {loaded, loaded.unused}); })) {
}

HardwareSurvey::HardwareSurvey(LoadedScenario from)
    : PricedHardware(std::move(from)),
      counts(hardware_counts(*this)),
      resilience(resilience_of(topology)),
      growth_usd(price_of_growth(*this)) {
  if (resilience.connected) oversubscription = Blocks(topology).oversubscription();
}

}  // namespace tenantsim
