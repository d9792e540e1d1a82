// Max-min sharing in two levels: a resource is shared among its busy lanes by their weights, however many demands each
// has, and a lane's part among its demands.
//
// Each lane has its own copy of each resource in a max-min solver. The capacity of a copy is what its lane could take:
// other lanes that use less than their weights allow keep what they use, and the rest yield. Capacities and rates
// follow each other until they agree, and only on the resources that a change has reached.

#pragma once

#include <span>
#include <utility>
#include <vector>

#include "models/network/flow/max_min.hpp"

namespace tenantsim {

class LaneSolver {
 public:
  LaneSolver(std::span<const double> capacities, std::span<const double> lane_weights);

  /// `weight` counts within the lane.
  DemandId add(std::span<const Use> uses, std::size_t lane, double weight = 1, double cap = kUnlimited);
  void remove(DemandId id);
  void set_cap(DemandId id, double cap) { solver_.set_cap(id, cap); }

  /// Applies the changes made since the last call. Returns the demands that are new or whose rates may have moved.
  std::span<const DemandId> solve();

  double rate(DemandId id) const { return solver_.rate(id); }
  double cap(DemandId id) const { return solver_.cap(id); }
  /// What the lane could take of the resource, if the other lanes wanted no more than they have.
  double room(ResourceId resource, std::size_t lane) const;

 private:
  ResourceId copy(ResourceId resource, std::size_t lane) const {
    return ResourceId(resource.index() * weights_.size() + lane);
  }
  void disturb(DemandId id);
  void reshare(ResourceId resource, int round);

  std::vector<double> capacities_;
  std::vector<double> weights_;
  MaxMinSolver solver_;
  std::vector<Use> uses_;
  std::vector<ResourceId> disturbed_;
  std::vector<bool> is_disturbed_;
  std::vector<std::pair<ResourceId, double>> moves_;  ///< Copies, and their next capacities.
  std::vector<DemandId> changed_;
};

}  // namespace tenantsim
