// Records why each job waited, at a cost that does not depend on how many jobs are waiting. Jobs that wait for the same
// reason share one WaitClock. A job's wait is the difference between the clock's readings when it left and when it
// came.

#pragma once

#include <vector>

#include "models/scheduler/records.hpp"
#include "models/scheduler/state/by_live_job.hpp"

namespace tenantsim {

/// Adds the time that passes to whichever cause is current: its own, or that of another clock which it follows.
class WaitClock {
 public:
  explicit WaitClock(WaitCause cause = WaitCause::kQueueOrder) : cause_(cause) {}

  WaitCause cause() const { return leader_ != nullptr ? leader_->cause() : cause_; }
  WaitTimes read(Time now) const;
  void set_cause(WaitCause cause, Time now);
  /// Until the next set_cause(). `leader` must exist for as long as this clock is used.
  void follow(const WaitClock& leader, Time now);

 private:
  WaitCause cause_;
  Time since_;
  WaitTimes times_{};  ///< The reading at `since_`. With a leader, the difference from the leader's reading.
  const WaitClock* leader_ = nullptr;
};

class WaitRecorder {
 public:
  WaitRecorder();

  /// Jobs must be added in the order of their ids.
  void add_job() { waits_.add(); }
  void forget(JobId job) { waits_.erase(job); }
  /// `clock` must exist until end() is called for the job.
  void begin(JobId job, const WaitClock& clock, Time now);
  /// Begins or continues a wait that has this cause until the next call for the job.
  void set_cause(JobId job, WaitCause cause, Time now);
  void end(JobId job, Time now);
  /// Over all of the job's attempts, including a wait that has not ended.
  WaitTimes waited(JobId job, Time now) const;

 private:
  struct JobWait {
    WaitTimes times{};                 ///< While the job waits, its earlier waits minus the clock's first reading.
    const WaitClock* clock = nullptr;  ///< Set while the job waits.
  };

  ByLiveJob<JobWait> waits_;
  std::vector<WaitClock> by_cause_;
};

}  // namespace tenantsim
