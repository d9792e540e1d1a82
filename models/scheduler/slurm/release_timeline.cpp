#include "models/scheduler/slurm/release_timeline.hpp"

#include <algorithm>
#include <numeric>

namespace tenantsim {

ReleaseTimeline::ReleaseTimeline(const SchedulerState& state, PoolId pool, const std::vector<const RunningJob*>& gone,
                                 bool lists_full_nodes)
    : state_(state),
      cluster_(state.inventory.cluster()),
      pool_(pool),
      next_(state.jobs.running(pool).begin()),
      room_of_node_(to_index(state.setup.layout[pool].nodes), -1) {
  rooms_.reserve(room_of_node_.size());
  const FreeNodes& free = cluster_.free_nodes(pool);
  const int least_listed = lists_full_nodes ? 0 : 1;
  for (int gpus = least_listed; gpus <= free.gpus_per_node(); ++gpus) {
    free.each_with(gpus, [&](NodeId node) {
      if (gpus > 0 || cluster_.closures(node) == 0) room_of(node);
      return true;
    });
  }
  gone_.reserve(gone.size());
  for (const RunningJob* running : gone) {
    for (const Holding& holding : running->allocation.holdings) release(running->allocation, holding);
    gone_.push_back(running->job->id);
  }
  std::ranges::sort(gone_);

  // A counting sort, by the GPUs that are in use.
  const auto used = [&](const FreeRoom& room) { return to_index(free.gpus_per_node() - room.free_gpus); };
  std::vector<std::size_t> starts(to_index(free.gpus_per_node()) + 2);
  for (const FreeRoom& room : rooms_) ++starts[used(room) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  present_.resize(rooms_.size());
  for (const FreeRoom& room : rooms_) present_[starts[used(room)]++] = room;
}

FreeRoom& ReleaseTimeline::room_of(NodeId node) {
  int& position = room_of_node_[to_index(node.value() - state_.setup.layout[pool_].first_node)];
  if (position < 0) {
    position = static_cast<int>(rooms_.size());
    rooms_.push_back({node, cluster_.free_nodes(pool_).free_gpus(node), cluster_.host_use(node)});
  }
  return rooms_[to_index(position)];
}

const FreeRoom* ReleaseTimeline::release(const Allocation& allocation, const Holding& holding) {
  if (cluster_.any_closed() && cluster_.closures(holding.node) > 0) return nullptr;
  FreeRoom& room = room_of(holding.node);
  room.host.add(holding.host, -1);
  if (allocation.part) {
    const int gpu = state_.setup.layout.first_gpu_of(holding.node) + allocation.devices.front().gpu;
    released_parts_[gpu] += allocation.part.size;
    if (released_parts_[gpu] == cluster_.shared().at(gpu).used) ++room.free_gpus;
  } else {
    room.free_gpus += holding.gpus;
  }
  return &room;
}

bool ReleaseTimeline::end_next_job() {
  const auto end = state_.jobs.running(pool_).end();
  while (next_ != end && std::ranges::binary_search(gone_, next_->first.second)) ++next_;
  if (next_ == end) return false;
  const auto& [key, running] = *next_++;
  const Time time = std::max(key.first, state_.now() + kSecond);  // A job that is past its limit may end at any moment.
  for (const Holding& holding : running.allocation.holdings) {
    if (const FreeRoom* room = release(running.allocation, holding)) steps_.push_back({*room, time});
  }
  if (!steps_.empty()) steps_.back().ends_job = true;
  return true;
}

}  // namespace tenantsim
