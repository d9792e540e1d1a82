#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <boost/dynamic_bitset.hpp>

#include "models/cluster/layout.hpp"

namespace tenantsim {

/// A bit for each node of the cluster.
using NodeBits = boost::dynamic_bitset<>;

/// Where and with what standing a job waits under `scheduler.slurm`. Jobs that agree in all of it share one.
/// Without Slurm, a job has one only to keep it out of some pools, and that has only `nodes` and `number`.
struct JobRoute {
  std::vector<int> partitions;  ///< Positions in SlurmSite::partitions(). The job starts in whichever has room first.
  NodeBits nodes;               ///< The nodes of those partitions that are of a kind that the job can use.
  int qos = -1;                 ///< A position in SlurmSite::qos(), or -1.
  int nice = 0;
  std::optional<double> fixed_priority;  ///< One that an administrator set.
  bool was_accepted = false;  ///< A log shows it in its first partition, whose rules have changed since if they bar it.
  int number = 0;             ///< Tells the routes of one workload apart.

  bool is_under_slurm() const { return !partitions.empty(); }
};

/// The route, or one over all nodes if it is null, without the `closed` pools, and with this `number`.
std::shared_ptr<const JobRoute> route_without(const JobRoute* route, std::span<const PoolId> closed,
                                              const Layout& layout, int number);

}  // namespace tenantsim
