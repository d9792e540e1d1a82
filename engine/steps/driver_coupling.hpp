#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/network/flow/flow_engine.hpp"
#include "models/network/sharing/sampled_sharing.hpp"
#include "sim/event_queue.hpp"

namespace tenantsim {

/// Couples the two drivers of the sharing rule, where listed flows or storage traffic share links with fast-forwarded
/// jobs. The flow engine sees each job's transfer as a steady load at its mean rate, and the jobs see the engine's
/// flows as competitors that are always active.
class DriverCoupling {
 public:
  /// `on_change` is called when the jobs' rates have to be recomputed.
  DriverCoupling(EventQueue& events, FlowEngine& engine, SampledSharing& sharing, std::function<void()> on_change);

  void add(SenderId sender, std::span<const Use> uses, std::size_t lane);
  /// Takes its load off the engine, until the next update().
  void remove(SenderId sender);
  /// Passes the sender's mean rate on to the engine, if it has changed.
  void update(SenderId sender);

  const CapCount& cap_count() const { return cap_count_; }

 private:
  /// A job's transfer, as the flow engine sees it.
  struct SteadyLoad {
    std::vector<Use> uses;
    std::size_t lane = 0;
    DemandId load;
    double weight = 1;
    double rate = 0;
    Time updated_at;
    int updates = 0;  ///< At the instant `updated_at`.
  };

  EventQueue& events_;
  FlowEngine& engine_;
  SampledSharing& sharing_;
  std::function<void()> on_change_;
  std::vector<SteadyLoad> loads_;  ///< By sender.
  CapCount cap_count_;
};

}  // namespace tenantsim
