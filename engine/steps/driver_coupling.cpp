#include "engine/steps/driver_coupling.hpp"

#include <cmath>
#include <utility>

namespace tenantsim {
namespace {

/// The flow engine's copy of a job's load is replaced only when the rate has moved by this fraction. A choice: it is
/// below the 0.5% by which the sampled driver's rates move before they are published, so it adds little error to that.
constexpr double kLoadTolerance = 0.002;
/// Jobs and flows respond to each other, and can oscillate without end. A job's load is replaced at most this often at
/// one instant. A choice: each replacement costs a solve in both drivers.
constexpr int kMaxLoadUpdates = 16;

}  // namespace

DriverCoupling::DriverCoupling(EventQueue& events, FlowEngine& engine, SampledSharing& sharing,
                               std::function<void()> on_change)
    : events_(events), engine_(engine), sharing_(sharing), on_change_(std::move(on_change)) {
  engine.watch([this](std::span<const Use> uses, std::size_t lane, double weight, double rate) {
    if (sharing_.change_external(uses, lane, weight, rate)) on_change_();
  });
}

void DriverCoupling::add(SenderId sender, std::span<const Use> uses, std::size_t lane) {
  if (sender.index() >= loads_.size()) loads_.resize(sender.index() + 1);
  loads_[sender.index()] = {.uses = {uses.begin(), uses.end()}, .lane = lane};
}

void DriverCoupling::remove(SenderId sender) {
  loads_[sender.index()].rate = 0;
  if (const DemandId load = std::exchange(loads_[sender.index()].load, {}); load.valid()) engine_.remove_load(load);
}

void DriverCoupling::update(SenderId sender) {
  SteadyLoad& steady = loads_[sender.index()];
  const double rate = sharing_.mean_rate(sender);
  if (std::exchange(steady.updated_at, events_.now()) != events_.now()) steady.updates = 0;
  if (std::abs(rate - steady.rate) <= kLoadTolerance * rate && sharing_.weight(sender) == steady.weight) return;
  if (++steady.updates == 1) ++cap_count_.solves;
  if (steady.updates == kMaxLoadUpdates + 1) ++cap_count_.capped;
  if (steady.updates > kMaxLoadUpdates) return;
  remove(sender);
  steady.rate = rate;
  steady.weight = sharing_.weight(sender);
  steady.load = engine_.add_load(steady.uses, steady.lane, steady.weight, rate);
}

}  // namespace tenantsim
