#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "models/scheduler/scheduler_setup.hpp"
#include "models/workload/job_route.hpp"

namespace tenantsim {

/// Identifies a node or GPU that is out of service: when it is expected back, and a serial number.
using ClosureId = std::pair<Time, std::uint64_t>;

/// Which GPUs are free, allocated, out of service, set aside for services, or on hot spares.
class Inventory {
 public:
  /// Sets the spares and the services' replicas aside. Throws SettingError if a service does not fit.
  explicit Inventory(const SchedulerSetup& setup);

  const Cluster& cluster() const { return cluster_; }
  const FreeNodes& free_nodes(PoolId pool) const { return cluster_.free_nodes(pool); }
  /// By pool.
  const std::vector<int>& free_gpus() const { return free_gpus_; }
  /// By pool: what would be free if no job ran and every repair were done. It excludes services, spares, and hardware
  /// that will never be repaired.
  const std::vector<FreeNodes>& capacity() const { return capacity_; }
  /// The same, without the nodes that other tenants' services close to this one. Nothing if they close none.
  std::optional<FreeNodes> capacity_under_isolation(PoolId pool, TenantId tenant) const;
  /// What would be free if the nodes and GPUs that are out of service came back now.
  FreeNodes free_once_repaired(PoolId pool) const;
  /// The GPUs of the pool that the job could take, with their CPUs and memory, if no other job ran. They are on the
  /// nodes of its route, or of the one `partition` of it.
  FreeNodes ever_free_for(const Job& job, PoolId pool, const NodeBits* partition = nullptr) const;
  /// Whether the job fits those.
  bool can_ever_hold(const Job& job, PoolId pool, const NodeBits* partition = nullptr) const;
  /// Why the job could not run in this pool even if no other job did, if that is so.
  std::optional<std::string> refusal(const Job& job, PoolId pool) const;
  /// By service and replica.
  const std::vector<std::vector<Allocation>>& services() const { return services_; }
  /// What is out of service, in the order in which it is expected back.
  const std::map<ClosureId, Unit>& closures() const { return closures_; }
  bool is_spare(NodeId node) const;
  int ready_spare_gpus() const { return ready_spare_gpus_; }

  void hold(PoolId pool, const Allocation& allocation) {
    cluster_.hold(allocation);
    free_gpus_[pool.index()] = free_nodes(pool).total();
  }
  void release(PoolId pool, const Allocation& allocation) {
    cluster_.release(allocation);
    free_gpus_[pool.index()] = free_nodes(pool).total();
  }
  /// Takes a node or GPU out of service. An `expected_back` of kNever means that it will never be repaired.
  ClosureId close(Unit unit, Time expected_back);
  void reopen(ClosureId closure);
  /// Puts a ready spare into service and returns it; the broken node becomes a spare once it is repaired. Returns an
  /// invalid id if the pool, or the node's NVLink rack, has no spare ready that `suits`, or if the broken node is in
  /// use, pinned or a spare itself.
  NodeId replace_with_spare(NodeId broken, const std::function<bool(NodeId)>& suits);

 private:
  void place_service(const ServiceConfig& service, TenantId tenant);
  /// A spare is closed once for being a spare, and once more for each fault that it has.
  bool is_ready(NodeId spare) const { return cluster_.closures(spare) == 1; }
  void recount();

  const Layout& layout_;
  Cluster cluster_;
  std::vector<int> free_gpus_;
  std::vector<FreeNodes> capacity_;
  std::vector<std::vector<Allocation>> services_;
  std::map<NodeId, HostUse> service_hosts_;
  IsolationRules service_isolation_;  ///< What the services alone close to other tenants.
  std::vector<NodeId> pinned_;        ///< Sorted.
  std::vector<NodeId> spares_;
  int ready_spare_gpus_ = 0;
  std::map<ClosureId, Unit> closures_;
  std::uint64_t closures_made_ = 0;
};

}  // namespace tenantsim
