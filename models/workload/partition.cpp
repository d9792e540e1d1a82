#include "models/workload/partition.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/ranges.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::string key_of_partition(std::string_view tenant) { return fmt::format("tenants.{}.network.partition", tenant); }

}  // namespace

void Partitions::add(const std::string& tenant, std::span<const std::string> nodes, const Layout& layout) {
  if (nodes.empty()) return;
  std::vector<bool>& members = members_[tenant];
  members.resize(static_cast<std::size_t>(layout.nics()));
  for (const int node : numbers_in(nodes, layout.nodes(), "node", key_of_partition(tenant))) {
    const Pool& pool = layout[layout.pool_of(NodeId(node))];
    std::fill_n(members.begin() + pool.first_nic_of(NodeId(node)).value(), pool.node.nic_count(), true);
  }
}

bool Partitions::contains(std::string_view tenant, EndpointId nic) const {
  const auto found = members_.find(tenant);
  return found == members_.end() || found->second[nic.index()];
}

void Partitions::check(const FlowList& list) const {
  for (const ListedFlow& flow : list.flows) {
    for (const auto& [column, nic] : {std::pair{"src", flow.source}, {"dst", flow.destination}}) {
      if (contains(flow.owner(), nic)) continue;
      throw InputError(
          fmt::format("{}:{}: {}: {}", list.name, flow.line, column,
                      outside_partition(fmt::format("NIC {}", nic.value()), flow.owner(), "Name another NIC")));
    }
  }
}

void Partitions::check(const JobList& jobs, std::span<const std::string> tenants, const Layout& layout) const {
  if (members_.empty()) return;
  std::set<std::pair<TenantId, PoolId>> checked;
  for (const Job& job : jobs) {
    const Pool& pool = layout[job.pool];
    if (!job.spans_nodes(pool) || !job.communicates()) continue;
    const std::string& tenant = tenants[job.tenant.index()];
    const auto require = [&](NodeId node) {
      if (contains(tenant, pool.nic_of(node, 0))) return;
      throw SettingError(key_of_partition(tenant),
                         fmt::format("the job {} could run on node {}, which is outside the partition. Add that node, "
                                     "or pin the job to nodes inside it, or give the job a pool that lies inside it.",
                                     quote(job.name), node.value()));
    };
    for (const NodeShare& pin : job.pins) require(pin.node);
    if (!job.pins.empty() || !checked.emplace(job.tenant, job.pool).second) continue;
    for (int n = 0; n < pool.nodes; ++n) require(NodeId(pool.first_node + n));
  }
}

std::string outside_partition(std::string_view what, std::string_view tenant, std::string_view fix) {
  return fmt::format("{} is outside the partition of {}. {}, or add its node to {}.", what, quote(tenant), fix,
                     printable(key_of_partition(tenant)));
}

}  // namespace tenantsim
