#pragma once

#include <map>
#include <utility>

#include "models/network/flow/flow_engine.hpp"

namespace tenantsim {

/// The flow engine, with a count of what each transfer has sent. It follows the rates as the engine's watcher.
class FlowMeter final : public TransferEngine {
 public:
  FlowMeter(EventQueue& events, LinkMap& links);

  TransferId open(const Transfer& transfer, std::function<void()> on_end) override;
  void send(TransferId id) override;
  void close(TransferId id) override { engine_.close(id); }
  double alone_s(TransferId id) const override { return engine_.alone_s(id); }

  /// The payload of its busiest sender since it was opened.
  double sent(TransferId id) const;

 private:
  struct Count {
    double bytes = 0;
    double rate = 0;
    Time since;
  };

  EventQueue& events_;
  FlowEngine engine_;
  TransferId sending_;
  std::map<const Use*, TransferId> owners_;  ///< The watcher knows a part of a transfer by its list of uses.
  std::map<TransferId, Count> counts_;
};

}  // namespace tenantsim
