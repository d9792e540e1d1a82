#include "models/scheduler/slurm/node_plan.hpp"

namespace tenantsim {

void NodePlan::read(const Calendar& calendar, Time now) {
  windows_.clear();
  calendar.each_window(now, kNever, [&](const BarredWindow& barred) {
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
  openings_.clear();
  for (const NodeId node : kept_nodes_) kept_[node.index()].clear();
  kept_nodes_.clear();
}

void NodePlan::keep(std::span<const NodeShare> shares, Time from, Time until) {
  openings_.insert(std::ranges::upper_bound(openings_, until), until);
  for (const NodeShare& share : shares) {
    Periods& kept = kept_[share.node.index()];
    if (kept.empty()) kept_nodes_.push_back(share.node);
    const auto first = std::ranges::lower_bound(kept, from, {}, &Period::until);
    const auto last = std::ranges::upper_bound(first, kept.end(), until, {}, &Period::from);
    if (first == last) {
      kept.insert(first, {from, until});
    } else {
      *first = {std::min(from, first->from), std::max(until, std::prev(last)->until)};
      kept.erase(std::next(first), last);
    }
  }
}

Time NodePlan::next_opening(Time time) const {
  const auto kept = std::ranges::upper_bound(openings_, time);
  Time next = kept == openings_.end() ? kNever : *kept;
  for (const Window& window : windows_) next = window.until > time ? std::min(next, window.until) : next;
  return next;
}

Time NodePlan::last_opening(Time time, Time earliest) const {
  const auto kept = std::ranges::upper_bound(openings_, time);
  Time last = kept == openings_.begin() ? earliest : std::max(earliest, *std::prev(kept));
  for (const Window& window : windows_) last = window.until <= time ? std::max(last, window.until) : last;
  return last;
}

NodePlan::Saved NodePlan::save(std::span<const NodeShare> shares) const {
  Saved saved;
  saved.reserve(shares.size());
  for (const NodeShare& share : shares) saved.emplace_back(share.node, kept_[share.node.index()]);
  return saved;
}

void NodePlan::restore(const Saved& saved) {
  for (const auto& [node, periods] : saved) kept_[node.index()] = periods;
}

}  // namespace tenantsim
