// The exact driver's solver for one lane: rule (1) of rule.hpp on every resource at once, kept up to date
// incrementally.
//
// Demand i runs at rate w(i) x(i), where x is its level, and uses a(i,r) x(i) of resource r. The allocation is weighted
// max-min fair when no resource is overloaded, and each demand is at its cap or uses a full resource on which no level
// is higher. It is found by raising all levels together, and freezing the demands of each resource as it fills.
//
// After a change, most of that would repeat what happened before. So each demand remembers the resource that froze it
// (its bottleneck), and each resource remembers the level at which it filled. solve() visits only the resources that
// the change has made dirty, in order of level. Such a resource either fills, at some level, or passes its old level
// without filling and releases its demands. A demand whose level moves makes its other resources dirty, but only those
// that were full or would be overloaded. All other resources are known to behave as they did.

#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "models/network/sharing/resource.hpp"
#include "sim/ids.hpp"
#include "sim/indexed_heap.hpp"
#include "sim/slab.hpp"

namespace tenantsim {

using DemandId = Id<struct DemandTag>;

class MaxMinSolver {
 public:
  explicit MaxMinSolver(std::span<const double> capacities);

  /// A demand must use a resource or have a cap, or its rate would be infinite.
  DemandId add(std::span<const Use> uses, double weight = 1, double cap = kUnlimited);
  void remove(DemandId id);
  void set_capacity(ResourceId id, double capacity);
  void set_cap(DemandId id, double cap);
  void set_weight(DemandId id, double weight);

  /// Applies the changes made since the last call. Returns the demands that are new or whose rates changed.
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
  /// A demand's entry for one of its resources.
  struct Slot {
    ResourceId resource;
    std::uint32_t position = 0;  ///< Index in the resource's members.
    double amount = 0;           ///< What the demand uses for each unit of its level.
  };
  struct Demand {
    double level = 0;
    double ceiling = 0;  ///< Its level if it were the only demand.
    ResourceId bottleneck;
    bool touched = false;
    bool frozen = false;  ///< Its level is final in this solve().
    bool alive = false;
    double weight = 1;
    double cap = kUnlimited;
    double reported = 0;  ///< Its level when solve() last returned it.
    std::vector<Slot> slots;
  };
  /// A resource's entry for one of its demands.
  struct Member {
    DemandId demand;
    std::uint32_t slot = 0;
    double amount = 0;
  };
  struct Resource {
    double capacity = 0;
    double load = 0;
    double level = kUnlimited;    ///< The level at which it filled, if it is a bottleneck.
    double target = kUnlimited;   ///< The level at which it will fill in this solve().
    std::uint64_t filled_in = 0;  ///< The last round in which it filled.
    bool dirty = false;
    std::vector<Member> members;
  };
  struct Claim {
    double bound;  ///< The level that the demand would reach without this resource.
    double amount;
  };

  /// A list of ids. Whether one belongs in it cannot be predicted, so adding takes no branch on that.
  template <class Key>
  class IdList {
   public:
    void add_if(bool wanted, Key id) {
      if (size_ == ids_.size()) ids_.resize(2 * size_ + 1);
      ids_[size_] = id;
      size_ += static_cast<std::size_t>(wanted);
    }
    /// Empties the list. The result is valid until the next add_if().
    std::span<const Key> take() { return {ids_.data(), std::exchange(size_, 0)}; }

   private:
    std::vector<Key> ids_;
    std::size_t size_ = 0;
  };

  void reset_ceiling(DemandId id);
  void touch(DemandId id);
  void mark_dirty(ResourceId id, bool wanted = true);
  void move_level(DemandId id, double level, ResourceId cause);
  void evaluate(ResourceId id);
  double fill_level(ResourceId id);
  void fill(ResourceId id);
  void release_demands(ResourceId id);

  std::vector<Resource> resources_;
  Slab<DemandId, Demand> demands_;
  IndexedHeap<ResourceId, double> events_;  ///< Resources, by the level at which they fill or release their demands.
  IdList<ResourceId> dirty_;
  IdList<DemandId> touched_;
  IdList<DemandId> changed_;
  std::vector<Claim> limited_;  ///< Scratch space of fill_level().
  std::uint64_t round_ = 0;     ///< Counts the calls of solve().
};

}  // namespace tenantsim
