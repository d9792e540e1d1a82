#include "models/scheduler/slurm/start_planner.hpp"

#include <algorithm>

namespace tenantsim {

StartPlanner::StartPlanner(const SchedulerState& state, const NodePlan& plan, NodeChooser& chooser,
                           SlurmPreemptor& preemptor)
    : state_(state),
      plan_(plan),
      chooser_(chooser),
      preemptor_(preemptor),
      place_in_ready_(to_index(state.setup.layout.nodes()), -1) {}

ReleaseTimeline& StartPlanner::timeline_for(const NodeRequest& request) {
  const int of_class = preemptor_.preempting_class(request.pending());
  const std::tuple key(request.pool(), of_class, request.smallest_share() == 0);
  if (const auto found = timelines_.find(key); found != timelines_.end()) return found->second;
  std::vector<const RunningJob*> gone;
  if (of_class >= 0) gone = preemptor_.candidates(of_class, request.pool());
  return timelines_.try_emplace(key, state_, request.pool(), gone, std::get<bool>(key)).first->second;
}

bool StartPlanner::fits_now(const NodeRequest& request) {
  const std::vector<FreeRoom>& rooms = timeline_for(request).present().rooms;
  if (std::ssize(rooms) < request.nodes() || rooms[to_index(request.nodes() - 1)].free_gpus < request.smallest_share())
    return false;
  offers_.clear();
  for (const FreeRoom& room : rooms) {
    if (room.free_gpus < request.smallest_share()) break;
    if (!request.may_use(room.node) || !plan_.is_open(room.node, state_.now(), request.length(), request.asker()))
      continue;
    const int gpus = request.usable_gpus(room.free_gpus, room.host);
    if (gpus < 0) continue;
    if (request.nodes() == 1) return true;
    offers_.push_back({room.node, gpus});
  }
  return chooser_.fits(request, offers_);
}

void StartPlanner::add_ready(const NodeRequest& request, const ReleaseTimeline::Batch& batch, Time time) {
  for (const FreeRoom& room : batch.rooms) {
    if (room.free_gpus < request.smallest_share()) return;
    const Time opens = plan_.first_open(room.node, time, request.length(), request.asker());
    const int gpus =
        opens <= deadline_ && request.may_use(room.node) ? request.usable_gpus(room.free_gpus, room.host) : -1;
    if (gpus < 0) continue;
    if (request.nodes() == 1) deadline_ = opens;
    int& place = place_in_ready_[room.node.index()];
    if (place < 0) {
      place = static_cast<int>(ready_.size());
      ready_.emplace_back();
      opens_.push_back(opens);
    }
    ready_[to_index(place)] = {room.node, gpus, room.host.cpus};
  }
}

Time StartPlanner::offer_open_nodes(const NodeRequest& request, Time time) {
  offers_.clear();
  later_.clear();
  if (std::ssize(ready_) < request.nodes()) return kNever;
  for (std::size_t i = 0; i < ready_.size(); ++i) {
    if (opens_[i] < time) opens_[i] = plan_.first_open(ready_[i].node, time, request.length(), request.asker());
    if (opens_[i] == time) {
      offers_.push_back(ready_[i]);
    } else {
      later_.push_back(opens_[i]);
    }
  }
  if (later_.empty()) return kNever;
  const std::ptrdiff_t lacking = request.nodes() - std::ssize(offers_);
  if (lacking <= 1) return std::ranges::min(later_);
  std::ranges::nth_element(later_, later_.begin() + lacking - 1);
  return later_[to_index(lacking - 1)];
}

std::optional<PlannedStart> StartPlanner::plan(const NodeRequest& request, Time earliest, Time latest) {
  for (const OfferedNode& ready : ready_) place_in_ready_[ready.node.index()] = -1;
  ready_.clear();
  opens_.clear();
  deadline_ = latest;
  ReleaseTimeline& timeline = timeline_for(request);
  std::size_t batches = 0;
  for (Time time = earliest; time <= latest;) {
    for (; const ReleaseTimeline::Batch* batch = timeline.batch(batches, time); ++batches)
      add_ready(request, *batch, time);
    const Time next = offer_open_nodes(request, time);
    if (chooser_.fits(request, offers_)) return PlannedStart{time, chooser_.choose(request, offers_)};
    const ReleaseTimeline::Batch* batch = timeline.batch(batches, std::min(next, latest));
    time = batch != nullptr ? batch->time : next;
    if (time >= kNever) break;
  }
  return std::nullopt;
}

}  // namespace tenantsim
