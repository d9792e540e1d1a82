#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "sim/parameters.hpp"
#include "sim/stated_value.hpp"

namespace tenantsim {

struct FaultEvent {
  TimeOrDate at;  ///< Before time 0 if its date shows it to be over by then.
  std::optional<Duration> length;
  std::string kind = "down";
  std::optional<int> nic;
  std::optional<int> leaf;
  std::optional<int> spine;
  std::optional<int> core;
  double speed = 0.5;
  double loss = 0.001;
  Duration period = kMillisecond;
  std::optional<NumberOrName> node;
  std::vector<std::string> nodes;
  std::optional<int> gpu;
  std::optional<int> rack;
  std::optional<Duration> notice;

  void declare(Parameters& p);
  /// Whether its time is known, and not before the run.
  bool is_in_run() const { return at.date.empty() && at.time >= Time{}; }
  Duration notice_in_run() const { return std::min(at.time, notice.value_or(kDay)); }
  bool targets_links() const { return nic || leaf || spine || core; }
  bool targets_nodes() const { return node || rack || !nodes.empty(); }
};

struct HealthCheckConfig {
  std::optional<Duration> every;
  std::optional<Duration> asked_after;
  double asked_above = 0.1;
  Duration length = kMinute * 2;
  double miss = 0.1;

  void declare(Parameters& p);
};

struct FaultTraceConfig {
  FileName file;
  std::optional<int> nodes;
  std::optional<Duration> length;
  std::string decimal = "auto";

  void declare(Parameters& p);
};

struct FaultsConfig {
  std::vector<FaultEvent> events;
  std::optional<FaultTraceConfig> trace;
  std::optional<Duration> node_mtbf;
  std::optional<Duration> gpu_mtbf;
  std::optional<Duration> rack_mtbf;
  std::optional<Duration> nic_mtbf;
  std::optional<Duration> link_mtbf;
  std::optional<Duration> switch_mtbf;
  std::optional<Duration> slow_node_mtbf;
  std::optional<Duration> slow_link_mtbf;
  double shape = 1;
  double software = 0;
  double slow_speed = 0.7;
  std::optional<int> rack_nodes;
  Duration repair = kHour * 4;
  Duration link_repair = kHour * 4;
  Duration reprovision = kMinute * 20;
  Bytes image;
  Bytes diagnostics;
  Duration acceptance_test;
  double acceptance_failure = 0;
  Duration restart = kMinute * 5;
  Duration transport_timeout = kSecond * 30;
  HealthCheckConfig checks;

  void declare(Parameters& p);
  bool draws_link_faults() const { return nic_mtbf || link_mtbf || switch_mtbf || slow_link_mtbf; }
  /// Whether any fault depends on the random seed.
  bool draws() const { return trace || node_mtbf || gpu_mtbf || rack_mtbf || slow_node_mtbf || draws_link_faults(); }
  bool any() const { return draws() || !events.empty() || checks.every; }
  bool scripts_link_faults() const;
  bool uses_planes() const { return any() && (image.count > 0 || diagnostics.count > 0); }
};

}  // namespace tenantsim
