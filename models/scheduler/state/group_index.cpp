#include "models/scheduler/state/group_index.hpp"

#include <algorithm>
#include <utility>

namespace tenantsim {

void AccountBranch::summarise(const AccountBranch* before, const AccountBranch* after) {
  subtree = below;
  for (const AccountBranch* side : {before, after}) {
    if (side != nullptr) subtree.add(side->subtree);
  }
  least_key = before != nullptr ? before->least_key : key;
}

GroupIndex::GroupIndex(JobQueue& queue, const Quotas& quotas)
    : queue_(queue), quotas_(quotas), account_order_(dynamic_cast<AccountOrder*>(queue.order)) {
  for (std::size_t i = 0; i < accounts().size(); ++i) {
    const Account& account = accounts()[AccountId(i)];
    for (const Cap& cap : account.caps) has_limited_lenders_ = has_limited_lenders_ || cap.unlent() > 0;
    any_preempts_own_ = any_preempts_own_ || account.rules.preempt_own.value_or(false);
  }
}

void GroupIndex::note_change(KeyedGroup& group) {
  if (!std::exchange(group.second.changed, true)) changed_groups_.push_back(&group);
}

void GroupIndex::note_change(AccountId id) {
  const bool may_lower_keys = account_order_ != nullptr && !account_order_->keys_only_rise();
  for (; id.valid() && !classes_.empty(); id = accounts()[id].parent) {
    if (id.index() >= by_account_.size() || !(may_lower_keys || accounts()[id].has_limits())) continue;
    if (!std::exchange(by_account_[id.index()].changed, true)) changed_accounts_.push_back(id);
  }
}

void GroupIndex::refresh() {
  for (const BranchId id : stale_keys_) update_key(id);
  stale_keys_.clear();
  for (KeyedGroup* group : changed_groups_) {
    JobGroup& own = group->second;
    own.changed = false;
    if (!own.branch.valid()) add_group(*group);
    RequestClass& request = class_of(*group);
    request.shortest_limit = std::min(request.shortest_limit, own.shortest_limit);
    request.longest_limit = std::max(request.longest_limit, own.longest_limit);
    summarise_upwards(own.branch);
    mark_undiagnosed(*group);
  }
  changed_groups_.clear();
  for (const AccountId id : changed_accounts_) {
    OfAccount& account = by_account_[id.index()];
    account.changed = false;
    note_spending(id);
    for (const BranchId branch : account.branches) {
      if (account_order_ != nullptr && !account_order_->keys_only_rise()) update_key(branch);
      if (!accounts()[id].caps.empty()) review_caps(branch);
    }
  }
  changed_accounts_.clear();
}

void GroupIndex::drop_empty_groups() {
  // A group that has become empty is on one of these lists, or on both.
  std::vector<const KeyedGroup*>& empty = to_drop_;
  empty.clear();
  std::erase_if(undiagnosed_, [&](const KeyedGroup* group) {
    if (group->second.jobs.empty() && !group->second.changed) empty.push_back(group);
    return group->second.jobs.empty();
  });
  std::erase_if(changed_groups_, [&](const KeyedGroup* group) {
    if (group->second.jobs.empty()) empty.push_back(group);
    return group->second.jobs.empty();
  });
  for (const BranchId id : stale_keys_) update_key(id);
  stale_keys_.clear();
  for (const KeyedGroup* group : empty) {
    if (group->second.branch.valid()) remove_group(*group);
    queue_.groups.erase(queue_.groups.find(group->first));
  }
}

const std::vector<KeyedGroup*>& GroupIndex::take_undiagnosed(Time now) {
  const auto mark = [this](KeyedGroup& group) { mark_undiagnosed(group); };
  if (now >= diagnose_all_at_ || has_limited_lenders_) {
    diagnose_all_at_ = kNever;
    each_group(mark);
  }
  std::erase_if(spending_, [&](AccountId id) {
    each_group_under(id, 0, mark);
    // What is left of a budget stays the same for the rest of its period, unless jobs are running.
    return by_account_[id.index()].branches.empty() ||
           std::ranges::all_of(accounts()[id].used, [](int gpus) { return gpus == 0; });
  });
  taken_.swap(undiagnosed_);
  undiagnosed_.clear();
  for (KeyedGroup* group : taken_) group->second.needs_diagnosis = false;
  return taken_;
}

void GroupIndex::add_group(KeyedGroup& group) {
  JobGroupKey key = group.first;
  AccountId account = std::exchange(key.account, {});
  if (group.second.stands_for_tenant.valid()) {
    account = group.second.stands_for_tenant;
    key.tenant = {};
  }
  auto& [class_key, request] = *classes_.try_emplace(std::move(key)).first;
  request.key = &class_key;
  const BranchId id = group.second.branch = branch_for(request, account);
  branches_[id].group = &group;
  if (branches_[id].in_floor) in_floor_.insert(id);
}

/// Adds the branch and those above it, if they are new.
BranchId GroupIndex::branch_for(RequestClass& request, AccountId id) {
  const auto [entry, is_new] = request.branches.try_emplace(id);
  if (!is_new) return entry->second;
  if (!id.valid()) return entry->second = request.root = branches_.add({.request = &request});

  AccountBranch branch{.account = id,
                       .request = &request,
                       .parent = branch_for(request, accounts()[id].parent),
                       .key = account_order_ != nullptr ? account_order_->key(id) : 0};
  read_caps(branch);
  const BranchId added = entry->second = branches_.add(branch);
  branches_.insert(branches_[branch.parent].children, added);
  if (by_account_.size() <= id.index()) by_account_.resize(id.index() + 1);
  by_account_[id.index()].branches.push_back(added);
  note_spending(id);
  return added;
}

/// Also removes the branches that it leaves without any group, and its class if that is all of them.
void GroupIndex::remove_group(const KeyedGroup& group) {
  BranchId id = group.second.branch;
  RequestClass& request = *branches_[id].request;
  branches_[id].group = nullptr;
  in_floor_.erase(id);
  while (branches_[id].group == nullptr && !branches_[id].children.valid()) {
    const AccountBranch& branch = branches_[id];
    const BranchId parent = branch.parent;
    if (!parent.valid()) {
      branches_.release(id);
      classes_.erase(classes_.find(*request.key));
      return;
    }
    request.branches.erase(branch.account);
    std::erase(by_account_[branch.account.index()].branches, id);
    branches_.release(branches_.erase(branches_[parent].children, branch));
    id = parent;
  }
  summarise_upwards(id);
}

void GroupIndex::summarise_upwards(BranchId id) {
  for (; id.valid(); id = branches_[id].parent) {
    AccountBranch& branch = branches_[id];
    BranchJobs below;
    if (branch.group != nullptr && !branch.group->second.jobs.empty())
      below = {*branch.group->second.jobs.front(), branch.group->second.jobs.shortest_limit()};
    if (branch.children.valid()) below.add(branches_[branch.children].subtree);
    const auto fields = [](const BranchJobs& of) { return std::tie(of.first.rank, of.first.id, of.shortest); };
    if (fields(below) == fields(branch.below)) return;
    branch.below = below;
    if (branch.parent.valid()) branches_.update(branches_[branch.parent].children, id);
  }
}

void GroupIndex::update_key(BranchId id) {
  AccountBranch& branch = branches_[id];
  const double key = account_order_->key(branch.account);
  if (key == branch.key) return;
  BranchId& siblings = branches_[branch.parent].children;
  branches_.erase(siblings, branch);
  branch.key = key;
  branches_.insert(siblings, id);
}

/// Returns whether the caps now say something else than before.
bool GroupIndex::read_caps(AccountBranch& branch) const {
  if (queue_.reservation() != nullptr) return false;
  const JobGroupKey& key = *branch.request->key;
  const std::pair before(branch.under_ceilings, branch.in_floor);
  branch.under_ceilings = accounts().allows(branch.account, queue_.pool(), key.gpus, {}, key.part);
  branch.in_floor = accounts().has_floors() && accounts().within_floor(branch.account, queue_.pool(), key.gpus);
  return before != std::pair(branch.under_ceilings, branch.in_floor);
}

void GroupIndex::review_caps(BranchId id) {
  AccountBranch& branch = branches_[id];
  if (!read_caps(branch)) return;
  if (branch.group != nullptr) {
    mark_undiagnosed(*branch.group);
    if (branch.in_floor) {
      in_floor_.insert(id);
    } else {
      in_floor_.erase(id);
    }
  }
  each_sibling(branch.children, [this](BranchId child) { review_caps(child); });
}

void GroupIndex::note_spending(AccountId id) {
  const std::optional<Budget>& budget = accounts()[id].budget;
  if (budget && budget->queues()) spending_.insert(id);
}

void GroupIndex::mark_undiagnosed(KeyedGroup& group) {
  if (!std::exchange(group.second.needs_diagnosis, true)) undiagnosed_.push_back(&group);
}

}  // namespace tenantsim
