#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "models/cluster/free_nodes.hpp"
#include "models/cluster/gpu_part.hpp"
#include "models/cluster/host.hpp"
#include "models/cluster/isolation_rules.hpp"
#include "models/cluster/layout.hpp"

namespace tenantsim {

/// A GPU, or the memory slices of a MIG instance.
struct Device {
  static constexpr std::uint8_t kWhole = 0xff;

  std::int16_t gpu = 0;  ///< Its number within its node.
  std::uint8_t slices = kWhole;
};

/// What is allocated to a job on one node.
struct Holding {
  NodeId node;
  int gpus = 0;
  HostUse host;
};

/// A node, or one of its GPUs.
struct Unit {
  NodeId node;
  std::optional<int> gpu;
};

struct Allocation {
  std::vector<Holding> holdings;
  std::vector<Device> devices;  ///< Those of the first holding, then those of the next.
  TenantId tenant;
  GpuPart part;  ///< Set if the job has only a part of its one GPU.

  template <class Visit>
  void for_each_node(Visit visit) const {
    const Device* first = devices.data();
    for (const Holding& holding : holdings) {
      visit(holding, std::span(first, static_cast<std::size_t>(holding.gpus)));
      first += holding.gpus;
    }
  }
  /// Sorted by node.
  std::vector<NodeShare> shares() const;
  /// Whether it includes any of these nodes or GPUs, which must be sorted by node.
  bool touches(std::span<const Unit> units) const;
};

/// Which GPUs, CPUs and memory are allocated, and which GPUs are closed to new jobs. A GPU is free if it is neither.
class Cluster {
 public:
  /// A GPU that jobs share, through MPS, time slicing or MIG.
  struct SharedGpu {
    NodeId node;
    bool mig = false;
    int used = 0;  ///< Out of GpuPart::kWhole.
    Occupants occupants;
  };

  explicit Cluster(const Layout& layout, IsolationRules isolation = {});

  const Layout& layout() const { return layout_; }
  const FreeNodes& free_nodes(PoolId pool) const { return free_[pool.index()]; }
  const IsolationRules& isolation_rules() const { return isolation_; }
  /// The shared GPUs, by their numbers in the cluster.
  const std::map<int, SharedGpu>& shared() const { return shared_; }

  /// Picks the free GPUs with the lowest numbers on each node, which must have enough. It does not allocate them.
  Allocation choose(std::span<const NodeShare> shares, TenantId tenant = {}, GpuPart part = {},
                    const HostRequest& host = {}) const;
  /// Room on the fullest GPU that is already shared, on a node that is `allowed`.
  std::optional<Allocation> choose_shared(PoolId pool, TenantId tenant, GpuPart part,
                                          const std::function<bool(NodeId)>& allowed,
                                          const HostRequest& host = {}) const;
  void hold(const Allocation& allocation) { change(allocation, 1); }
  void release(const Allocation& allocation) { change(allocation, -1); }

  /// Closes a node or GPU to new jobs; running jobs stay. A unit that is closed twice must be opened twice.
  void close(Unit unit) { change_closures(unit, 1); }
  void open(Unit unit) { change_closures(unit, -1); }
  /// Whether any GPU has ever been closed.
  bool any_closed() const { return !closures_.empty(); }
  /// The most closures that any one GPU of the node has.
  int closures(NodeId node) const;
  /// GPUs that are closed and not allocated.
  int closed_idle(PoolId pool) const { return closed_idle_[pool.index()]; }
  int closed_idle(NodeId node) const;
  int closed_idle() const { return all_closed_idle_; }
  int free_gpus() const { return all_free_; }
  const HostUse& host_use(NodeId node) const { return hosts_[node.index()]; }
  /// Whether the node has the CPUs and memory for a job that would have `gpus` there.
  bool host_has_room(NodeId node, int gpus, GpuPart part, const HostRequest& host) const {
    return host_use(node).has_room_for(holding_of(node, gpus, part, host).host, layout_.pool_at(node).node);
  }
  bool is_empty(NodeId node) const { return host_use(node).jobs == 0; }

 private:
  bool is_closed(std::size_t gpu) const { return any_closed() && closures_[gpu] > 0; }
  Holding holding_of(NodeId node, int gpus, GpuPart part, const HostRequest& host) const;
  void change(const Allocation& allocation, int sign);
  /// Returns whether the GPU changed from free to shared, or back.
  bool change_part(const Allocation& allocation, int sign);
  void count(NodeId node, int free, int closed_idle);
  void change_closures(Unit unit, int sign);

  const Layout& layout_;
  std::vector<FreeNodes> free_;
  int all_free_;
  int all_closed_idle_ = 0;
  std::vector<int> closed_idle_;           ///< By pool.
  std::vector<std::uint8_t> held_slices_;  ///< By GPU.
  std::vector<std::int32_t> closures_;     ///< By GPU. Empty until the first closure.
  std::vector<HostUse> hosts_;             ///< By node.
  std::map<int, SharedGpu> shared_;
  IsolationRules isolation_;
};

}  // namespace tenantsim
