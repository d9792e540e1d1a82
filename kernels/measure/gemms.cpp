#include "host/names.hpp"
#include "host/timing.hpp"
#include "measure/gemm.hpp"
#include "measure/own_collective.hpp"
#include "measure/tests.hpp"

namespace tenantsim::probe {

namespace {

Fields fields_of(Type type, Shape shape) {
  return {{"type", name_of(type)}, {"m", shape.m}, {"n", shape.n}, {"k", shape.k}};
}

Finding beside_collective(const Bench& bench, Type type, Shape shape, int sms) {
  Gemm gemm(bench.machine, 0, type, shape);
  const Exchange exchange{Collective::kAllReduce, type, bench.plan.overlap_collective_bytes, 2, 1};
  OwnCollective collective(bench.machine, exchange, Algorithm::kRing, sms / 2, bench.plan.patience_ns);
  const Timing alone = gemm.time_alone(bench.plan.gemm_effort);

  // One launch repeats the collective, so that it keeps its SMs. It starts first, and a sample counts only if it is
  // still running at the end.
  Stream& beside = bench.machine.urgent_stream();
  std::int64_t calls = 1;
  const Timing together = gemm.time_and_check(bench.plan.gemm_effort, [&](int batch) {
    for (;; calls *= 2) {
      beside.start_clock();
      collective.enqueue(0, beside, calls);
      beside.stop_clock();
      const double gemm_us = gemm.sample(batch);
      const bool overlapped = beside.busy();
      const double collective_us = beside.clock_us();
      collective.throw_if_stalled();
      if (overlapped) return gemm_us;
      if (collective_us * 1e3 > static_cast<double>(bench.plan.patience_ns))
        throw Unmeasurable("the GPU did not overlap the GEMM with the collective");
    }
  });
  collective.check();
  return {together, {{"alone_us", alone.median_us}}};
}

}  // namespace

void measure_gemm(const Bench& bench) {
  for (const Type type : bench.plan.types)
    for (const Shape shape : bench.plan.gemm_shapes)
      bench.recorder.measure(fields_of(type, shape), [&] {
        return Finding{Gemm(bench.machine, 0, type, shape).time_alone(bench.plan.gemm_effort)};
      });
}

void measure_gemm_beside_collective(const Bench& bench) {
  const Type type = Type::kBfloat16;  // What models train in.
  for (const Shape shape : bench.plan.overlap_shapes) {
    for (const int sms : bench.plan.overlap_sms) {
      Fields fields = fields_of(type, shape);
      fields.emplace_back("sms", sms);
      bench.recorder.measure(fields, [&] {
        if (sms >= bench.machine.hardware().sms) throw Unmeasurable("no SM would be left for the GEMM");
        return beside_collective(bench, type, shape, sms);
      });
    }
  }
}

}  // namespace tenantsim::probe
