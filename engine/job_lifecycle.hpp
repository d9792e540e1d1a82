#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "engine/backlog.hpp"
#include "engine/execution.hpp"
#include "engine/initial_state.hpp"
#include "engine/outcome.hpp"
#include "models/scheduler/scheduler.hpp"
#include "models/workload/gpu_speed.hpp"

namespace tenantsim {

/// Simulates each job from its submit to its end: the scheduler places it, the network sets its speed, and its end
/// frees GPUs for the queue. It takes the jobs from the outcome's feed, and records what happens to them in the
/// outcome.
class JobLifecycle final : private SchedulerHost {
 public:
  /// `network` and `storage` may be null.
  JobLifecycle(EventQueue& events, const Inputs& inputs, SchedulerParts parts, Network* network, Storage* storage,
               Outcome& outcome);

  /// What becomes of a running job of the initial state that cannot have its GPUs.
  enum class Misfits : std::uint8_t { kThrowInputError, kReject };
  /// Before the first event, sets up the state, which apply_initial_state() must have applied to the feed's jobs.
  void restore(const InitialState& initial, Misfits misfits = Misfits::kThrowInputError);
  /// Submits a job that is not in the feed. Its submit time must be now.
  void submit_unlisted(Job job) { submit(job_source_.submit_other(std::move(job))); }
  /// Ends a running job as if it had done its work.
  void complete_now(JobId id) { end(id, JobState::kCompleted); }
  std::size_t ended() const { return ended_; }
  /// Whether every job has ended and no more will arrive.
  bool idle() const;
  /// Closes the attempts of the jobs that are still running, and copies the scheduler's records to the outcome.
  void finish();

  // For faults.
  Scheduler& scheduler() { return scheduler_; }
  RunContext& context() { return context_; }
  /// The job must be running.
  Execution& execution(JobId id) { return live_[id].attempt->execution; }
  /// The fault with this number stops these running jobs. They lose the work since their last checkpoints, and restart.
  void interrupt(std::span<const JobId> jobs, std::span<const NodeId> broken, std::size_t fault, bool is_permanent);
  /// A node starts (`sign` is 1) or stops (-1) running at this fraction of its speed.
  void slow_down(NodeId node, double speed, int sign);
  /// Pauses every running job for a health check.
  void check_all_until(Time time);

  // For services.
  /// Called with the GPUs that a replica gets and the time from which it serves, or with null when it loses them.
  using ReplicaCallback = std::function<void(JobId, const Allocation*, Time)>;
  /// Submits a replica as a job. Returns nothing if it can never run.
  std::optional<JobId> add_replica(Job job, Duration startup, ReplicaCallback on_change);
  /// Removes a replica, and returns whether it could. One that waits for its victims to be evicted must start first.
  bool retire(JobId replica);

 private:
  struct ActiveAttempt {
    ActiveAttempt(RunContext& context, const RunningJob& running, std::uint64_t key, Duration delay, Duration done,
                  std::optional<Duration> work_before)
        : execution(context, running, key, delay, done, work_before) {}

    Execution execution;
    std::optional<Timer> timeout;
    std::optional<Timer> expiry;
    std::optional<Timer> requeue;
  };
  /// A job is unpacked only from its submit until soon after its end.
  struct LiveJob {
    explicit LiveJob(const PackedJob& packed) : job(packed.unpacked()) {}

    Job job;
    std::unique_ptr<ActiveAttempt> attempt;  ///< While it runs.
  };
  struct Replica {
    Duration startup;
    ReplicaCallback on_change;
  };
  /// How much of an attempt's work the job keeps.
  enum class KeptWork : std::uint8_t { kAll, kCheckpointed, kNothing };

  void start(const RunningJob& running, Duration delay) override;
  Duration evict(const Job& job, const Eviction& eviction) override;
  void reject(const Job& job, std::string reason) override;
  bool refill() override { return backlog_ && backlog_->refill(); }
  bool draining() const override;
  double uplink_load(int group) const override { return context_.load ? context_.load->of_group(group) : 0; }

  bool more_arrivals_due() const;
  void submit_due();
  const Job& add_record(const PackedJob& packed);
  void submit(const PackedJob& packed);
  /// Copies what the scheduler has recorded of the job.
  void complete_record(JobRecord& record);
  /// No caller may hold a reference to a job that has ended.
  void forget_ended_jobs();
  /// Scales the job, and the work that it has done, to the GPUs of this pool. Returns by how much its limit grew.
  Duration scale_to_pool(JobRecord& record, PoolId pool);
  void set_deadlines(const RunningJob& running, const JobRecord& record, ActiveAttempt& active, Duration overhead,
                     Time limit_end);
  /// The job gives up its GPUs and queues again by itself, and keeps its work.
  void requeue(JobId id);
  /// Returns the work that the job keeps from all its attempts.
  Duration close_attempt(JobRecord& record, KeptWork keeps);
  void end(JobId id, JobState state);
  void count_end(const Job& job);
  /// Throws RunError if faults stop the job so often that a simulation without a duration might never end.
  void require_progress(const JobRecord& record, std::size_t fault, bool is_permanent) const;

  int first_gpu_of(const Allocation& allocation) const;
  /// Gives the GPUs the MIG layout that the allocation needs. Returns whether any had a different one.
  bool reconfigure_gpus(const Allocation& allocation);
  /// A job joins (`sign` is 1) or leaves (-1) a GPU under MPS or time slicing, which changes the speed of all jobs
  /// there.
  void share_gpu(const Job& job, const Allocation& allocation, int sign);
  double slowest_node_speed(const Allocation& allocation) const;

  const Scenario& scenario_;
  const Layout& layout_;
  Outcome& outcome_;
  JobSource& job_source_;
  PoolSpeeds speeds_;
  std::map<JobId, Job> as_planned_;  ///< The live jobs that may have run otherwise than was planned.
  RunContext context_;
  Time cutoff_;
  std::string progress_;
  Scheduler scheduler_;
  std::optional<Backlog> backlog_;
  ByLiveJob<LiveJob> live_;
  std::vector<JobId> to_forget_;
  std::size_t ended_ = 0;
  std::map<JobId, Replica> replicas_;
  MigLayouts mig_;
  std::map<int, std::vector<const Job*>> sharers_;  ///< By GPU.
  std::multimap<NodeId, double> slow_nodes_;
  Timer next_submit_;
};

}  // namespace tenantsim
