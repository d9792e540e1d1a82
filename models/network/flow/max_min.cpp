#include "models/network/flow/max_min.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tenantsim {
namespace {

/// A resource may be overfull by this factor. One that is exactly full, such as the NIC of a lone flow, then needs no
/// attention, and rounding cannot make it look otherwise.
constexpr double kOverfull = 1 + 1e-10;
/// Levels this close are the same, so that rounding does not spread as a change.
constexpr double kSameLevel = 1e-12;

}  // namespace

MaxMinSolver::MaxMinSolver(std::span<const double> capacities) : resources_(capacities.size()) {
  for (std::size_t r = 0; r < capacities.size(); ++r) resources_[r].capacity = capacities[r];
}

DemandId MaxMinSolver::add(std::span<const Use> uses, double weight, double cap) {
  const DemandId id = demands_.acquire();
  Demand& demand = demands_[id];
  demand.alive = true;
  demand.weight = weight;
  demand.cap = cap;
  demand.reported = -1;
  attach(id, uses);
  return id;
}

void MaxMinSolver::remove(DemandId id) {
  detach(id);
  demands_[id].alive = false;
  demands_.release(id);
}

void MaxMinSolver::reroute(DemandId id, std::span<const Use> uses) {
  detach(id);
  attach(id, uses);
}

void MaxMinSolver::set_capacity(ResourceId id, double capacity) {
  Resource& resource = resources_[id.index()];
  resource.capacity = capacity;
  for (const Member& member : resource.members) reset_ceiling(member.demand);
  resource.load = 0;
  for (const Member& member : resource.members) resource.load += member.amount * demands_[member.demand].level;
  disturb(id);
}

void MaxMinSolver::set_cap(DemandId id, double cap) {
  demands_[id].cap = cap;
  reset_ceiling(id);
}

void MaxMinSolver::attach(DemandId id, std::span<const Use> uses) {
  Demand& demand = demands_[id];
  demand.level = 0;
  for (const Use& use : uses) {
    std::vector<Member>& members = resources_[use.resource.index()].members;
    const double amount = use.amount * demand.weight;
    members.push_back({id, static_cast<std::uint32_t>(demand.slots.size()), amount});
    demand.slots.push_back({use.resource, static_cast<std::uint32_t>(members.size() - 1), amount});
  }
  reset_ceiling(id);
}

void MaxMinSolver::detach(DemandId id) {
  Demand& demand = demands_[id];
  for (const Slot& slot : demand.slots) {
    Resource& resource = resources_[slot.resource.index()];
    const Member last = resource.members.back();
    resource.members[slot.position] = last;
    demands_[last.demand].slots[last.slot].position = slot.position;
    resource.members.pop_back();
    resource.load = resource.members.empty() ? 0 : resource.load - slot.amount * demand.level;
    if (resource.level < kUnlimited) disturb(slot.resource);
  }
  demand.slots.clear();
}

void MaxMinSolver::reset_ceiling(DemandId id) {
  Demand& demand = demands_[id];
  demand.ceiling = demand.cap / demand.weight;
  for (const Slot& slot : demand.slots) {
    demand.ceiling = std::min(demand.ceiling, resources_[slot.resource.index()].capacity / slot.amount);
  }
  demand.owner = {};
  move_level(id, demand.ceiling, {});
}

void MaxMinSolver::touch(DemandId id) {
  if (!std::exchange(demands_[id].touched, true)) touched_.push_back(id);
}

void MaxMinSolver::disturb(ResourceId id) {
  if (!std::exchange(resources_[id.index()].disturbed, true)) disturbed_.push_back(id);
}

void MaxMinSolver::move_level(DemandId id, double level, ResourceId cause) {
  touch(id);
  Demand& demand = demands_[id];
  const double change = level - demand.level;
  demand.level = level;
  for (const Slot& slot : demand.slots) {
    Resource& resource = resources_[slot.resource.index()];
    resource.load += slot.amount * change;
    const bool matters =
        resource.level < kUnlimited || resource.target < kUnlimited || resource.load > resource.capacity * kOverfull;
    if (matters && slot.resource != cause) disturb(slot.resource);
  }
}

/// The level at which the resource fills, if the demands that others own stay where they are.
double MaxMinSolver::fill_level(ResourceId id) {
  Resource& resource = resources_[id.index()];
  double spare = resource.capacity;
  double wanted = 0;
  double amount = 0;
  open_.clear();
  resource.load = 0;  // Summed afresh, so that rounding does not build up.
  for (const Member& member : resource.members) {
    const Demand& demand = demands_[member.demand];
    const double bound = demand.owner == id && !demand.frozen ? demand.ceiling : demand.level;
    resource.load += member.amount * demand.level;
    wanted += member.amount * bound;
    if (demand.frozen) {
      spare -= member.amount * bound;
    } else {
      open_.push_back({bound, member.amount});
      amount += member.amount;
    }
  }
  if (wanted <= resource.capacity * kOverfull) return kUnlimited;
  while (!open_.empty()) {
    const double level = std::max(0.0, spare / amount);
    std::size_t kept = 0;
    amount = 0;
    for (const Open& open : open_) {
      if (open.bound < level) {
        spare -= open.amount * open.bound;
      } else {
        amount += open.amount;
        open_[kept++] = open;
      }
    }
    if (kept == open_.size()) return level;
    open_.resize(kept);
  }
  return kUnlimited;
}

void MaxMinSolver::evaluate(ResourceId id) {
  Resource& resource = resources_[id.index()];
  resource.disturbed = false;
  const bool roomy = resource.level == kUnlimited && resource.load <= resource.capacity * kOverfull;
  resource.target = roomy ? kUnlimited : fill_level(id);
  if (resource.level < kUnlimited && std::abs(resource.target - resource.level) <= kSameLevel * resource.level) {
    resource.target = resource.level;
  }
  const double next = resource.filled_in == round_ ? resource.target : std::min(resource.target, resource.level);
  if (next < kUnlimited) {
    events_.set(id, next);
  } else {
    events_.erase(id);
  }
}

void MaxMinSolver::fill(ResourceId id) {
  Resource& resource = resources_[id.index()];
  const double level = std::exchange(resource.target, kUnlimited);
  if (resource.filled_in != round_) resource.level = kUnlimited;
  resource.filled_in = round_;
  for (const Member& member : resource.members) {
    Demand& demand = demands_[member.demand];
    if (demand.frozen || (demand.owner != id && demand.level <= level)) continue;
    touch(member.demand);
    demand.frozen = true;
    demand.owner = id;
    resource.level = level;
    if (demand.level != level) move_level(member.demand, std::min(level, demand.ceiling), id);
  }
}

void MaxMinSolver::let_go(ResourceId id) {
  Resource& resource = resources_[id.index()];
  resource.level = kUnlimited;
  for (const Member& member : resource.members) {
    Demand& demand = demands_[member.demand];
    if (demand.owner != id) continue;
    demand.owner = {};
    move_level(member.demand, demand.ceiling, id);
  }
  if (resource.target < kUnlimited) events_.set(id, resource.target);
}

std::span<const DemandId> MaxMinSolver::solve() {
  ++round_;
  while (true) {
    for (const ResourceId id : disturbed_) evaluate(id);
    disturbed_.clear();
    if (events_.empty()) break;
    const ResourceId id = events_.top();
    const bool fills = resources_[id.index()].target == events_.top_priority();
    events_.erase(id);
    if (fills) {
      fill(id);
    } else {
      let_go(id);
    }
  }
  changed_.clear();
  for (const DemandId id : touched_) {
    Demand& demand = demands_[id];
    demand.touched = demand.frozen = false;
    if (demand.alive && std::exchange(demand.reported, demand.level) != demand.level) changed_.push_back(id);
  }
  touched_.clear();
  return changed_;
}

}  // namespace tenantsim
