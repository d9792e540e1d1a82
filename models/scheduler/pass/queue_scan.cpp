#include "models/scheduler/pass/queue_scan.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "models/scheduler/pass/eligibility.hpp"

namespace tenantsim {

QueueScan::QueueScan(const SchedulerState& state, const JobQueue& queue, PoolId pool)
    : state_(state),
      queue_(queue),
      index_(*queue.index),
      pool_(pool),
      number_(index_.begin_scan()),
      may_preempt_(queue.order_preempts || state.parts.victims_preempt),
      ranks_are_arbitrary_(queue.ranks_change && index_.account_order() == nullptr) {
  index_.refresh();
  const bool by_priority = state.config().preemption.by_priority || index_.any_preempts_own();
  for (auto& [key, request] : index_.classes()) {
    request.longest_to_start = kNever;
    request.skipped = false;
    may_preempt_ = may_preempt_ || key.emergency || (by_priority && key.priority > state.jobs.lowest_priority());
  }
  cursors_.reserve(index_.classes().size());
  leads_.reserve(index_.classes().size());
}

bool QueueScan::try_to_start_behind(const QueuePosition& position) {
  const auto has_accounts = [](const auto& request) { return request.second.branches.size() > 1; };
  if (queue_.ranks_change || queue_.reservation() != nullptr || state_.accounts().has_floors() ||
      state_.admission.has_rule() || std::ranges::any_of(index_.classes(), has_accounts)) {
    return false;
  }
  starts_behind_ = position;
  return true;
}

const JobEntry* QueueScan::next() {
  if (!std::exchange(has_begun_, true)) begin();
  if (std::exchange(last_is_pending_, false)) advance(last_);
  while (!leads_.empty()) {
    if (std::exchange(ranks_have_fallen_, false) || ranks_are_arbitrary_) rank_again();
    Lead lead = pop();
    if (lead.kind != LeadKind::kCursor) {
      follow(lead);
      continue;
    }
    Cursor& cursor = cursors_[lead.cursor];
    const JobEntry* entry = cursor.candidate;
    if (index_.account_order() != nullptr) {  // A job that has started since may have raised its rank.
      const QueuePosition position = state_.queues.position(queue_, *entry);
      if (std::exchange(lead.position, position) != position) {
        push(lead);
        continue;
      }
    }
    if (cursor.group->first.account.valid() || state_.accounts().has_floors() || state_.admission.has_rule()) {
      // A job that has started since this candidate was found may have used up its quota.
      if (find_candidate(cursor) != entry) {
        advance(lead.cursor);
        continue;
      }
      if (const Duration longest = limit_by_tenant_order(state_, queue_, *entry, pool_); entry->limit > longest) {
        cursor.longest = longest;
        advance(lead.cursor);
        continue;
      }
    }
    cursor.after = state_.queues.tree_job(*entry);
    last_ = lead.cursor;
    last_is_pending_ = true;
    // The job's start may use up a quota, and an eviction may then free it again. The groups that the quota allows now
    // must still be in the scan then.
    if (may_preempt_ && includes_jobs_at_ceiling_) open_related_groups(*entry, {});
    return entry;
  }
  return nullptr;
}

void QueueScan::prepare_for_eviction(const PreemptionClaim& claim) {
  // The groups whose jobs, quotas or ranks the eviction can change must be seen as they are before it.
  ranks_have_fallen_ = queue_.ranks_change;
  if (claim.cause != EvictionCause::kEmergency) {
    for (const JobId id : claim.victims)
      open_related_groups(state_.jobs[id], tenant_of(state_.accounts(), state_.jobs[id].account));
    return;
  }
  // An emergency job may take the victims of other claims, which are then settled too.
  if (std::exchange(all_open_, true)) return;
  std::erase_if(leads_, [](const Lead& lead) { return lead.kind != LeadKind::kCursor; });
  std::ranges::make_heap(leads_, std::greater(), &Lead::position);
  for (const KeyedGroup& group : queue_.groups) open(group);
}

void QueueScan::skip_groups_that_do_not_fit(const FreeNodes& nodes) {
  bool any = false;
  for (auto& [key, request] : index_.classes()) {
    if (!request.skipped && !key.part && !key.fits(nodes)) any = request.skipped = true;
  }
  if (!any) return;
  std::erase_if(leads_, [&](const Lead& lead) {
    return (lead.kind == LeadKind::kCursor ? cursors_[lead.cursor].request : index_[lead.branch].request)->skipped;
  });
  std::ranges::make_heap(leads_, std::greater(), &Lead::position);
}

void QueueScan::rule_out_in_class(Duration longest) {
  Duration& of_class = cursors_[last_].request->longest_to_start;
  of_class = std::min(of_class, longest);
}

void QueueScan::begin() {
  // To look at a group late is the same as to look at it now only if starts cannot make its jobs eligible.
  all_open_ = !index_.bounds_positions() || index_.has_limited_lenders() || state_.admission.has_rule();
  if (all_open_) {
    for (const KeyedGroup& group : queue_.groups) open(group);
    return;
  }
  for (const auto& [key, request] : index_.classes()) {
    if (request.branches.size() == 1) {
      open(*index_[request.root].group);
    } else {
      follow({.kind = LeadKind::kRekeyedBranch, .branch = request.root});
    }
  }
}

void QueueScan::push(const Lead& lead) {
  leads_.push_back(lead);
  std::ranges::push_heap(leads_, std::greater(), &Lead::position);
}

QueueScan::Lead QueueScan::pop() {
  std::ranges::pop_heap(leads_, std::greater(), &Lead::position);
  const Lead lead = leads_.back();
  leads_.pop_back();
  return lead;
}

/// A bound for the branch and for its siblings, if their keys are at least `key`.
double QueueScan::standing_of(const AccountBranch& branch, double key, double standing) const {
  AccountOrder* order = index_.account_order();
  if (order == nullptr || !branch.parent.valid()) return standing;
  return std::max(standing, order->best_standing(index_[branch.parent].account, key));
}

void QueueScan::push_branch(LeadKind kind, BranchId id, double standing) {
  const AccountBranch& branch = index_[id];
  const BranchJobs& jobs = kind == LeadKind::kSiblings ? branch.subtree : branch.below;
  const JobGroupKey& key = *branch.request->key;
  AccountOrder* order = index_.account_order();
  const double rank = order != nullptr ? order->best_rank(*state_.jobs[jobs.first.id].job, standing) : jobs.first.rank;
  push({.position = {!key.emergency, queue_.rank_includes_priority ? 0 : -key.priority, rank, jobs.first.id},
        .kind = kind,
        .branch = id,
        .standing = standing});
}

/// Replaces a lead with those for its parts.
void QueueScan::follow(const Lead& lead) {
  const AccountBranch& branch = index_[lead.branch];
  const Duration longest = branch.request->longest_to_start;
  const auto push_siblings = [&](BranchId id, bool has_same_first) {
    if (!id.valid() || !index_[id].subtree.has_job_within(longest)) return;
    push_branch(LeadKind::kSiblings, id,
                has_same_first ? lead.standing : standing_of(index_[id], index_[id].least_key, lead.standing));
  };
  // Whether the branch's ceilings held all its jobs back when the scan began.
  const bool is_shut = !branch.under_ceilings && !may_preempt_ && pool_ == queue_.pool();
  const bool is_wanted = !is_shut && branch.below.has_job_within(longest);
  if (lead.kind == LeadKind::kSiblings) {
    push_siblings(branch.left, true);
    push_siblings(branch.right, false);
    if (!is_wanted) return;
    const bool is_first = branch.key == branch.least_key;
    return push_branch(LeadKind::kBranch, lead.branch,
                       is_first ? lead.standing : standing_of(branch, branch.key, lead.standing));
  }
  if (!is_wanted) return;
  if (AccountOrder* order = index_.account_order(); order != nullptr && lead.kind == LeadKind::kBranch) {
    if (const double key = order->key(branch.account); key != branch.key) {
      index_.note_stale_key(lead.branch);
      return push_branch(LeadKind::kRekeyedBranch, lead.branch, standing_of(branch, key, lead.standing));
    }
  }
  if (branch.group != nullptr) open(*branch.group);
  push_siblings(branch.children, false);
}

/// Gives the group a cursor, unless it has had one.
void QueueScan::open(const KeyedGroup& group) {
  if (!group.second.branch.valid()) return;  // It is newer than the scan.
  AccountBranch& branch = index_[group.second.branch];
  if (std::exchange(branch.scanned_in, number_) == number_) return;
  Cursor& cursor = cursors_.emplace_back(Cursor{&group, branch.request});
  if (starts_behind_) {
    const auto& [ordinary, priority, rank, id] = *starts_behind_;
    const std::pair level(!group.first.emergency, queue_.rank_includes_priority ? 0 : -group.first.priority);
    if (level < std::pair(ordinary, priority)) return;
    if (level == std::pair(ordinary, priority)) cursor.after = {rank, id};
  }
  advance(cursors_.size() - 1);
}

void QueueScan::open_related_groups(const JobEntry& entry, AccountId least) {
  if (all_open_) return;
  const Accounts& accounts = state_.accounts();
  AccountId top;
  for (AccountId id = entry.account; id.valid(); id = accounts[id].parent) {
    if (accounts[id].has_ceiling() || accounts[id].budget || id == least) top = id;
  }
  if (top.valid() && opened_accounts_.insert(top).second)
    index_.each_group_under(top, 0, [this](const KeyedGroup& group) { open(group); });
}

void QueueScan::advance(std::size_t cursor) {
  Cursor& at = cursors_[cursor];
  at.candidate = at.request->skipped ? nullptr : find_candidate(at);
  if (at.candidate == nullptr) return;
  push({.position = ranks_are_arbitrary_ ? QueuePosition() : state_.queues.position(queue_, *at.candidate),
        .kind = LeadKind::kCursor,
        .cursor = cursor});
}

const JobEntry* QueueScan::find_candidate(Cursor& cursor) const {
  const auto& [key, group] = *cursor.group;
  if (!key.account.valid() && queue_.reservation() == nullptr && !state_.accounts().has_floors())
    return first_eligible(state_, group, cursor.after, cursor.longest);  // No quota applies to the group.
  auto [allowed, cause] = limit_by_quota(state_, queue_, key, pool_);
  cursor.at_ceiling = includes_jobs_at_ceiling_ && cause == WaitCause::kCeiling &&
                      key.priority > state_.jobs.lowest_priority() &&
                      state_.quotas.can_preempt_to_fit_ceilings(key, pool_);
  if (cursor.at_ceiling) allowed = state_.quotas.affordable_limit(key, pool_);
  return first_eligible(state_, group, cursor.after, std::min(cursor.longest, allowed));
}

void QueueScan::rank_again() {
  if (leads_.size() == 1) return;  // Current ranks can be costly to compute, so ask only if there is a choice.
  for (Lead& lead : leads_) {
    if (lead.kind == LeadKind::kCursor)
      lead.position = state_.queues.position(queue_, *cursors_[lead.cursor].candidate);
  }
  std::ranges::make_heap(leads_, std::greater(), &Lead::position);
}

}  // namespace tenantsim
