#pragma once

#include <cstdint>
#include <vector>

#include "models/collectives/op.hpp"

namespace tenantsim {

/// What traffic is for. A step's time is reported by these.
enum class Purpose : std::uint8_t { kTensor, kContext, kExpert, kPipeline, kData, kHalo, kReduction };

/// Collectives along one axis, one after another.
struct Traffic {
  Purpose purpose = Purpose::kData;
  Axis axis;
  std::vector<Exchange> exchanges;
  /// The compute time that can hide it. No two share any, so together these are at most the step's compute and bubble.
  double beside_s = 0;
  bool in_pipeline = false;  ///< It is part of each micro-batch, so it lengthens the bubble as compute does.
  SendLinks links;
};

/// One step of a job on its slowest rank, before any network is known.
struct StepWork {
  double compute_s = 0;    ///< Forward, backward and recomputation, for all micro-batches.
  double bubble = 0;       ///< Time that a pipeline stage is idle ÷ time that it works on micro-batches.
  double optimizer_s = 0;  ///< What is done once a step, and hides nothing.
  std::vector<Traffic> traffic;

  // Of a training job.
  double parameters = 0;
  double tokens = 0;
  double model_flops = 0;         ///< Of all GPUs, without recomputation: what MFU counts.
  double memory_bytes = 0;        ///< On the fullest GPU.
  double least_memory_bytes = 0;  ///< Likewise, if that estimate is as much too high as any has been.
  double checkpoint_bytes = 0;
};

}  // namespace tenantsim
