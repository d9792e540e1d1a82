#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "models/workload/job_holds.hpp"
#include "tests/random/invariants/invariants.hpp"

namespace tenantsim::testing {
namespace {

bool changed_pools(const SimulatedRun& simulated, const JobRecord& record) {
  std::set<PoolId> pools;
  for (const Attempt& attempt : record.attempts)
    pools.insert(simulated.setup->layout.pool_of(attempt.allocation.first_node()));
  return pools.size() > 1;
}

void check_attempts(const SimulatedRun& simulated, const JobRecord& record) {
  const PackedJob& job = *record.job;
  Duration held;
  Time free_from = job.submit;
  for (const Attempt& attempt : record.attempts) {
    held += attempt.length();
    EXPECT_GE(attempt.start, std::exchange(free_from, attempt.end)) << job.name;
    EXPECT_LE(attempt.kept, attempt.work) << job.name;
    EXPECT_GE(attempt.contention_delay().seconds(), -1e-6) << job.name;
    const bool can_contend = job.spec->part || attempt.allocation.nodes() > 1;
    EXPECT_TRUE(can_contend || attempt.contention_delay() == Duration{}) << job.name;
  }
  if (record.state == JobState::kRejected) return;
  EXPECT_EQ(held + record.queued(), record.end.value_or(simulated.outcome.end) - std::max(Time{}, job.submit))
      << job.name;
}

void check_work(const SimulatedRun& simulated, const JobRecord& record) {
  if (record.state != JobState::kCompleted) return;
  const PackedJob& job = *record.job;
  const bool can_idle = job.spec->job_class == JobClass::kInteractive && job.spec->idle_after;
  const Duration whole = can_idle ? std::min(job.runtime, *job.spec->idle_after) : job.runtime;
  if (record.start_before_zero()) return;  // It may lose work from before its first attempt.
  EXPECT_EQ(record.done, whole) << job.name;
  Duration kept;
  for (const Attempt& attempt : record.attempts) kept += attempt.kept;
  EXPECT_TRUE(kept == whole || changed_pools(simulated, record)) << job.name;  // The pools' speeds may differ.
}

/// When the job first did what the dependency waits for.
Time time_of(Dependency::Kind kind, const JobRecord& awaited) {
  if (kind == Dependency::Kind::kStart && awaited.first_start()) return *awaited.first_start();
  const bool has_completed = awaited.state == JobState::kCompleted;
  if (kind == (has_completed ? Dependency::Kind::kFailure : Dependency::Kind::kCompletion)) return kNever;
  // The time of a rejection is not recorded.
  return awaited.state == JobState::kRejected ? awaited.job->submit : awaited.end.value_or(kNever);
}

void check_dependency(const SimulatedRun& simulated, const JobRecord& record, const Dependency& dependency) {
  std::vector<Time> times;
  for (const JobRecord& other : simulated.outcome.jobs) {
    if (other.job->name == dependency.name || other.job->name.starts_with(dependency.name + '_'))
      times.push_back(time_of(dependency.kind, other));
  }
  ASSERT_EQ(std::ssize(times), dependency.tasks) << record.job->name;
  EXPECT_GE(record.attempts.front().start,
            dependency.kind == Dependency::Kind::kFailure ? std::ranges::min(times) : std::ranges::max(times))
      << record.job->name << " after " << dependency.name;
}

void check_holds(const SimulatedRun& simulated, const JobRecord& record) {
  const JobHolds* holds = record.job->spec->holds.get();
  if (holds == nullptr || record.attempts.empty()) return;
  EXPECT_GE(record.attempts.front().start, holds->begin) << record.job->name;
  for (const Dependency& dependency : holds->after) check_dependency(simulated, record, dependency);
  for (const JobRecord& other : simulated.outcome.jobs) {
    if (holds->together == 0 || !other.job->spec->holds || other.job->spec->holds->together != holds->together)
      continue;
    EXPECT_EQ(other.first_start(), record.first_start()) << record.job->name << " with " << other.job->name;
  }
}

/// Only a job that has run for its limit is killed, and none runs much longer.
void check_time_limit(const SimulatedRun& simulated, const JobRecord& record) {
  const Scenario& scenario = simulated.setup->scenario;
  const PackedJob& job = *record.job;
  if (!scenario.scheduler.enforce_limits || !job.spec->states_limit) {
    EXPECT_NE(record.state, JobState::kTimeout) << job.name;
    return;
  }
  const Duration allowance = scenario.scheduler.overhead + scenario.scheduler.preemption.cost + scenario.faults.restart;
  for (const Attempt& attempt : record.attempts) EXPECT_LE(attempt.length(), job.limit + allowance) << job.name;
  if (record.state == JobState::kTimeout && record.attempts.size() == 1 && !record.start_before_zero()) {
    EXPECT_EQ(record.attempts.front().length(), job.limit + scenario.scheduler.overhead) << job.name;
  }
}

/// Only faults, replicas and other emergency jobs can keep GPUs from an emergency job for longer than until the next
/// pass.
void check_emergency(const SimulatedRun& simulated, const JobRecord& record) {
  const auto is_emergency = [](const JobRecord& other) { return other.job->spec->job_class == JobClass::kEmergency; };
  const Outcome& outcome = simulated.outcome;
  if (!is_emergency(record) || record.job->spec->reservation >= 0 || !outcome.faults.empty() ||
      !outcome.replicas.empty() || std::ranges::count_if(outcome.jobs, is_emergency) > 1)
    return;
  const SchedulerConfig& scheduler = simulated.setup->scenario.scheduler;
  Duration for_room;
  for (const WaitCause cause : {WaitCause::kCapacity, WaitCause::kFragmentation, WaitCause::kRackFragmentation})
    for_room += record.waited[to_index(cause)];
  EXPECT_LE(for_room, scheduler.interval + (scheduler.slurm ? kMinute * 5 : Duration{})) << record.job->name;
}

void check_eviction(const SimulatedRun& simulated, const EvictionRecord& eviction) {
  const SchedulerConfig& scheduler = simulated.setup->scenario.scheduler;
  const JobRecord& record = simulated.outcome.record(eviction.job);
  const Attempt& attempt = record.attempts.at(eviction.attempt);
  EXPECT_TRUE(record.job->spec->job_class != JobClass::kEmergency || eviction.cause == EvictionCause::kReservation)
      << record.job->name;
  if (eviction.attempt + 1 < record.attempts.size() && record.job->spec->job_class != JobClass::kReplica) {
    EXPECT_GE(record.attempts.at(eviction.attempt + 1).start, attempt.end + scheduler.preemption.requeue_delay)
        << record.job->name;
  }
  const bool is_at_once = eviction.cause == EvictionCause::kEmergency || eviction.cause == EvictionCause::kReservation;
  if (is_at_once || scheduler.slurm || record.start_before_zero()) return;  // A QOS may have its own times.
  EXPECT_GE(attempt.length(), scheduler.preemption.min_run + scheduler.preemption.grace) << record.job->name;
}

}  // namespace

void check_jobs(const SimulatedRun& simulated) {
  for (const JobRecord& record : simulated.outcome.jobs) {
    check_attempts(simulated, record);
    check_work(simulated, record);
    check_holds(simulated, record);
    check_time_limit(simulated, record);
    check_emergency(simulated, record);
  }
  for (const EvictionRecord& eviction : simulated.outcome.evictions) check_eviction(simulated, eviction);
}

}  // namespace tenantsim::testing
