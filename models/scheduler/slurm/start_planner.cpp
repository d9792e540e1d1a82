#include "models/scheduler/slurm/start_planner.hpp"

#include <algorithm>

namespace tenantsim {

ReleaseTimeline::ReleaseTimeline(const SchedulerState& state, PoolId pool, const std::vector<const RunningJob*>& gone,
                                 bool lists_full_nodes)
    : state_(state), pool_(pool), next_(state.jobs.running(pool).begin()) {
  if (!gone.empty()) cluster_.emplace(state.inventory.cluster());
  for (const RunningJob* running : gone) {
    cluster_->release(running->allocation);
    gone_.push_back(running->job->id);
  }
  std::ranges::sort(gone_);
  const Cluster& cluster = cluster_ ? *cluster_ : state.inventory.cluster();
  const FreeNodes& free = cluster.free_nodes(pool);
  for (int gpus = lists_full_nodes ? 0 : 1; gpus <= free.gpus_per_node(); ++gpus) {
    free.each_with(gpus, [&](NodeId node) {
      if (gpus > 0 || cluster.closures(node) == 0) present_.push_back({node, gpus, cluster.host_use(node)});
      return true;
    });
  }
}

bool ReleaseTimeline::extend() {
  const auto end = state_.jobs.running(pool_).end();
  while (next_ != end && std::ranges::binary_search(gone_, next_->first.second)) ++next_;
  if (next_ == end) return false;
  if (!cluster_) cluster_.emplace(state_.inventory.cluster());
  const auto& [key, running] = *next_++;
  cluster_->release(running.allocation);
  const Time time = std::max(key.first, state_.now() + kSecond);  // A job that is past its limit may end at any moment.
  for (const Holding& holding : running.allocation.holdings)
    steps_.push_back(
        {{holding.node, cluster_->free_nodes(pool_).free_gpus(holding.node), cluster_->host_use(holding.node)}, time});
  steps_.back().ends_job = true;
  return true;
}

StartPlanner::StartPlanner(const SchedulerState& state, const NodePlan& plan, NodeChooser& chooser,
                           SlurmPreemptor& preemptor)
    : state_(state),
      plan_(plan),
      chooser_(chooser),
      preemptor_(preemptor),
      place_in_offers_(to_index(state.setup.layout.nodes()), -1) {}

ReleaseTimeline& StartPlanner::timeline_for(const NodeRequest& request) {
  const int of_class = preemptor_.preempting_class(request.pending());
  const std::tuple key(request.pool(), of_class, request.smallest_share() == 0);
  if (const auto found = timelines_.find(key); found != timelines_.end()) return found->second;
  std::vector<const RunningJob*> gone;
  if (of_class >= 0) gone = preemptor_.candidates(of_class, request.pool());
  return timelines_.try_emplace(key, state_, request.pool(), gone, std::get<bool>(key)).first->second;
}

void StartPlanner::clear_offers() {
  for (const OfferedNode& offered : offers_) place_in_offers_[offered.node.index()] = -1;
  offers_.clear();
}

void StartPlanner::offer(const NodeRequest& request, const NodeRoom& room) {
  const int gpus = request.usable_gpus(room.free_gpus, room.host);
  if (gpus < 0) return;
  int& place = place_in_offers_[room.node.index()];
  if (place < 0) {
    place = static_cast<int>(offers_.size());
    offers_.emplace_back();
  }
  offers_[to_index(place)] = {room.node, gpus, room.host.cpus};
}

void StartPlanner::offer_present(const NodeRequest& request, const ReleaseTimeline& timeline, Time from) {
  clear_offers();
  // The nodes with the most free GPUs come last.
  for (auto room = timeline.present().rbegin();
       room != timeline.present().rend() && room->free_gpus >= request.smallest_share(); ++room) {
    if (request.may_use(room->node) && plan_.is_open(room->node, from, request.length(), request.asker()))
      offer(request, *room);
  }
}

bool StartPlanner::fits_now(const NodeRequest& request) {
  const ReleaseTimeline& timeline = timeline_for(request);
  const std::vector<NodeRoom>& rooms = timeline.present();
  if (std::ssize(rooms) < request.nodes() || (rooms.end() - request.nodes())->free_gpus < request.smallest_share())
    return false;
  offer_present(request, timeline, state_.now());
  return chooser_.fits(request, offers_);
}

Time StartPlanner::lower_bound(const NodeRequest& request, ReleaseTimeline& timeline, Time earliest, Time latest) {
  // A heap of the earliest times at which single nodes would do, with as many as the job needs nodes.
  soonest_.clear();
  clear_offers();
  const auto is_full = [&] { return std::ssize(soonest_) == request.nodes(); };
  const auto add = [&](const NodeRoom& room, Time time) {
    if (room.free_gpus < request.smallest_share() || place_in_offers_[room.node.index()] >= 0 ||
        !request.may_use(room.node))
      return;
    offer(request, room);
    if (place_in_offers_[room.node.index()] < 0) return;
    time = plan_.first_open(room.node, std::max(time, earliest), request.length(), request.asker());
    if (is_full()) {
      if (time >= soonest_.front()) return;
      std::ranges::pop_heap(soonest_);
      soonest_.pop_back();
    }
    soonest_.push_back(time);
    std::ranges::push_heap(soonest_);
  };
  for (const NodeRoom& room : timeline.present()) add(room, earliest);
  for (std::size_t index = 0; const ReleaseTimeline::Step* step = timeline.step(index); ++index) {
    if (step->time > latest || (is_full() && step->time >= soonest_.front())) break;
    add(step->room, step->time);
  }
  return is_full() ? soonest_.front() : kNever;
}

/// Slurm does not test after every end. It ends the running jobs in batches, each of which reaches twice as far beyond
/// the first end as the one before, and takes the last end of the first batch that makes room.
std::optional<Time> StartPlanner::will_run(const NodeRequest& request, ReleaseTimeline& timeline, Time from,
                                           Time latest) {
  offer_present(request, timeline, from);
  if (chooser_.fits(request, offers_)) return from;
  Duration reach = kSecond * 30;
  std::optional<Time> first_end;
  Time last_end;
  bool frees_open_node = false;
  for (std::size_t index = 0; const ReleaseTimeline::Step* step = timeline.step(index); ++index) {
    const Time end = step->time;
    if (request.may_use(step->room.node) && plan_.is_open(step->room.node, from, request.length(), request.asker())) {
      if (end > latest) return std::nullopt;
      frees_open_node = true;
      offer(request, step->room);
    }
    if (!step->ends_job) continue;
    const ReleaseTimeline::Step* next = timeline.step(index + 1);
    if (!std::exchange(frees_open_node, false)) {
      if (next == nullptr || next->time > latest) break;
      continue;
    }
    if (!first_end) first_end = state_.config().slurm->round_down(end, reach) + reach;
    last_end = end;
    if (next != nullptr && next->time <= *first_end + reach) continue;
    if (chooser_.fits(request, offers_)) return std::max(from, end);
    do {
      reach = reach * 2;
    } while (next != nullptr && next->time > *first_end + reach);
  }
  return first_end && chooser_.fits(request, offers_) ? std::optional(std::max(from, last_end)) : std::nullopt;
}

std::optional<PlannedStart> StartPlanner::plan(const NodeRequest& request, Time earliest, Time latest) {
  ReleaseTimeline& timeline = timeline_for(request);
  const Time bound = lower_bound(request, timeline, earliest, latest);
  if (bound > latest) return std::nullopt;
  // Slurm tries each time at which nodes open, and moves on if the running jobs make room only after the next.
  for (Time from = plan_.last_opening(bound, earliest); from <= latest;) {
    const Time later = plan_.next_opening(from);
    const std::optional<Time> start = will_run(request, timeline, from, std::min(later, latest));
    if (!start) {
      from = later;
      continue;
    }
    std::vector<OfferedNode> offers = offers_;
    std::vector<NodeShare> shares = chooser_.choose(request, offers);
    const auto stays_open = [&](const NodeShare& share) {
      return plan_.is_open(share.node, *start, request.length(), request.asker());
    };
    if (std::ranges::all_of(shares, stays_open)) return PlannedStart{*start, std::move(shares)};
    from = *start;
  }
  return std::nullopt;
}

}  // namespace tenantsim
