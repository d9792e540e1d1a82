#include "models/workload/job_source.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/random.hpp"
#include "sim/text.hpp"

namespace tenantsim {

const PackedJob& JobSource::submit_next() {
  PackedJob& job = jobs_.packed()[next_++];
  job.id = JobId(handed_out_++);
  return job;
}

const PackedJob& JobSource::submit_other(Job job) { return add_other(jobs_.pack(std::move(job))); }

const PackedJob& JobSource::add_other(PackedJob job) {
  job.id = JobId(handed_out_++);
  return others_.emplace_back(std::move(job));
}

void JobSource::update(const Job& job) {
  const std::span<PackedJob> listed = std::span(jobs_.packed()).first(next_);
  const auto found = std::ranges::lower_bound(listed, job.id, {}, &PackedJob::id);
  const bool is_listed = found != listed.end() && found->id == job.id;
  (is_listed ? *found : *std::ranges::lower_bound(others_, job.id, {}, &PackedJob::id)) = jobs_.pack(job);
}

JobSource::Cycle& JobSource::cycle_of(PoolId pool) {
  if (cycles_.empty()) {
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      if (jobs_.packed()[i].pool.index() >= cycles_.size()) cycles_.resize(jobs_.packed()[i].pool.index() + 1);
      cycles_[jobs_.packed()[i].pool.index()].jobs.push_back(i);
    }
  }
  if (pool.index() >= cycles_.size()) cycles_.resize(pool.index() + 1);
  return cycles_[pool.index()];
}

std::size_t JobSource::jobs_of(PoolId pool) { return cycle_of(pool).jobs.size(); }

const PackedJob* JobSource::submit_to(PoolId pool, Time now) {
  Cycle& cycle = cycle_of(pool);
  if (cycle.jobs.empty()) return nullptr;
  if (handed_out_ >= kMaxJobs) {
    throw RunError(fmt::format("the backlog used up the limit of {} jobs by {}. Shorten the duration.",
                               with_commas(kMaxJobs), readable_seconds(now.seconds())));
  }
  PackedJob job = jobs_.packed()[cycle.jobs[cycle.taken % cycle.jobs.size()]];
  if (const std::size_t round = cycle.taken++ / cycle.jobs.size(); round > 0) {
    job.name += fmt::format("~{}", round);
    job.key = key_of(job.name);
  }
  job.submit = now;
  return &add_other(std::move(job));
}

}  // namespace tenantsim
