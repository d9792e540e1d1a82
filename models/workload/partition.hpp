// A network partition is the set of nodes whose NICs hold a tenant's key: InfiniBand's P_Key, or a VLAN or VRF on
// Ethernet. It limits which NICs the tenant's traffic can reach, and reserves no bandwidth.

#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/cluster/layout.hpp"
#include "models/workload/flow_list.hpp"
#include "models/workload/job_list.hpp"

namespace tenantsim {

/// A tenant without a partition reaches everything.
class Partitions {
 public:
  /// `nodes` are numbers and ranges; none means no partition. Throws SettingError.
  void add(const std::string& tenant, std::span<const std::string> nodes, const Layout& layout);

  bool contains(std::string_view tenant, EndpointId nic) const;

  /// Throws InputError for a flow with an end outside its tenant's partition.
  void check(const FlowList& list) const;
  /// Throws SettingError for a job that communicates across nodes and could be placed outside its tenant's partition.
  void check(const JobList& jobs, std::span<const std::string> tenants, const Layout& layout) const;

 private:
  std::map<std::string, std::vector<bool>, std::less<>> members_;  ///< By tenant, and then by NIC.
};

/// The message for something outside a partition. `fix` is the alternative to widening the partition.
std::string outside_partition(std::string_view what, std::string_view tenant, std::string_view fix);

}  // namespace tenantsim
