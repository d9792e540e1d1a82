#pragma once

#include <limits>

#include "models/scheduler/state/treap.hpp"
#include "models/workload/job.hpp"

namespace tenantsim {

/// As the longest time limit that a job may have, this excludes every job.
inline constexpr Duration kBelowAnyLimit{-1};

/// What a JobTree stores of a waiting job.
struct TreeJob {
  double rank = 0;
  JobId id;
  Duration limit;

  static TreeJob before_all() { return {-std::numeric_limits<double>::infinity()}; }

  bool operator<(const TreeJob& other) const { return rank != other.rank ? rank < other.rank : id < other.id; }
};

/// Waiting jobs in queue order, in a treap whose nodes store the shortest time limit in their subtrees. It finds the
/// first job within a time limit in logarithmic time, which keeps backfill fast in a deep queue.
class JobTree {
 public:
  bool empty() const { return !root_.valid(); }
  void insert(const TreeJob& job);
  void erase(const TreeJob& job);

  /// The first job behind `after` whose limit is at most `longest`; null if there is none. Valid until a change.
  const TreeJob* first(const TreeJob& after, Duration longest) const { return first_in(root_, after, longest); }
  /// Null if the tree is empty.
  const TreeJob* front() const { return first(TreeJob::before_all(), kNever); }
  /// The tree must not be empty.
  Duration shortest_limit() const { return nodes_[root_].shortest; }

 private:
  struct Node;
  using Handle = Id<Node>;
  struct Node {
    TreeJob job;
    Duration shortest;
    Handle left;
    Handle right;

    bool operator<(const Node& other) const { return job < other.job; }
    void summarise(const Node* before, const Node* after);
  };

  const TreeJob* first_in(Handle at, const TreeJob& after, Duration longest) const;

  Treaps<Node> nodes_;
  Handle root_;
};

}  // namespace tenantsim
