// Kueue's preemption without fair sharing. Candidates are taken in this order until the preemptor fits:
//
//   1. borrowers outside a subtree in whose quota the preemptor fits;
//   2. other borrowers, which a preemptor that borrows too may take only under borrowWithinCohort;
//   3. the workloads of its own queue.

#include <algorithm>
#include <vector>

#include "models/scheduler/kueue/victim_search.hpp"

namespace tenantsim {
namespace {

class ClassicalPreemption {
 public:
  explicit ClassicalPreemption(VictimSearch& search) : search_(search), tree_(search.tree), request_(search.request) {}

  WorkloadList run() {
    collect_borrowers();
    const auto has_spare_nominal = [&](ColumnAmount in) {
      return tree_.usage(search_.own, in.column) < tree_[search_.own].quotas[in.column].nominal;
    };
    const bool is_under_nominal = std::ranges::all_of(request_.lacking, has_spare_nominal);
    const bool only_borrows = borrowers_.empty() || (!search_.policy.preempts_to_borrow && !is_under_nominal);
    const bool borrows_first = only_borrows || search_.policy.preempts_to_borrow || borrowers_.front().is_outranked;
    if (try_candidates(borrows_first)) return search_.fewest_victims(borrows_first);
    search_.put_all_back();
    if (!only_borrows && try_candidates(!borrows_first)) return search_.fewest_victims(!borrows_first);
    return {};
  }

 private:
  struct Borrower {
    const AdmittedWorkload* workload = nullptr;
    QuotaNodeId shared_cohort;  ///< The lowest one above both it and the preemptor.
    bool is_outranked = false;  ///< The preemptor fits in the quota of a subtree that the borrower is outside of.
  };

  void collect_borrowers() {
    if (search_.policy.within_cohort == VictimPolicy::kNone) return;
    const bool may_take_any = search_.policy.preempts_to_borrow || search_.without_own_candidates([&] {
      return !tree_.would_borrow(search_.own, request_.demand);
    });
    QuotaDemand rest = request_.demand;
    bool fits_below = false;
    for (QuotaNodeId side = search_.own; tree_[side].parent.valid(); side = tree_[side].parent) {
      fits_below = fits_below || !tree_.would_borrow(side, rest);
      for (auto& [column, amount] : rest) amount -= std::min(amount, tree_.unlent_and_idle(side, column));
      if (!fits_below && !may_take_any) continue;
      for (const QuotaNodeId child : tree_[tree_[side].parent].children) {
        if (child != side) collect_under(child, tree_[side].parent, fits_below);
      }
    }
    std::ranges::sort(borrowers_, [](const Borrower& a, const Borrower& b) {
      return a.is_outranked != b.is_outranked ? a.is_outranked : a.workload->goes_before(*b.workload);
    });
  }

  void collect_under(QuotaNodeId id, QuotaNodeId shared_cohort, bool is_outranked) {
    if (!tree_.borrows_in(id, request_.lacking)) return;
    for (const QuotaNodeId child : tree_[id].children) collect_under(child, shared_cohort, is_outranked);
    for (std::size_t position = 0; const AdmittedWorkload* workload = search_.candidate(id, position); ++position)
      borrowers_.push_back({workload, shared_cohort, is_outranked});
  }

  bool may_take(const Borrower& borrower, bool borrows) const {
    const int priority = borrower.workload->priority;
    const bool is_low_enough = search_.policy.preempts_to_borrow && priority < request_.workload.priority &&
                               priority <= search_.policy.max_priority_threshold.value_or(priority);
    if (borrows && !borrower.is_outranked && !is_low_enough) return false;
    // The victims before it may have brought its queue, or a cohort above that, back within its quota.
    for (QuotaNodeId id = borrower.workload->queue; id != borrower.shared_cohort; id = tree_[id].parent) {
      if (!tree_.borrows_in(id, request_.lacking)) return false;
    }
    return true;
  }

  bool try_candidates(bool borrows) {
    for (const Borrower& borrower : borrowers_) {
      if (!may_take(borrower, borrows)) continue;
      search_.take(*borrower.workload);
      if (search_.fits(borrows)) return true;
    }
    for (std::size_t position = 0; const AdmittedWorkload* own = search_.candidate(search_.own, position); ++position) {
      search_.take(*own);
      if (search_.fits(borrows)) return true;
    }
    return false;
  }

  VictimSearch& search_;
  const QuotaTree& tree_;
  const PreemptionRequest& request_;
  std::vector<Borrower> borrowers_;
};

}  // namespace

WorkloadList classical_victims(VictimSearch& search) { return ClassicalPreemption(search).run(); }

}  // namespace tenantsim
