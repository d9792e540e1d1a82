#include "models/network/sharing/max_min.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/network/sharing/rule.hpp"

namespace tenantsim {
namespace {

/// A resource counts as overloaded only above this factor of its capacity. Loads are running sums, each step of which
/// can be off by 1e-16, so this absorbs a million steps. A resource that is exactly full, such as the NIC of a lone
/// flow, then costs the solver nothing.
constexpr double kOverloadFactor = 1 + 1e-10;
/// A resource keeps its old level if the new one is within this fraction of it, so that a sum taken in another order
/// does not spread through the network as a change. It is a hundredth of the slack above, so it overloads nothing.
constexpr double kLevelTolerance = 1e-12;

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
  demand.level = 0;
  for (const Use& use : uses) {
    std::vector<Member>& members = resources_[use.resource.index()].members;
    const double amount = use.amount * weight;
    members.push_back({id, static_cast<std::uint32_t>(demand.slots.size()), amount});
    demand.slots.push_back({use.resource, static_cast<std::uint32_t>(members.size() - 1), amount});
  }
  reset_ceiling(id);
  return id;
}

void MaxMinSolver::remove(DemandId id) {
  Demand& demand = demands_[id];
  for (const Slot& slot : demand.slots) {
    Resource& resource = resources_[slot.resource.index()];
    const Member last = resource.members.back();
    resource.members[slot.position] = last;
    demands_[last.demand].slots[last.slot].position = slot.position;
    resource.members.pop_back();
    resource.load = resource.members.empty() ? 0 : resource.load - slot.amount * demand.level;
    mark_dirty(slot.resource, resource.level < kUnlimited);
  }
  demand.slots.clear();
  demand.alive = false;
  demands_.release(id);
}

void MaxMinSolver::set_capacity(ResourceId id, double capacity) {
  Resource& resource = resources_[id.index()];
  resource.capacity = capacity;
  for (const Member& member : resource.members) reset_ceiling(member.demand);
  resource.load = 0;
  for (const Member& member : resource.members) resource.load += member.amount * demands_[member.demand].level;
  mark_dirty(id);
}

void MaxMinSolver::set_cap(DemandId id, double cap) {
  demands_[id].cap = cap;
  reset_ceiling(id);
}

void MaxMinSolver::set_weight(DemandId id, double weight) {
  Demand& demand = demands_[id];
  const double factor = weight / std::exchange(demand.weight, weight);
  for (Slot& slot : demand.slots)
    resources_[slot.resource.index()].members[slot.position].amount = slot.amount *= factor;
  demand.level /= factor;
  demand.reported = -1;
  reset_ceiling(id);
}

void MaxMinSolver::reset_ceiling(DemandId id) {
  Demand& demand = demands_[id];
  demand.ceiling = demand.cap / demand.weight;
  for (const Slot& slot : demand.slots) {
    demand.ceiling = std::min(demand.ceiling, resources_[slot.resource.index()].capacity / slot.amount);
  }
  demand.bottleneck = {};
  move_level(id, demand.ceiling, {});
}

void MaxMinSolver::touch(DemandId id) { touched_.add_if(!std::exchange(demands_[id].touched, true), id); }

void MaxMinSolver::mark_dirty(ResourceId id, bool wanted) {
  bool& dirty = resources_[id.index()].dirty;
  dirty_.add_if(static_cast<int>(wanted) > static_cast<int>(dirty), id);
  dirty |= wanted;
}

void MaxMinSolver::move_level(DemandId id, double level, ResourceId cause) {
  touch(id);
  Demand& demand = demands_[id];
  const double change = level - demand.level;
  demand.level = level;
  for (const Slot& slot : demand.slots) {
    Resource& resource = resources_[slot.resource.index()];
    resource.load += slot.amount * change;
    const bool fills = std::min(resource.level, resource.target) < kUnlimited;
    const bool is_overloaded = resource.load > resource.capacity * kOverloadFactor;
    const bool is_other = slot.resource != cause;
    mark_dirty(slot.resource, (fills | is_overloaded) & is_other);  // Without branches, which would be mispredicted.
  }
}

/// The level at which the resource fills, if the demands that have other bottlenecks stay where they are.
double MaxMinSolver::fill_level(ResourceId id) {
  Resource& resource = resources_[id.index()];
  double spare = resource.capacity;
  double demanded = 0;
  double amount = 0;
  limited_.clear();
  resource.load = 0;  // Summed again from 0, so that rounding errors do not accumulate.
  for (const Member& member : resource.members) {
    const Demand& demand = demands_[member.demand];
    const double bound = demand.bottleneck == id && !demand.frozen ? demand.ceiling : demand.level;
    resource.load += member.amount * demand.level;
    demanded += member.amount * bound;
    if (demand.frozen) {
      spare -= member.amount * bound;
    } else {
      limited_.push_back({bound, member.amount});
      amount += member.amount;
    }
  }
  if (demanded <= resource.capacity * kOverloadFactor) return kUnlimited;
  double level = std::max(0.0, spare / amount);
  // A resource can have thousands of demands, so a pass removes those that it satisfies, and the next does not read
  // them.
  Claim* const first = limited_.data();
  Claim* end = first + limited_.size();
  const ClaimSums<double> last = water_fill(level, [&](double at) {
    ClaimSums<double> sums{spare, 0};
    Claim* kept = first;
    for (const Claim* claim = first; claim != end; ++claim) {
      if (claim->bound < at) {
        sums.add(claim->amount, claim->amount * claim->bound, true);
      } else {
        sums.add(claim->amount, 0, false);
        *kept++ = *claim;
      }
    }
    end = kept;
    spare = sums.spare;
    return sums;
  });
  return end == first ? kUnlimited : std::max(0.0, last.spare / last.weight);
}

void MaxMinSolver::evaluate(ResourceId id) {
  Resource& resource = resources_[id.index()];
  resource.dirty = false;
  const bool has_spare = resource.level == kUnlimited && resource.load <= resource.capacity * kOverloadFactor;
  resource.target = has_spare ? kUnlimited : fill_level(id);
  if (resource.level < kUnlimited && std::abs(resource.target - resource.level) <= kLevelTolerance * resource.level) {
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
    if (demand.frozen || (demand.bottleneck != id && demand.level <= level)) continue;
    touch(member.demand);
    demand.frozen = true;
    demand.bottleneck = id;
    resource.level = level;
    if (demand.level != level) move_level(member.demand, std::min(level, demand.ceiling), id);
  }
}

void MaxMinSolver::release_demands(ResourceId id) {
  Resource& resource = resources_[id.index()];
  resource.level = kUnlimited;
  for (const Member& member : resource.members) {
    Demand& demand = demands_[member.demand];
    if (demand.bottleneck != id) continue;
    demand.bottleneck = {};
    move_level(member.demand, demand.ceiling, id);
  }
  if (resource.target < kUnlimited) events_.set(id, resource.target);
}

std::span<const DemandId> MaxMinSolver::solve() {
  ++round_;
  while (true) {
    for (const ResourceId id : dirty_.take()) evaluate(id);
    if (events_.empty()) break;
    const ResourceId id = events_.top();
    const bool fills = resources_[id.index()].target == events_.top_priority();
    events_.erase(id);
    if (fills) {
      fill(id);
    } else {
      release_demands(id);
    }
  }
  for (const DemandId id : touched_.take()) {
    Demand& demand = demands_[id];
    demand.touched = demand.frozen = false;
    if (demand.alive) changed_.add_if(std::exchange(demand.reported, demand.level) != demand.level, id);
  }
  return changed_.take();
}

}  // namespace tenantsim
