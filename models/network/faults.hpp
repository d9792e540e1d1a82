// Faults of links and switches, as a scenario lists them and as the links that they touch.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/parameters.hpp"
#include "topologies/topology.hpp"

namespace tenantsim {

struct FaultEvent {
  Time at;
  std::optional<Duration> length;
  std::string kind = "down";
  std::optional<int> nic;
  std::optional<int> leaf;
  std::optional<int> spine;
  std::optional<int> core;
  double speed = 0.5;
  double loss = 0.001;
  Duration period = kMillisecond;

  void declare(Parameters& p);
};

struct FaultsConfig {
  std::vector<FaultEvent> events;

  void declare(Parameters& p);
};

struct LinkFault {
  enum class Kind : std::uint8_t { kDown, kDegrade, kFlap, kCorrupt, kStorm };

  Kind kind = Kind::kDown;
  std::vector<LinkId> links;
  Time from;
  Time until = kNever;
  double speed = 1;
  double loss = 0;
  Duration period;
};

/// Throws SettingError for a place that the topology lacks.
std::vector<LinkFault> locate_faults(const FaultsConfig& config, const Topology& topology);

}  // namespace tenantsim
