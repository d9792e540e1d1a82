#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/machine.hpp"
#include "host/plan.hpp"
#include "host/statistics.hpp"

namespace tenantsim::probe {

/// Enqueues one call on the stream with that index.
using Enqueue = std::function<void(int index)>;
/// Runs a batch of calls, and gives the microseconds that each took.
using Sampler = std::function<double(int batch)>;

/// For ranks that wait for each other without limit, and so cannot be joined once one of them has failed.
struct Supervisor {
  /// Called periodically while the ranks work. It throws if one has failed in the background.
  std::function<void()> check;
  /// Called as soon as a rank fails, while the others are still waiting. It must end them.
  std::function<void(const std::string& cause)> end_all;
};

/// Makes one call on every stream, and waits for them all.
void call_once(const std::vector<Stream*>& streams, const Enqueue& enqueue, const Supervisor& supervisor = {});

/// The time per call of a batch, on the slowest of the streams. They are held until all their batches are enqueued,
/// since a host launches short kernels more slowly than a GPU runs them. An untimed call then brings the streams into
/// step.
double sample_us(const std::vector<Stream*>& streams, int batch, const Enqueue& enqueue,
                 const Supervisor& supervisor = {});

/// Picks the size of a batch, warms up, and then samples.
Timing time_samples(const Effort& effort, const Sampler& sample);

Timing time_calls(const Effort& effort, const std::vector<Stream*>& streams, const Enqueue& enqueue,
                  const Supervisor& supervisor = {});

/// The streams of the first few devices.
std::vector<Stream*> streams_of(Machine& machine, int devices);

}  // namespace tenantsim::probe
