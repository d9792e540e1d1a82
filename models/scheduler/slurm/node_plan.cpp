#include "models/scheduler/slurm/node_plan.hpp"

namespace tenantsim {

void NodePlan::read(const Calendar& calendar, Time now) {
  windows_.clear();
  calendar.each_window([&](const BarredWindow& barred) {
    if (barred.until <= now) return;
    Window& window =
        windows_.emplace_back(Window{{barred.from, barred.until}, NodeBits(kept_.size()), barred.reservation});
    for (const NodeId node : barred.nodes) window.nodes.set(node.index());
  });
  add_claims(calendar, now);
  has_new_claims_ = false;
  clear();
}

void NodePlan::add_claims(const Calendar& calendar, Time now) {
  for (const PreemptionClaim& claim : calendar.claims()) {
    has_new_claims_ = true;
    Window& window =
        windows_.emplace_back(Window{{now, claim.due + claim.claimant->planned_length()}, NodeBits(kept_.size())});
    for (const NodeShare& share : claim.shares) window.nodes.set(share.node.index());
  }
}

void NodePlan::clear() {
  for (const NodeId node : kept_nodes_) kept_[node.index()].clear();
  kept_nodes_.clear();
}

void NodePlan::keep(std::span<const NodeShare> shares, Time from, Time until) {
  for (const NodeShare& share : shares) {
    kept_[share.node.index()].push_back({from, until});
    kept_nodes_.push_back(share.node);
  }
}

void NodePlan::undo_keep(std::span<const NodeShare> shares) {
  for (const NodeShare& share : shares) kept_[share.node.index()].pop_back();
}

}  // namespace tenantsim
