#include "models/workload/job_plans.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "models/workload/gpu_speed.hpp"
#include "models/workload/job_route.hpp"
#include "sim/error.hpp"

namespace tenantsim {

JobPlans::JobPlans(const WorkloadSources& sources, const Layout& layout, std::uint64_t seed)
    : layout_(layout),
      planner_(layout, sources.gpus, sources.config.reference_rate, sources.jobs_change_pools),
      seed_(seed),
      for_all_{sources.config.training, "workload.training"} {
  StepPlanner::check(for_all_.models, for_all_.key);
  for (const auto& [name, tenant] : sources.tenants) {
    const Choices own{tenant.training, fmt::format("tenants.{}.training", name)};
    StepPlanner::check(own.models, own.key);
    if (tenant.collective) {
      const std::string key = fmt::format("tenants.{}.collective", name);
      if (!own.models.empty()) throw SettingError(key, "the tenant has `training` too. Keep one.");
      by_tenant_.emplace(name, Choices{{}, key, tenant.collective.get()});
    } else if (!own.models.empty() || (tenant.comm.is_stated() && !for_all_.models.empty()))
      by_tenant_.emplace(name, own);
  }
}

StepPlanner::Plan JobPlans::own_plan(const JobRequest& request, std::size_t position, const Job& job) const {
  const std::string key = fmt::format("workload.jobs.{}.", position);
  if (request.training && request.halo) throw SettingError(key + "halo", "the job has `training` too. Keep one.");
  if (request.collective && (request.training || request.halo)) {
    throw SettingError(key + "collective",
                       fmt::format("the job has `{}` too. Keep one.", request.halo ? "halo" : "training"));
  }
  if (request.profile && (request.training || request.halo || request.collective)) {
    const char* other = request.halo ? "halo" : "collective";
    throw SettingError(key + "profile",
                       fmt::format("the job has `{}` too. Keep one.", request.training ? "training" : other));
  }
  if (request.steps() && request.runtime > Duration{}) {
    throw SettingError(key + "runtime",
                       fmt::format("the job's steps already determine its runtime. Leave out `runtime` or `{}`.",
                                   request.collective ? "repeat" : "steps"));
  }
  const auto plan = [&](const auto& config, const char* section) {
    return planner_.plan_anywhere(config, key + section, job.gpus, job.pool, request.steps().has_value());
  };
  if (request.profile) return plan(*request.profile, "profile");
  if (request.collective) return plan(*request.collective, "collective");
  return request.training ? plan(*request.training, "training") : plan(*request.halo, "halo");
}

StepPlanner::Plan JobPlans::inherited_plan(const Choices& choices, const Job& job) {
  if (choices.collective != nullptr) return planner_.shared(*choices.collective, choices.key, job.gpus, job.pool);
  if (choices.models.empty()) return nullptr;
  return planner_.choose(choices.models, choices.key, job.gpus, job.pool, Random(seed_, "model", job.key).uniform());
}

void JobPlans::avoid_pools_that_refuse(Job& job) {
  std::vector<PoolId> closed;
  for (std::size_t pool = 0; pool < job.plan->in_pools.size(); ++pool) {
    if (!job.plan->in_pools[pool].refusal.empty()) closed.emplace_back(pool);
  }
  if (closed.empty() || job.refusal) return;
  std::shared_ptr<const JobRoute>& route = routes_[{job.route ? job.route->number : -1, closed}];
  // The routes that jobs had before have numbers below kMaxJobs.
  if (!route) route = route_without(job.route.get(), closed, layout_, kMaxJobs + static_cast<int>(routes_.size()));
  job.route = route;
}

void JobPlans::apply(const JobRequest& request, std::size_t position, const std::string& tenant, Job& job) {
  if (request.has_plan()) {
    job.plan = own_plan(request, position, job);
  } else if (!request.comm.is_stated() && job.fraction == 1 && !job.part) {
    const auto own = by_tenant_.empty() ? by_tenant_.end() : by_tenant_.find(tenant);
    job.plan = inherited_plan(own == by_tenant_.end() ? for_all_ : own->second, job);
  }
  if (!job.plan) return;
  const bool may_fall_back = !job.route && std::ranges::any_of(job.plan->in_pools, [&](const StepPlan& there) {
    return there.gpus == job.gpus && there.refusal.empty();
  });
  if (!job.plan->refusal.empty() && !may_fall_back) job.refusal = {job.plan, &job.plan->refusal};
  avoid_pools_that_refuse(job);
  const double step_s = job.plan->reference.step_s();
  job.comm = job.plan->summary();
  run_at_speed(job, job.job_class == JobClass::kInteractive && !request.steps() ? 1 : job.plan->speed);
  if (const std::optional<std::int64_t> steps = request.steps()) {
    job.runtime = from_seconds(static_cast<double>(*steps) * step_s);
    if (job.runtime == kNever)
      throw SettingError(job.plan->key + (request.collective ? ".repeat" : ".steps"),
                         "the steps would take over 100 years. Write fewer.");
    if (!job.states_limit) job.limit = job.runtime;
  }
}

}  // namespace tenantsim
