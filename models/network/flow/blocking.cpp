#include "models/network/flow/blocking.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tenantsim {
namespace {

/// Finding the caps takes time in proportion to the flows. So among more than a few, changes are gathered until there
/// is one for every kFlowsPerChange, or one has waited for kPatience of its flow's time and for its buffers to fill.
constexpr std::size_t kFewFlows = 64;
constexpr std::size_t kFlowsPerChange = 16;
constexpr double kPatience = 0.03;
/// Caps are a little loose, so that links which the flows should fill are filled exactly.
constexpr double kLoose = 1 + 2 * Spillback::kPrecision;
/// What one lane gives up, another can take. They answer each other at most this often at one instant.
constexpr int kMostRepeats = 4;

double rate_alone(const Blocking::Sender& sender) {
  double rate = sender.cap;
  for (const Hop& hop : sender.path) rate = std::min(rate, hop.capacity * sender.weight);
  return rate;
}

}  // namespace

Blocking::Blocking(EventQueue& events, const LinkMap& links, LaneSolver& solver, std::function<void()> on_due)
    : events_(events),
      solver_(solver),
      lanes_(links.lane_weights().size()),
      queues_(links.capacities().size() * lanes_),
      timer_(events, Stage::kEnd, std::move(on_due)) {}

void Blocking::add(DemandId demand, const Sender& sender) {
  if (demand.index() >= entries_.size()) entries_.resize(demand.index() + 1);
  entries_[demand.index()] = {.sender = sender, .sending = true};
  for (const Hop& hop : sender.path) queue(hop, sender.lane).weight += sender.weight;
  added_.push_back(demand);
}

void Blocking::remove(DemandId demand) {
  Entry& entry = entries_[demand.index()];
  entry.sending = false;
  for (const Hop& hop : entry.sender.path) queue(hop, entry.sender.lane).weight -= entry.sender.weight;
  filling_.erase(demand);
  if (entry.position == kNone) return;
  entries_[filled_.back().index()].position = entry.position;
  filled_[entry.position] = filled_.back();
  filled_.pop_back();
  note_change(entry);
}

void Blocking::time_filling(DemandId demand) {
  Entry& entry = entries_[demand.index()];
  const Sender& sender = entry.sender;
  double share = 0;
  for (const Hop& hop : sender.path) share += hop.buffer * sender.weight / queue(hop, sender.lane).weight;
  if (share >= std::min(sender.bytes, sender.window)) return;
  entry.filling = from_seconds(share / rate_alone(sender));
  filling_.set(demand, events_.now() + entry.filling);
}

void Blocking::note_change(const Entry& entry) {
  ++changes_;
  due_ = std::min(due_,
                  events_.now() + std::max(entry.filling, from_seconds(kPatience * entry.sender.bytes / entry.rate)));
}

bool Blocking::update(bool rates_moved) {
  const Time now = events_.now();
  for (const DemandId demand : added_) {
    if (entries_[demand.index()].sending) time_filling(demand);
  }
  added_.clear();
  while (!filling_.empty() && filling_.top_priority() <= now) {
    const DemandId demand = filling_.top();
    filling_.erase(demand);
    Entry& entry = entries_[demand.index()];
    entry.position = filled_.size();
    entry.rate = solver_.rate(demand);
    filled_.push_back(demand);
    note_change(entry);
  }
  if (lanes_ > 1 && rates_moved && !filled_.empty() && repeats_ < kMostRepeats)
    note_change(entries_[filled_.front().index()]);
  const bool due = due_ <= now || filled_.size() <= std::max(kFewFlows, changes_ * kFlowsPerChange);
  const bool capped = changes_ > 0 && due && recompute();
  repeats_ = capped ? repeats_ + 1 : 0;
  timer_.set(std::min(due_, filling_.empty() ? kNever : filling_.top_priority()));
  return capped;
}

/// Says whether any cap moved.
bool Blocking::recompute() {
  changes_ = 0;
  due_ = kNever;
  model_.clear();
  std::vector<std::size_t> path;
  for (const DemandId demand : filled_) {
    const Entry& entry = entries_[demand.index()];
    path.clear();
    for (const Hop& hop : entry.sender.path) {
      std::size_t& link = queue(hop, entry.sender.lane).link;
      if (link == kNone)
        link = model_.add_link(std::min(hop.capacity, solver_.room(hop.resource, entry.sender.lane)), hop.buffer);
      path.push_back(link);
    }
    model_.add_flow(path, entry.sender.weight, entry.sender.cap, entry.rate);
  }
  model_.solve();
  bool moved = false;
  for (std::size_t flow = 0; flow < filled_.size(); ++flow) {
    const DemandId demand = filled_[flow];
    Entry& entry = entries_[demand.index()];
    for (const Hop& hop : entry.sender.path) queue(hop, entry.sender.lane).link = kNone;
    entry.rate = model_.rate(flow);
    const double cap = std::min(entry.sender.cap, entry.rate * kLoose);
    if (std::abs(solver_.cap(demand) - cap) <= Spillback::kPrecision * cap) continue;
    solver_.set_cap(demand, cap);
    moved = true;
  }
  return moved;
}

}  // namespace tenantsim
