#include "models/scheduler/kueue/victim_search.hpp"

#include <algorithm>

namespace tenantsim {

VictimSearch::VictimSearch(KueueCache& of, AdmissionRoom& nodes, const PreemptionRequest& preemption)
    : cache(of),
      tree(of.tree()),
      request(preemption),
      own(preemption.workload.queue),
      policy(of.policy(own)),
      nodes_(nodes) {}

const AdmittedWorkload* VictimSearch::candidate(QuotaNodeId queue, std::size_t& position) const {
  const VictimPolicy rule = queue == own ? policy.within_queue : policy.within_cohort;
  if (rule == VictimPolicy::kNone) return nullptr;
  const KueueWorkload& preemptor = request.workload;
  const auto is_lacking = [&](ColumnAmount held) {
    return std::ranges::count(request.lacking, held.column, &ColumnAmount::column) > 0;
  };
  for (const WorkloadList& all = cache.preemptible(queue); position < all.size(); ++position) {
    const AdmittedWorkload& other = *all[position];
    if (rule != VictimPolicy::kAny && other.priority >= preemptor.priority) {
      if (rule == VictimPolicy::kLowerPriority || other.priority > preemptor.priority) break;
      if (other.created <= preemptor.created) continue;
    }
    if (other.admitted <= request.admitted_by && std::ranges::any_of(other.demand, is_lacking)) return &other;
  }
  return nullptr;
}

void VictimSearch::take_own_candidates() {
  for (std::size_t position = 0; const AdmittedWorkload* victim = candidate(own, position); ++position) take(*victim);
}

void VictimSearch::take(const AdmittedWorkload& victim) {
  tree.add_usage(victim.queue, victim.demand, -1);
  victims_.push_back(&victim);
}

bool VictimSearch::has_taken(const AdmittedWorkload& victim) const { return std::ranges::count(victims_, &victim) > 0; }

bool VictimSearch::has_taken_from(QuotaNodeId queue) const {
  return std::ranges::count(victims_, queue, &AdmittedWorkload::queue) > 0;
}

void VictimSearch::put_all_back() {
  for (const AdmittedWorkload* victim : victims_) tree.add_usage(victim->queue, victim->demand, 1);
  victims_.clear();
}

bool VictimSearch::fits(bool may_borrow) {
  return (may_borrow || !tree.would_borrow(own, request.demand)) && tree.has_room(own, request.demand) &&
         nodes_.has_room_without(request.workload.id, request.pool, victims_);
}

WorkloadList VictimSearch::fewest_victims(bool may_borrow) {
  for (std::size_t i = victims_.size() - 1; i-- > 0;) {
    const AdmittedWorkload& victim = *victims_[i];
    victims_.erase(victims_.begin() + static_cast<std::ptrdiff_t>(i));
    tree.add_usage(victim.queue, victim.demand, 1);
    if (!fits(may_borrow)) take(victim);
  }
  return victims_;
}

}  // namespace tenantsim
