#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/inputs.hpp"
#include "engine/network.hpp"
#include "engine/work_tracker.hpp"
#include "models/network/flow/leaf_load.hpp"
#include "models/scheduler/parts.hpp"
#include "models/storage/checkpointer.hpp"
#include "models/storage/loader.hpp"
#include "models/workload/steps/program_factory.hpp"

namespace tenantsim {

/// What all the attempts of a run share.
struct RunContext {
  EventQueue& events;
  const Inputs& inputs;
  Network* network = nullptr;  ///< Without one, jobs take their stated runtimes.
  Storage* storage = nullptr;
  std::optional<ProgramFactory> programs;
  std::optional<LeafLoad> load;
  // Each of these may destroy the job's execution.
  std::function<void(JobId)> on_complete;
  std::function<void(JobId)> on_timeout;  ///< Its traffic has stalled for too long.
  std::function<void(JobId)> on_slow;     ///< Its tenant asks for a health check.
};

/// One attempt of a job on its GPUs. The job restarts, reads its checkpoint, and then works, pausing for checkpoints
/// and health checks.
class Execution final : private Checkpointer::Host {
 public:
  /// `work_before` is set for a job that the InitialState has running: the work that this attempt did before time 0.
  Execution(RunContext& context, const RunningJob& running, std::uint64_t key, Duration delay, Duration done,
            std::optional<Duration> work_before);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution() = default;

  const Job& job() const { return *running_.job; }
  const Allocation& allocation() const { return running_.allocation; }
  void set_node_speed(double speed);
  /// The factor by which the other jobs on its GPU lengthen its work.
  void set_stretch(double stretch);
  /// Pauses the job for a health check.
  void check_until(Time time);
  /// Whether the job's traffic crosses any of these links at this moment.
  bool crosses(std::span<const LinkId> links) const;

  /// Ends the attempt and returns its record, in which the caller fills in `allocation` and `kept`.
  Attempt close();
  /// How much of `work` is in the job's last complete checkpoint. Negative if work from before time 0 is not in it.
  Duration saved(Duration work) const;
  const std::vector<DelayAttribution>& delay_attributions() const { return work_.delay_attributions(); }

 private:
  /// If several apply at once, the time is charged to the first.
  enum Pause : std::uint8_t { kRestart = 1, kCheckpoint = 2, kCheck = 4 };
  /// Allocated only for a job that meets a fault or a health check.
  struct FaultTimers {
    std::optional<Timer> check_end;
    std::optional<Timer> timeout;
    std::optional<Timer> check_request;
    Time checked_until;
    bool check_request_due = false;
    double link_speed = 1;
  };

  Duration block() override;
  void unblock() override { resume(kCheckpoint); }

  Time now() const { return context_.events.now(); }
  FaultTimers& fault_timers();
  void attach_storage(Duration past_work);
  void restore();
  void begin_work();
  void pause(Pause reason);
  void resume(Pause reason);
  void record_pause();
  void continue_work();
  void stop_work();
  void end_segment();
  void on_route_speed(double speed);
  void request_check_if_slow();

  RunContext& context_;
  const RunningJob& running_;
  std::uint64_t key_;
  Duration work_before_;
  Duration remaining_;  ///< The work that is left when the attempt starts.
  Attempt attempt_;
  WorkTracker work_;
  unsigned pauses_ = kRestart;
  Time paused_at_;
  std::optional<Timer> delay_;
  std::vector<Use> load_;
  std::unique_ptr<Checkpointer> checkpointer_;
  std::unique_ptr<DatasetReader> loader_;
  std::unique_ptr<FaultTimers> fault_timers_;
};

}  // namespace tenantsim
