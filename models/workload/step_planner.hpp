#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "models/workload/collective_job.hpp"
#include "models/workload/halo.hpp"
#include "models/workload/model_choice.hpp"
#include "models/workload/profile/profile_job.hpp"
#include "models/workload/steps/step_plan.hpp"

namespace tenantsim {

/// Plans the steps of jobs that have a training, halo, collective or profile section. Each `key` is the dotted key of
/// that section in the scenario, and errors are SettingError with full keys.
class StepPlanner {
 public:
  using Plan = std::shared_ptr<const StepPlan>;

  StepPlanner(const Layout& layout, std::span<const Named<GpuSpec>> gpus, std::optional<Rate> reference_rate,
              bool jobs_change_pools = false)
      : layout_(layout),
        gpus_(gpus),
        reference_rate_(reference_rate),
        jobs_change_pools_(jobs_change_pools && layout.pools().size() > 1) {}

  Plan plan(const TrainingConfig& config, const std::string& key, int gpus, PoolId pool) const;
  Plan plan(const HaloConfig& config, const std::string& key, int gpus, PoolId pool) const;
  Plan plan(const RepeatedCollective& config, const std::string& key, int gpus, PoolId pool) const;
  Plan plan(const ProfileConfig& config, const std::string& key, int gpus, PoolId pool) const;
  /// The same with StepPlan::in_pools, if jobs change pools. An error in another pool becomes the refusal there.
  template <class Config>
  Plan plan_anywhere(const Config& config, const std::string& key, int gpus, PoolId pool,
                     bool counts_steps = false) const {
    return with_other_pools([&](PoolId in) { return plan(config, key, gpus, in); }, pool, counts_steps);
  }

  /// Throws for an entry whose layout is not valid for any job size.
  static void check(std::span<const ModelChoice> choices, const std::string& key);
  /// Draws one of the entries that apply to the job; null if none does. `draw` is uniform from 0 to 1.
  Plan choose(std::span<const ModelChoice> choices, const std::string& key, int gpus, PoolId pool, double draw);
  /// The one plan of a tenant's collective for all its jobs of this size; null for a job that cannot run it.
  Plan shared(const RepeatedCollective& config, const std::string& key, int gpus, PoolId pool);

 private:
  struct Weighted {
    Plan plan;
    double weight = 1;
  };

  /// `work_on` gives the step's work on a pool, whose GPU it is also given.
  template <class WorkOn>
  Plan finish(StepPlan plan, PoolId pool, WorkOn work_on) const;
  Plan with_other_pools(const std::function<Plan(PoolId)>& plan_in, PoolId pool, bool counts_steps) const;
  /// Whether no pool that a job of this one may use has so many GPUs.
  bool is_too_large(int gpus, PoolId pool) const;
  std::vector<Weighted> suited(std::span<const ModelChoice> choices, const std::string& key, int gpus,
                               PoolId pool) const;

  const Layout& layout_;
  std::span<const Named<GpuSpec>> gpus_;
  std::optional<Rate> reference_rate_;
  bool jobs_change_pools_;
  std::map<std::tuple<const ModelChoice*, int, PoolId>, std::vector<Weighted>> suited_;
  std::map<std::tuple<const RepeatedCollective*, int, PoolId>, Plan> shared_;
};

}  // namespace tenantsim
