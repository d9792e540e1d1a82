// Kueue's preemption under fair sharing. From the root down, it follows the child with the highest share to a queue,
// and takes that queue's next candidate if the strategy allows. The shares that a strategy compares are those of the
// two children of the lowest cohort above both queues, and the preemptor's includes the workload that it wants to
// admit.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/scheduler/kueue/victim_search.hpp"

namespace tenantsim {
namespace {

class FairPreemption {
 public:
  explicit FairPreemption(VictimSearch& search)
      : search_(search),
        tree_(search.tree),
        request_(search.request),
        own_path_(search.tree[search.own].path),
        is_within_nominal_(!tree_.would_borrow(search.own, request_.lacking)) {}

  WorkloadList run(FairSharingRules rules) {
    bool fits = false;
    if (might_take_from_others()) {
      count_preemptor(1);
      fits = take_by(rules.by_final_share ? Strategy::kFinalShare : Strategy::kInitialShare) ||
             (rules.by_final_share && rules.by_initial_share && take_by(Strategy::kInitialShareOnce));
      count_preemptor(-1);
    } else {
      for (std::size_t position = 0; !fits; ++position) {
        const AdmittedWorkload* victim = search_.candidate(search_.own, position);
        if (victim == nullptr) break;
        search_.take(*victim);
        fits = search_.fits(true);
      }
    }
    return fits ? search_.fewest_victims(true) : WorkloadList();
  }

 private:
  /// As the second strategy, the initial share takes at most one workload from each queue.
  enum class Strategy : std::uint8_t { kFinalShare, kInitialShare, kInitialShareOnce };

  struct Progress {
    std::size_t position = 0;  ///< Of a queue's next candidate.
    bool is_done = false;
  };

  void count_preemptor(int sign) { tree_.add_usage(search_.own, request_.demand, sign); }

  /// A quick test. Most waiting workloads fail it, since at each level their side would have the highest share.
  bool might_take_from_others() {
    if (search_.policy.within_cohort == VictimPolicy::kNone || own_path_.size() == 1) return false;
    if (is_within_nominal_) return true;
    for (std::size_t level = 1; level < own_path_.size(); ++level) {
      const double highest = search_.cache.highest_share_in(own_path_[level - 1]);
      const auto could_be_lower = [&] {
        count_preemptor(1);
        const double share = tree_.share(own_path_[level]);
        count_preemptor(-1);
        return share <= highest;
      };
      if (highest > 0 && search_.without_own_candidates(could_be_lower)) return true;
    }
    return false;
  }

  bool is_on_own_path(QuotaNodeId id) const {
    const std::size_t level = tree_[id].path.size() - 1;
    return level < own_path_.size() && own_path_[level] == id;
  }

  const AdmittedWorkload* next_candidate(QuotaNodeId queue) {
    for (std::size_t& position = progress_[queue.index()].position;; ++position) {
      const AdmittedWorkload* workload = search_.candidate(queue, position);
      if (workload == nullptr || !search_.has_taken(*workload)) return workload;
    }
  }

  /// Only a queue that borrows what is lacking has candidates. It keeps them once it has lost a victim.
  bool has_candidate(QuotaNodeId queue) {
    const bool borrows =
        queue == search_.own || tree_.borrows_in(queue, request_.lacking) || search_.has_taken_from(queue);
    return borrows && next_candidate(queue) != nullptr;
  }

  /// Among equal shares a cohort goes first, and then the queue whose next candidate would be preempted first.
  bool is_better_target(QuotaNodeId a, QuotaNodeId b) {
    if (tree_.share(a) != tree_.share(b)) return tree_.share(a) > tree_.share(b);
    if (!tree_[a].is_queue || !tree_[b].is_queue) return !tree_[a].is_queue;
    if (a == search_.own || b == search_.own) return b == search_.own;
    return next_candidate(a)->goes_before(*next_candidate(b));
  }

  /// Invalid if no queue under the cohort has a candidate left.
  QuotaNodeId next_target(QuotaNodeId cohort) {
    while (!progress_[cohort.index()].is_done) {
      QuotaNodeId best;
      for (const QuotaNodeId child : tree_[cohort].children) {
        bool& is_done = progress_[child.index()].is_done;
        if (is_done || (best.valid() && tree_.share(child) < tree_.share(best))) continue;
        is_done =
            (tree_.share(child) == 0 && !is_on_own_path(child)) || (tree_[child].is_queue && !has_candidate(child));
        if (!is_done && (!best.valid() || is_better_target(child, best))) best = child;
      }
      if (!best.valid()) break;
      if (const QuotaNodeId target = tree_[best].is_queue ? best : next_target(best); target.valid()) return target;
    }
    progress_[cohort.index()].is_done = true;
    return {};
  }

  /// The next candidate of the queue that the strategy allows. Null if there is none.
  const AdmittedWorkload* allowed_victim(QuotaNodeId queue, Strategy strategy) {
    if (queue == search_.own || is_within_nominal_) return next_candidate(queue);
    const auto [own_side, other_side] = std::ranges::mismatch(own_path_, tree_[queue].path);
    const double own_share = tree_.share(*own_side);
    const double initial_share = tree_.share(*other_side);
    // No other child of that cohort has a higher share, so none would pass either.
    if (own_share > initial_share) progress_[tree_[*own_side].parent.index()].is_done = true;
    if (strategy == Strategy::kInitialShareOnce) progress_[queue.index()].is_done = true;
    if (strategy != Strategy::kFinalShare && own_share < initial_share) return next_candidate(queue);
    while (const AdmittedWorkload* victim = strategy == Strategy::kFinalShare ? next_candidate(queue) : nullptr) {
      tree_.add_usage(queue, victim->demand, -1);
      const double final_share = tree_.share(*other_side);
      tree_.add_usage(queue, victim->demand, 1);
      if (own_share <= final_share) return victim;
      ++progress_[queue.index()].position;
    }
    progress_[queue.index()].is_done = true;
    return nullptr;
  }

  /// Returns whether the workload then fits.
  bool take_by(Strategy strategy) {
    progress_.assign(tree_.size(), {});
    for (QuotaNodeId queue = next_target(own_path_.front()); queue.valid(); queue = next_target(own_path_.front())) {
      const AdmittedWorkload* victim = allowed_victim(queue, strategy);
      if (victim == nullptr) continue;
      search_.take(*victim);
      count_preemptor(-1);
      const bool fits = search_.fits(true);
      count_preemptor(1);
      if (fits) return true;
    }
    return false;
  }

  VictimSearch& search_;
  QuotaTree& tree_;
  const PreemptionRequest& request_;
  const std::vector<QuotaNodeId>& own_path_;
  bool is_within_nominal_;          ///< It then reclaims its own quota, and no strategy applies.
  std::vector<Progress> progress_;  ///< By node.
};

}  // namespace

WorkloadList fair_sharing_victims(VictimSearch& search, FairSharingRules rules) {
  return FairPreemption(search).run(rules);
}

}  // namespace tenantsim
