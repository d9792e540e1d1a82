#include "models/scheduler/policies/fair_share_order.hpp"

#include "models/scheduler/quotas/quotas.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

const Registry<Policy>::Add kFairShare(
    {"fair-share", "first the account whose decayed GPU time ÷ its share is lowest (Slurm's Fair Tree)",
     make_order<FairShareOrder>});

}  // namespace

void FairShareOrder::watch(Quotas& quotas) {
  tree_ = std::make_unique<FairTree>(quotas.accounts(), half_life_);
  quotas.watch([this](AccountId id) { tree_->note_change(id, view->now()); });
}

}  // namespace tenantsim
