#include "host/timing.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

namespace tenantsim::probe {
namespace {

/// A batch must fit in the driver's queue, which holds about a thousand launches, while its stream is held.
constexpr int kLargestBatch = 200;
/// Far longer than a host needs to enqueue a batch. It matters only if launches block, as under a profiler.
constexpr std::int64_t kLongestHoldNs = 50'000'000;

void supervised(const Supervisor& supervisor, const std::string& who, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    if (supervisor.end_all) supervisor.end_all(who + " failed: " + error.what());
    throw;
  }
}

/// Gives each index a thread. One thread could not launch on eight devices as fast as they finish.
void in_parallel(int count, const Supervisor& supervisor, const std::function<void(int index)>& work) {
  if (count == 1) {
    work(0);
    return;
  }
  std::vector<std::future<void>> threads;
  threads.reserve(count);
  // Declared second, so that if a thread cannot start, the broken promise ends the others before they are joined.
  std::promise<void> go;
  const std::shared_future<void> started = go.get_future().share();
  for (int index = 0; index < count; ++index) {
    threads.push_back(std::async(std::launch::async, [&work, &supervisor, started, index] {
      started.get();
      supervised(supervisor, "rank " + std::to_string(index), [&] { work(index); });
    }));
  }
  go.set_value();
  constexpr std::chrono::milliseconds kBetweenChecks{100};
  for (std::future<void>& thread : threads) {
    while (supervisor.check && thread.wait_for(kBetweenChecks) == std::future_status::timeout)
      supervised(supervisor, "a rank", supervisor.check);
    thread.get();
  }
}

}  // namespace

void call_once(const std::vector<Stream*>& streams, const Enqueue& enqueue, const Supervisor& supervisor) {
  in_parallel(static_cast<int>(streams.size()), supervisor, [&](int index) {
    enqueue(index);
    streams[index]->wait();
  });
}

double sample_us(const std::vector<Stream*>& streams, int batch, const Enqueue& enqueue, const Supervisor& supervisor) {
  std::vector<double> elapsed(streams.size());
  std::atomic<std::size_t> enqueuing = streams.size();
  in_parallel(static_cast<int>(streams.size()), supervisor, [&](int index) {
    Stream& stream = *streams[index];
    enqueue(index);  // It may load code, which a held stream would block.
    stream.hold(kLongestHoldNs);
    enqueue(index);
    stream.start_clock();
    for (int call = 0; call < batch; ++call) enqueue(index);
    stream.stop_clock();
    // All start together, or a rank's time would include another's host.
    if (--enqueuing == 0)
      for (Stream* each : streams) each->release();
    elapsed[index] = stream.clock_us();
  });
  return *std::max_element(elapsed.begin(), elapsed.end()) / batch;
}

Timing time_samples(const Effort& effort, const Sampler& sample) {
  sample(1);  // A first call loads code and makes connections, so it says nothing of the later ones.
  const double call_us = std::max(1.0, sample(1));
  const int batch = std::min(static_cast<int>(std::ceil(effort.sample_us / call_us)), kLargestBatch);
  const int warm_ups = static_cast<int>(std::ceil(effort.warm_up_us / (batch * call_us)));
  for (int i = 0; i < warm_ups; ++i) sample(batch);
  std::vector<double> samples(effort.repeats);
  for (double& each : samples) each = sample(batch);
  return summarise(samples);
}

Timing time_calls(const Effort& effort, const std::vector<Stream*>& streams, const Enqueue& enqueue,
                  const Supervisor& supervisor) {
  return time_samples(effort, [&](int batch) { return sample_us(streams, batch, enqueue, supervisor); });
}

std::vector<Stream*> streams_of(Machine& machine, int devices) {
  std::vector<Stream*> streams(devices);
  for (int device = 0; device < devices; ++device) streams[device] = &machine.stream(device);
  return streams;
}

}  // namespace tenantsim::probe
