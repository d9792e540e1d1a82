#pragma once

#include <string>
#include <vector>

#include "host/machine.hpp"
#include "host/plan.hpp"
#include "host/recorder.hpp"

namespace tenantsim::probe {

struct Bench {
  Machine& machine;
  const Plan& plan;
  Recorder& recorder;
};

void measure_launch(const Bench& bench);
void measure_flag_round_trip(const Bench& bench);
void measure_memory_copy(const Bench& bench);
void measure_peer_copy(const Bench& bench);
void measure_collective(const Bench& bench, Collective collective);
void measure_gemm(const Bench& bench);
void measure_gemm_beside_collective(const Bench& bench);
void measure_nccl(const Bench& bench);

struct NamedTest {
  std::string name;
  void (*measure)(const Bench& bench);
};

/// In the order in which they run.
std::vector<NamedTest> all_tests();

}  // namespace tenantsim::probe
