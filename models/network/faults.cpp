#include "models/network/faults.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/core.h>

#include "sim/error.hpp"

namespace tenantsim {
namespace {

/// In the order of LinkFault::Kind.
constexpr auto kKinds = std::to_array<Choice>({{"down", "it carries nothing"},
                                               {"degrade", "it runs at `speed`"},
                                               {"flap", "it is down for the first half of each `period`"},
                                               {"corrupt", "it loses the part `loss` of its packets"},
                                               {"storm", "the NIC stops receiving, and pauses its link"}});

std::vector<VertexId> places_of(const FaultEvent& event, const std::string& key, const Topology& topology) {
  constexpr std::array<std::string_view, 4> kKeys{"nic", "leaf", "spine", "core"};
  const std::array numbers{event.nic, event.leaf, event.spine, event.core};
  std::vector<VertexId> places;
  for (int tier = kEndpointTier; tier <= kCoreTier; ++tier) {
    const std::optional<int> number = numbers[static_cast<std::size_t>(tier)];
    if (!number) continue;
    const std::string_view name = kKeys[static_cast<std::size_t>(tier)];
    if (const int count = topology.count(tier); *number >= count) {
      throw SettingError(fmt::format("{}.{}", key, name),
                         fmt::format("there is no {} {}. {}", name, *number,
                                     count > 0 ? fmt::format("Write 0 to {}.", count - 1) : "The topology has none."));
    }
    places.push_back(topology.vertex(tier, *number));
  }
  if (places.empty() || places.size() > 2) {
    throw SettingError(key, "give one of nic, leaf, spine and core, or two for the link between them.");
  }
  return places;
}

LinkFault locate(const FaultEvent& event, const std::string& key, const Topology& topology) {
  LinkFault fault{
      .kind = static_cast<LinkFault::Kind>(std::ranges::find(kKinds, event.kind, &Choice::name) - kKinds.begin()),
      .from = event.at,
      .until = event.length ? std::min(kNever, event.at + *event.length) : kNever,
      .speed = event.speed,
      .loss = event.loss,
      .period = event.period};
  const std::vector<VertexId> places = places_of(event, key, topology);
  if (fault.kind == LinkFault::Kind::kStorm && !event.nic) {
    throw SettingError(key + ".kind", "a storm comes from a NIC. Give `nic`.");
  }
  for (std::size_t i = 0; i < topology.links().size(); ++i) {
    const Link& link = topology.links()[i];
    if (std::ranges::all_of(places, [&](VertexId end) { return end == link.lower || end == link.upper; })) {
      fault.links.emplace_back(i);
    }
  }
  if (fault.links.empty()) {
    throw SettingError(key, fmt::format("no link joins {} and {}. Name two that are cabled to each other.",
                                        topology.name(places.front()), topology.name(places.back())));
  }
  if (places.size() == 2) fault.links.resize(1);
  return fault;
}

}  // namespace

void FaultEvent::declare(Parameters& p) {
  p.add("at", at, "when it begins").required();
  p.add("for", length, "how long it lasts; by default for good").at_least(Duration{1});
  p.add("kind", kind, "what goes wrong").one_of({kKinds.begin(), kKinds.end()});
  p.add("nic", nic, "the NIC whose link it strikes").at_least(0);
  p.add("leaf", leaf, "the leaf that it strikes; with `spine`, the first link between the two").at_least(0);
  p.add("spine", spine, "the spine that it strikes; with `core`, the first link between the two").at_least(0);
  p.add("core", core, "the core switch that it strikes").at_least(0);
  p.add("speed", speed, "a degraded link's rate ÷ its own")
      .between(0.001, 1)
      .unused_when(kind != "degrade", "the kind is not degrade");
  p.add("loss", loss, "the part of the packets that a corrupting link loses")
      .between(0, 1)
      .unused_when(kind != "corrupt", "the kind is not corrupt");
  p.add("period", period, "from one flap to the next")
      .at_least(kMicrosecond * 10)
      .unused_when(kind != "flap", "the kind is not flap");
}

void FaultsConfig::declare(Parameters& p) { p.add("events", events, "faults of links and switches, one by one"); }

std::vector<LinkFault> locate_faults(const FaultsConfig& config, const Topology& topology) {
  std::vector<LinkFault> faults;
  faults.reserve(config.events.size());
  for (const FaultEvent& event : config.events) {
    faults.push_back(locate(event, fmt::format("faults.events.{}", faults.size()), topology));
  }
  return faults;
}

}  // namespace tenantsim
