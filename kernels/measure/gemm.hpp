#pragma once

#include "host/buffer.hpp"
#include "host/timing.hpp"

namespace tenantsim::probe {

/// A GEMM on one device, with its matrices.
class Gemm {
 public:
  Gemm(Machine& machine, int device, Type type, Shape shape);

  double sample(int batch);
  /// `sampler` must call `sample`.
  Timing time_and_check(const Effort& effort, const Sampler& sampler);
  Timing time_alone(const Effort& effort);

 private:
  Stream& stream_;
  Buffer input_;
  Buffer weights_;
  Buffer output_;
  GemmReference reference_;
  GemmLaunch launch_;
};

}  // namespace tenantsim::probe
