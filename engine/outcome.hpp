#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/cluster/packed_allocation.hpp"
#include "models/network/packet/report.hpp"
#include "models/network/sharing/iteration_caps.hpp"
#include "models/network/traffic_plan.hpp"
#include "models/reliability/fault.hpp"
#include "models/scheduler/quotas/accounts.hpp"
#include "models/scheduler/records.hpp"
#include "models/scheduler/reservation.hpp"
#include "models/serving/service_level.hpp"
#include "models/storage/io_record.hpp"
#include "models/workload/flow_list.hpp"
#include "models/workload/job.hpp"
#include "models/workload/job_source.hpp"
#include "sim/random.hpp"
#include "sim/usually_one.hpp"

namespace tenantsim {

/// Once it is submitted, a job is in exactly one of these.
enum class JobState : std::uint8_t { kWaiting, kRunning, kCompleted, kRejected, kTimeout, kExpired, kPreempted };

/// One uninterrupted period of a job on a set of GPUs. Its length is the sum of its work, the other times below, and
/// the delays from the fabric and from contention.
struct Attempt {
  Time start;
  Time end;
  PackedAllocation allocation;
  Duration resuming;  ///< Restarting and reading its checkpoint, before it could work.
  Duration work;      ///< How much of the job's runtime it did.
  Duration kept;      ///< How much of that work was not lost.
  Duration alone;     ///< The time that its work would take on these GPUs with no contention.
  Duration checkpointing;
  Duration input_stall;  ///< Waiting for its dataset.
  Duration straggling;   ///< Added by slow nodes, and by links that were slow or down.
  Duration checking;     ///< Stopped for health checks.

  Duration length() const { return end - start; }
  Duration lost() const { return resuming + work - kept; }
  Duration fabric_delay() const { return alone - work; }
  Duration contention_delay() const {
    return length() - resuming - alone - checkpointing - input_stall - straggling - checking;
  }
};

/// The key of an attempt's routing hashes and random numbers.
constexpr std::uint64_t attempt_key(const JobBasics& job, std::size_t attempt) { return mix(job.key, attempt); }

/// What the records of few jobs have.
struct JobNotes {
  std::string reason;
  std::string limits_reached;  ///< Those for which it waited under Slurm.
  int requeues = 0;            ///< Those of JobHolds::requeues that it has done.
  std::optional<Duration> reclaimed_in;
  // For a job that the InitialState has running. Its first attempt covers only the time from 0 on.
  std::optional<Time> start_before_zero;
  Duration work_before_zero;
};

struct JobRecord {
  const PackedJob* job = nullptr;
  JobState state = JobState::kWaiting;
  AccountId account;
  int preemptions = 0;
  int restarts = 0;
  Duration done;            ///< The work from which another attempt would resume.
  std::optional<Time> end;  ///< Once it has completed, timed out, expired, or been preempted for good.
  PackedWaitTimes waited;   ///< Over all attempts.
  UsuallyOne<Attempt> attempts;
  std::unique_ptr<JobNotes> notes;  ///< Null if it has none.

  JobNotes& edit_notes() { return notes ? *notes : *(notes = std::make_unique<JobNotes>()); }
  std::string reason() const { return notes ? notes->reason : ""; }
  int requeues() const { return notes ? notes->requeues : 0; }
  std::optional<Duration> reclaimed_in() const { return notes ? notes->reclaimed_in : std::nullopt; }
  std::optional<Time> start_before_zero() const { return notes ? notes->start_before_zero : std::nullopt; }
  Duration work_before_zero() const { return notes ? notes->work_before_zero : Duration{}; }

  std::optional<Time> first_start() const {
    return start_before_zero() || attempts.empty() ? start_before_zero() : attempts.front().start;
  }
  /// From its submit time to its first start, or to `now` if it has never started.
  Duration wait(Time now) const { return first_start().value_or(now) - job->submit; }
  Duration queued() const {
    Duration total;
    for (std::size_t cause = 0; waited.any() && cause < kWaitCauses.size(); ++cause) total += waited[cause];
    return total;
  }
};

struct EvictionRecord : Eviction {
  JobId job;
  std::size_t attempt = 0;
};

struct FaultRecord {
  Fault::Kind kind = Fault::Kind::kHardware;
  std::string place;
  Time start;
  std::optional<Time> found;  ///< By a health check.
  std::optional<Time> end;
};

struct Interruption {
  JobId job;
  std::size_t attempt = 0;
  std::size_t fault = 0;
  bool migrated = false;  ///< To a hot spare, without queueing.
};

/// A period in which a service's replicas did not change.
struct ServingInterval : ServiceLevel {
  Time start;
  Time end;
  double rate = 0;  ///< Requests a second.
  int replicas = 0;
  int prefill_replicas = 0;
  double transfer_s = 0;  ///< To send one request's KV cache.
  double gain = 1;        ///< The mean capacity of its replicas ÷ that of one in their own pool.
};

/// Of one of Inputs::services. The intervals of prefill replicas have only their times, `replicas`, `busy_replicas`
/// and `gain`.
struct ServiceRecord {
  std::vector<Allocation> replicas;            ///< The fixed ones, allocated at the start.
  std::vector<std::pair<Time, Time>> outages;  ///< Periods in which one of those was down.
  std::vector<ServingInterval> intervals;
  std::vector<JobId> added;           ///< The replicas that the autoscaler submitted.
  std::int64_t refused_replicas = 0;  ///< Extra replicas that its quota could never allow.
};

struct StorageRecord {
  std::vector<IoRecord> checkpoints;  ///< Written and read, in the order of their ends.
  double data_bytes = 0;
  std::array<double, 2> peak_bytes{};  ///< Of the shared tier, and of the object store.
  std::vector<double> volume_peaks;    ///< By tenant.
};

/// Traffic is owned by a job's id, or by a negative number for a service. This converts a service's position to that
/// number, and back.
constexpr int service_owner(auto number) { return -2 - static_cast<int>(number); }

/// The delay that another job or a service caused a job, with the link on which it was worst.
struct Interference {
  JobId job;
  int by = 0;  ///< A job's id, or a service_owner().
  std::string link;
  Duration delay;
  bool blocking = false;  ///< As in DelayAttribution.
};

/// What happened in a run.
struct Outcome {
  std::uint64_t seed = 0;
  std::vector<std::string> tenants;
  TrafficPlan traffic;                         ///< For `tenants`, then for those that have only flows.
  std::vector<JobRecord> jobs;                 ///< Those that were submitted, in that order.
  std::shared_ptr<const FlowList> flows;       ///< Listed and drawn; null if there are neither.
  std::vector<std::optional<Time>> flow_ends;  ///< In the order of `flows`.
  Time end;                                    ///< Of the run.
  std::size_t never_submitted = 0;             ///< Jobs due at or after the duration.
  std::vector<EvictionRecord> evictions;
  std::vector<Interference> interference;
  std::vector<Account> accounts;
  std::vector<Reservation> bookings;
  std::vector<ServiceRecord> services;
  std::vector<JobRecord> replicas;  ///< Added by autoscaling. They share the jobs' ids.
  std::vector<FaultRecord> faults;
  std::vector<Interruption> interruptions;
  std::int64_t health_checks = 0;
  std::optional<StorageRecord> storage;
  UnallocatedGpuTime unallocated;
  UnallocatedGpuTime unheld_in_warmup;
  AvailabilityRows availability;
  std::optional<NetworkReport> network;   ///< At packet fidelity.
  IterationCounts iteration_counts;       ///< At flow fidelity.
  std::unique_ptr<JobSource> job_source;  ///< Owns the jobs that the records point to.

  const JobRecord& record(JobId id) const {
    const auto id_of = [](const JobRecord& record) { return record.job->id; };
    const auto replica = std::ranges::lower_bound(replicas, id, {}, id_of);
    if (replica != replicas.end() && id_of(*replica) == id) return *replica;
    return jobs[id.index() - static_cast<std::size_t>(replica - replicas.begin())];
  }
};

}  // namespace tenantsim
