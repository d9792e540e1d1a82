#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/network/flow_fit.hpp"
#include "models/network/mechanisms.hpp"
#include "models/network/traffic_plan.hpp"
#include "sim/parameters.hpp"
#include "sim/units.hpp"

namespace tenantsim {

enum class Routing : std::uint8_t {
  kStatic,  ///< One path, from the destination's number.
  kHashed,  ///< One path for each queue pair, from a hash.
  kPooled,  ///< Each packet or cell may take any path, so equal paths act as one link.
  kSplit,   ///< Spraying in a mesh: each switch splits traffic evenly over its shortest paths.
};

/// The typical relative error of flow fidelity in the jobs' communication time, against packet fidelity.
/// bench/contention.py measures it, and docs/reference/validation.md has the figures.
struct FlowError {
  double shared = 0;  ///< The part that all designs with this fabric have in common.
  double own = 0;     ///< The part that differs between oversubscriptions.
};

/// The mechanisms of a fabric, as the flow engine sees them.
struct FabricModel {
  Routing routing = Routing::kPooled;
  int queue_pairs = 1;
  double host_efficiency = 1;    ///< Payload carried ÷ link rate, between a NIC and its leaf.
  double fabric_efficiency = 1;  ///< The same between switches.
  std::string description;
  /// Its buffers, flow control and transport. A fabric without them is simulated as flows at any fidelity.
  std::optional<Mechanisms> mechanisms;
  bool head_of_line_blocking = true;           ///< False leaves out the queues, where its mechanisms have any.
  bool reduces = false;                        ///< Its switches can do an all-reduce in the network.
  bool pools_a_mesh = false;                   ///< Pools even a mesh's links, to find only what leaves each leaf.
  std::vector<std::string_view> features_off;  ///< What it could do and was not set to, for a verdict to mention.
  FlowError flow_error;
  FlowFit fit;
  double collective_buffer = 0;  ///< PacketConfig's, in bytes.
};

/// The settings of one kind of fabric.
class Fabric {
 public:
  Fabric() = default;
  Fabric(const Fabric&) = delete;
  Fabric& operator=(const Fabric&) = delete;
  virtual ~Fabric() = default;

  virtual void declare(Parameters& p) = 0;
  virtual FabricModel model() const = 0;
  /// The keys of its section that affect only the packet engine.
  virtual std::vector<std::string_view> packet_keys() const { return {}; }
};

struct FabricKind {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<Fabric> (*make)();
  /// Its column in the comparison that `compare` makes by default. 0 leaves it out.
  int column = 0;
  std::string_view title;  ///< Its name in a sentence; by default `name`.

  std::string words() const { return std::string(title.empty() ? name : title); }
};

template <class Kind>
std::unique_ptr<Fabric> make_fabric() {
  return std::make_unique<Kind>();
}

/// The settings of the packet engine that apply to every fabric.
struct PacketConfig {
  std::int64_t limit = 1'000'000'000;
  Duration sample_every = kMicrosecond * 10;
  Bytes collective_buffer{8 << 20};
  double tolerance = 0.03;

  void declare(Parameters& p);
};

class FabricConfig {
 public:
  std::string kind = "roce";
  std::string fidelity = "flow";
  bool fast_forward = true;
  bool sample_crowds = true;
  bool head_of_line_blocking = true;
  std::vector<Named<TrafficClass>> classes;
  TcpConfig tcp;
  PacketConfig packets;
  FlowFit flow_fit;

  FabricConfig();
  void declare(Parameters& p);
  bool has_network() const { return fidelity != "none"; }
  bool simulates_packets() const { return fidelity == "packet" && model().mechanisms; }
  FabricModel model() const;

 private:
  /// The settings of every kind, in the registry's order, so that a comparison can switch between kinds.
  std::vector<std::unique_ptr<Fabric>> blocks_;
};

}  // namespace tenantsim
