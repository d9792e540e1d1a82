#include "models/scheduler/policies/fair_tree.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace tenantsim {
namespace {

void add_by_depth(std::vector<int>& counts, std::size_t depth, int more) {
  if (counts.size() <= depth) counts.resize(depth + 1);
  counts[depth] += more;
}

void add_by_depth(std::vector<int>& counts, const std::vector<int>& more, int sign) {
  for (std::size_t depth = 0; depth < more.size(); ++depth) add_by_depth(counts, depth, sign * more[depth]);
}

int sum_down_to(const std::vector<int>& by_depth, std::size_t deepest) {
  int sum = 0;
  for (std::size_t depth = 0; depth < by_depth.size() && depth <= deepest; ++depth) sum += by_depth[depth];
  return sum;
}

}  // namespace

void FairTree::Node::summarise(const Node* before, const Node* after) {
  subtree_leaves = leaves;
  for (const Node* side : {before, after}) subtree_leaves += side != nullptr ? side->subtree_leaves : 0;
}

FairTree::FairTree(const Accounts& accounts, Duration half_life)
    : accounts_(accounts), lifetime_s_(half_life.seconds() / std::numbers::ln2), families_(1) {}

void FairTree::note_change(AccountId id, Time now) {
  catch_up(now);
  for (; id.valid(); id = family(id).parent) {
    const Account& account = accounts_[id];
    Usage& usage = family(id).usage;
    const int gpus = std::accumulate(account.used.begin(), account.used.end(), 0);
    const bool has_new_past = now == Time{} && account.usage != usage.gpu_seconds;
    if (gpus == usage.next_gpus && !has_new_past) continue;
    const bool moves = has_new_past || gpus == 0 || usage.next_gpus == 0;
    if (moves) detach(id);
    if (has_new_past) {
      usage.gpu_seconds = account.usage;
      family(id).keyed_at = Time{-1};
      ++version_;
    }
    update_key(id);
    usage.changed_at = now;
    usage.next_gpus = gpus;
    if (moves) attach(id);
  }
}

double FairTree::factor(AccountId id, Time now) {
  catch_up(now);
  return factor_at(placed(id).place);
}

double FairTree::key(AccountId id, Time now) {
  catch_up(now);
  if (family(id).usage.next_gpus > 0) update_key(id);
  return node(id).key;
}

double FairTree::best_factor(AccountId parent, double key, Time now) {
  catch_up(now);
  return factor_at(child_place(parent, key));
}

void FairTree::catch_up(Time now) {
  if (std::exchange(now_, now) != now) ++version_;
  if (families_.size() <= accounts_.size()) add_new_accounts();
}

void FairTree::add_new_accounts() {
  const std::size_t first = families_.size() - 1;
  for (std::size_t i = first; i < accounts_.size(); ++i) {
    const Account& account = accounts_[AccountId(i)];
    std::size_t depth = 1;
    for (AccountId id = account.parent; id.valid(); id = accounts_[id].parent) ++depth;
    families_.push_back({.parent = account.parent, .share = account.share, .depth = depth});
    nodes_.add({AccountId(i)});
  }
  // A parent may come after its child, so each step is done for all before the next.
  for (std::size_t i = first; i < accounts_.size(); ++i) attach(AccountId(i));
  for (std::size_t i = first; i < accounts_.size(); ++i) {
    const Account& account = accounts_[AccountId(i)];
    if (account.children.empty()) count_leaf(AccountId(i), 1);
    if (family(account.parent).is_leaf) count_leaf(account.parent, -1);
  }
  ++version_;
}

void FairTree::count_leaf(AccountId id, int sign) {
  family(id).is_leaf = sign > 0;
  leaves_ += sign;
  for (const std::size_t depth = family(id).depth; id.valid(); id = family(id).parent) {
    detach(id);
    node(id).leaves += sign;
    add_by_depth(family(id).leaves_by_depth, depth, sign);
    attach(id);
  }
}

void FairTree::attach(AccountId id) {
  const Family& own = family(id);
  Family& parent = family(own.parent);
  if (own.usage.next_gpus > 0) {
    parent.running.emplace_back(id.value());
    parent.sorted_at = Time{-1};
    return;
  }
  nodes_.insert(parent.idle, Handle(id.value()));
  if (node(id).key == kUnused) add_by_depth(parent.unused_by_depth, own.leaves_by_depth, 1);
}

void FairTree::detach(AccountId id) {
  const Family& own = family(id);
  Family& parent = family(own.parent);
  if (own.usage.next_gpus > 0) {
    std::erase(parent.running, Handle(id.value()));
    parent.sorted_at = Time{-1};
    return;
  }
  nodes_.erase(parent.idle, node(id));
  if (node(id).key == kUnused) add_by_depth(parent.unused_by_depth, own.leaves_by_depth, -1);
}

double FairTree::usage_at(const Usage& usage, Time time) const {
  return usage.gpu_seconds +
         (usage.gpu_seconds - usage.gpus * lifetime_s_) * std::expm1(-(time - usage.since).seconds() / lifetime_s_);
}

/// For an account that is in no tree of idle siblings.
void FairTree::update_key(AccountId id) {
  Family& own = family(id);
  if (std::exchange(own.keyed_at, now_) == now_) return;
  Usage& usage = own.usage;
  if (usage.changed_at < now_ && usage.next_gpus != usage.gpus) {
    usage.gpu_seconds = usage_at(usage, usage.changed_at);
    usage.since = usage.changed_at;
    usage.gpus = usage.next_gpus;
  }
  const Time time = usage.gpus > 0 ? now_ : usage.since;
  // Not even rounding may lower a key.
  node(id).key = std::max(node(id).key, std::log(usage_at(usage, time) / own.share) + time.seconds() / lifetime_s_);
}

const FairTree::Family& FairTree::sorted(AccountId id) {
  Family& own = family(id);
  if (std::exchange(own.sorted_at, now_) == now_) return own;
  // They are nearly in order already, so this is an insertion sort.
  const auto key_of = [this](Handle child) { return nodes_[child].key; };
  for (auto child = own.running.begin(); child != own.running.end(); ++child) {
    update_key(nodes_[*child].id);
    if (child == own.running.begin() || key_of(*std::prev(child)) <= key_of(*child)) continue;
    std::rotate(std::ranges::upper_bound(own.running.begin(), child, key_of(*child), {}, key_of), child, child + 1);
  }
  own.leaves_before.assign(1, 0);
  for (const Handle child : own.running) own.leaves_before.push_back(own.leaves_before.back() + nodes_[child].leaves);
  return own;
}

const FairTree::Family& FairTree::placed(AccountId id) {
  Family& own = family(id);
  if (std::exchange(own.version, version_) == version_) return own;
  own.tied.clear();
  if (!id.valid()) {
    own.tied.push_back(id);
    return own;
  }
  const double own_key = key(id, now_);
  own.place = own.first_child_place = child_place(own.parent, own_key);
  if (own.is_leaf) return own;
  if (own_key != kUnused) {
    for (const AccountId parent : placed(own.parent).tied) add_tied_children(parent, own_key, own);
    return own;
  }
  // Unused accounts may be thousands, all tied with each other, and so are their children. They go by depth.
  AccountId used = own.parent;
  while (placed(used).tied.empty()) used = family(used).parent;
  own.first_child_place = family(used).first_child_place;
  for (const AccountId parent : family(used).tied) own.first_child_place += unused_leaves(parent, own.depth);
  return own;
}

int FairTree::child_place(AccountId parent, double key) {
  const Family& own = placed(parent);
  int place = own.first_child_place;
  for (const AccountId id : own.tied) {
    const Family& tied = sorted(id);
    const auto behind = std::ranges::lower_bound(tied.running, key, {}, [&](Handle at) { return nodes_[at].key; });
    place += tied.leaves_before[to_index(behind - tied.running.begin())];
    for (Handle at = tied.idle; at.valid();) {
      const Node& child = nodes_[at];
      if (child.key < key)
        place += child.subtree_leaves - (child.right.valid() ? nodes_[child.right].subtree_leaves : 0);
      at = child.key < key ? child.right : child.left;
    }
  }
  return place;
}

/// The leaves, down to a depth, that are at or below the parent's unused children.
int FairTree::unused_leaves(AccountId parent, std::size_t deepest) {
  const Family& own = sorted(parent);
  int leaves = sum_down_to(own.unused_by_depth, deepest);
  for (const Handle child : own.running) {  // One that has only just started has no usage yet.
    if (nodes_[child].key != kUnused) break;
    leaves += sum_down_to(family(nodes_[child].id).leaves_by_depth, deepest);
  }
  return leaves;
}

void FairTree::add_tied_children(AccountId parent, double key, Family& to) {
  const Family& own = sorted(parent);
  for (const Handle child : std::ranges::equal_range(own.running, key, {}, [&](Handle at) { return nodes_[at].key; }))
    add_tied(nodes_[child].id, to);
  add_tied(own.idle, key, to);
}

void FairTree::add_tied(Handle at, double key, Family& to) {
  if (!at.valid()) return;
  const Node& child = nodes_[at];
  if (child.key >= key) add_tied(child.left, key, to);
  if (child.key == key) add_tied(child.id, to);
  if (child.key <= key) add_tied(child.right, key, to);
}

void FairTree::add_tied(AccountId id, Family& to) {
  if (family(id).is_leaf) {
    ++to.first_child_place;
  } else {
    to.tied.push_back(id);
  }
}

}  // namespace tenantsim
