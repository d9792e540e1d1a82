#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/collectives/group.hpp"
#include "models/compute/gpu_spec.hpp"
#include "models/network/flow/link_map.hpp"
#include "models/workload/job.hpp"
#include "models/workload/steps/program.hpp"
#include "models/workload/steps/step_time.hpp"

namespace tenantsim {

/// One of the layouts that `layout: auto` found.
struct LayoutOption {
  std::string description;
  double step_s = 0;  ///< With the pool's own NICs, on an ideal fabric.
  double memory_bytes = 0;
};

/// The step of a training, halo, collective or profile job on a given number of GPUs of one pool. All jobs with the
/// same settings share it.
struct StepPlan {
  std::string key;  ///< The dotted key of its section in the scenario.
  std::string description;
  int gpus = 1;
  GpuSpec gpu;
  StepWork work;
  PoolId pool;
  StepTime reference;         ///< The step's time on the pool's GPUs, with an ideal fabric at the reference rate.
  double speed = 1;           ///< The same time on the pool's reference node ÷ that on its own.
  double network_wait_s = 0;  ///< The time that the reference step would save if traffic between nodes took no time.
  double sending_s = 0;       ///< How long the NICs send in the reference step, overlapped or not.
  int rounds = 1;             ///< The steps of a program that make up the reference step.
  std::vector<LayoutOption> layouts;  ///< Under `layout: auto`, the best few. The first is the job's.
  std::string refusal;                ///< Why its jobs are rejected; empty if they are not.
  // Only where jobs can change pools.
  std::span<const StepPlan> in_pools;  ///< The same settings in each pool. They share one owner with this plan.
  NodeId first_node;                   ///< Of `pool`.
  bool counts_steps = false;           ///< Its jobs state their number of steps, and not a runtime.

  /// The plan of an attempt that ran on this node. This one, if none could be made for that pool.
  const StepPlan& on(NodeId node) const;
  bool trains() const { return work.tokens > 0; }
  /// "training", "halo", "collective" or "profile".
  std::string_view kind() const {
    if (work.replay) return "profile";
    return trains() ? "training" : work.in_rounds ? "collective" : "halo";
  }
  /// The Job::comm of its jobs.
  Comm summary() const {
    return {std::string(kind()), network_wait_s / reference.step_s(), 0, from_seconds(reference.step_s())};
  }
  bool fits_memory() const { return work.memory_bytes <= gpu.memory.value(); }
  /// The message for a step that does not fit in memory: the sizes, the `consequence`, and what to change.
  std::string memory_shortage(std::string_view consequence) const;
  /// Model FLOPs utilisation: the model's arithmetic ÷ the GPUs' peak in the job's precision.
  double mfu(double step_s) const { return work.model_flops / (step_s * gpus * gpu.peak_flops(work.precision)); }

  /// What a job with these steps asks of NVLink racks. `stated_gpus` is the segment that it states, if any.
  Segments segments(int stated_gpus = 0) const;

  /// Sets `reference` and the figures that follow from it, with the job alone on that machine, which has as many nodes
  /// and racks as the job wants.
  void time_on(const Machine& reference_machine);
  /// A function that times other layouts on the same GPUs as time_on() would, and keeps their groups for the next.
  /// The machine must outlive it.
  std::function<double(const StepWork&)> trial_timer(const Machine& reference_machine) const;
  /// The step's time when it runs alone on these ranks, with the routes of the program that has this key.
  StepTime time_alone(const Machine& machine, std::span<const Rank> ranks, LinkMap& links, std::uint64_t program_key,
                      std::size_t tenant = 0) const;
  /// The program whose steps take `length` on the reference machine, with their traffic multiplied by `traffic_scale`.
  Program program(const Machine& machine, std::span<const Rank> ranks, Duration length, double traffic_scale,
                  std::uint64_t program_key) const;
};

}  // namespace tenantsim
