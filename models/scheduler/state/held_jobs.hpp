#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "models/scheduler/state/job_table.hpp"

namespace tenantsim {

/// Jobs that are in no queue yet, because they wait for a time, for other jobs, or for their array's throttle.
class HeldJobs {
 public:
  struct Release {
    const JobEntry* entry = nullptr;
    std::optional<std::string> refusal;  ///< Set if a dependency can never be met.
  };

  /// For a job that has just been submitted. Returns whether it is held, and otherwise it may join its queue.
  bool hold(const JobEntry& entry, Time now);
  /// For a job that has been evicted.
  void hold_until(const JobEntry& entry, Time time) { by_time_.emplace(std::pair(time, entry.job->id), &entry); }
  /// For a job that was running at time 0, in place of hold().
  void add_running(const Job& job);
  /// Call this for its first start only.
  void note_started(const Job& job, Time start);
  void note_ended(const JobEntry& entry, bool completed, Time now);

  /// A job that is no longer held, if there is one.
  std::optional<Release> take_release(Time now);
  /// When the next job that waits for a time is due. kNever if none does.
  Time next_due() const { return by_time_.empty() ? kNever : by_time_.begin()->first.first; }

 private:
  /// A job or array that others depend on, with the count of its tasks that have come how far.
  struct Awaited {
    int tasks = 1;
    int started = 0;
    int ended = 0;
    int completed = 0;
    Time last_start = Time{} - kNever;
    std::vector<const JobEntry*> dependents;
  };
  struct Throttled {
    int released = 0;  ///< Tasks that have left the hold and have not ended.
    std::map<JobId, const JobEntry*> waiting;
  };

  /// Files the job under the first thing that it waits for, and returns nothing; or returns its release.
  std::optional<Release> check(const JobEntry& entry, Time now);
  /// Counts the job, for itself and for its array.
  void count_awaited(const Job& job, int Awaited::* count);

  std::map<std::pair<Time, JobId>, const JobEntry*> by_time_;
  std::unordered_map<std::uint64_t, Awaited> awaited_;  ///< By the job's key.
  std::unordered_map<std::uint64_t, Throttled> arrays_;
  std::unordered_map<int, std::size_t> met_;  ///< By job: how many of its dependencies are known to be met.
  std::unordered_set<int> counted_;           ///< The jobs that count as `released` in their arrays.
  std::deque<const JobEntry*> to_check_;
};

}  // namespace tenantsim
