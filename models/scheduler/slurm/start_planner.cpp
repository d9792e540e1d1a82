#include "models/scheduler/slurm/start_planner.hpp"

#include <algorithm>
#include <utility>

namespace tenantsim {
namespace {

/// Slurm does not test a job after every end. It ends the jobs on the open nodes in batches, each of which reaches
/// twice as far beyond the first end as the one before.
class EndBatches {
 public:
  EndBatches(Time first_end, const SlurmConfig& config) : origin_(config.round_down(first_end, reach_) + reach_) {}

  /// Returns whether this end belongs to a later batch.
  bool reach_to(Time end) {
    const Duration before = reach_;
    while (end > origin_ + reach_) reach_ = reach_ * 2;
    return reach_ != before;
  }

 private:
  Duration reach_ = kSecond * 30;
  Time origin_;
};

/// The batches as they stand when the job of this step, which is on an open node, is about to end.
EndBatches batches_before(ReleaseTimeline& timeline, std::size_t index, const SlurmConfig& config, auto is_open) {
  std::size_t first = 0;
  while (!is_open(*timeline.step(first))) ++first;
  EndBatches batches(timeline.step(first)->time, config);
  while (index > 0 && !timeline.step(index - 1)->ends_job) --index;
  // They reach to the end that follows the previous job on an open node.
  for (std::size_t following = index; index > first; --index) {
    const ReleaseTimeline::Step& step = *timeline.step(index - 1);
    if (step.ends_job) following = index;
    if (!is_open(step)) continue;
    batches.reach_to(timeline.step(following)->time);
    break;
  }
  return batches;
}

}  // namespace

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

bool StartPlanner::offer(const NodeRequest& request, const FreeRoom& room) {
  const int gpus = request.usable_gpus(room.free_gpus, room.host);
  if (gpus >= 0) put_offer({room.node, gpus, room.host.cpus});
  return gpus >= 0;
}

inline void StartPlanner::put_offer(const OfferedNode& offered) {
  int& place = place_in_offers_[offered.node.index()];
  if (place >= 0) {
    offers_[to_index(place)] = offered;
    return;
  }
  place = static_cast<int>(offers_.size());
  offers_.push_back(offered);
}

void StartPlanner::offer_present(const NodeRequest& request, const ReleaseTimeline& timeline, Time from) {
  clear_offers();
  for (const FreeRoom& room : timeline.present()) {
    if (room.free_gpus < request.smallest_share()) return;
    if (plan_.is_open(room.node, from, request.length(), request.asker()) && request.may_use(room.node))
      offer(request, room);
  }
}

bool StartPlanner::fits_now(const NodeRequest& request) {
  const ReleaseTimeline& timeline = timeline_for(request);
  const std::vector<FreeRoom>& rooms = timeline.present();
  if (std::ssize(rooms) < request.nodes() || rooms[to_index(request.nodes() - 1)].free_gpus < request.smallest_share())
    return false;
  offer_present(request, timeline, state_.now());
  return chooser_.fits(request, offers_);
}

Time StartPlanner::lower_bound(const NodeRequest& request, ReleaseTimeline& timeline, Time earliest, Time latest) {
  // A heap of the earliest times at which single nodes would do, with as many as the job needs nodes.
  soonest_.clear();
  clear_offers();
  Time bound = kNever;
  const auto add = [&](const FreeRoom& room, Time time) {
    if (place_in_offers_[room.node.index()] >= 0) return;
    time = plan_.first_open(room.node, std::max(time, earliest), request.length(), request.asker());
    if (time >= bound || !request.may_use(room.node) || !offer(request, room)) return;
    if (bound < kNever) {
      std::ranges::pop_heap(soonest_);
      soonest_.pop_back();
    }
    soonest_.push_back(time);
    std::ranges::push_heap(soonest_);
    if (std::ssize(soonest_) == request.nodes()) bound = soonest_.front();
  };
  for (const FreeRoom& room : timeline.present()) {
    if (room.free_gpus < request.smallest_share() || bound == earliest) break;
    add(room, earliest);
  }
  for (std::size_t index = 0; const ReleaseTimeline::Step* step = timeline.step(index); ++index) {
    if (step->time > latest || step->time >= bound) break;
    if (step->room.free_gpus >= request.smallest_share()) add(step->room, step->time);
  }
  return bound;
}

bool StartPlanner::find_useful_step(const NodeRequest& request, ReleaseTimeline& timeline, Time latest) {
  while (const ReleaseTimeline::Step* step = timeline.step(steps_searched_)) {
    if (step->time > latest) break;
    const std::size_t index = steps_searched_++;
    const FreeRoom& room = step->room;
    const int gpus = request.usable_gpus(room.free_gpus, room.host);
    if (gpus < 0 || !request.may_use(room.node)) continue;
    useful_steps_.push_back({index, step->time, {room.node, gpus, room.host.cpus}});
    return true;
  }
  return false;
}

std::optional<std::size_t> StartPlanner::offer_until_enough(const NodeRequest& request, ReleaseTimeline& timeline,
                                                            Time from, Time latest) {
  for (std::size_t next = 0; next < useful_steps_.size() || find_useful_step(request, timeline, latest); ++next) {
    UsefulStep& step = useful_steps_[next];
    if (step.time > latest) break;
    if (step.closed_until > from) continue;
    step.closed_until = plan_.first_open(step.offer.node, from, request.length(), request.asker());
    if (step.closed_until > from) continue;
    put_offer(step.offer);
    if (std::ssize(offers_) >= request.nodes()) return step.index;
  }
  return std::nullopt;
}

/// It is the last end of the first batch that makes room.
std::optional<Time> StartPlanner::will_run(const NodeRequest& request, ReleaseTimeline& timeline, Time from,
                                           Time latest) {
  offer_present(request, timeline, from);
  if (chooser_.fits(request, offers_)) return from;
  const auto is_open = [&](const ReleaseTimeline::Step& step) {
    return plan_.is_open(step.room.node, from, request.length(), request.asker()) && request.may_use(step.room.node);
  };
  // Every test fails until enough nodes have room, so the batches before that are skipped.
  const std::optional<std::size_t> enough = offer_until_enough(request, timeline, from, latest);
  if (!enough) return std::nullopt;
  std::size_t index = *enough;
  EndBatches batches = batches_before(timeline, index, *state_.config().slurm, is_open);
  Time last_end;
  for (bool frees_open_node = false; const ReleaseTimeline::Step* step = timeline.step(index); ++index) {
    if (is_open(*step)) {
      if (step->time > latest) return std::nullopt;
      frees_open_node = true;
      last_end = step->time;
      if (step->room.free_gpus >= request.smallest_share()) offer(request, step->room);
    }
    if (!step->ends_job) continue;
    const ReleaseTimeline::Step* next = timeline.step(index + 1);
    if (next == nullptr) break;
    if (!std::exchange(frees_open_node, false)) {
      if (next->time > latest) break;
    } else if (batches.reach_to(next->time) && chooser_.fits(request, offers_)) {
      return std::max(from, last_end);
    }
  }
  return chooser_.fits(request, offers_) ? std::optional(std::max(from, last_end)) : std::nullopt;
}

std::optional<PlannedStart> StartPlanner::plan(const NodeRequest& request, Time earliest, Time latest) {
  ReleaseTimeline& timeline = timeline_for(request);
  const Time bound = lower_bound(request, timeline, earliest, latest);
  if (bound > latest) return std::nullopt;
  useful_steps_.clear();
  steps_searched_ = 0;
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
