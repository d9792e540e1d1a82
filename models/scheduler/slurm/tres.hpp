#pragma once

#include "models/scheduler/slurm/config.hpp"
#include "models/workload/job.hpp"

namespace tenantsim {

inline int nodes_needed(const Job& job, const Pool& pool) {
  if (!job.pins.empty()) return static_cast<int>(job.pins.size());
  return job.shape.empty() ? (job.gpus + pool.node.gpus - 1) / pool.node.gpus : static_cast<int>(job.shape.size());
}

/// Amounts of the resources that Slurm tracks.
struct Tres {
  double gpus = 0;
  double cpus = 0;
  double memory_bytes = 0;
  double nodes = 0;

  /// What Slurm would count for the job in this pool. An exclusive job counts all the GPUs and CPUs of its nodes.
  static Tres of(const Job& job, const Pool& pool) {
    const double count = nodes_needed(job, pool);
    const HostUse host = HostUse::of(job.host, pool.node, job.gpus, job.part ? job.part.fraction() : 1);
    const double times = job.gpus == 0 ? count : 1;
    if (job.host.exclusive)
      return {count * pool.node.gpus, pool.node.cpus ? count * *pool.node.cpus : times * host.cpus,
              times * host.memory_bytes, count};
    return {job.held_gpus(), times * host.cpus, times * host.memory_bytes, count};
  }

  void add_node(const NodeConfig& node) {
    gpus += node.gpus;
    cpus += node.cpus.value_or(0);
    memory_bytes += node.memory.value_or(Bytes{}).value();
    ++nodes;
  }
};

}  // namespace tenantsim
