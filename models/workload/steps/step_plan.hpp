#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "models/collectives/group.hpp"
#include "models/network/flow/link_map.hpp"
#include "models/workload/gpu.hpp"
#include "models/workload/steps/program.hpp"
#include "models/workload/steps/step_time.hpp"

namespace tenantsim {

/// The step of a model or a halo, on so many GPUs of one pool. All such jobs share it.
struct StepPlan {
  std::string key;  ///< Of its section in the scenario.
  std::string description;
  int gpus = 1;
  GpuSpec gpu;
  StepWork work;
  PoolId pool;
  StepTime reference;    ///< On the machine that runtimes are stated for.
  double across_s = 0;   ///< What the step there would save if traffic between nodes took no time.
  double sending_s = 0;  ///< For how long its NICs send there, hidden or not.
  std::string refusal;   ///< Why its jobs are rejected, if they are.

  bool trains() const { return work.tokens > 0; }
  bool fits_memory() const { return work.memory_bytes <= gpu.memory.value(); }
  /// Says that it does not fit, by how much, with what consequence, and what to change.
  std::string memory_shortage(std::string_view consequence) const;
  /// Model FLOPs utilisation: the model's arithmetic ÷ the GPUs' peak.
  double mfu(double step_s) const { return work.model_flops / (step_s * gpus * gpu.tflops * 1e12); }

  /// Fills in the reference's figures, on whole nodes of that machine.
  void time_on(const Machine& reference_machine);
  /// Alone on these ranks, with the flows that the program with this key has.
  StepTime time_alone(const Machine& machine, std::span<const Rank> ranks, LinkMap& links, std::uint64_t program_key,
                      std::size_t tenant = 0) const;
  /// The steps that take `length` on the reference machine, with their traffic times `traffic_scale`.
  Program program(const Machine& machine, std::span<const Rank> ranks, Duration length, double traffic_scale,
                  std::uint64_t program_key) const;
};

}  // namespace tenantsim
