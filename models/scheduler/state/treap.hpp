#pragma once

#include <cstdint>

#include "sim/ids.hpp"
#include "sim/random.hpp"
#include "sim/slab.hpp"

namespace tenantsim {

/// The nodes of any number of balanced search trees (Seidel and Aragon's treaps), in which each node keeps a summary of
/// its subtree. A tree is known by its root, which is invalid while the tree is empty.
///
/// A Node has the members `left` and `right`, and `operator<`, under which no two nodes of a tree are equal. Its
/// `summarise(left, right)` is called whenever its subtree has changed, with null for a side that is empty.
template <class Node>
class Treaps {
 public:
  using Handle = Id<Node>;

  /// Adds a node that is in no tree yet. References to other nodes become invalid.
  Handle add(const Node& node) {
    const Handle added = nodes_.acquire();
    nodes_[added] = node;
    return added;
  }
  /// For a node that is in no tree.
  void release(Handle at) { nodes_.release(at); }
  Node& operator[](Handle at) { return nodes_[at]; }
  const Node& operator[](Handle at) const { return nodes_[at]; }

  void insert(Handle& root, Handle added) {
    if (!root.valid() || priority(added) > priority(root)) {
      Node& node = nodes_[added];
      split(root, node, node.left, node.right);
      root = added;
    } else {
      insert(side_for(nodes_[added], root), added);
    }
    summarise(root);
  }

  /// Takes the node that equals `like` out of the tree, which must have one, and returns it.
  Handle erase(Handle& root, const Node& like) {
    const Handle at = root;
    if (const Node& node = nodes_[at]; !(like < node) && !(node < like)) {
      root = merge(node.left, node.right);
      return at;
    }
    const Handle erased = erase(side_for(like, at), like);
    summarise(at);
    return erased;
  }

  /// Call this when something has changed in a node that its summary depends on, but not its order.
  void update(Handle root, Handle changed) {
    if (root != changed) update(side_for(nodes_[changed], root), changed);
    summarise(root);
  }

 private:
  static std::uint64_t priority(Handle at) { return mix(0, at.index()); }
  Handle& side_for(const Node& node, Handle at) { return node < nodes_[at] ? nodes_[at].left : nodes_[at].right; }

  Handle summarise(Handle at) {
    Node& node = nodes_[at];
    node.summarise(node.left.valid() ? &nodes_[node.left] : nullptr,
                   node.right.valid() ? &nodes_[node.right] : nullptr);
    return at;
  }

  Handle merge(Handle left, Handle right) {
    if (!left.valid() || !right.valid()) return left.valid() ? left : right;
    if (priority(left) > priority(right)) {
      nodes_[left].right = merge(nodes_[left].right, right);
      return summarise(left);
    }
    nodes_[right].left = merge(left, nodes_[right].left);
    return summarise(right);
  }

  void split(Handle at, const Node& before, Handle& left, Handle& right) {
    if (!at.valid()) {
      left = right = {};
      return;
    }
    Node& node = nodes_[at];
    if (node < before) {
      left = at;
      split(node.right, before, node.right, right);
    } else {
      right = at;
      split(node.left, before, left, node.left);
    }
    summarise(at);
  }

  Slab<Handle, Node> nodes_;
};

}  // namespace tenantsim
