#include "models/scheduler/state/job_tree.hpp"

#include <algorithm>

namespace tenantsim {

void JobTree::Node::summarise(const Node* before, const Node* after) {
  shortest = job.limit;
  for (const Node* side : {before, after}) {
    if (side != nullptr) shortest = std::min(shortest, side->shortest);
  }
}

void JobTree::insert(const TreeJob& job) { nodes_.insert(root_, nodes_.add({job})); }

void JobTree::erase(const TreeJob& job) { nodes_.release(nodes_.erase(root_, {job})); }

const TreeJob* JobTree::first_in(Handle at, const TreeJob& after, Duration longest) const {
  if (!at.valid() || nodes_[at].shortest > longest) return nullptr;
  const Node& node = nodes_[at];
  if (after < node.job) {
    if (const TreeJob* found = first_in(node.left, after, longest)) return found;
    if (node.job.limit <= longest) return &node.job;
  }
  return first_in(node.right, after, longest);
}

}  // namespace tenantsim
