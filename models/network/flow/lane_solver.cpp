#include "models/network/flow/lane_solver.hpp"

#include <algorithm>

namespace tenantsim {
namespace {

/// Capacities this close are the same.
constexpr double kSame = 1e-7;
/// Lanes can chase each other round a loop of links. So after some rounds capacities rise only half of the way, and in
/// the end they only fall, which stops the chase with no link overfull.
constexpr int kFreeRounds = 8;
constexpr int kDampedRounds = 128;

std::vector<double> each_repeated(std::span<const double> values, std::size_t times) {
  std::vector<double> all;
  all.reserve(values.size() * times);
  for (const double value : values) all.insert(all.end(), times, value);
  return all;
}

}  // namespace

LaneSolver::LaneSolver(std::span<const double> capacities, std::span<const double> lane_weights)
    : capacities_(capacities.begin(), capacities.end()),
      weights_(lane_weights.begin(), lane_weights.end()),
      solver_(each_repeated(capacities, lane_weights.size())),
      is_disturbed_(capacities.size()) {}

DemandId LaneSolver::add(std::span<const Use> uses, std::size_t lane, double weight, double cap) {
  uses_.clear();
  for (const Use& use : uses) uses_.push_back({copy(use.resource, lane), use.amount});
  return solver_.add(uses_, weight, cap);
}

void LaneSolver::remove(DemandId id) {
  if (weights_.size() > 1) disturb(id);
  solver_.remove(id);
}

void LaneSolver::disturb(DemandId id) {
  solver_.for_each_resource(id, [&](ResourceId lane_copy) {
    const std::size_t resource = lane_copy.index() / weights_.size();
    if (!is_disturbed_[resource]) disturbed_.emplace_back(resource);
    is_disturbed_[resource] = true;
  });
}

double LaneSolver::room(ResourceId resource, std::size_t lane) const {
  // Water-filling, from below. Each pass finds more lanes that are under the water.
  for (double level = 0;;) {
    double spare = capacities_[resource.index()];
    double sharing = 0;
    for (std::size_t other = 0; other < weights_.size(); ++other) {
      const double load = solver_.load(copy(resource, other));
      if (other != lane && load <= level * weights_[other]) {
        spare -= load;
      } else {
        sharing += weights_[other];
      }
    }
    if (spare / sharing <= level) return spare * (weights_[lane] / sharing);
    level = spare / sharing;
  }
}

/// A capacity that holds its lane back neither before nor after can stay as it is.
void LaneSolver::reshare(ResourceId resource, int round) {
  double total = 0;
  for (std::size_t lane = 0; lane < weights_.size(); ++lane) total += solver_.load(copy(resource, lane));
  const bool overfull = total > capacities_[resource.index()];
  for (std::size_t lane = 0; lane < weights_.size(); ++lane) {
    const ResourceId id = copy(resource, lane);
    const double load = solver_.load(id);
    const double before = solver_.capacity(id);
    const bool full = load >= before * (1 - kSame);
    if (!full && !overfull) continue;
    const double after = room(resource, lane);
    if (load > after * (1 + kSame)) {
      moves_.emplace_back(id, after);
    } else if (full && after > before * (1 + kSame) && round < kDampedRounds) {
      moves_.emplace_back(id, round < kFreeRounds ? after : (before + after) / 2);
    }
  }
}

std::span<const DemandId> LaneSolver::solve() {
  if (weights_.size() == 1) return solver_.solve();
  changed_.clear();
  for (int round = 0; round == 0 || !moves_.empty(); ++round) {
    for (const auto& [id, capacity] : moves_) solver_.set_capacity(id, capacity);
    moves_.clear();
    for (const DemandId id : solver_.solve()) {
      changed_.push_back(id);
      disturb(id);
    }
    for (const ResourceId resource : disturbed_) {
      is_disturbed_[resource.index()] = false;
      reshare(resource, round);
    }
    disturbed_.clear();
  }
  std::ranges::sort(changed_);
  changed_.erase(std::ranges::unique(changed_).begin(), changed_.end());
  return changed_;
}

}  // namespace tenantsim
