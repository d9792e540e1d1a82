// Slurm's Fair Tree. Siblings are visited depth first, least usage ÷ share first, so all of an underserved account's
// users come before any of another's. The children of tied accounts are ranked together. An account's place is the
// number of leaves that come before it, and with n leaves its factor is (n - place) ÷ n.
//
// All usage decays at one rate, so accounts without GPUs never change order among themselves. Each account has the key
// log(usage ÷ share) + time ÷ mean lifetime, which is constant while it is idle and rises while it runs jobs. Idle
// siblings stay in a search tree, and only the running ones are sorted again when time has passed.

#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "models/scheduler/quotas/accounts.hpp"
#include "models/scheduler/state/treap.hpp"

namespace tenantsim {

/// The times that are passed to it must never decrease.
class FairTree {
 public:
  FairTree(const Accounts& accounts, Duration half_life);

  /// Call this after each change to the GPUs of an account, and at time 0 after each change to its past usage.
  void note_change(AccountId id, Time now);
  /// For the jobs of the account: from 1 for the first to 1/n for the last of n.
  double factor(AccountId id, Time now);
  double key(AccountId id, Time now);
  /// The factor of a child of `parent` with this key. None with a higher key, and nothing below those, has more.
  double best_factor(AccountId parent, double key, Time now);

 private:
  /// The key of an account that has never used a GPU.
  static constexpr double kUnused = std::numeric_limits<double>::lowest();

  struct Node;
  using Handle = Id<Node>;
  struct Node {
    AccountId id;
    double key = kUnused;
    int leaves = 0;          ///< At or below it.
    int subtree_leaves = 0;  ///< The same for all of its subtree among its idle siblings.
    Handle left;
    Handle right;

    bool operator<(const Node& other) const { return key != other.key ? key < other.key : id < other.id; }
    void summarise(const Node* before, const Node* after);
  };

  /// It moves on only when an account's GPUs differ from one instant to the next, so that accounts which have always
  /// held the same GPUs are tied to the last bit, whichever jobs held them.
  struct Usage {
    double gpu_seconds = 0;  ///< Decayed, at `since`.
    Time since;
    int gpus = 0;
    Time changed_at;  ///< From then on it has `next_gpus`.
    int next_gpus = 0;
  };

  /// What is known of an account, or of the root above all accounts, and of its children.
  struct Family {
    AccountId parent;
    double share = 1;
    std::size_t depth = 0;
    bool is_leaf = false;
    std::vector<int> leaves_by_depth;
    Usage usage;
    Time keyed_at{-1};

    Handle idle;                       ///< The tree of the children without GPUs.
    std::vector<int> unused_by_depth;  ///< The leaves of those whose key is kUnused.
    std::vector<Handle> running;       ///< The other children. At `sorted_at`, by key.
    std::vector<int> leaves_before;    ///< By index in `running`, and one more for all of them.
    Time sorted_at{-1};

    // These hold while `version` is that of the tree.
    std::uint64_t version = 0;
    int place = 0;
    int first_child_place = 0;
    std::vector<AccountId> tied;  ///< Those whose children are ranked with its own, itself too. None if it is unused.
  };

  Family& family(AccountId id) { return families_[to_index(id.value() + 1)]; }
  Node& node(AccountId id) { return nodes_[Handle(id.value())]; }
  double factor_at(int place) const { return (static_cast<double>(leaves_) - place) / leaves_; }
  void catch_up(Time now);
  void add_new_accounts();
  void count_leaf(AccountId id, int sign);
  void attach(AccountId id);
  void detach(AccountId id);
  double usage_at(const Usage& usage, Time time) const;
  void update_key(AccountId id);
  const Family& sorted(AccountId id);
  const Family& placed(AccountId id);
  int child_place(AccountId parent, double key);
  int unused_leaves(AccountId parent, std::size_t deepest);
  void add_tied_children(AccountId parent, double key, Family& to);
  void add_tied(Handle at, double key, Family& to);
  void add_tied(AccountId id, Family& to);

  const Accounts& accounts_;
  double lifetime_s_;
  Time now_;
  Treaps<Node> nodes_;            ///< By AccountId.
  std::vector<Family> families_;  ///< The root, and then by AccountId.
  int leaves_ = 0;
  std::uint64_t version_ = 1;  ///< Rises whenever places may have changed.
};

}  // namespace tenantsim
