#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "models/network/fabric.hpp"
#include "models/network/faults.hpp"
#include "models/network/flow/link_map.hpp"
#include "models/network/packet/report.hpp"
#include "models/network/transfer.hpp"
#include "sim/event_queue.hpp"
#include "sim/slab.hpp"

namespace tenantsim {

namespace packets {
class PacketNetworkConfig;
class PacketNetwork;
class Skipper;
}  // namespace packets

/// Simulates transfers packet by packet, as queue pairs with the same routes and hashes as in the flow engine. Between
/// two events of the cluster it runs ahead on its own clock. With fabric.fast_forward it skips steady states. Its
/// events throw RunError if traffic can never arrive.
class PacketEngine final : public TransferEngine {
 public:
  struct Options {
    TrafficPlan traffic;
    std::vector<LinkFault> faults;
    std::uint64_t seed = 0;
    Time horizon = kNever;  ///< Nothing at or after this time is simulated.
  };

  /// The fabric must have mechanisms. `links` is used only for its topology and for alone_s().
  PacketEngine(EventQueue& events, const Topology& topology, const FabricConfig& fabric, LinkMap& links,
               Options options);
  ~PacketEngine() override;

  TransferId open(const Transfer& transfer, std::function<void()> on_end) override;
  void send(TransferId id) override;
  void close(TransferId id) override;
  /// The flow engine's estimate.
  double alone_s(TransferId id) const override;
  void set_share(TransferId id, double share) override;

  /// The payload that has arrived since it was opened, of all its flows.
  double delivered(TransferId id);
  /// The statistics up to the current time.
  NetworkReport report();
  /// The data packets so far that were not skipped.
  std::int64_t played() const;

 private:
  struct OpenTransfer;

  TransferId open_as_sent(const Transfer& transfer, std::function<void()> on_end);
  void connect(TransferId id, const Transfer& transfer, std::uint64_t flow_number, const Flow& flow);
  void on_progress(std::uint32_t connection);
  void finish(OpenTransfer& transfer, Time time);
  void set_busy(OpenTransfer& transfer, bool busy);
  void process();
  void schedule();

  EventQueue& events_;
  LinkMap& links_;
  Time horizon_;
  std::unique_ptr<packets::PacketNetworkConfig> config_;
  std::unique_ptr<packets::PacketNetwork> network_;
  Slab<TransferId, std::unique_ptr<OpenTransfer>> transfers_;
  std::unique_ptr<packets::Skipper> skipper_;  ///< Null if every packet is played.
  std::size_t active_transfers_ = 0;
  bool busy_ = false;
  Time limit_;  ///< Where the current run-ahead stops.
  Timer process_;
};

}  // namespace tenantsim
