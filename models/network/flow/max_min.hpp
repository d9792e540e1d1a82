// Weighted max-min fair sharing, kept up to date incrementally.
//
// Demand i runs at rate w(i) x(i), where x is its level, and uses a(i,r) x(i) of resource r. The allocation is max-min
// fair when no resource is overfull, and each demand is at its cap or uses a full resource on which no level is higher.
// Water-filling finds it by raising all levels together, and freezing the demands of each resource as it fills up.
//
// After a change, most of that would repeat what happened before. So each demand remembers the resource that froze it
// (its owner), each resource remembers the level at which it filled, and solve() raises the water only through the
// resources that the change has disturbed, in order of level. Such a resource either fills, at some level, or passes
// its old level without filling and lets its demands go. A demand whose level moves disturbs its other resources, but
// only those that were full or would now be overfull. Everything else is known to behave as it did.

#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "sim/ids.hpp"
#include "sim/indexed_heap.hpp"
#include "sim/slab.hpp"

namespace tenantsim {

using ResourceId = Id<struct ResourceTag>;
using DemandId = Id<struct DemandTag>;

inline constexpr double kUnlimited = std::numeric_limits<double>::infinity();

/// A demand takes `amount` of the resource for each unit of its rate. It lists a resource once.
struct Use {
  ResourceId resource;
  double amount = 1;
};

/// It knows only resources and demands, so links, NVLink and storage can all use it.
class MaxMinSolver {
 public:
  explicit MaxMinSolver(std::span<const double> capacities);

  /// A demand needs a resource or a cap.
  DemandId add(std::span<const Use> uses, double weight = 1, double cap = kUnlimited);
  void remove(DemandId id);
  void reroute(DemandId id, std::span<const Use> uses);
  void set_capacity(ResourceId id, double capacity);
  void set_cap(DemandId id, double cap);

  /// Applies the changes made since the last call. Returns the demands that are new or whose rates moved.
  std::span<const DemandId> solve();

  double rate(DemandId id) const { return demands_[id].weight * demands_[id].level; }
  double cap(DemandId id) const { return demands_[id].cap; }
  double capacity(ResourceId id) const { return resources_[id.index()].capacity; }
  double load(ResourceId id) const { return resources_[id.index()].load; }
  template <class Visit>
  void for_each_resource(DemandId id, Visit visit) const {
    for (const Slot& slot : demands_[id].slots) visit(slot.resource);
  }

 private:
  struct Slot {
    ResourceId resource;
    std::uint32_t position = 0;  ///< Among the resource's members.
    double amount = 0;           ///< For each unit of level.
  };
  struct Demand {
    double level = 0;
    double ceiling = 0;  ///< Its level with no rivals.
    ResourceId owner;
    bool touched = false;
    bool frozen = false;  ///< Its level is final in this solve().
    bool alive = false;
    double weight = 1;
    double cap = kUnlimited;
    double reported = 0;
    std::vector<Slot> slots;
  };
  struct Member {
    DemandId demand;
    std::uint32_t slot = 0;
    double amount = 0;
  };
  struct Resource {
    double capacity = 0;
    double load = 0;
    double level = kUnlimited;   ///< Where it filled, if it owns a demand.
    double target = kUnlimited;  ///< Where it will fill in this solve().
    std::uint64_t filled_in = 0;
    bool disturbed = false;
    std::vector<Member> members;
  };
  struct Open {
    double bound;
    double amount;
  };

  void attach(DemandId id, std::span<const Use> uses);
  void detach(DemandId id);
  void reset_ceiling(DemandId id);
  void touch(DemandId id);
  void disturb(ResourceId id);
  void move_level(DemandId id, double level, ResourceId cause);
  void evaluate(ResourceId id);
  double fill_level(ResourceId id);
  void fill(ResourceId id);
  void let_go(ResourceId id);

  std::vector<Resource> resources_;
  Slab<DemandId, Demand> demands_;
  IndexedHeap<ResourceId, double> events_;
  std::vector<ResourceId> disturbed_;
  std::vector<DemandId> touched_;
  std::vector<DemandId> changed_;
  std::vector<Open> open_;
  std::uint64_t round_ = 0;
};

}  // namespace tenantsim
