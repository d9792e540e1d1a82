#include "models/scheduler/slurm/release_timeline.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "models/scheduler/slurm/config.hpp"

namespace tenantsim {

ReleaseTimeline::ReleaseTimeline(const SchedulerState& state, PoolId pool, const std::vector<const RunningJob*>& gone,
                                 bool lists_full_nodes)
    : state_(state),
      cluster_(state.inventory.cluster()),
      pool_(pool),
      least_listed_(lists_full_nodes ? 0 : 1),
      next_(state.jobs.running(pool).begin()),
      room_of_node_(to_index(state.setup.layout[pool].nodes), -1) {
  rooms_.reserve(room_of_node_.size());
  const FreeNodes& free = cluster_.free_nodes(pool);
  for (int gpus = least_listed_; gpus <= free.gpus_per_node(); ++gpus) {
    free.each_with(gpus, [&](NodeId node) {
      if (gpus > 0 || cluster_.closures(node) == 0) touch(node);
      return true;
    });
  }
  gone_.reserve(gone.size());
  for (const RunningJob* running : gone) {
    release(*running);
    gone_.push_back(running->job->id);
  }
  std::ranges::sort(gone_);
  close_batch(state.now());
  first_end_ = state.config().slurm->round_down(next_end(), reach_) + reach_;
}

FreeRoom& ReleaseTimeline::touch(NodeId node) {
  int& position = room_of_node_[to_index(node.value() - state_.setup.layout[pool_].first_node)];
  if (position < 0) {
    position = static_cast<int>(rooms_.size());
    rooms_.push_back({node, cluster_.free_nodes(pool_).free_gpus(node), cluster_.host_use(node)});
    batch_of_room_.push_back(batches_.size() + 1);
  }
  if (std::exchange(batch_of_room_[to_index(position)], batches_.size()) != batches_.size())
    changed_.push_back(position);
  return rooms_[to_index(position)];
}

void ReleaseTimeline::release(const RunningJob& running) {
  const Allocation& allocation = running.allocation;
  for (const Holding& holding : allocation.holdings) {
    if (cluster_.any_closed() && cluster_.closures(holding.node) > 0) continue;
    FreeRoom& room = touch(holding.node);
    room.host.add(holding.host, -1);
    if (!allocation.part) {
      room.free_gpus += holding.gpus;
    } else if (const int gpu = state_.setup.layout.first_gpu_of(holding.node) + allocation.devices.front().gpu;
               (released_parts_[gpu] += allocation.part.size) == cluster_.shared().at(gpu).used) {
      ++room.free_gpus;
    }
  }
}

void ReleaseTimeline::close_batch(Time time) {
  // A counting sort, by the GPUs that are in use.
  const int per_node = state_.setup.layout[pool_].node.gpus;
  std::erase_if(changed_, [this](int room) { return rooms_[to_index(room)].free_gpus < least_listed_; });
  std::vector<std::size_t> starts(to_index(per_node) + 2);
  for (const int room : changed_) ++starts[to_index(per_node - rooms_[to_index(room)].free_gpus) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Batch& closed = batches_.emplace_back(Batch{time, std::vector<FreeRoom>(changed_.size())});
  for (const int room : changed_)
    closed.rooms[starts[to_index(per_node - rooms_[to_index(room)].free_gpus)]++] = rooms_[to_index(room)];
  changed_.clear();
}

Time ReleaseTimeline::next_end() {
  const auto end = state_.jobs.running(pool_).end();
  while (next_ != end && std::ranges::binary_search(gone_, next_->first.second)) ++next_;
  // A job that is past its limit may end at any moment.
  return next_ == end ? kNever : std::clamp(next_->first.first, state_.now() + kSecond, kNever);
}

const ReleaseTimeline::Batch* ReleaseTimeline::batch(std::size_t index, Time latest) {
  if (index == batches_.size()) {
    Time end = next_end();
    if (end > latest || end == kNever) return nullptr;
    while (end > first_end_ + reach_) reach_ = reach_ * 2;
    Time last = end;
    for (; end <= first_end_ + reach_ && end < kNever; end = next_end()) {
      release((next_++)->second);
      last = end;
    }
    close_batch(last);
  }
  return batches_[index].time <= latest ? &batches_[index] : nullptr;
}

}  // namespace tenantsim
