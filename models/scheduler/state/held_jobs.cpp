#include "models/scheduler/state/held_jobs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "models/workload/job_holds.hpp"

namespace tenantsim {

bool HeldJobs::hold(const JobEntry& entry, Time now) {
  if (!entry.job->holds) return false;
  const std::optional<Release> release = check(entry, now);
  if (release && release->refusal) to_check_.push_back(&entry);
  return !release || release->refusal;
}

void HeldJobs::add_running(const Job& job) {
  if (!job.holds || job.holds->throttle == 0) return;
  counted_.insert(job.id.value());
  ++arrays_[job.holds->array].released;
}

std::optional<HeldJobs::Release> HeldJobs::check(const JobEntry& entry, Time now) {
  const Job& job = *entry.job;
  if (entry.pool.valid()) return {{&entry}};  // It has run before, so only the delay after an eviction held it.
  const JobHolds& holds = *job.holds;
  if (holds.begin > Time{} && now < holds.begin) {
    hold_until(entry, holds.begin);
    return std::nullopt;
  }
  for (std::size_t& met = met_[job.id.value()]; met < holds.after.size(); ++met) {
    using enum Dependency::Kind;
    const Dependency& dependency = holds.after[met];
    Awaited& other = awaited_[dependency.key];
    other.tasks = dependency.tasks;
    if ((dependency.kind == kStart ? other.started : other.ended) < other.tasks) {
      other.dependents.push_back(&entry);
      return std::nullopt;
    }
    if (const Time due = other.last_start + dependency.delay; now < due) {
      hold_until(entry, due);
      return std::nullopt;
    }
    if (const bool completed = other.completed == other.tasks;
        dependency.kind == (completed ? kFailure : kCompletion)) {
      return {{&entry, fmt::format("depends on the job {}, which {}", dependency.name,
                                   completed ? "did not fail" : "did not complete")}};
    }
  }
  if (holds.throttle > 0) {
    Throttled& array = arrays_[holds.array];
    if (array.released >= holds.throttle) {
      array.waiting.emplace(job.id, &entry);
      return std::nullopt;
    }
    ++array.released;
    counted_.insert(job.id.value());
  }
  met_.erase(job.id.value());
  return {{&entry}};
}

void HeldJobs::count_awaited(const Job& job, int Awaited::* count) {
  if (!job.holds || !job.holds->awaited) return;
  for (const std::uint64_t key : {job.key, job.holds->array}) {
    if (key == 0) continue;
    Awaited& awaited = awaited_[key];
    if (++(awaited.*count) < awaited.tasks) continue;
    to_check_.insert(to_check_.end(), awaited.dependents.begin(), awaited.dependents.end());
    awaited.dependents.clear();
  }
}

void HeldJobs::note_started(const Job& job, Time start) {
  if (!job.holds || !job.holds->awaited) return;
  for (const std::uint64_t key : {job.key, job.holds->array}) {
    if (key != 0) awaited_[key].last_start = std::max(awaited_[key].last_start, start);
  }
  count_awaited(job, &Awaited::started);
}

void HeldJobs::note_ended(const JobEntry& entry, bool completed, Time now) {
  const Job& job = *entry.job;
  if (!job.holds) return;
  if (!entry.pool.valid())
    note_started(job, now);  // In Slurm, a job that is cancelled before its start meets `after` too.
  if (completed) count_awaited(job, &Awaited::completed);
  count_awaited(job, &Awaited::ended);
  if (counted_.erase(job.id.value()) == 0) return;
  Throttled& array = arrays_[job.holds->array];
  --array.released;
  if (!array.waiting.empty()) to_check_.push_back(array.waiting.extract(array.waiting.begin()).mapped());
}

std::optional<HeldJobs::Release> HeldJobs::take_release(Time now) {
  while (next_due() <= now) to_check_.push_back(by_time_.extract(by_time_.begin()).mapped());
  while (!to_check_.empty()) {
    const JobEntry& entry = *to_check_.front();
    to_check_.pop_front();
    if (std::optional<Release> release = check(entry, now)) return release;
  }
  return std::nullopt;
}

}  // namespace tenantsim
