#include "measure/own_collective.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/timing.hpp"

namespace tenantsim::probe {

OwnCollective::OwnCollective(Machine& machine, const Exchange& exchange, Algorithm algorithm, int lanes,
                             std::int64_t patience_ns)
    : machine_(machine), vectors_(machine, exchange) {
  if (exchange.ranks_per_device() * lanes > machine.hardware().sms) throw Unmeasurable("the GPU has too few SMs");
  CollectiveLaunch launch;
  launch.collective = exchange.collective;
  launch.algorithm = algorithm;
  launch.type = exchange.type;
  launch.bytes = exchange.bytes;
  launch.ranks = exchange.ranks;
  launch.lanes = lanes;
  launch.cuts = cuts_of(exchange.bytes, exchange.ranks, lanes);
  launch.local_ranks = exchange.ranks_per_device();
  for (int rank = 0; rank < exchange.ranks; ++rank) {
    const int device = exchange.device_of(rank);
    RankMemory& memory = launch.memory.at(rank);
    memory.input = vectors_.input(rank);
    memory.output = vectors_.output(rank);
    memory.flags = flags_.emplace_back(machine, device, exchange.ranks * lanes).data();
    if (algorithm == Algorithm::kRing && exchange.collective != Collective::kAllGather) {
      scratch_.emplace_back(machine, device, exchange.bytes).poison();
      memory.scratch = scratch_.back().data();
    }
  }
  for (int device = 0; device < exchange.devices; ++device) {
    launch.first_local_rank = device * launch.local_ranks;
    launch.patience = limits_.emplace_back(machine, device, patience_ns).patience();
    launches_.push_back(launch);
  }
}

void OwnCollective::enqueue(int device, Stream& stream, std::int64_t calls) {
  CollectiveLaunch& launch = launches_[device];
  launch.calls = calls;
  stream.launch(launch);
  launch.earlier_calls += calls;
}

void OwnCollective::throw_if_stalled() const {
  for (const WaitLimit& limit : limits_) limit.throw_if_exceeded();
}

void OwnCollective::check() {
  throw_if_stalled();
  vectors_.check([&] {
    const std::vector<Stream*> streams = streams_of(machine_, static_cast<int>(launches_.size()));
    call_once(streams, [&](int device) { enqueue(device, *streams[device]); });
    throw_if_stalled();
  });
}

int lanes_for(const Exchange& exchange, Algorithm algorithm, int sms) {
  const bool whole_vector = algorithm == Algorithm::kOneShot && exchange.collective != Collective::kReduceScatter;
  const std::int64_t step_bytes = whole_vector ? exchange.bytes : exchange.bytes / exchange.ranks;
  const int room = std::clamp(sms / exchange.ranks_per_device(), 1, kMostLanes);
  return static_cast<int>(std::clamp<std::int64_t>(step_bytes / (kThreadsPerBlock * kPackBytes), 1, room));
}

Timing time_own_collective(Machine& machine, const Plan& plan, const Exchange& exchange, Algorithm algorithm,
                           int lanes) {
  OwnCollective collective(machine, exchange, algorithm, lanes, plan.patience_ns);
  const std::vector<Stream*> streams = streams_of(machine, exchange.devices);
  const Timing timing =
      time_calls(plan.effort, streams, [&](int device) { collective.enqueue(device, *streams[device]); });
  collective.check();
  return timing;
}

}  // namespace tenantsim::probe
