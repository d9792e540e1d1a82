#include "models/scheduler/kueue/admission_cycle.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace tenantsim {
namespace {

class AdmissionCycle {
 public:
  AdmissionCycle(KueueCache& cache, AdmissionRoom& nodes, std::span<const Nomination> nominations)
      : cache_(cache), tree_(cache.tree()), nodes_(nodes) {
    for (const Nomination& nomination : nominations) {
      const KueueWorkload& workload = nomination.workload;
      const bool can_proceed = nomination.assignment.can_proceed();
      // A blocked head that reserves nothing matters only to the tournament, as the champion of its cohort.
      const bool stands_for_others = cache.fair_sharing() && tree_[workload.queue].path.size() > 2;
      if (!can_proceed && !reserves_quota(workload) && !stands_for_others) continue;
      const Entry entry{&nomination, cache.demand(workload, nomination.assignment.pool)};
      entries_.push_back(entry);
      if (can_proceed) hopeful_.push_back(entry);
    }
    std::ranges::sort(entries_, [&](const Entry& a, const Entry& b) {
      if (cache.fair_sharing()) return path_of(a) < path_of(b);
      return std::pair(b.nomination->assignment.borrowing, seniority(b)) <
             std::pair(a.nomination->assignment.borrowing, seniority(a));
    });
  }

  bool run(const std::function<void(const Nomination&)>& admit) {
    bool any = false;
    while (std::ranges::any_of(hopeful_, [&](const Entry& entry) { return has_quota(entry); })) {
      const auto next = cache_.fair_sharing() ? champion(entries_.begin(), entries_.end(), 0) : entries_.end() - 1;
      const Entry entry = *next;  // NOLINT(performance-unnecessary-copy-initialization): it is erased next.
      entries_.erase(next);
      const auto& [workload, assignment] = *entry.nomination;
      if (!assignment.can_proceed()) {
        if (reserves_quota(workload)) reserve(entry);
        continue;
      }
      hopeful_.erase(std::ranges::find(hopeful_, entry.nomination, &Entry::nomination));
      if (!has_quota(entry) || !has_nodes(entry)) continue;
      admit(*entry.nomination);
      any = true;
    }
    for (const auto& [queue, demand] : reserved_) tree_.add_usage(queue, demand, -1);
    return any;
  }

 private:
  /// Whether a node would borrow what the entry needs, and its share, if the entry were admitted. Less is better.
  using Standing = std::pair<bool, double>;

  struct Entry {
    const Nomination* nomination = nullptr;
    QuotaDemand demand;
    std::optional<Standing> of_queue;  ///< No other entry changes it, except by preempting.
  };
  using Position = std::vector<Entry>::iterator;

  static std::tuple<std::int64_t, Time, JobId> seniority(const Entry& entry) {
    const KueueWorkload& workload = entry.nomination->workload;
    return {-std::int64_t{workload.priority}, workload.created, workload.id};
  }

  const std::vector<QuotaNodeId>& path_of(const Entry& entry) const {
    return tree_[entry.nomination->workload.queue].path;
  }

  Standing standing(Entry& entry, std::size_t level) {
    const QuotaNodeId queue = entry.nomination->workload.queue;
    const QuotaNodeId node = path_of(entry)[level];
    if (level == 0) return {};
    if (node == queue && entry.of_queue) return *entry.of_queue;
    tree_.add_usage(queue, entry.demand, 1);
    const Standing found{tree_.borrows_in(node, entry.demand), tree_.share(node)};
    tree_.add_usage(queue, entry.demand, -1);
    if (node == queue) entry.of_queue = found;
    return found;
  }

  /// Fair sharing's tournament among these entries, whose paths agree above `level`. Each subtree sends its winner up.
  Position champion(Position first, Position last, std::size_t level) {
    auto best = last;
    Standing best_standing;
    while (first != last) {
      const QuotaNodeId side = path_of(*first)[level];
      const auto end = std::find_if(first + 1, last, [&](const Entry& entry) { return path_of(entry)[level] != side; });
      const auto rival = end - first == 1 ? first : champion(first, end, level + 1);
      const Standing its = standing(*rival, level);
      if (best == last || its < best_standing || (its == best_standing && seniority(*rival) < seniority(*best))) {
        best = rival;
        best_standing = its;
      }
      first = end;
    }
    return best;
  }

  /// A queue that can take back whatever it lends need not keep others from borrowing.
  bool reserves_quota(const KueueWorkload& workload) const {
    return cache_.policy(workload.queue).within_cohort != VictimPolicy::kAny;
  }

  /// Keeps the quota that a blocked head waits for from the entries behind it, until the cycle ends.
  void reserve(const Entry& entry) {
    const QuotaNodeId queue = entry.nomination->workload.queue;
    QuotaDemand kept = entry.demand;
    for (auto& [column, amount] : kept) {
      const ColumnQuota& quota = tree_[queue].quotas[column];
      const std::optional<std::int64_t> above = entry.nomination->assignment.borrowing > 0 ? quota.borrowing_limit : 0;
      if (above) amount = std::clamp<std::int64_t>(quota.nominal + *above - tree_.usage(queue, column), 0, amount);
    }
    tree_.add_usage(queue, kept, 1);
    reserved_.emplace_back(queue, kept);
  }

  /// Sets `victims_`. False too if an entry before it has preempted one of them.
  bool has_quota(const Entry& entry) {
    victims_.clear();
    for (const JobId id : entry.nomination->assignment.victims) {
      if (victims_.emplace_back(cache_.find(id)) == nullptr) return false;
    }
    for (const AdmittedWorkload* victim : victims_) tree_.add_usage(victim->queue, victim->demand, -1);
    const bool has_room = tree_.has_room(entry.nomination->workload.queue, entry.demand);
    for (const AdmittedWorkload* victim : victims_) tree_.add_usage(victim->queue, victim->demand, 1);
    return has_room;
  }

  bool has_nodes(const Entry& entry) {
    const auto& [workload, assignment] = *entry.nomination;
    return victims_.empty() ? nodes_.has_room(workload.id, assignment.pool)
                            : nodes_.has_room_without(workload.id, assignment.pool, victims_);
  }

  KueueCache& cache_;
  QuotaTree& tree_;
  AdmissionRoom& nodes_;
  std::vector<Entry> entries_;  ///< Under fair sharing by their paths, and otherwise with the first to be served last.
  std::vector<Entry> hopeful_;  ///< Those of them that were given room.
  std::vector<std::pair<QuotaNodeId, QuotaDemand>> reserved_;
  WorkloadList victims_;
};

}  // namespace

bool admit_in_order(KueueCache& cache, AdmissionRoom& nodes, std::span<const Nomination> nominations,
                    const std::function<void(const Nomination&)>& admit) {
  return std::ranges::any_of(nominations, &FlavorAssignment::can_proceed, &Nomination::assignment) &&
         AdmissionCycle(cache, nodes, nominations).run(admit);
}

}  // namespace tenantsim
