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

/// How many times as fast as the GPU of `other` that of `node` computes, for work that has no model. It is 1 if either
/// is undescribed.
double speed_ratio(const NodeConfig& node, const NodeConfig& other, std::span<const Named<GpuSpec>> gpus);

/// The same for the pool's node against its reference node.
double relative_speed(const Pool& pool, std::span<const Named<GpuSpec>> gpus);

/// For each pool, what an hour of its reference node's GPU is worth in hours of the first pool's. Those are the unit of
/// useful work.
std::vector<double> work_weights(const Layout& layout, std::span<const Named<GpuSpec>> gpus);

/// Multiplies the job's speed, and divides its runtime and its limit. For a job that was already running at time 0, the
/// runtime that is left can become negative, which means that it would have ended.
void run_at_speed(Job& job, double speed);

/// The same for a job that has no model. Only its computing is `gpu_speed` times as fast: it sends the same bytes.
void compute_at_speed(Job& job, double gpu_speed, const Pool& pool, bool has_network);

/// Scales jobs to the GPUs on which they run. One without a model that Slurm may start in any of several pools is
/// planned for the slowest, so that its limit suffices there. Any other is planned for its own pool.
class PoolSpeeds {
 public:
  /// Slurm's and Kueue's logs do not tie a runtime to one pool. With `is_same_in_all_pools`, it is therefore that on
  /// the reference node of whichever pool runs the job.
  PoolSpeeds(const Layout& layout, std::span<const Named<GpuSpec>> gpus, bool has_network, bool is_same_in_all_pools);

  /// For a job that has no model.
  void plan(Job& job) const;
  /// Whether the job runs otherwise in this pool than was planned.
  bool changes(const Job& planned, PoolId pool) const;
  /// What is left of the job as it runs in this pool, so without an age. Its limit is no shorter than was planned.
  Job in_pool(const Job& planned, PoolId pool) const;

 private:
  double planned_speed(const Job& job) const;
  /// How many times as fast as planned the job computes in this pool.
  double gain(const Job& planned, PoolId pool) const;

  const Layout& layout_;
  std::span<const Named<GpuSpec>> gpus_;
  bool has_network_;
  bool is_same_in_all_pools_;
  std::vector<double> speeds_;  ///< By pool.
  bool speeds_differ_ = false;
};

}  // namespace tenantsim
