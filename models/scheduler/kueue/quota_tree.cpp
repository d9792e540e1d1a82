#include "models/scheduler/kueue/quota_tree.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace tenantsim {

QuotaTree::QuotaTree(std::vector<QuotaNode> nodes, std::vector<std::size_t> resources)
    : nodes_(std::move(nodes)),
      resources_(std::move(resources)),
      cells_(nodes_.size() * resources_.size()),
      lendable_(nodes_.size()),
      shares_(nodes_.size()) {
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    QuotaNode& node = nodes_[i];
    if (node.parent.valid()) {
      nodes_[node.parent.index()].children.emplace_back(i);
      node.path = nodes_[node.parent.index()].path;
    }
    node.path.emplace_back(i);
  }
  add_up_quotas();
  find_potentials();
}

void QuotaTree::add_up_quotas() {
  // No site has this much, and a few such amounts can still be added.
  constexpr std::int64_t kBoundless = std::numeric_limits<std::int64_t>::max() / 8;
  for (std::size_t i = nodes_.size(); i-- > 0;) {
    const QuotaNode& node = nodes_[i];
    for (std::size_t column = 0; column < resources_.size(); ++column) {
      const ColumnQuota& quota = node.quotas[column];
      Cell& own = cell(QuotaNodeId(i), column);
      own.subtree = std::min(kBoundless, own.subtree + quota.nominal);
      own.local = std::max<std::int64_t>(0, own.subtree - quota.lending_limit.value_or(own.subtree));
      own.most = own.subtree + (node.parent.valid() ? quota.borrowing_limit.value_or(kBoundless) : 0);
      if (!node.parent.valid()) continue;
      std::int64_t& above = cell(node.parent, column).subtree;
      above = std::min(kBoundless, above + own.subtree - own.local);
    }
    if (!node.parent.valid()) continue;
    int& height = nodes_[node.parent.index()].height;
    height = std::max(height, node.height + 1);
  }
}

void QuotaTree::find_potentials() {
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    for (std::size_t column = 0; column < resources_.size(); ++column) {
      const std::int64_t amount = available(QuotaNodeId(i), column);
      cell(QuotaNodeId(i), column).potential = amount;
      lendable_[i][resources_[column]] += static_cast<double>(amount);
    }
  }
}

void QuotaTree::add_usage(QuotaNodeId queue, const QuotaDemand& demand, int sign) {
  for (const auto& [column, amount] : demand) {
    std::int64_t change = sign * amount;
    for (QuotaNodeId id = queue; id.valid() && change != 0; id = (*this)[id].parent) {
      Cell& own = cell(id, column);
      const std::int64_t before = std::exchange(own.usage, own.usage + change);
      change = std::max(own.usage, own.local) - std::max(before, own.local);
      shares_[id.index()] = -1;
    }
  }
}

std::int64_t QuotaTree::unlent_and_idle(QuotaNodeId id, std::size_t column) const {
  return std::max<std::int64_t>(0, cell(id, column).local - cell(id, column).usage);
}

std::int64_t QuotaTree::available(QuotaNodeId id, std::size_t column) const {
  const Cell& own = cell(id, column);
  const QuotaNodeId parent = (*this)[id].parent;
  if (!parent.valid()) return own.most - own.usage;
  return std::min(own.most - own.usage, unlent_and_idle(id, column) + available(parent, column));
}

bool QuotaTree::has_room(QuotaNodeId id, const QuotaDemand& demand) const {
  return std::ranges::all_of(demand, [&](ColumnAmount more) { return more.amount <= available(id, more.column); });
}

bool QuotaTree::borrows_in(QuotaNodeId id, const QuotaDemand& columns) const {
  return std::ranges::any_of(columns,
                             [&](ColumnAmount in) { return usage(id, in.column) > cell(id, in.column).subtree; });
}

bool QuotaTree::would_borrow(QuotaNodeId id, const QuotaDemand& demand) const {
  return std::ranges::any_of(
      demand, [&](ColumnAmount more) { return usage(id, more.column) + more.amount > cell(id, more.column).subtree; });
}

QuotaNodeId QuotaTree::lowest_with_quota(QuotaNodeId queue, ColumnAmount more) const {
  QuotaNodeId id = queue;
  for (; (*this)[id].parent.valid(); id = (*this)[id].parent) {
    if (usage(id, more.column) + more.amount <= cell(id, more.column).subtree) break;
    more.amount -= unlent_and_idle(id, more.column);
  }
  return id;
}

double QuotaTree::compute_share(QuotaNodeId id) const {
  double dominant = 0;
  const QuotaNode& node = (*this)[id];
  if (!node.parent.valid()) return dominant;
  std::array<std::int64_t, kQuotaResources> borrowed{};
  for (std::size_t column = 0; column < resources_.size(); ++column)
    borrowed[resources_[column]] += std::max<std::int64_t>(0, usage(id, column) - cell(id, column).subtree);
  for (std::size_t resource = 0; resource < kQuotaResources; ++resource) {
    // Kueue counts in thousandths. Doing the same makes the same shares equal after rounding.
    constexpr double kPerMille = 1000;
    const double lendable = lendable_[node.parent.index()][resource];
    if (borrowed[resource] > 0 && lendable > 0)
      dominant = std::max(dominant, static_cast<double>(borrowed[resource]) * kPerMille / lendable / node.weight);
  }
  return dominant;
}

}  // namespace tenantsim
