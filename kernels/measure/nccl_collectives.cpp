#include <algorithm>

#include "host/names.hpp"
#include "host/timing.hpp"
#include "measure/peers.hpp"
#include "measure/rank_vectors.hpp"
#include "measure/tests.hpp"

namespace tenantsim::probe {

namespace {

Finding time_exchange(const Bench& bench, Communicators& nccl, const Exchange& exchange) {
  RankVectors vectors(bench.machine, exchange);
  const std::vector<Stream*> streams = streams_of(bench.machine, exchange.devices);
  const auto enqueue = [&](int rank) { nccl.enqueue(rank, vectors.nccl_call(rank)); };
  // The other ranks may be inside a call of NCCL's, where its manual forbids ncclCommAbort. Only an exit frees them.
  const Supervisor supervisor{[&] { nccl.throw_if_failed(); },
                              [&](const std::string& cause) { bench.recorder.abandon(cause); }};
  const Timing timing = time_calls(bench.plan.effort, streams, enqueue, supervisor);
  vectors.check([&] { call_once(streams, enqueue, supervisor); });
  return {timing};
}

}  // namespace

void measure_nccl(const Bench& bench) {
  require_several_gpus(bench.machine);
  if (bench.machine.software().nccl.empty()) throw Unmeasurable("the probe was built without NCCL");
  for (const int ranks : rank_counts(bench.machine.hardware().count)) {
    const std::unique_ptr<Communicators> nccl = bench.machine.open_nccl(ranks);
    for (const Collective collective : {Collective::kAllReduce, Collective::kAllGather, Collective::kReduceScatter,
                                        Collective::kAllToAll, Collective::kBroadcast, Collective::kSendRecv}) {
      for (const std::int64_t size : bench.plan.nccl_sizes) {
        // NCCL needs equal shares.
        const std::int64_t grain = ranks * kPackBytes;
        const Exchange exchange{collective, Type::kFloat, std::max(size / grain * grain, grain), ranks, ranks};
        bench.recorder.measure({{"op", name_of(collective)}, {"ranks", ranks}, {"bytes", exchange.bytes}},
                               [&] { return time_exchange(bench, *nccl, exchange); });
      }
    }
  }
}

}  // namespace tenantsim::probe
