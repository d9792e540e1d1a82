// A runtime belongs to the GPU on which it was stated, and takes less on a faster one. docs/concepts/verdict.md has the
// rules.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/cluster/layout.hpp"
#include "models/compute/gpu_spec.hpp"
#include "models/workload/job.hpp"

namespace tenantsim {

/// If the pool's GPU is not that of its reference node, and `gpus` lacks one of the two, its name. Otherwise "".
std::string undescribed_gpu(const Pool& pool, std::span<const Named<GpuSpec>> gpus);

/// How many times as fast as the GPU of its reference node the pool's GPU computes, for work that has no model. It is 1
/// if either is undescribed.
double relative_speed(const Pool& pool, std::span<const Named<GpuSpec>> gpus);

/// For each pool, what an hour of its reference node's GPU is worth in hours of the first pool's. Those are the unit of
/// useful work.
std::vector<double> work_weights(const Layout& layout, std::span<const Named<GpuSpec>> gpus);

/// Multiplies the job's speed, and divides its runtime and its limit. For a job that was already running at time 0, the
/// runtime that is left can become negative, which means that it would have ended.
void run_at_speed(Job& job, double speed);

/// The same for a job that has no model. Only its computing is `gpu_speed` times as fast: it sends the same bytes.
void compute_at_speed(Job& job, double gpu_speed, const Pool& pool, bool has_network);

/// Scales jobs that have no model to the GPUs of their pools. One that Slurm may start in any of several pools is
/// planned for the slowest, so that its limit suffices there, and speeds up if it starts in a faster one.
class PoolSpeeds {
 public:
  PoolSpeeds(const Layout& layout, std::span<const Named<GpuSpec>> gpus, bool has_network);

  void plan(Job& job) const;
  /// How many times as fast as planned the job computes in this pool.
  double gain(const Job& job, PoolId pool) const;
  /// For the first start of a job with a gain other than 1. It keeps its limit.
  void start_in(PoolId pool, Job& job) const;

 private:
  bool may_move(const Job& job) const { return speeds_differ_ && job.route && !job.plan && !job.carried_over(); }
  double planned_speed(const Job& job) const;

  const Layout& layout_;
  bool has_network_;
  std::vector<double> speeds_;  ///< By pool.
  bool speeds_differ_ = false;
};

}  // namespace tenantsim
