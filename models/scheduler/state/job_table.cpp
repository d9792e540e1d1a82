#include "models/scheduler/state/job_table.hpp"

namespace tenantsim {

std::vector<JobId> JobTable::running_on(std::span<const Unit> units) const {
  std::vector<JobId> jobs;
  for (const RunningJobs& in_pool : running_) {
    for (const auto& [key, job] : in_pool) {
      if (units.empty() || job.allocation.touches(units)) jobs.push_back(key.second);
    }
  }
  std::ranges::sort(jobs);
  return jobs;
}

bool JobTable::any_job_running() const {
  const auto is_job = [](const auto& running) { return running.second.job->job_class != JobClass::kReplica; };
  return std::ranges::any_of(running_, [&](const RunningJobs& jobs) { return std::ranges::any_of(jobs, is_job); });
}

std::vector<Time> JobTable::busy_until(PoolId pool, int nodes) const {
  std::vector<Time> until(to_index(nodes));
  for (const auto& [key, job] : running(pool)) {
    for (const Holding& holding : job.allocation.holdings) until[holding.node.index()] = key.first;
  }
  return until;
}

const JobEntry& JobTable::add(const Job& job, AccountId account) {
  JobEntry& entry = entries_.add();
  entry.job = &job;
  entry.account = account;
  entry.limit = job.limit;
  entry.home = job.pool;
  lowest_priority_ = std::min(lowest_priority_, job.priority);
  any_shares_gpus_ = any_shares_gpus_ || job.part;
  any_states_hosts_ = any_states_hosts_ || job.host.is_stated();
  return entry;
}

void JobTable::admit(JobId id, PoolId home) {
  JobEntry& entry = entries_[id];
  entry.admitted = true;
  entry.home = home;
}

const RunningJob& JobTable::start(JobId id, Time time, PoolId pool, bool in_reservation, Allocation allocation) {
  JobEntry& entry = entries_[id];
  entry.start = time;
  entry.pool = pool;
  entry.in_reservation = in_reservation;
  return running_[pool.index()][{entry.limit_end(), id}] = {static_cast<const JobStatus&>(entry), time, pool,
                                                            std::move(allocation)};
}

RunningJob JobTable::stop(JobId id, Time now) {
  JobEntry& entry = entries_[id];
  entry.marked_for_eviction = false;
  entry.attained += now - entry.start;
  return std::move(running_[entry.pool.index()].extract({entry.limit_end(), id}).mapped());
}

void JobTable::resume_from(JobId id, Duration done, Duration delay) {
  JobEntry& entry = entries_[id];
  entry.done = done;
  entry.resume_delay = delay;
  const Job& job = *entry.job;
  // Slurm does not know what a job has saved.
  const bool keeps_whole_limit = job.route && job.route->is_under_slurm() && job.states_limit;
  entry.limit = std::min(kNever, (keeps_whole_limit ? job.limit : std::max(Duration{}, job.limit - done)) + delay);
}

}  // namespace tenantsim
