#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "models/workload/step_planner.hpp"
#include "models/workload/workload.hpp"

namespace tenantsim {

/// Assigns step plans to jobs. A job's own settings take precedence, then its tenant's `training`, `collective` or
/// `comm`, then the workload's. Throws SettingError with full dotted keys.
class JobPlans {
 public:
  JobPlans(const WorkloadSources& sources, const Layout& layout, std::uint64_t seed);

  /// `position` is the job's index among all jobs, where those of workload.jobs come first.
  void apply(const JobRequest& request, std::size_t position, const std::string& tenant, Job& job);

 private:
  struct Choices {
    std::span<const ModelChoice> models;
    std::string key;
    const RepeatedCollective* collective = nullptr;  ///< In place of the models.
  };

  StepPlanner::Plan own_plan(const JobRequest& request, std::size_t position, const Job& job) const;
  /// Null if none of the choices applies to the job.
  StepPlanner::Plan inherited_plan(const Choices& choices, const Job& job);
  /// Keeps the job out of the pools whose GPUs cannot run its plan.
  void avoid_pools_that_refuse(Job& job);

  const Layout& layout_;
  StepPlanner planner_;
  std::uint64_t seed_;
  Choices for_all_;
  std::unordered_map<std::string_view, Choices> by_tenant_;  ///< Only tenants that override workload.training.
  /// By the number of the route that they narrow, and the pools that they leave out.
  std::map<std::pair<int, std::vector<PoolId>>, std::shared_ptr<const JobRoute>> routes_;
};

}  // namespace tenantsim
