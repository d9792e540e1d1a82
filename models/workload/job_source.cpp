#include "models/workload/job_source.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/random.hpp"
#include "sim/text.hpp"

namespace tenantsim {

const Job& JobSource::submit_next() {
  jobs_[next_].id = JobId(handed_out_++);
  return jobs_[next_++];
}

const Job& JobSource::submit_other(Job job) {
  job.id = JobId(handed_out_++);
  return others_.emplace_back(std::move(job));
}

Job& JobSource::submitted(JobId id) {
  const std::span<Job> listed = std::span(jobs_).first(next_);
  const auto found = std::ranges::lower_bound(listed, id, {}, &Job::id);
  return found != listed.end() && found->id == id ? *found : *std::ranges::lower_bound(others_, id, {}, &Job::id);
}

JobSource::Cycle& JobSource::cycle_of(PoolId pool) {
  if (cycles_.empty()) {
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (jobs_[i].pool.index() >= cycles_.size()) cycles_.resize(jobs_[i].pool.index() + 1);
      cycles_[jobs_[i].pool.index()].jobs.push_back(i);
    }
  }
  if (pool.index() >= cycles_.size()) cycles_.resize(pool.index() + 1);
  return cycles_[pool.index()];
}

std::size_t JobSource::jobs_of(PoolId pool) { return cycle_of(pool).jobs.size(); }

const Job* JobSource::submit_to(PoolId pool, Time now) {
  Cycle& cycle = cycle_of(pool);
  if (cycle.jobs.empty()) return nullptr;
  if (handed_out_ >= kMaxJobs) {
    throw RunError(fmt::format("the backlog used up the limit of {} jobs by {}. Shorten the duration.",
                               with_commas(kMaxJobs), readable_seconds(now.seconds())));
  }
  Job job = jobs_[cycle.jobs[cycle.taken % cycle.jobs.size()]];
  if (const std::size_t round = cycle.taken++ / cycle.jobs.size(); round > 0) {
    job.name += fmt::format("~{}", round);
    job.key = key_of(job.name);
  }
  job.submit = now;
  return &submit_other(std::move(job));
}

}  // namespace tenantsim
