#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/cluster/cluster.hpp"
#include "models/network/packet/report.hpp"
#include "models/network/traffic_plan.hpp"
#include "models/scheduler/scheduler.hpp"
#include "models/workload/feed.hpp"
#include "models/workload/job.hpp"
#include "models/workload/traces/flow_list.hpp"

namespace tenantsim {

/// From its submit on, a job is in exactly one of these.
enum class JobState : std::uint8_t { kWaiting, kRunning, kCompleted, kRejected, kTimeout, kExpired };

/// One stay on a set of GPUs. Its length is the time to resume, its work, what the fabric added, and what its
/// neighbours added.
struct Attempt {
  Time start;
  Time end;
  Allocation allocation;
  Duration resuming;
  Duration work;   ///< How much of the job's runtime it did.
  Duration kept;   ///< How much of that was of use.
  Duration alone;  ///< The time that its work takes on these GPUs with the network to itself.

  Duration length() const { return end - start; }
  Duration lost() const { return resuming + work - kept; }
  Duration fabric_delay() const { return alone - work; }
  Duration contention_delay() const { return length() - resuming - alone; }
};

struct JobRecord {
  const Job* job = nullptr;
  JobState state = JobState::kWaiting;
  int preemptions = 0;
  AccountId account;
  std::optional<Time> end;  ///< Once it has completed, timed out or expired.
  std::optional<Duration> reclaimed_in;
  WaitTimes waited{};  ///< Over all attempts.
  std::vector<Attempt> attempts;
  std::string reason;

  Duration kept_work() const {
    Duration work;
    for (const Attempt& attempt : attempts) work += attempt.kept;
    return work;
  }
  /// Until its first start, or until `now` if it has had none.
  Duration wait(Time now) const { return (attempts.empty() ? now : attempts.front().start) - job->submit; }
  Duration queued() const {
    Duration total;
    for (const Duration time : waited) total += time;
    return total;
  }
};

struct EvictionRecord : Eviction {
  JobId job;
  std::size_t attempt = 0;
};

/// Delay that one job caused another, on the link where it mattered most.
struct Interference {
  JobId job;
  JobId by;
  std::string link;
  Duration delay;
};

/// What happened in a run.
struct Outcome {
  std::uint64_t seed = 0;
  std::vector<std::string> tenants;
  TrafficPlan traffic;                         ///< For those tenants, and then for those that have only flows.
  std::vector<JobRecord> jobs;                 ///< Those that were submitted, by id.
  std::shared_ptr<const FlowList> flows;       ///< Listed and drawn; null if there are neither.
  std::vector<std::optional<Time>> flow_ends;  ///< In their order.
  Time end;                                    ///< Of the run.
  std::size_t never_submitted = 0;             ///< Jobs due at or after the duration.
  std::vector<EvictionRecord> evictions;
  std::vector<Interference> interference;
  std::vector<Account> accounts;
  std::vector<Booking> bookings;
  std::vector<Allocation> services;
  std::vector<Availability> availability;
  std::optional<NetworkReport> network;  ///< At packet fidelity.
  std::unique_ptr<JobFeed> feed;         ///< Owns the jobs that the records point to.
};

}  // namespace tenantsim
