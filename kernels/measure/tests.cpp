#include "measure/tests.hpp"

namespace tenantsim::probe {

std::vector<NamedTest> all_tests() {
  return {
      {"launch", measure_launch},
      {"memory_copy", measure_memory_copy},
      {"peer_copy", measure_peer_copy},
      {"flag_round_trip", measure_flag_round_trip},
      {"gemm", measure_gemm},
      {"all_reduce", [](const Bench& bench) { measure_collective(bench, Collective::kAllReduce); }},
      {"all_gather", [](const Bench& bench) { measure_collective(bench, Collective::kAllGather); }},
      {"reduce_scatter", [](const Bench& bench) { measure_collective(bench, Collective::kReduceScatter); }},
      {"gemm_beside_collective", measure_gemm_beside_collective},
      // Last, so that nothing else is lost if it ends the probe.
      {"nccl", measure_nccl},
  };
}

}  // namespace tenantsim::probe
