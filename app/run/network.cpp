#include "app/run/network.hpp"

#include <utility>

namespace tenantsim {

Network::Network(EventQueue& events, const Topology& topology, const FabricModel& fabric, const Options& options)
    : links_(topology, fabric, options.seed, options.traffic, options.tcp) {
  if (options.has_flows || !options.fast_forward) {
    every_step_.emplace(events, engine_.emplace(events, links_), options.jitter, options.seed);
  }
  if (options.fast_forward) fast_forward_.emplace(events, links_, options.seed, engine_ ? &*engine_ : nullptr);
}

Network::Network(EventQueue& events, const Topology& topology, const FabricConfig& fabric, double jitter,
                 PacketEngine::Options options)
    : links_(topology, fabric.model(), options.seed, options.traffic, fabric.tcp) {
  const std::uint64_t seed = options.seed;
  every_step_.emplace(events, packets_.emplace(events, topology, fabric, links_, std::move(options)), jitter, seed);
}

std::optional<NetworkReport> Network::report() { return packets_ ? std::optional(packets_->report()) : std::nullopt; }

ProgramRunner& Network::for_jobs() {
  if (fast_forward_) return *fast_forward_;
  return *every_step_;
}

}  // namespace tenantsim
