#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/job_lifecycle.hpp"
#include "engine/replica_set.hpp"
#include "models/serving/caches.hpp"
#include "models/storage/planes.hpp"

namespace tenantsim {

/// Simulates one service: it scales the replicas to the request rate, sends their traffic, and computes for each
/// interval the fraction of requests that met the latency objectives.
class ServiceLifecycle {
 public:
  /// `planes` may be null if its requests have no size. It writes into the outcome's service with this number.
  ServiceLifecycle(std::size_t number, JobLifecycle& jobs, const Planes* planes, Outcome& outcome);

  /// These nodes or GPUs, sorted by node, fail (`sign` is 1) or return to service (-1).
  void change_faults(std::span<const Unit> units, int sign);
  /// Call this before JobLifecycle::finish().
  void finish();

 private:
  Time now() const { return context_.events.now(); }
  const RequestsConfig& requests() const { return *service_.value.requests; }
  /// Requests a second. A trace's rate is its mean over the trace_step() that has the time.
  double rate_at(Time time) const;
  /// The trace's mean rate in a period, scaled to the service's rate at a time of its daily cycle.
  double traced_rate(Time from, Time until, Time cycle_at) const;
  Duration trace_step() const;
  /// The end of the trace's current step; kNever if there is none.
  Time next_rate_change() const;
  /// When a trace that does not repeat runs out; otherwise kNever.
  Time end_of_trace() const;
  void tick();
  void scale();
  /// Call this before a change. The next interval begins after all the events of this instant.
  void close_interval();
  void open_interval();
  void send_requests(std::span<const Allocation* const> replicas, double rate);
  void send_caches(CacheTraffic traffic, double rate);
  /// Fills in the interval's service level, if the in-band network delivered this part of the requests.
  void solve(ServingInterval& interval, double delivered) const;

  std::size_t number_;
  RunContext& context_;
  const Planes* planes_;
  const Named<ServingConfig>& service_;
  const ServiceSetup& setup_;
  ReplicaSet replicas_;
  std::optional<ReplicaSet> prefill_;

  std::optional<ServingInterval> interval_;
  // Of that interval, as ReplicaSet describes them.
  std::vector<PoolId> moved_;
  std::vector<PoolId> moved_prefill_;
  double prefill_gain_ = 1;
  RunId caches_;
  double caches_per_step_ = 0;  ///< 0 if none crosses the fabric in this interval.
  double cache_steps_ = 0;
  double cache_alone_s_ = 0;
  std::optional<Stream> requests_;
  Timer tick_;
  Timer open_;
};

}  // namespace tenantsim
