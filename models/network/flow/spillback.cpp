#include "models/network/flow/spillback.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tenantsim {
namespace {

/// Rates that still move by then only flicker.
constexpr int kMostSweeps = 60;
/// Feeds whose levels are within this factor of the highest are taken to be the ones that a queue holds back.
constexpr double kNearTheTop = 0.9;
/// A sender that overshoots takes shorter steps, and slowly longer ones again.
constexpr double kShorter = 0.5;
constexpr double kLonger = 1.2;

}  // namespace

void Spillback::clear() {
  link_count_ = 0;
  feeds_.clear();
  flows_.clear();
  paths_.clear();
  order_.clear();
}

std::size_t Spillback::add_link(double capacity, double buffer) {
  if (link_count_ == links_.size()) links_.emplace_back();
  Link& link = links_[link_count_];
  link.capacity = capacity;
  link.buffer = buffer;
  link.ordered = false;
  link.in.clear();
  link.out.clear();
  return link_count_++;
}

void Spillback::add_flow(std::span<const std::size_t> path, double weight, double cap, double guess) {
  flows_.push_back({.first = paths_.size(), .count = path.size(), .cap = cap});
  links_[path.front()].in.push_back(feeds_.size());
  paths_.push_back(feeds_.size());
  feeds_.push_back({path.front(), path.front(), weight});
  for (std::size_t hop = 1; hop < path.size(); ++hop) paths_.push_back(feed_between(path[hop - 1], path[hop]));
  move(flows_.back(), guess);
}

std::size_t Spillback::feed_between(std::size_t from, std::size_t to) {
  for (const std::size_t feed : links_[from].out) {
    if (feeds_[feed].link == to) return feed;
  }
  links_[from].out.push_back(feeds_.size());
  links_[to].in.push_back(feeds_.size());
  feeds_.push_back({to, from, links_[from].buffer});
  return feeds_.size() - 1;
}

void Spillback::order_from(std::size_t link) {
  if (std::exchange(links_[link].ordered, true)) return;
  for (const std::size_t feed : links_[link].out) order_from(feeds_[feed].link);
  order_.push_back(link);
}

double Spillback::level_of(const Link& link) const {
  double load = 0;
  double top = 0;
  for (const std::size_t feed : link.in) {
    load += feeds_[feed].rate;
    top = std::max(top, feeds_[feed].rate / feeds_[feed].buffer);
  }
  double allowed = link.capacity;
  for (const std::size_t feed : link.out) {
    const Feed& next = feeds_[feed];
    allowed = std::min(allowed, load * links_[next.link].level * next.buffer / next.rate);
  }
  if (load <= allowed) {  // What is spare goes to the feeds at the top.
    double buffers = 0;
    for (const std::size_t feed : link.in) {
      if (feeds_[feed].rate >= kNearTheTop * top * feeds_[feed].buffer) buffers += feeds_[feed].buffer;
    }
    return top + (allowed - load) / buffers;
  }
  // Water-filling, from below. Each pass finds more feeds that are under the water.
  for (double level = 0;;) {
    double spare = allowed;
    double buffers = 0;
    for (const std::size_t feed : link.in) {
      if (feeds_[feed].rate < level * feeds_[feed].buffer) {
        spare -= feeds_[feed].rate;
      } else {
        buffers += feeds_[feed].buffer;
      }
    }
    if (buffers == 0 || spare / buffers <= level) return level;
    level = spare / buffers;
  }
}

void Spillback::move(Flow& flow, double by) {
  flow.rate += by;
  for (const std::size_t feed : std::span(paths_).subspan(flow.first, flow.count)) {
    feeds_[feed].rate += by;
    links_[feeds_[feed].link].outdated = true;
  }
}

/// Says whether any rate moved.
bool Spillback::sweep() {
  for (const std::size_t index : order_) {
    Link& link = links_[index];
    if (!link.outdated) continue;
    const double before = std::exchange(link.level, level_of(link));
    if (link.level != before) {
      for (const std::size_t feed : link.in) links_[feeds_[feed].from].outdated = true;
    }
    link.outdated = false;
  }
  bool moved = false;
  for (Flow& flow : flows_) {
    const Feed& own = feeds_[paths_[flow.first]];
    const double gap = std::min(flow.cap, links_[own.link].level * own.buffer) - flow.rate;
    if (std::abs(gap) <= kPrecision * flow.rate) continue;
    flow.step = gap * flow.last_gap < 0 ? flow.step * kShorter : std::min(1.0, flow.step * kLonger);
    flow.last_gap = gap;
    move(flow, flow.step * gap);
    moved = true;
  }
  return moved;
}

void Spillback::solve() {
  for (std::size_t link = 0; link < link_count_; ++link) order_from(link);
  for (int sweeps = 0; sweeps < kMostSweeps && sweep();) ++sweeps;
}

}  // namespace tenantsim
