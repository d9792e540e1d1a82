// The limits of QOS and associations. As in Slurm, the first of these that sets a limit decides it: the partition's
// QOS, the job's QOS, and the job's association or the nearest one above it. A `total` holds at every association that
// has one.

#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "models/scheduler/scheduler_setup.hpp"
#include "models/scheduler/slurm/site.hpp"
#include "models/scheduler/state/job_table.hpp"
#include "models/workload/job_route.hpp"

namespace tenantsim {

/// What a group of jobs has of one limited resource.
struct LimitCounter {
  enum class Resource : std::uint8_t { kGpus, kGpusOfType, kCpus, kMemory, kNodes, kJobs, kSubmitted, kRunningGpuTime };

  Resource resource = Resource::kGpus;
  const NodeBits* typed_nodes = nullptr;  ///< For kGpusOfType.
  double most = 0;
  std::string name;                      ///< Such as: per_user.gpus of the QOS "high".
  double used = 0;                       ///< For kRunningGpuTime, GPUs.
  double gpu_ends_s = 0;                 ///< For kRunningGpuTime: the sum of GPUs × the ends of their time limits.
  std::multimap<Time, double> ends;      ///< For kRunningGpuTime: each job's end and GPUs.
  std::unordered_map<int, int> on_node;  ///< For kNodes: the jobs on each node, since a node counts once.
  bool spares_logged_jobs = true;

  /// Whether the job may be larger than the limit, since a log shows that it ran. It then runs alone.
  bool spares(const Job& job) const { return spares_logged_jobs && job.route && job.route->was_accepted; }
  /// How much of the limit must be unused for the job to take this amount.
  double room_for(const Job& job, double amount) const { return spares(job) ? std::min(amount, most) : amount; }
  /// Such as: per_user.gpus of the QOS high (64).
  std::string name_with_amount() const;
  /// For kRunningGpuTime: the first time from `now` on at which the jobs have at most this many GPU-seconds left.
  Time when_at_most(double gpu_seconds, Time now) const;
  /// For kNodes: whether a job of this many nodes may use only those that are counted already.
  bool confines(const Job& job, int nodes) const { return used + room_for(job, nodes) > most; }
};

/// The limits of the jobs that have the same account, user, QOS and partition.
struct JobLimits {
  std::vector<LimitCounter*> counted;         ///< All that count these jobs.
  std::vector<LimitCounter*> enforced;        ///< Those of them that no other limit overrides.
  std::vector<const LimitCounter*> of_nodes;  ///< Those of `enforced` that count nodes.
  std::vector<LimitCounter> per_job;
  std::optional<std::pair<Duration, std::string>> max_time;  ///< With its owner.

  /// Whether any limit keeps a job of this many nodes to those that it counts already.
  bool confines(const Job& job, int nodes) const {
    return std::ranges::any_of(of_nodes, [&](const LimitCounter* limit) { return limit->confines(job, nodes); });
  }
};

class SlurmLimitTracker {
 public:
  struct Component {
    const JobLimits* limits = nullptr;
    const JobEntry* entry = nullptr;
    PoolId pool;
  };

  SlurmLimitTracker(const SchedulerSetup& setup, const Accounts& accounts, const SlurmSite& site);

  const JobLimits& limits_of(const JobEntry& entry, int partition);

  /// Why these limits can never let the job run in the pool, if that is so.
  std::optional<std::string> refusal(const JobLimits& limits, const JobEntry& entry, PoolId pool) const;
  /// Why no more jobs may be submitted under these limits, if that is so.
  static std::optional<std::string> submit_refusal(const JobLimits& limits);
  /// The earliest time at which they would let the job start in the pool if no job ended. It may be `now` or kNever.
  Time allowed_from(const JobLimits& limits, const JobEntry& entry, PoolId pool, Time now) const;

  Time allowed_from(const LimitCounter& counter, const JobEntry& entry, PoolId pool, Time now) const;
  /// Whether several jobs that start together stay within the limits that they share, beside the running jobs or
  /// `alone`.
  bool allow_together(std::span<const Component> components, bool alone) const;

  /// A job is submitted (`sign` is 1), or ends (-1).
  static void count_submitted(const JobLimits& limits, int sign);
  /// A job starts on these nodes (`sign` is 1), or stops (-1).
  void count_running(const JobLimits& limits, const Job& job, std::span<const NodeShare> shares, Time limit_end,
                     int sign) const;

 private:
  std::vector<LimitCounter> counters_for(const JobLimit& limit, const std::string& key, const std::string& owner) const;
  std::vector<LimitCounter> counters_for(const GroupLimit& limit, const std::string& key,
                                         const std::string& owner) const;
  /// The counters of the group with this name, which are made on first use.
  std::vector<LimitCounter>& group(const SlurmLimits& config, const GroupLimit& limit, const std::string& key,
                                   const std::string& owner, const std::string& member);
  JobLimits gather(const JobEntry& entry, int partition);
  double amount(const LimitCounter& counter, const Job& job, PoolId pool) const;

  const Layout& layout_;
  const Accounts& accounts_;
  const SlurmSite& site_;
  std::unordered_map<std::string, const AssociationConfig*> associations_;
  std::map<std::tuple<const GroupLimit*, std::string>, std::vector<LimitCounter>> groups_;
  std::map<std::tuple<AccountId, int, int>, JobLimits> limits_;
};

}  // namespace tenantsim
