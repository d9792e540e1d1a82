// What the real cluster did, rebuilt from the submit times, waits and runtimes of its log.

#pragma once

#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/outcome.hpp"

namespace tenantsim {

struct Inputs;

/// Of a job that has a recorded wait.
inline Time recorded_start(const PackedJob& job) { return job.submit + job.recorded_wait.value_or(Duration{}); }
inline Time recorded_end(const PackedJob& job) { return recorded_start(job) + job.runtime; }

/// The GPUs that a set of jobs really held over time.
class RecordedUse {
 public:
  void add(const PackedJob& job);
  /// Call it once, after the last add().
  void finish();

  double at(Time time) const;
  double peak() const { return peak_; }
  /// When it first held this many GPUs; kNever if it never did.
  Time first_reaching(double gpus) const;
  /// Whether one of the jobs ended from `from` to `until`, both included.
  bool has_end(Time from, Time until) const;
  /// The first start after `time`; kNever if there is none.
  Time next_start(Time time) const;

 private:
  std::vector<std::pair<Time, double>> steps_;  ///< The changes, and after finish() the level from each time on.
  std::vector<Time> starts_;
  std::vector<Time> ends_;
  double peak_ = 0;
};

/// A pool, or several that the same jobs can run in.
struct RecordedQueue {
  struct Stop {
    Time from;
    Time until;
  };

  double gpus = 0;  ///< Without spares and services.
  RecordedUse use;
  /// Until then, jobs from before the log may have held GPUs.
  Time filled_at;
  /// Long periods in which several jobs waited and none started, although those that started next had room.
  std::vector<Stop> stops;
  /// The job that had waited longest, from each time on. Null while none waited.
  std::vector<std::pair<Time, const PackedJob*>> heads;

  const Stop* stop_at(Time time) const;
  const PackedJob* head_at(Time time) const;
};

class RecordedTimeline {
 public:
  /// It refers to the outcome's jobs.
  RecordedTimeline(const Inputs& inputs, const Outcome& outcome);

  const RecordedQueue& queue_of(const PackedJob& job) const { return queues_[queue_of_pool_[job.pool.index()]]; }
  const RecordedUse& use_of_tenant(const PackedJob& job) const { return tenants_[job.tenant.index()]; }
  /// Null if the log names no user.
  const RecordedUse* use_of_user(const PackedJob& job) const;

 private:
  std::vector<std::size_t> queue_of_pool_;
  std::vector<RecordedQueue> queues_;
  std::vector<RecordedUse> tenants_;
  std::unordered_map<std::string_view, RecordedUse> users_;
};

}  // namespace tenantsim
