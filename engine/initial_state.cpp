#include "engine/initial_state.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

void check_initial_usage(const InitialState::Usage& usage) {
  if (usage.tenant.empty()) throw InputError("in the initial state, an entry of usage has no tenant. Name its tenant.");
  if (std::isfinite(usage.gpu_seconds) && usage.gpu_seconds >= 0) return;
  throw InputError(fmt::format("in the initial state, a usage of the tenant {} is {} GPU-seconds. Give 0 or more.",
                               quote(usage.tenant), usage.gpu_seconds));
}

void check_initial_running(const InitialState::Running& running, const PackedJob& job) {
  if (running.start >= Time{})
    refuse_initial_job(job.name, "is running, but did not start before time 0. Give it a negative start time.");
  if (running.submit > running.start)
    refuse_initial_job(job.name, "started before it was submitted. Correct one of the two times.");
  if (running.work_done < Duration{} || running.work_done > job.runtime) {
    refuse_initial_job(job.name, fmt::format("has done {} s of work. Give between 0 and its runtime, {} s.",
                                             running.work_done.seconds(), job.runtime.seconds()));
  }
  if (job.spec->refusal)
    refuse_initial_job(job.name, fmt::format("is running, but it {}. Correct the job.", *job.spec->refusal));
}

}  // namespace

void refuse_initial_job(const std::string& job, const std::string& problem) {
  throw InputError(fmt::format("in the initial state, the job {} {}", quote(job), problem));
}

void apply_initial_state(const InitialState& initial, bool has_backlog, JobList& jobs) {
  std::ranges::for_each(initial.usage, check_initial_usage);
  if (initial.running.empty() && initial.waiting.empty()) return;
  if (has_backlog) {
    throw SettingError("workload.backlog",
                       "a backlog ignores submit times, so it cannot begin with running or waiting jobs. Turn it off.");
  }
  std::unordered_map<std::string_view, PackedJob*> unused;  // A job that the state has already named maps to null.
  for (PackedJob& job : jobs.packed()) unused.emplace(job.name, &job);
  const auto submitted_at = [&](const std::string& name, Time submit) -> PackedJob& {
    const auto found = unused.find(name);
    if (found == unused.end()) refuse_initial_job(name, "is not in the workload. Add it there, or correct its name.");
    PackedJob* job = std::exchange(found->second, nullptr);
    if (job == nullptr) refuse_initial_job(name, "is listed twice. List it once, as running or as waiting.");
    if (job->carried_over()) refuse_initial_job(name, "was drawn as already running. Set workload.start to empty.");
    if (submit > Time{}) refuse_initial_job(name, "has a submit time after time 0. Give 0 or a negative time.");
    if (submit < Time{} - kNever) refuse_initial_job(name, "was submitted over 100 years ago. Give a later time.");
    job->submit = submit;
    return *job;
  };
  for (const InitialState::Waiting& waiting : initial.waiting) submitted_at(waiting.job, waiting.submit);
  for (const InitialState::Running& running : initial.running) {
    PackedJob& job = submitted_at(running.job, running.submit);
    check_initial_running(running, job);
    job.age = Time{} - running.start;
  }
  stable_sort_indirect(jobs.packed(), {}, &PackedJob::submit);
}

}  // namespace tenantsim
