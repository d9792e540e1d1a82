#include "app/run/flow_meter.hpp"

namespace tenantsim {

FlowMeter::FlowMeter(EventQueue& events, LinkMap& links) : events_(events), engine_(events, links) {
  engine_.watch([this](std::span<const Use> uses, std::size_t, double, double rate) {
    if (sending_.valid()) owners_[uses.data()] = sending_;
    const TransferId id = owners_.at(uses.data());
    counts_[id] = {sent(id), counts_[id].rate + rate, events_.now()};
  });
}

TransferId FlowMeter::open(const Transfer& transfer, std::function<void()> on_end) {
  const TransferId id = engine_.open(transfer, std::move(on_end));
  counts_[id] = {};
  return id;
}

void FlowMeter::send(TransferId id) {
  sending_ = id;
  engine_.send(id);
  sending_ = {};
}

double FlowMeter::sent(TransferId id) const {
  const Count& count = counts_.at(id);
  return count.bytes + count.rate * (events_.now() - count.since).seconds();
}

}  // namespace tenantsim
