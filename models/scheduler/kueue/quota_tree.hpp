// Kueue's arithmetic of quota in a tree of cohorts, whose leaves are ClusterQueues.
//
// A node keeps what its lending limit does not lend as *local* quota, and puts the rest into its parent's subtree
// quota. Usage is taken from the local quota first, and only the remainder counts as usage of the parent. A node
// *borrows* when its usage is above its subtree quota.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "sim/ids.hpp"

namespace tenantsim {

/// GPUs, CPUs and memory.
inline constexpr std::size_t kQuotaResources = 3;

using QuotaNodeId = Id<struct QuotaNode>;

/// A *column* is one resource in one flavor.
struct ColumnAmount {
  std::size_t column = 0;
  std::int64_t amount = 0;
};

using QuotaDemand = boost::container::static_vector<ColumnAmount, kQuotaResources>;

struct ColumnQuota {
  std::int64_t nominal = 0;
  std::optional<std::int64_t> borrowing_limit;
  std::optional<std::int64_t> lending_limit;
};

struct QuotaNode {
  QuotaNodeId parent;
  bool is_queue = false;
  double weight = 1;
  std::vector<ColumnQuota> quotas;  ///< By column.

  // Set by QuotaTree.
  std::vector<QuotaNodeId> children;
  std::vector<QuotaNodeId> path;  ///< From its root to itself.
  int height = 0;                 ///< 0 for a queue, 1 for a cohort of queues, and so on.
};

class QuotaTree {
 public:
  /// The nodes may form several trees. Each must come after its parent. `resources` has the resource of each column.
  QuotaTree(std::vector<QuotaNode> nodes, std::vector<std::size_t> resources);

  const QuotaNode& operator[](QuotaNodeId id) const { return nodes_[id.index()]; }
  std::size_t size() const { return nodes_.size(); }
  QuotaNodeId root_of(QuotaNodeId id) const { return (*this)[id].path.front(); }
  std::size_t resource(std::size_t column) const { return resources_[column]; }

  /// `sign` is 1 or -1.
  void add_usage(QuotaNodeId queue, const QuotaDemand& demand, int sign);
  std::int64_t usage(QuotaNodeId id, std::size_t column) const { return cell(id, column).usage; }
  /// How much more the node may use now, with borrowing. It is negative if too much is in use.
  std::int64_t available(QuotaNodeId id, std::size_t column) const;
  /// The same if nothing were in use.
  std::int64_t potential(QuotaNodeId id, std::size_t column) const { return cell(id, column).potential; }
  /// The local quota that is not in use.
  std::int64_t unlent_and_idle(QuotaNodeId id, std::size_t column) const;
  bool has_room(QuotaNodeId id, const QuotaDemand& demand) const;
  /// Whether it borrows in any of these columns now, whatever their amounts.
  bool borrows_in(QuotaNodeId id, const QuotaDemand& columns) const;
  bool would_borrow(QuotaNodeId id, const QuotaDemand& demand) const;
  /// The lowest node at or above the queue that would not have to borrow for this much more, or else the root.
  QuotaNodeId lowest_with_quota(QuotaNodeId queue, ColumnAmount more) const;

  /// The dominant resource share: the largest part that the node borrows of what its parent could lend of a resource,
  /// ÷ its weight. It is 0 if the node does not borrow.
  double share(QuotaNodeId id) const {
    double& known = shares_[id.index()];
    return known >= 0 ? known : known = compute_share(id);
  }

 private:
  struct Cell {
    std::int64_t subtree = 0;
    std::int64_t local = 0;
    std::int64_t most = 0;  ///< With all that it may borrow.
    std::int64_t potential = 0;
    std::int64_t usage = 0;
  };

  Cell& cell(QuotaNodeId id, std::size_t column) { return cells_[id.index() * resources_.size() + column]; }
  const Cell& cell(QuotaNodeId id, std::size_t column) const { return cells_[id.index() * resources_.size() + column]; }
  void add_up_quotas();
  void find_potentials();
  double compute_share(QuotaNodeId id) const;

  std::vector<QuotaNode> nodes_;
  std::vector<std::size_t> resources_;
  std::vector<Cell> cells_;
  std::vector<std::array<double, kQuotaResources>> lendable_;  ///< By node: its potential in all flavors together.
  mutable std::vector<double> shares_;                         ///< By node. Negative if it has to be computed anew.
};

}  // namespace tenantsim
