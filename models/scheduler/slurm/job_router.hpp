#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "models/scheduler/slurm/site.hpp"
#include "models/workload/request.hpp"

namespace tenantsim {

/// Does what Slurm does to a job when it is submitted: finds its partitions, QOS and kinds of node, and fills in the
/// partition's defaults. It is WorkloadSources::route.
class JobRouter {
 public:
  /// Throws SettingError.
  JobRouter(const SchedulerConfig& scheduler, const Layout& layout)
      : site_(scheduler, layout), layout_(layout), enforces_limits_(scheduler.enforce_limits) {}

  bool operator()(const JobRequest& request, const JobTraits& inherited, Job& job);

 private:
  std::vector<int> partitions_named(const JobRequest& request, const std::string& list) const;
  int qos_named(const JobRequest& request, const std::string& name) const;
  void keep_kinds(const JobRequest& request, const JobTraits& inherited, NodeBits& nodes) const;
  void keep_pools_with_room(const JobRequest& request, Job& job, NodeBits& nodes) const;
  void cap_limit(const JobRequest& request, const JobRoute& route, Job& job) const;
  PoolId first_pool_of(const NodeBits& nodes) const;

  SlurmSite site_;
  const Layout& layout_;
  bool enforces_limits_;
  std::map<std::tuple<std::vector<int>, NodeBits, int, int, std::optional<double>, bool>,
           std::shared_ptr<const JobRoute>>
      routes_;
};

/// A new router, or nothing without `scheduler.slurm`.
std::function<bool(const JobRequest&, const JobTraits&, Job&)> job_routing(const SchedulerConfig& scheduler,
                                                                           const Layout& layout);

}  // namespace tenantsim
