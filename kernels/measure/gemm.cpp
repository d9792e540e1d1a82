#include "measure/gemm.hpp"

namespace tenantsim::probe {

Gemm::Gemm(Machine& machine, int device, Type type, Shape shape)
    : stream_(machine.stream(device)),
      input_(machine, device, bytes_of(type) * shape.m * shape.k),
      weights_(machine, device, bytes_of(type) * shape.n * shape.k),
      output_(machine, device, bytes_of(type) * shape.m * shape.n),
      reference_(gemm_reference(type, shape)),
      launch_{type, shape, input_.data(), weights_.data(), output_.data()} {
  input_.fill(reference_.input);
  weights_.fill(reference_.weights);
}

double Gemm::sample(int batch) {
  return sample_us({&stream_}, batch, [&](int) { stream_.launch(launch_); });
}

Timing Gemm::time_and_check(const Effort& effort, const Sampler& sampler) {
  output_.poison();
  const Timing timing = time_samples(effort, sampler);
  output_.expect(launch_.type, {0, output_.size()}, reference_.output, 0, reference_.tolerance);
  return timing;
}

Timing Gemm::time_alone(const Effort& effort) {
  return time_and_check(effort, [&](int batch) { return sample(batch); });
}

}  // namespace tenantsim::probe
