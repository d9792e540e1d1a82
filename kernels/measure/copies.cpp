#include "host/buffer.hpp"
#include "host/timing.hpp"
#include "measure/peers.hpp"
#include "measure/tests.hpp"

namespace tenantsim::probe {

namespace {

/// From device 0, which drives it.
Finding time_copy(const Bench& bench, int to_device, std::int64_t bytes,
                  const std::function<void(std::byte* to, const std::byte* from)>& enqueue) {
  Buffer from(bench.machine, 0, bytes);
  Buffer to(bench.machine, to_device, bytes);
  const Tile contents = sum_of_inputs(Type::kFloat, {0, 1}, 0, bytes);
  from.fill(contents);
  to.poison();
  const Timing timing =
      time_calls(bench.plan.effort, {&bench.machine.stream(0)}, [&](int) { enqueue(to.data(), from.data()); });
  to.expect(Type::kFloat, {0, bytes}, contents);
  return {timing};
}

}  // namespace

void measure_memory_copy(const Bench& bench) {
  Stream& stream = bench.machine.stream(0);
  for (const std::int64_t bytes : bench.plan.copy_sizes) {
    const auto by_kernel = [&](std::byte* to, const std::byte* from) { stream.launch(CopyLaunch{bytes, from, to}); };
    bench.recorder.measure({{"bytes", 2 * bytes}}, [&] { return time_copy(bench, 0, bytes, by_kernel); });
  }
}

void measure_peer_copy(const Bench& bench) {
  require_peer(bench.machine);
  Stream& stream = bench.machine.stream(0);
  for (const std::int64_t bytes : bench.plan.copy_sizes) {
    const auto by_engine = [&](std::byte* to, const std::byte* from) { stream.copy(to, from, bytes); };
    bench.recorder.measure({{"bytes", bytes}}, [&] { return time_copy(bench, 1, bytes, by_engine); });
  }
}

}  // namespace tenantsim::probe
