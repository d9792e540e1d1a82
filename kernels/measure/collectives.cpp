#include <string>

#include "host/names.hpp"
#include "measure/own_collective.hpp"
#include "measure/peers.hpp"
#include "measure/tests.hpp"

namespace tenantsim::probe {

namespace {

void measure_exchange(const Bench& bench, const Exchange& exchange, Algorithm algorithm) {
  const int lanes = lanes_for(exchange, algorithm, bench.machine.hardware().sms);
  const Fields fields{{"algorithm", name_of(algorithm)}, {"type", name_of(exchange.type)}, {"ranks", exchange.ranks},
                      {"devices", exchange.devices},     {"bytes", exchange.bytes},        {"sms", lanes}};
  bench.recorder.measure(
      fields, [&] { return Finding{time_own_collective(bench.machine, bench.plan, exchange, algorithm, lanes)}; });
}

}  // namespace

void measure_collective(const Bench& bench, Collective collective) {
  const int peers = connect_peers(bench.machine);
  const int gpus = bench.machine.hardware().count;
  if (gpus == 1)
    bench.recorder.omit("across GPUs: this machine has only one GPU");
  else if (peers < gpus)
    bench.recorder.omit("across all " + std::to_string(gpus) +
                        " GPUs: the number that have peer access to each other is " + std::to_string(peers));

  for (const int ranks : peers > 1 ? rank_counts(peers) : bench.plan.ranks_on_one_device)
    for (const Algorithm algorithm : {Algorithm::kRing, Algorithm::kOneShot})
      for (const Type type : bench.plan.types)
        for (const std::int64_t bytes : bench.plan.collective_sizes)
          measure_exchange(bench, {collective, type, bytes, ranks, peers > 1 ? ranks : 1}, algorithm);
}

}  // namespace tenantsim::probe
