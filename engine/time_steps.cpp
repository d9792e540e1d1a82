#include "engine/time_steps.hpp"

#include <algorithm>

namespace tenantsim {
namespace {

constexpr int kStepsSoFar = 8;

}  // namespace

TimeSteps::TimeSteps(JobLifecycle& jobs, const Outcome& outcome, Duration shortest, Duration longest)
    : jobs_(jobs),
      outcome_(outcome),
      step_(shortest),
      longest_(longest),
      idle_gpu_seconds_(jobs.context().inputs.layout.pools().size()),
      before_pass_(jobs.context().events, Stage::kFault, [this] { end_jobs_early(); }),
      after_pass_(jobs.context().events, Stage::kShare, [this] { plan_next_step(); }) {
  after_pass_.set(shortest * kStepsSoFar);
}

void TimeSteps::end_jobs_early() {
  const Time now = jobs_.context().events.now();
  for (const auto& [end, job, start] : coming_ends_) {
    if (outcome_.jobs[job.index()].state != JobState::kRunning) continue;
    const JobEntry& entry = jobs_.scheduler().state().jobs[job];
    if (entry.start != start) continue;
    const double given_back = std::max(1, entry.job->gpus) * (end - now).seconds();
    double& idle = idle_gpu_seconds_[entry.pool.index()];
    if (idle < given_back / 2) continue;
    idle -= given_back;
    jobs_.complete_now(job);
  }
  after_pass_.request();
}

void TimeSteps::plan_next_step() {
  const Time now = jobs_.context().events.now();
  if (step_ * 2 <= longest_ && now >= step_ * 2 * kStepsSoFar) step_ = step_ * 2;
  const Time next = now + step_;
  jobs_.scheduler().set_pass_interval(step_);
  coming_ends_.clear();
  const Duration overhead = jobs_.context().inputs.scenario.scheduler.overhead;
  const JobTable& table = jobs_.scheduler().state().jobs;
  for (std::size_t pool = 0; pool < idle_gpu_seconds_.size(); ++pool) {
    for (const auto& [key, running] : table.running(PoolId(pool))) {
      const Job& job = *running.job;
      Time end = running.start + job.runtime;
      if (running.start >= Time{}) end += overhead - outcome_.jobs[job.id.index()].done;
      if (end <= next) {
        idle_gpu_seconds_[pool] += std::max(1, job.gpus) * (next - std::max(end, now)).seconds();
      } else if (end < next + step_) {
        coming_ends_.push_back({end, job.id, running.start});
      }
    }
  }
  std::ranges::sort(coming_ends_);
  before_pass_.set(next);
}

}  // namespace tenantsim
